//! What kdasm has to say about an input, as plain data.

pub(crate) mod codes;
mod finding;

use std::fmt;
use std::ops::Range;

pub(crate) use finding::{Code, Fault, Finding, Findings};

use crate::source::Source;
use crate::text::printable;

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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
    /// The line and the column in characters, both from 1, at which the place starts.
    pub fn position(&self) -> (usize, usize) {
        let (number, line) = self.source.line_at(self.range.start);
        let before = self
            .source
            .text()
            .get(line.start..self.range.start)
            .unwrap_or_default();
        (number, bstr::ByteSlice::chars(before).count() + 1)
    }
}

/// One line, in the form that compilers use.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(label) = self.labels.first() {
            let (line, column) = label.position();
            write!(
                f,
                "{}:{line}:{column}: ",
                printable(label.source.path().as_os_str().as_encoded_bytes())
            )?;
        }
        write!(f, "{}[{}]: {}", self.severity, self.code, self.message)
    }
}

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

/// Why a binary, an option or a request was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    message: String,
    offset: Option<usize>,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            offset: None,
        }
    }

    pub(crate) fn at(offset: usize, message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            offset: Some(offset),
        }
    }

    /// The same error, for bytes that start at `start` in a larger whole.
    pub(crate) fn shifted(self, start: usize) -> Self {
        Self::at(start.saturating_add(self.offset.unwrap_or(0)), self.message)
    }

    /// The same error, at `end` if its offset lies beyond that.
    pub(crate) fn capped(self, end: usize) -> Self {
        Self {
            offset: self.offset.map(|offset| offset.min(end)),
            ..self
        }
    }

    /// Names what the error is about.
    pub(crate) fn within(self, whole: impl fmt::Display) -> Self {
        Self {
            message: format!("{whole}: {}", self.message),
            ..self
        }
    }

    /// The offset in the binary at which reading failed.
    pub fn offset(&self) -> Option<usize> {
        self.offset
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.offset {
            Some(offset) => write!(f, "at offset {offset}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}
