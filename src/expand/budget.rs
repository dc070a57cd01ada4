//! The work and memory that one run has used, counted against the limits.

use std::cell::Cell;

use crate::diagnostic::Mistake;
use crate::limits;
use crate::source::Extent;

/// Scanning this much text takes about as long as one statement.
const BYTES_PER_STEP: usize = 8;

/// A step is about the time of a short statement, and a record about the memory of a symbol.
#[derive(Default)]
pub(crate) struct Budget {
    steps: Cell<usize>,
    records: Cell<usize>,
    expanded_bytes: Cell<usize>,
}

impl Budget {
    /// It only rises, so it also tells which of two things came first.
    pub fn steps(&self) -> usize {
        self.steps.get()
    }

    #[inline]
    pub fn spend_steps(&self, steps: usize) {
        self.steps.update(|spent| spent + steps);
    }

    #[inline]
    pub fn spend_scanning(&self, text: Extent) {
        self.spend_steps(text.len() / BYTES_PER_STEP);
    }

    pub fn keep_records(&self, records: usize) {
        self.records.update(|kept| kept + records);
    }

    pub fn free_records(&self, records: usize) {
        self.records.update(|kept| kept - records);
    }

    pub(super) fn spend_expansion(&self, bytes: usize) {
        self.expanded_bytes.update(|spent| spent + bytes);
    }

    /// How many more bytes may be expanded; `None` once too many have been.
    pub(super) fn expansion_room(&self) -> Option<usize> {
        limits::EXPANDED_BYTES
            .most
            .checked_sub(self.expanded_bytes.get())
    }

    #[inline]
    pub fn require_within_limits(&self, at: Extent) -> Result<(), Mistake> {
        if self.steps.get() > limits::STEPS.most {
            return Err(limits::STEPS.exceeded_at(at));
        }
        if self.records.get() > limits::RECORDS.most {
            return Err(limits::RECORDS.exceeded_at(at));
        }
        Ok(())
    }
}
