//! The relocations that an old toolchain silently writes as plain addresses.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Recorded;
use super::recording::Piece;
use crate::assemble::split_specifier;
use crate::binary::elf;
use crate::source::Extent;
use crate::syntax::statement::symbol_name;
use crate::syntax::token::{Token, tokens};

/// Tells the type that such a relocation should have.
pub(super) struct Relocations<'a> {
    /// By section and offset.
    in_data: FxHashMap<(usize, usize), u32>,
    labels: FxHashSet<&'a [u8]>,
    constants: FxHashSet<&'a [u8]>,
}

impl<'a> Relocations<'a> {
    pub fn of(recorded: &'a Recorded<'a>) -> Self {
        let mut found = Self {
            in_data: FxHashMap::default(),
            labels: FxHashSet::from_iter([&b"."[..]]),
            constants: FxHashSet::default(),
        };
        for (index, section) in recorded.sections().iter().enumerate() {
            for relocation in &section.relocations {
                let place = (index, relocation.offset as usize);
                found.in_data.insert(place, relocation.kind);
            }
        }
        let passages = &recorded.recording.passages;
        for piece in &recorded.recording.pieces {
            match *piece {
                Piece::Label(name) => found.labels.insert(passages.name(name)),
                Piece::Constant { name, .. } => found.constants.insert(passages.name(name)),
                _ => continue,
            };
        }
        found
    }

    pub fn in_data(&self, section: usize, offset: usize) -> Option<u32> {
        let kind = *self.in_data.get(&(section, offset))?;
        is_mistaken(kind).then_some(kind)
    }

    /// For the literal of an instruction with these operands.
    pub fn in_operands(&self, text: &[u8]) -> Option<u32> {
        let mut addresses_in_operand = 0;
        let mut previous = Token::Comma;
        for (token, at) in tokens(text, Extent::new(0, text.len())) {
            if token == Token::Comma {
                addresses_in_operand = 0;
            }
            if matches!(token, Token::Name | Token::String) {
                let (spelling, specified) = split_specifier(&text[at]);
                if let Some(kind) = specified {
                    return is_mistaken(kind).then_some(kind);
                }
                let name = symbol_name(spelling);
                let subtracts_label = previous == Token::Minus && self.labels.contains(&*name);
                // After two addresses, as in `x + end - start`, the distance is a number.
                if subtracts_label && addresses_in_operand == 1 {
                    return Some(elf::R_AMDGPU_REL32);
                }
                if !self.constants.contains(&*name) {
                    addresses_in_operand += 1;
                }
            }
            previous = token;
        }
        None
    }
}

fn is_mistaken(kind: u32) -> bool {
    matches!(
        kind,
        elf::R_AMDGPU_ABS32_LO | elf::R_AMDGPU_ABS32_HI | elf::R_AMDGPU_REL32 | elf::R_AMDGPU_REL64
    )
}
