//! Puts names where instructions have distances from the program counter.

use super::instruction::{Instruction, Pair, number};
use super::plan::{Body, Plan, WORD, plus};
use super::relocations::specifier;
use super::symbols::Reference;
use crate::binary::{Place, elf};
use crate::spec::{Address, Flow};

/// How many instructions after `s_getpc_b64` the additions are looked for.
const REACH: usize = 32;

/// An instruction and its bytes.
#[derive(Clone)]
struct Site<'a> {
    place: Place,
    bytes: &'a [u8],
    instruction: Instruction,
}

impl Site<'_> {
    fn end(&self) -> Place {
        self.place.plus(self.bytes.len() as u64)
    }

    /// What follows the first word, with its sign.
    fn literal(&self) -> Option<i64> {
        let rest = self.bytes.get(WORD as usize..)?;
        let short = rest.try_into().map(|word| i32::from_le_bytes(word).into());
        short
            .or_else(|_| rest.try_into().map(i64::from_le_bytes))
            .ok()
    }

    fn has_wide_literal(&self) -> bool {
        self.bytes.len() as u64 > 2 * WORD
    }

    /// Whether it has this part, and changes `register` by another operand. Returns that operand.
    fn changes(&self, part: Address, register: &str) -> Option<&str> {
        match self.instruction.operands()[..] {
            _ if self.instruction.kind.address != Some(part) => None,
            [result, ..] if result != register => None,
            [_, first, other] if first == register => Some(other),
            [_, other, second] if second == register && part != Address::Subtract => Some(other),
            _ => None,
        }
    }
}

/// The part of a distance that one literal holds.
#[derive(Clone, Copy)]
enum Part {
    Low,
    High,
    Whole,
}

impl<'a> Plan<'a> {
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
            let (named, problem) = match address {
                Address::Words => (
                    self.name_branch(&site),
                    "this branch leads to no instruction",
                ),
                Address::Bytes => (
                    self.name_long_jump(&site),
                    "this jump's distance is no label",
                ),
                Address::Counter => (
                    self.name_sum(&site),
                    "what is added to this address is not known, so it stays a number",
                ),
                Address::Other => (None, "this counts from its own address"),
                _ => continue,
            };
            if named.is_none() {
                self.warn(place, problem);
            }
        }
    }

    fn site(&self, place: Place) -> Option<Site<'a>> {
        let item = self.items.get(&place)?;
        let Body::Instruction(instruction) = &item.body else {
            return None;
        };
        Some(Site {
            place,
            bytes: self.bytes(place, item.size),
            instruction: instruction.clone(),
        })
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

    /// Follows the address that `counter` gives to the additions that make another of it.
    fn name_sum(&mut self, counter: &Site<'_>) -> Option<()> {
        let pair = Pair::of(counter.instruction.operands().first()?);
        let following =
            std::iter::successors(self.site(counter.end()), |site| self.site(site.end()));
        let following: Vec<Site> = following
            .take(REACH)
            .take_while(|site| !matches!(site.instruction.kind.flow, Flow::Leaves | Flow::Unknown))
            .collect();
        let mut uses = following.iter().filter(|site| {
            let names_pair = site
                .instruction
                .operands()
                .iter()
                .any(|operand| pair.is_named_by(operand));
            names_pair && site.instruction.kind.address != Some(Address::Extend)
        });

        let first = uses.next()?;
        if first.changes(Address::AddWide, &pair.whole).is_some() {
            return self.name_part(first, Part::Whole, counter, first.literal()?);
        }
        let Some(low) = first.literal() else {
            let before = following.iter().take_while(|site| site.place < first.place);
            return self.name_distance_in_register(before, first, &pair, counter);
        };
        first.changes(Address::Add, &pair.low)?;
        let second = uses.next()?;
        let added_to_high = second.changes(Address::Carry, &pair.high)?;
        let high = second.literal().or_else(|| number(added_to_high))?;
        let distance = high << 32 | i64::from(low as u32);
        self.name_part(first, Part::Low, counter, distance)?;
        if second.literal().is_some() {
            return self.name_part(second, Part::High, counter, distance);
        }
        // A constant high half holds while the sign does, which only one section can promise.
        let is_relocated = self
            .contents
            .relocations
            .contains_key(&first.place.plus(WORD));
        (!is_relocated && self.target(counter, distance)?.section == counter.place.section)
            .then_some(())
    }

    /// Generators write `s_add_i32 s2, label, 4`, and then add `s2` or subtract its magnitude.
    fn name_distance_in_register<'s>(
        &mut self,
        mut before: impl Iterator<Item = &'s Site<'s>>,
        user: &Site<'_>,
        pair: &Pair,
        origin: &Site<'_>,
    ) -> Option<()> {
        let subtracted = user.changes(Address::Subtract, &pair.low);
        let register = subtracted.or_else(|| user.changes(Address::Add, &pair.low))?;
        let sum = before.find(|site| site.instruction.operands().first() == Some(&register))?;
        if sum.instruction.kind.address != Some(Address::Add) || sum.has_wide_literal() {
            return None;
        }
        let [_, left, right] = sum.instruction.operands()[..] else {
            return None;
        };
        let is_left_literal = sum.instruction.literal_operand()? == 1;
        let constant = number(if is_left_literal { right } else { left })?;
        let constant = i64::from(constant as i32);
        let distance = sum.literal()? + constant;
        let target = self.target(origin, distance)?;
        if target.section != origin.place.section || (subtracted.is_some() && distance > 0) {
            return None;
        }
        let difference = self.difference(target, origin, constant)?;
        self.name_literal(sum.place, &difference)
    }

    /// An expression for the distance from the end of `origin` to `target`, less a constant.
    fn difference(&mut self, target: Place, origin: &Site<'_>, constant: i64) -> Option<String> {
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

    fn target(&self, origin: &Site<'_>, distance: i64) -> Option<Place> {
        let near = origin.end().plus(distance as u64);
        if near.offset <= self.sections[&origin.place.section].size {
            return Some(near);
        }
        self.contents.place_at(self.address_of(near))
    }

    /// Names the literal of `site`, which is a part of the `distance` from the end of `origin`.
    fn name_part(
        &mut self,
        site: &Site<'_>,
        part: Part,
        origin: &Site<'_>,
        distance: i64,
    ) -> Option<()> {
        let literal = site.place.plus(WORD);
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
        if let Some(reference) = self.reference_to(target) {
            let kind = match part {
                Part::Low => elf::R_AMDGPU_REL32_LO,
                Part::High => elf::R_AMDGPU_REL32_HI,
                Part::Whole => elf::R_AMDGPU_REL64,
            };
            return Some((reference, kind));
        }
        let held = self.reference_for(self.contents.relocations.get(&target)?, 0)?;
        let kind = match part {
            Part::Low => elf::R_AMDGPU_GOTPCREL32_LO,
            Part::High => elf::R_AMDGPU_GOTPCREL32_HI,
            Part::Whole => elf::R_AMDGPU_GOTPCREL,
        };
        (held.distance == 0).then_some((held, kind))
    }
}
