//! Draws messages and diagnostics for people, through miette.

use std::fmt;

use kdasm::{Diagnostic, MAX_SHOWN_DIAGNOSTICS, Severity};
use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, SourceCode};

use crate::console::counted;

/// Keeps no more of one file's diagnostics than a person would read, and returns how many are left out.
/// Errors are the last to go.
pub fn shorten(diagnostics: &mut Vec<&Diagnostic>) -> usize {
    if diagnostics.len() <= MAX_SHOWN_DIAGNOSTICS {
        return 0;
    }
    diagnostics.sort_by_key(|diagnostic| std::cmp::Reverse(diagnostic.severity));
    diagnostics.split_off(MAX_SHOWN_DIAGNOSTICS).len()
}

pub struct Renderer {
    has_colour: bool,
}

impl Renderer {
    pub fn new(has_colour: bool) -> Self {
        Self { has_colour }
    }

    pub fn message(&self, severity: Severity, message: &str) -> String {
        let page = Page {
            severity,
            message: message.to_owned(),
            details: None,
        };
        self.render(format!("{severity}:"), &page)
    }

    pub fn diagnostic(&self, origin: &str, diagnostic: &Diagnostic) -> String {
        let Diagnostic { severity, code, .. } = diagnostic;
        let message = diagnostic.full_message();
        let message = if diagnostic.labels.is_empty() {
            format!("{origin}: {message}")
        } else {
            message
        };
        let page = Page {
            severity: *severity,
            message,
            details: Some(diagnostic),
        };
        self.render(format!("{severity}[{code}]:"), &page) + "\n"
    }

    /// Says how many diagnostics are left out, if any are.
    pub fn omission(&self, origin: &str, count: usize) -> Option<String> {
        let omitted = match count {
            0 => return None,
            count => counted(count, "more diagnostic"),
        };
        Some(self.message(Severity::Note, &format!("{origin}: {omitted} not shown")))
    }

    /// The heading takes the place of miette's icon, so that one line says what happened, for `grep`.
    fn render(&self, heading: String, page: &Page) -> String {
        let mut theme = if self.has_colour {
            GraphicalTheme::unicode()
        } else {
            GraphicalTheme::unicode_nocolor()
        };
        let icons = &mut theme.characters;
        [icons.error, icons.warning, icons.advice] = std::array::repeat(heading);
        let mut text = String::new();
        let _ = GraphicalReportHandler::new_themed(theme)
            .with_wrap_lines(false)
            .render_report(&mut text, page);
        text.trim_start().to_owned()
    }
}

/// A message without the place and the code, which the heading and the excerpts show.
#[derive(Debug)]
struct Page<'a> {
    severity: Severity,
    message: String,
    details: Option<&'a Diagnostic>,
}

impl fmt::Display for Page<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Page<'_> {}

impl miette::Diagnostic for Page<'_> {
    fn severity(&self) -> Option<miette::Severity> {
        Some(self.severity.into())
    }

    fn help(&self) -> Option<Box<dyn fmt::Display + '_>> {
        self.details?.help()
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        self.details?.source_code()
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        self.details?.labels()
    }
}
