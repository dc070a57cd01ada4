//! Counts the answers to `--where` or `--fail-if`, and says what they come to.

use std::collections::BTreeMap;
use std::fmt::Display;

use kdasm::query::{Profile, Undecided};
use kdasm::{Severity, printable};

use crate::console::{Console, counted};
use crate::view::kernels::name;
use crate::view::width::Width;

/// Matching kernels that a failure names.
const MOST_NAMED: usize = 10;

/// What a name in a message is cut to.
const NAME_WIDTH: Width = Width(160);

#[derive(Default)]
pub struct Answers {
    matches: usize,
    /// The first of the matches, each with its target.
    named: Vec<String>,
    undecided: BTreeMap<Undecided, usize>,
}

impl Answers {
    /// Returns whether the kernel matches. One for which there is no answer does not.
    pub fn add(&mut self, kernel: &Profile, answer: Result<bool, Undecided>) -> bool {
        let is_match = answer.unwrap_or_else(|reason| {
            *self.undecided.entry(reason).or_default() += 1;
            false
        });
        self.matches += usize::from(is_match);
        if is_match && self.named.len() < MOST_NAMED {
            let line = format!("{}  {}", kernel.target(), name(kernel, true));
            self.named.push(NAME_WIDTH.cut(line));
        }
        is_match
    }

    pub fn append(&mut self, later: Self) {
        self.matches += later.matches;
        self.named.extend(later.named);
        self.named.truncate(MOST_NAMED);
        for (reason, count) in later.undecided {
            *self.undecided.entry(reason).or_default() += count;
        }
    }

    pub fn report_filter(&self, condition: impl Display, console: &Console) {
        let condition = quoted(condition);
        self.warn_of_undecided(&condition, console);
        if self.matches == 0 {
            console.say(Severity::Note, format!("no kernel matches {condition}"));
        }
    }

    /// Makes the run fail if any kernel matches.
    pub fn report_gate(&self, condition: impl Display, console: &mut Console) {
        let condition = quoted(condition);
        self.warn_of_undecided(&condition, console);
        if self.matches == 0 {
            return;
        }
        let kernels = counted(self.matches, "kernel");
        console.error(format_args!("{condition} holds for {kernels}:"));
        for kernel in &self.named {
            console.remark(&format!("  {kernel}\n"));
        }
        if self.matches > self.named.len() {
            console.remark(&format!("  and {} more\n", self.matches - self.named.len()));
        }
    }

    fn warn_of_undecided(&self, condition: &str, console: &Console) {
        for (reason, &count) in &self.undecided {
            let kernels = counted(count, "kernel");
            let message = format!("{condition} counts as false for {kernels}, where {reason}");
            console.say(Severity::Warning, message);
        }
    }
}

fn quoted(condition: impl Display) -> String {
    format!("`{}`", printable(condition.to_string().as_bytes()))
}
