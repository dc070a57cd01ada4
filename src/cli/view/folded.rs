//! Shows a warning that many kernels share once, with a count.

use std::collections::{HashMap, HashSet};

use kdasm::json::Report;
use kdasm::{Diagnostic, Severity};

use crate::console::{Console, counted, origin, shown};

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
    is_first: bool,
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
}

impl Folded {
    pub fn add(&mut self, report: &Report, console: &Console) {
        let origin = origin(&report.file, report.entry.as_deref());
        for diagnostic in &report.diagnostics {
            let likeness = Likeness::of(diagnostic);
            let mut count = 1;
            if let Some(likeness) = &likeness {
                let repeats = self.repeats.entry(likeness.clone()).or_default();
                repeats.count += 1;
                repeats.files.insert(shown(&report.file));
                count = repeats.count;
            }
            if count <= MOST_UNFOLDED {
                self.pages.push(Page {
                    text: console.renderer.diagnostic(&origin, diagnostic),
                    likeness,
                    is_first: count == 1,
                });
            }
        }
        if let Some(text) = console.renderer.omission(&origin, &report.diagnostics) {
            self.pages.push(Page {
                text,
                likeness: None,
                is_first: true,
            });
        }
    }

    pub fn show(self, console: &Console) {
        for page in self.pages {
            match page.likeness.map(|likeness| &self.repeats[&likeness]) {
                Some(repeats) if repeats.count > MOST_UNFOLDED => {
                    if page.is_first {
                        console.remark(&repeats.under(&page.text));
                    }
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
        if diagnostic.severity == Severity::Error {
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
