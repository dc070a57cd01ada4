//! Applies `--where` and `--fail-if` to the kernels of each code object.

use std::borrow::Cow;

use kdasm::CodeObject;
use kdasm::query::{Condition, Profile};

use crate::console::Console;
use crate::gate::Answers;

#[derive(clap::Args)]
pub struct Conditions {
    /// Only the kernels for which this holds, such as 'spills > 0'; may be repeated
    #[arg(long = "where", value_name = "EXPR", allow_hyphen_values = true)]
    filters: Vec<Condition>,
    /// Exit 1 if this holds for any kernel that is shown; may be repeated
    #[arg(long = "fail-if", value_name = "EXPR", allow_hyphen_values = true)]
    gates: Vec<Condition>,
}

/// The answers to each filter and to each gate.
pub struct Tally {
    filters: Vec<Answers>,
    gates: Vec<Answers>,
}

impl Conditions {
    pub fn has_filter(&self) -> bool {
        !self.filters.is_empty()
    }

    pub fn new_tally(&self) -> Tally {
        let unanswered =
            |conditions: &[Condition]| conditions.iter().map(|_| Answers::default()).collect();
        Tally {
            filters: unanswered(&self.filters),
            gates: unanswered(&self.gates),
        }
    }

    /// The object with only the kernels that pass every filter. `None` if none does.
    pub fn apply<'a, 'b>(
        &self,
        object: &'a CodeObject<'b>,
        tally: &mut Tally,
    ) -> Option<Cow<'a, CodeObject<'b>>> {
        if self.filters.is_empty() && self.gates.is_empty() {
            return Some(Cow::Borrowed(object));
        }
        let profiles = Profile::all(object);
        let mut are_shown = profiles.iter().map(|kernel| self.is_shown(kernel, tally));
        let mut object = object.clone();
        object.retain_kernels(|_| are_shown.next() == Some(true));
        object.retain_shaders(|_| are_shown.next() == Some(true));
        let is_emptied = self.has_filter() && object.is_empty();
        (!is_emptied).then_some(Cow::Owned(object))
    }

    fn is_shown(&self, kernel: &Profile, tally: &mut Tally) -> bool {
        for (filter, answers) in std::iter::zip(&self.filters, &mut tally.filters) {
            if !answers.add(kernel, filter.holds_for(kernel)) {
                return false;
            }
        }
        for (gate, answers) in std::iter::zip(&self.gates, &mut tally.gates) {
            answers.add(kernel, gate.holds_for(kernel));
        }
        true
    }

    pub fn report(&self, tally: &Tally, console: &mut Console) {
        for (filter, answers) in std::iter::zip(&self.filters, &tally.filters) {
            answers.report_filter(filter, console);
        }
        for (gate, answers) in std::iter::zip(&self.gates, &tally.gates) {
            answers.report_gate(gate, console);
        }
    }

    pub fn has_gate(&self) -> bool {
        !self.gates.is_empty()
    }
}

impl Tally {
    pub fn append(&mut self, later: Self) {
        let ours = self.filters.iter_mut().chain(&mut self.gates);
        for (answers, more) in ours.zip(later.filters.into_iter().chain(later.gates)) {
            answers.append(more);
        }
    }
}
