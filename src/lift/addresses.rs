//! Puts names where instructions have distances from the program counter.

use super::plan::{Body, Plan, WORD, plus};
use super::relocations::specifier;
use super::site::Site;
use super::symbols::Reference;
use crate::binary::{Place, elf};
use crate::spec::Address;

/// The part of a distance that one literal holds.
#[derive(Clone, Copy)]
pub(super) enum Part {
    Low,
    High,
    Whole,
}

impl Plan<'_> {
    pub fn name_addresses(&mut self) {
        let places = self
            .items
            .iter()
            .filter_map(|(place, item)| match &item.body {
                Body::Instruction(instruction) => Some((*place, instruction.kind.address?)),
                _ => None,
            });
        for (place, address) in places.collect::<Vec<_>>() {
            let Some(site) = self.site(place) else {
                continue;
            };
            let problem = match address {
                Address::Words if self.name_branch(&site).is_none() => {
                    "this branch leads to no instruction"
                }
                Address::Bytes if self.name_long_jump(&site).is_none() => {
                    "this jump's distance is no label"
                }
                Address::Counter if self.name_sum(&site).is_none() => {
                    "what is added to this address is not known, so it stays a number"
                }
                Address::Registers if self.is_computed(&site) => {
                    "this jump's address is computed, from distances that stay numbers"
                }
                Address::Other => "this counts from its own address",
                _ => continue,
            };
            self.warn(place, problem);
        }
    }

    pub fn name_literal(&mut self, place: Place, expression: &str) -> Option<()> {
        match self.body_at(place)? {
            Body::Instruction(instruction) => instruction.name_literal(expression).then_some(()),
            _ => None,
        }
    }

    fn name_branch(&mut self, branch: &Site<'_>) -> Option<()> {
        if let Some(fixup) = self.contents.relocations.get(&branch.place) {
            let target = self.reference_for(fixup, 0)?;
            return self.name_literal(branch.place, &target.spelled(""));
        }
        let words = i16::from_le_bytes(*branch.bytes.first_chunk()?);
        let target = branch.end().plus((i64::from(words) * WORD as i64) as u64);
        let is_inside = target.offset <= self.sections[&target.section].size;
        if !is_inside
            || self
                .item_over(target)
                .is_some_and(|(start, _)| start != target)
        {
            return None;
        }
        let name = self.name_of(target);
        self.name_literal(branch.place, &name)
    }

    fn name_long_jump(&mut self, jump: &Site<'_>) -> Option<()> {
        self.name_part(jump, Part::Whole, jump, jump.literal()?)
    }

    /// An expression for the distance from the end of `origin` to `target`, less a constant.
    pub fn difference(
        &mut self,
        target: Place,
        origin: &Site<'_>,
        constant: i64,
    ) -> Option<String> {
        let target = self.reference_to(target)?;
        let rest = target
            .distance
            .wrapping_sub(origin.bytes.len() as i64 + constant);
        Some(format!(
            "{}-{}{}",
            target.name,
            self.label_of(origin)?,
            plus(rest)
        ))
    }

    fn label_of(&mut self, site: &Site<'_>) -> Option<String> {
        let known = self.site(site.place)?.instruction.label;
        let label = known.unwrap_or_else(|| self.new_label(".Lpc", site.place));
        if let Body::Instruction(instruction) = self.body_at(site.place)? {
            instruction.label = Some(label.clone());
        }
        Some(label)
    }

    pub fn target(&self, origin: &Site<'_>, distance: i64) -> Option<Place> {
        let near = origin.end().plus(distance as u64);
        if near.offset <= self.sections[&origin.place.section].size {
            return Some(near);
        }
        self.contents.place_at(self.address_of(near))
    }

    /// Names the literal of `site`, which is a part of the `distance` from the end of `origin`.
    pub fn name_part(
        &mut self,
        site: &Site<'_>,
        part: Part,
        origin: &Site<'_>,
        distance: i64,
    ) -> Option<()> {
        let literal = site.literal_place();
        let (reference, kind) = match self.contents.relocations.get(&literal) {
            Some(fixup) => {
                let from_origin = literal.offset.wrapping_sub(origin.end().offset) as i64;
                (self.reference_for(fixup, from_origin)?, fixup.kind)
            }
            None => {
                let target = self.target(origin, distance)?;
                if target.section == origin.place.section {
                    return self.name_difference(site, part, origin, target);
                }
                self.in_other_section(target, part)?
            }
        };
        // A relocation counts from its literal. This way, code may come between that and the origin.
        let address = reference.spelled(specifier(kind)?);
        let rest = plus(WORD as i64 - origin.bytes.len() as i64);
        let expression = format!("{address}+(.-{}{rest})", self.label_of(origin)?);
        self.name_literal(site.place, &expression)
    }

    fn name_difference(
        &mut self,
        site: &Site<'_>,
        part: Part,
        origin: &Site<'_>,
        target: Place,
    ) -> Option<()> {
        let difference = self.difference(target, origin, 0)?;
        let expression = match part {
            Part::Low => format!("({difference})&0xffffffff"),
            Part::High => format!("({difference})>>32"),
            Part::Whole if site.has_wide_literal() => difference,
            Part::Whole => format!("lit({difference})"),
        };
        self.name_literal(site.place, &expression)
    }

    /// The name and the relocation that lead to a place, or to a slot that the linker fills.
    fn in_other_section(&mut self, target: Place, part: Part) -> Option<(Reference, u32)> {
        let Some(slot) = self.slot_at(target) else {
            let kind = match part {
                Part::Low => elf::R_AMDGPU_REL32_LO,
                Part::High => elf::R_AMDGPU_REL32_HI,
                Part::Whole => elf::R_AMDGPU_REL64,
            };
            return Some((self.reference_to(target)?, kind));
        };
        let kind = match part {
            Part::Low => elf::R_AMDGPU_GOTPCREL32_LO,
            Part::High => elf::R_AMDGPU_GOTPCREL32_HI,
            Part::Whole => elf::R_AMDGPU_GOTPCREL,
        };
        Some((self.reference_in_slot(slot)?, kind))
    }
}
