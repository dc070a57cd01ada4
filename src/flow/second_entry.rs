//! Whether a kernel can be entered past its first bytes, as a launch that preloads arguments does.
//!
//! Code that is written for that has padding, or a jump, just before that place. In source the sizes
//! are known only within bounds, so this finds out whether such a layout is possible.

use super::Size;
use crate::spec::instruction::InstructionKind;
use crate::spec::launch::SECOND_ENTRY;
use crate::spec::{Flow, Role};

/// Of the instructions that load arguments and jump.
const INSTRUCTION_SIZE: Size = 4..=8;

#[derive(Default)]
pub(super) struct SecondEntry {
    /// The bounds of the distance from the first entry.
    least: u64,
    most: u64,
    /// Whether the last bytes could end the code for the first entry.
    is_after_stub: bool,
    is_possible: bool,
}

impl SecondEntry {
    pub fn is_possible(&self) -> bool {
        self.is_possible
    }

    pub fn instruction(&mut self, size: Option<u8>, kind: &InstructionKind) {
        self.code_starts();
        self.advance(size.map_or(INSTRUCTION_SIZE, |size| size.into()..=size.into()));
        self.is_after_stub =
            kind.role == Some(Role::Nop) || matches!(kind.flow, Flow::Leaves | Flow::Unknown);
    }

    pub fn padding(&mut self, size: Size) {
        self.is_after_stub |= *size.end() > 0;
        self.advance(size);
    }

    /// The data may hold both entries.
    pub fn data(&mut self, size: Size) {
        let may_start_in_time = self.least <= SECOND_ENTRY.offset;
        self.padding(size);
        self.is_possible |= may_start_in_time && SECOND_ENTRY.offset < self.most;
    }

    pub fn code_starts(&mut self) {
        let may_be_there = (self.least..=self.most).contains(&SECOND_ENTRY.offset);
        self.is_possible |= may_be_there && self.is_after_stub;
    }

    fn advance(&mut self, size: Size) {
        self.least = self.least.saturating_add(*size.start());
        self.most = self.most.saturating_add(*size.end());
    }
}
