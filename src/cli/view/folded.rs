//! Shows a warning that many kernels share once, with a count.

use std::collections::{HashMap, HashSet};

use kdasm::json::Report;
use kdasm::{Diagnostic, Severity};

use crate::console::{Console, counted, origin, shown};
use crate::report::shorten;

/// A warning that comes more often than this is folded.
const MOST_UNFOLDED: usize = 3;

/// The pages for the reports so far. They wait for the end, when the counts are known.
#[derive(Default)]
pub struct Folded {
    pages: Vec<Page>,
    repeats: HashMap<Likeness, Repeats>,
}

struct Page {
    text: String,
    /// `None` for what is never folded.
    likeness: Option<Likeness>,
}

/// What two warnings share if they differ only in the kernel and in numbers.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Likeness {
    code: &'static str,
    severity: Severity,
    wording: String,
}

#[derive(Default)]
struct Repeats {
    count: usize,
    files: HashSet<String>,
    is_shown: bool,
}

impl Folded {
    pub fn add(&mut self, report: &Report, console: &Console) {
        let origin = origin(&report.file, report.entry.as_deref());
        let mut wanted = Vec::new();
        for diagnostic in &report.diagnostics {
            if self.count(diagnostic, report) <= MOST_UNFOLDED {
                wanted.push(diagnostic);
            }
        }
        let omitted = report.diagnostics.omitted() + shorten(&mut wanted);
        for diagnostic in wanted {
            self.pages.push(Page {
                text: console.renderer.diagnostic(&origin, diagnostic),
                likeness: Likeness::of(diagnostic),
            });
        }
        if let Some(text) = console.renderer.omission(&origin, omitted) {
            self.pages.push(Page {
                text,
                likeness: None,
            });
        }
    }

    /// Returns how many like it there have been, with this one.
    fn count(&mut self, diagnostic: &Diagnostic, report: &Report) -> usize {
        let Some(likeness) = Likeness::of(diagnostic) else {
            return 1;
        };
        let repeats = self.repeats.entry(likeness).or_default();
        repeats.count += 1;
        repeats.files.insert(shown(&report.file));
        repeats.count
    }

    pub fn show(mut self, console: &Console) {
        for page in self.pages {
            match page
                .likeness
                .and_then(|likeness| self.repeats.get_mut(&likeness))
            {
                Some(repeats) if repeats.is_shown => {}
                Some(repeats) if repeats.count > MOST_UNFOLDED => {
                    console.remark(&repeats.under(&page.text));
                    repeats.is_shown = true;
                }
                _ => console.remark(&page.text),
            }
        }
    }
}

impl Repeats {
    fn under(&self, page: &str) -> String {
        format!(
            "{}\n  folded: {} like this in {}; --no-fold shows each\n\n",
            page.trim_end(),
            self.count,
            counted(self.files.len(), "file")
        )
    }
}

impl Likeness {
    fn of(diagnostic: &Diagnostic) -> Option<Self> {
        // The numbers in a source's own `.warning` may be all that it has to say.
        if diagnostic.severity == Severity::Error || diagnostic.code == "source-message" {
            return None;
        }
        let mut wording = String::new();
        // Names stand between backquotes, so every second piece is one.
        for (index, piece) in diagnostic.message.split('`').enumerate() {
            if index.is_multiple_of(2) {
                wording.extend(piece.chars().filter(|letter| !letter.is_ascii_digit()));
            } else if !wording.ends_with("kernel ") {
                wording += piece;
            }
        }
        Some(Self {
            code: diagnostic.code,
            severity: diagnostic.severity,
            wording,
        })
    }
}
