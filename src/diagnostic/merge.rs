//! Joins what several runs say of one source, each with other options.

use std::ops::Range;
use std::path::PathBuf;

use indexmap::IndexMap;

use super::findings::Room;
use super::{Diagnostic, Diagnostics, Severity};

/// Combinations that a message names.
const MOST_NAMED: usize = 8;

/// What makes two diagnostics the same.
#[derive(PartialEq, Eq, Hash)]
struct Identity {
    place: Option<(PathBuf, Range<usize>)>,
    code: &'static str,
    severity: Severity,
    message: String,
}

impl Identity {
    fn of(diagnostic: &Diagnostic) -> Self {
        let main_place = diagnostic.labels.first();
        Self {
            place: main_place.map(|label| (label.source.path().to_owned(), label.range.clone())),
            code: diagnostic.code,
            severity: diagnostic.severity,
            message: diagnostic.message.clone(),
        }
    }
}

impl Diagnostics {
    /// Takes each run with the name of its combination of options. What several runs found appears
    /// once, and has their names as its [`combinations`](Diagnostic::combinations).
    pub fn merge(mut runs: Vec<(String, Self)>) -> Self {
        let run_count = runs.len();
        if run_count <= 1 {
            return runs.pop().unwrap_or_default().1;
        }
        let mut omitted = runs.iter().map(|(_, run)| run.omitted).max().unwrap_or(0);
        let mut merged: IndexMap<Identity, Diagnostic> = IndexMap::new();
        for (name, run) in runs {
            for diagnostic in run {
                let first = merged
                    .entry(Identity::of(&diagnostic))
                    .or_insert(diagnostic);
                if first.combinations.last() != Some(&name) {
                    first.combinations.push(name.clone());
                }
                first.is_in_every_combination = first.combinations.len() == run_count;
            }
        }
        let (mut shown, mut room) = (Vec::new(), Room::default());
        for diagnostic in merged.into_values() {
            if room.has_place_for(diagnostic.severity) {
                room.take_place(diagnostic.severity);
                shown.push(diagnostic);
            } else {
                omitted += 1;
            }
        }
        Self { shown, omitted }
    }
}

impl Diagnostic {
    /// The message, and which combinations of options it holds for if there were several.
    pub fn full_message(&self) -> String {
        let (message, names) = (&self.message, &self.combinations);
        if names.is_empty() {
            return message.clone();
        }
        if self.is_in_every_combination {
            return format!("{message} (in all {} combinations)", names.len());
        }
        let (named, others) = names.split_at(names.len().min(MOST_NAMED));
        match others.len() {
            0 => format!("{message} (with {})", named.join(", ")),
            more => format!("{message} (with {} and {more} more)", named.join(", ")),
        }
    }
}
