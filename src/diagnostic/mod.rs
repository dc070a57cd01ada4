//! What kdasm has to say about an input, as plain data.

pub(crate) mod codes;
mod error;
#[cfg(feature = "miette")]
mod excerpt;
mod finding;
mod findings;
mod merge;
#[cfg(feature = "miette")]
mod miette;

use std::fmt;
use std::ops::Range;

use bstr::ByteSlice;

pub use error::{Error, ErrorKind};
pub(crate) use finding::{Code, Finding, Mistake};
pub(crate) use findings::Findings;

use crate::edit::TextEdit;
use crate::source::{Extent, Source, SourceMap};
use crate::text::printable;

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// Worth knowing.
    Note,
    /// Probably not what was meant.
    Warning,
    /// The input was refused, or the kernel can misbehave.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// One mistake or remark. Its texts are safe to print on a terminal.
///
/// With the cargo feature `miette`, it is a `miette::Diagnostic`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// A stable name for its kind, which [`explain`](crate::explain) describes.
    pub code: &'static str,
    /// What is wrong.
    pub message: String,
    /// Where, the main place first. Empty if the input is not source.
    pub labels: Vec<Label>,
    /// The macro calls, repetitions and includes around the main place, innermost first.
    pub trail: Vec<Label>,
    /// What to do.
    pub help: Option<String>,
    /// Edits that together mend it, if it is certain what the author meant.
    pub fix: Vec<TextEdit>,
    /// The combinations of options that have it, if several were [merged](Diagnostics::merge).
    pub combinations: Vec<String>,
    is_in_every_combination: bool,
    #[cfg(feature = "miette")]
    excerpts: std::sync::OnceLock<excerpt::Excerpts>,
}

/// A place in a source file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Label {
    /// The file.
    pub source: Source,
    /// Byte offsets into its text.
    pub range: Range<usize>,
    /// What to notice there; may be empty.
    pub text: String,
}

impl Label {
    pub(crate) fn at_start(source: &Source) -> Self {
        let start = source.text_start();
        Self {
            source: source.clone(),
            range: start..start,
            text: String::new(),
        }
    }

    pub(crate) fn new(map: &SourceMap, written: Extent, text: String) -> Self {
        let (source, extent) = map.resolve(written);
        let (source, range) = source.as_written(extent);
        Self {
            source: source.clone(),
            range,
            text,
        }
    }

    /// The line and the column in characters, both from 1, at which the place starts.
    pub fn position(&self) -> (usize, usize) {
        self.position_of(self.range.start)
    }

    /// The line and the column just after the place.
    pub fn end_position(&self) -> (usize, usize) {
        self.position_of(self.range.end)
    }

    fn position_of(&self, offset: usize) -> (usize, usize) {
        let (number, line) = self.source.line_at(offset);
        let before = self.source.text().get(line.start..offset);
        (number, before.unwrap_or_default().chars().count() + 1)
    }

    /// The name of its file, as a terminal can safely show it.
    fn file_name(&self) -> String {
        printable(self.source.path().as_os_str().as_encoded_bytes())
    }
}

/// One line, in the form that compilers use.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(label) = self.labels.first() {
            let (line, column) = label.position();
            write!(f, "{}:{line}:{column}: ", label.file_name())?;
        }
        write!(
            f,
            "{}[{}]: {}",
            self.severity,
            self.code,
            self.full_message()
        )
    }
}

impl std::error::Error for Diagnostic {}

/// Everything that one run had to say. As an `Err`, it holds at least one error.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    shown: Vec<Diagnostic>,
    omitted: usize,
}

impl Diagnostics {
    /// The diagnostics in the order in which they were found.
    pub fn iter(&self) -> std::slice::Iter<'_, Diagnostic> {
        self.shown.iter()
    }

    /// How many more there were than the limit lets through. Errors are the last to be left out.
    pub fn omitted(&self) -> usize {
        self.omitted
    }

    pub(crate) fn append(&mut self, later: Self) {
        self.shown.extend(later.shown);
        self.omitted += later.omitted;
    }

    /// Drops the diagnostics that `keep` rejects.
    pub fn retain(&mut self, keep: impl FnMut(&Diagnostic) -> bool) {
        self.shown.retain(keep);
    }

    /// The highest severity, if there is any diagnostic.
    pub fn worst(&self) -> Option<Severity> {
        self.iter().map(|diagnostic| diagnostic.severity).max()
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter()
            .try_for_each(|diagnostic| writeln!(f, "{diagnostic}"))
    }
}

impl std::error::Error for Diagnostics {}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.shown.into_iter()
    }
}

impl<'a> IntoIterator for &'a Diagnostics {
    type Item = &'a Diagnostic;
    type IntoIter = std::slice::Iter<'a, Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
