//! Gathers the findings of one run, and turns their spans into files and ranges.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::{Code, Diagnostic, Diagnostics, Finding, Label, Severity, codes};
use crate::limits;
use crate::source::{SourceMap, Span, Via};

/// Steps of a trail that are shown from each of its ends.
const TRAIL_ENDS: usize = 3;

/// Counts what is kept for one file. Errors have a limit of their own, so that nothing crowds them out.
#[derive(Clone, Default)]
pub(super) struct Room {
    errors: usize,
    others: usize,
}

impl Room {
    pub fn has_place_for(&self, severity: Severity) -> bool {
        match severity {
            Severity::Error => self.errors < limits::DIAGNOSTICS.most,
            _ => self.others < limits::WARNINGS.most,
        }
    }

    pub fn take_place(&mut self, severity: Severity) {
        match severity {
            Severity::Error => self.errors += 1,
            _ => self.others += 1,
        }
    }
}

/// Gathers findings: each only once, however often its macro runs, and no more than the limits.
#[derive(Clone, Default)]
pub(crate) struct Findings {
    kept: Vec<Finding>,
    seen: FxHashSet<u64>,
    room: Room,
    omitted: usize,
    /// Repeats included.
    offered: usize,
}

impl Findings {
    #[expect(
        clippy::boxed_local,
        reason = "findings travel boxed, to keep results small"
    )]
    pub fn push(&mut self, finding: Box<Finding>) {
        self.offered += 1;
        let place = finding.labels.first().map(|(span, _)| span.written.start());
        let identity = FxBuildHasher.hash_one((finding.code, place, &finding.message));
        if finding.code == codes::CONSEQUENCE.name || self.seen.contains(&identity) {
            return;
        }
        if !self.room.has_place_for(finding.severity) {
            self.omitted += 1;
            return;
        }
        self.room.take_place(finding.severity);
        self.seen.insert(identity);
        self.kept.push(*finding);
    }

    /// A note is worth reading once, however many kernels it holds for.
    pub fn push_unless_noted(&mut self, finding: Box<Finding>) {
        if finding.severity != Severity::Note
            || self.seen.insert(FxBuildHasher.hash_one(finding.code))
        {
            self.push(finding);
        }
    }

    /// Whether so many have come, repeats included, that slow work on the next is not worth it.
    pub fn is_flooded(&self) -> bool {
        self.offered > limits::DIAGNOSTICS.most
    }

    pub fn iter(&self) -> impl Iterator<Item = &Finding> {
        self.kept.iter()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Finding> {
        self.kept.iter_mut()
    }

    pub fn has_errors(&self) -> bool {
        self.room.errors > 0
    }

    pub fn retain(&mut self, keep: impl FnMut(&Finding) -> bool) {
        self.kept.retain(keep);
        self.recount();
    }

    /// Gives the findings of one kind this code's severity.
    pub fn set_severity(&mut self, code: &Code) {
        for finding in &mut self.kept {
            if finding.code == code.name {
                finding.severity = code.severity;
            }
        }
        self.recount();
    }

    fn recount(&mut self) {
        self.room = Room::default();
        for finding in &self.kept {
            self.room.take_place(finding.severity);
        }
    }

    /// Puts the findings in the order of the text; those with no place go last.
    pub fn sort(&mut self) {
        self.kept.sort_by_key(|finding| {
            finding
                .labels
                .first()
                .map_or(usize::MAX, |(span, _)| span.written.start())
        });
    }

    pub fn resolve(self, map: &SourceMap) -> Diagnostics {
        let shown = self
            .kept
            .into_iter()
            .map(|finding| resolve(finding, map))
            .collect();
        Diagnostics {
            shown,
            omitted: self.omitted,
        }
    }
}

impl Extend<Box<Finding>> for Findings {
    fn extend<All: IntoIterator<Item = Box<Finding>>>(&mut self, findings: All) {
        findings.into_iter().for_each(|finding| self.push(finding));
    }
}

impl From<Box<Finding>> for Findings {
    fn from(finding: Box<Finding>) -> Self {
        let mut findings = Self::default();
        findings.push(finding);
        findings
    }
}

fn resolve(mut finding: Finding, map: &SourceMap) -> Diagnostic {
    if map.is_preprocessed() {
        finding.fix.clear();
    }
    let trail = match finding.labels.first() {
        Some((main_place, _)) => trail_to(*main_place, map),
        None => Vec::new(),
    };
    let labels = finding.labels.into_iter();
    Diagnostic {
        severity: finding.severity,
        code: finding.code,
        message: finding.message,
        labels: labels
            .map(|(span, text)| Label::new(map, span.written, text))
            .collect(),
        trail,
        help: finding.help,
        fix: finding.fix.iter().map(|edit| edit.resolve(map)).collect(),
        combinations: Vec::new(),
        is_in_every_combination: false,
        #[cfg(feature = "miette")]
        excerpts: Default::default(),
    }
}

fn trail_to(place: Span, map: &SourceMap) -> Vec<Label> {
    let mut steps: Vec<(Via, Span)> = map.trail(place).collect();
    // A recursion is one step, and the middle of a long trail says little.
    steps.dedup_by_key(|(_, site)| site.written);
    if steps.len() > 2 * TRAIL_ENDS {
        steps.drain(TRAIL_ENDS..steps.len() - TRAIL_ENDS);
    }
    let describe = |(via, site): (Via, Span)| {
        let text = match via {
            Via::Macro => "in this macro call",
            Via::Repetition => "in this repetition",
            Via::Include => "included from here",
        };
        Label::new(map, site.written, text.to_owned())
    };
    steps.into_iter().map(describe).collect()
}
