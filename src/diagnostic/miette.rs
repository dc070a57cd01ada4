//! Lets [miette](https://docs.rs/miette) draw kdasm's diagnostics and errors.

use std::fmt::Display;

use miette::{LabeledSpan, SourceCode};

use super::excerpt::Excerpts;
use super::{Diagnostic, Diagnostics, Error, Severity};

impl From<Severity> for miette::Severity {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Note => Self::Advice,
            Severity::Warning => Self::Warning,
            Severity::Error => Self::Error,
        }
    }
}

impl Diagnostic {
    fn excerpts(&self) -> &Excerpts {
        let labels = self.labels.iter().chain(&self.trail);
        self.excerpts.get_or_init(|| Excerpts::of(labels))
    }
}

/// The source code is the labelled lines alone, from any number of files, and is safe to print.
/// The spans count in that text; [`Diagnostic::labels`] has the offsets in the files.
impl miette::Diagnostic for Diagnostic {
    fn code(&self) -> Option<Box<dyn Display + '_>> {
        Some(Box::new(self.code))
    }

    fn severity(&self) -> Option<miette::Severity> {
        Some(self.severity.into())
    }

    fn help(&self) -> Option<Box<dyn Display + '_>> {
        Some(Box::new(self.help.as_ref()?))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self.excerpts())
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.excerpts().spans()))
    }
}

/// Each diagnostic is a related one.
impl miette::Diagnostic for Diagnostics {
    fn severity(&self) -> Option<miette::Severity> {
        self.worst().map(Into::into)
    }

    fn related(&self) -> Option<Box<dyn Iterator<Item = &dyn miette::Diagnostic> + '_>> {
        let each = self.iter().map(|one| one as &dyn miette::Diagnostic);
        Some(Box::new(each))
    }
}

impl miette::Diagnostic for Error {}
