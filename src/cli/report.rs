//! Draws messages and diagnostics for people, through miette.

use std::fmt;

use kdasm::{Diagnostic, Severity};
use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, SourceCode};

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
        let Diagnostic {
            severity,
            code,
            message,
            ..
        } = diagnostic;
        let message = if diagnostic.labels.is_empty() {
            format!("{origin}: {message}")
        } else {
            message.clone()
        };
        let page = Page {
            severity: *severity,
            message,
            details: Some(diagnostic),
        };
        self.render(format!("{severity}[{code}]:"), &page) + "\n"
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
