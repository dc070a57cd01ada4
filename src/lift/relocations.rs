//! Writes each relocation as the expression that makes it.

use super::plan::{Body, Item, Plan};
use super::symbols::Reference;
use crate::assemble::SPECIFIERS;
use crate::binary::{Fixup, Place, Referent, elf, size_of_relocated};
use crate::diagnostic::codes;

impl<'a> Plan<'a> {
    /// What a relocation stands for, with `bias` taken off its addend.
    pub fn reference_for(&mut self, fixup: &Fixup<'_>, bias: i64) -> Option<Reference> {
        if let Some(name) = self.global_of(fixup) {
            let distance = fixup.addend.wrapping_sub(bias);
            return Some(Reference { name, distance });
        }
        let Referent::Place(place) = fixup.referent else {
            return None;
        };
        if !is_through_slot(fixup.kind) {
            return self.reference_to(place.minus(bias as u64));
        }
        // The addend counts from the slot, and the slot holds the symbol alone.
        let symbol = place.minus(fixup.addend as u64);
        Some(Reference {
            name: self.name_for_slot(symbol)?,
            distance: fixup.addend.wrapping_sub(bias),
        })
    }

    /// The relocation that fills a slot of the linker's own table.
    pub fn slot_at(&self, place: Place) -> Option<&'a Fixup<'a>> {
        if self.sections.contains_key(&place.section) {
            return None;
        }
        self.contents.relocations.get(&place)
    }

    /// What such a slot holds. No source asks for a slot with a distance from a symbol.
    pub fn reference_in_slot(&mut self, slot: &Fixup<'_>) -> Option<Reference> {
        let name = match (self.global_of(slot), slot.referent) {
            (Some(name), _) if slot.addend == 0 => name,
            (None, Referent::Place(place)) => self.name_for_slot(place)?,
            _ => return None,
        };
        Some(Reference { name, distance: 0 })
    }

    fn global_of(&self, fixup: &Fixup<'_>) -> Option<String> {
        let index = self.symbols_by_name.get(fixup.global?)?;
        Some(self.symbols[*index].spelling.clone())
    }

    /// Those in instructions that no address has claimed, such as that of an LDS variable.
    pub fn name_relocated_literals(&mut self) {
        for (place, fixup) in &self.contents.relocations {
            let Some((start, item)) = self.item_over(*place) else {
                continue;
            };
            let is_open = matches!(&item.body, Body::Instruction(open) if !open.is_symbolic);
            let is_literal = start.plus(item.size) == place.plus(size_of_relocated(fixup.kind));
            // In an operand, a bare name would be a distance.
            let kind = match fixup.kind {
                elf::R_AMDGPU_ABS32 => elf::R_AMDGPU_ABS32_LO,
                kind => kind,
            };
            if is_open
                && is_literal
                && let Some(specifier) = specifier(kind)
                && let Some(reference) = self.reference_for(fixup, 0)
            {
                self.name_literal(start, &reference.spelled(specifier));
            }
        }
    }

    /// All that no instruction or descriptor stands for become data.
    pub fn add_relocations(&mut self) {
        for (&place, fixup) in &self.contents.relocations {
            if self.sections.contains_key(&place.section)
                && self.add_relocation(place, fixup).is_none()
            {
                let message = format!(
                    "{}: the source lacks this relocation of type {}",
                    self.in_words(place),
                    fixup.kind
                );
                self.findings.push(codes::NOT_REBUILT.about(message));
            }
        }
    }

    fn add_relocation(&mut self, place: Place, fixup: &Fixup<'_>) -> Option<()> {
        if let Some((start, item)) = self.item_over(place) {
            match &item.body {
                Body::Instruction(named) if named.is_symbolic && named.is_confirmed => {
                    return Some(());
                }
                Body::Instruction(_) | Body::Opaque => self.items.remove(&start),
                Body::Block(_) => return (fixup.kind == elf::R_AMDGPU_REL64).then_some(()),
                Body::Address(_) => return None,
            };
        }
        let size = size_of_relocated(fixup.kind);
        if !self.is_free(place, size) {
            return None;
        }
        let reference = self.reference_for(fixup, 0)?;
        let expression = match fixup.kind {
            elf::R_AMDGPU_ABS32 | elf::R_AMDGPU_ABS64 | elf::R_AMDGPU_RELATIVE64 => {
                reference.spelled("")
            }
            elf::R_AMDGPU_REL32 | elf::R_AMDGPU_REL64 => reference.spelled("") + "-.",
            kind => reference.spelled(specifier(kind)?),
        };
        let body = Body::Address(expression);
        self.items.insert(place, Item { size, body });
        Some(())
    }
}

/// Such as `@rel32@lo`.
pub(super) fn specifier(kind: u32) -> Option<&'static str> {
    let (specifier, _) = SPECIFIERS.iter().find(|(_, known)| *known == kind)?;
    Some(specifier)
}

pub(super) fn is_through_slot(kind: u32) -> bool {
    matches!(
        kind,
        elf::R_AMDGPU_GOTPCREL | elf::R_AMDGPU_GOTPCREL32_LO | elf::R_AMDGPU_GOTPCREL32_HI
    )
}
