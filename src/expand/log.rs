//! What one run has read, found and spent. The expander and its consumer both write to it.

use std::cell::{Cell, Ref, RefCell, RefMut};

use super::Budget;
use crate::diagnostic::{Finding, Findings, codes};
use crate::source::{Extent, Source, SourceMap, Span};
use crate::text::closest;

/// A finding takes about as long as this many statements.
const STEPS_PER_FINDING: usize = 12;

pub(crate) struct Log {
    pub budget: Budget,
    map: RefCell<SourceMap>,
    findings: RefCell<Findings>,
    is_past_limit: Cell<bool>,
    has_missing_text: Cell<bool>,
}

impl Log {
    pub fn new(source: &Source) -> Self {
        Self {
            budget: Budget::default(),
            map: RefCell::new(SourceMap::of(source)),
            findings: RefCell::default(),
            is_past_limit: Cell::new(false),
            has_missing_text: Cell::new(false),
        }
    }

    pub fn into_parts(self) -> (SourceMap, Findings) {
        (self.map.into_inner(), self.findings.into_inner())
    }

    pub fn map(&self) -> Ref<'_, SourceMap> {
        self.map.borrow()
    }

    pub(super) fn map_mut(&self) -> RefMut<'_, SourceMap> {
        self.map.borrow_mut()
    }

    pub fn findings(&self) -> Ref<'_, Findings> {
        self.findings.borrow()
    }

    pub fn replace_findings(&self, findings: Findings) -> Findings {
        self.findings.replace(findings)
    }

    pub fn record(&self, finding: Box<Finding>) {
        self.budget.spend_steps(STEPS_PER_FINDING);
        if finding.code == codes::LIMIT.name {
            self.is_past_limit.set(true);
        }
        self.findings.borrow_mut().push(finding);
    }

    /// Reports a limit that has been passed after the last statement.
    pub fn check_limits(&self) {
        if self.is_past_limit() {
            return;
        }
        if let Err(mistake) = self.budget.require_within_limits(Extent::default()) {
            self.record(mistake.relocate(Span::from));
        }
    }

    /// Whether a limit has been reported. Nothing more is run after that.
    #[inline]
    pub fn is_past_limit(&self) -> bool {
        self.is_past_limit.get()
    }

    /// Whether a mistake has kept text from running, which may have defined any name.
    pub fn has_missing_text(&self) -> bool {
        self.has_missing_text.get()
    }

    pub fn note_missing_text(&self) {
        self.has_missing_text.set(true);
    }

    /// The name that `typed` is most likely a slip for. That is slow, so a flood of mistakes ends it.
    pub fn closest<'n>(
        &self,
        typed: &[u8],
        known: impl IntoIterator<Item = &'n str>,
    ) -> Option<&'n str> {
        if self.findings().is_flooded() {
            return None;
        }
        closest(typed, known)
    }
}
