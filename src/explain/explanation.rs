//! An explanation as data, and as text for a terminal.

use std::fmt;

const LINE_WIDTH: usize = 100;

/// All that is known about one thing. The summary and the facts mark code with backquotes, as
/// Markdown does. `Display` gives the text of [`explain`](crate::explain).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Explanation {
    /// Its usual name.
    pub title: String,
    /// What sort of thing it is.
    pub kind: TopicKind,
    /// What it means, in a sentence or two.
    pub summary: String,
    /// Each a label, such as `Default`, and its value.
    pub facts: Vec<(&'static str, String)>,
    /// Each a heading and a piece of assembly source.
    pub examples: Vec<(&'static str, &'static str)>,
    /// What else finds it, apart from the title.
    pub(super) other_names: Vec<String>,
}

/// What an [`Explanation`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TopicKind {
    /// A field of `amd_kernel_code_t`.
    HeaderField,
    /// A field of the kernel descriptor, or an `.amdhsa_` directive.
    DescriptorField,
    /// Any other directive.
    Directive,
    /// A symbol that exists before the first line.
    PredefinedSymbol,
    /// A key of kernel metadata, in any of its forms.
    MetadataKey,
    /// A processor, such as gfx90a.
    Processor,
    /// How an earlier LLVM spelled some instructions.
    OldSpelling,
    /// The code of a diagnostic.
    Diagnostic,
    /// A rule of [`check`](crate::check).
    Rule,
    /// The limits on the size of input.
    Limits,
    /// A function that expressions can call.
    Function,
}

impl Explanation {
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.title)
            .chain(&self.other_names)
            .map(String::as_str)
    }
}

impl fmt::Display for TopicKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::HeaderField => "header field",
            Self::DescriptorField => "descriptor field",
            Self::Directive => "directive",
            Self::PredefinedSymbol => "predefined symbol",
            Self::Function => "function",
            Self::MetadataKey => "metadata key",
            Self::Processor => "processor",
            Self::OldSpelling => "old spelling",
            Self::Diagnostic => "diagnostic",
            Self::Rule => "rule of check",
            Self::Limits => "sizes of input",
        })
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} ({})\n", self.title, self.kind)?;
        write_wrapped(f, "  ", &self.summary)?;
        writeln!(f)?;
        let label_widths = self.facts.iter().map(|(label, _)| label.len());
        let width = label_widths.max().unwrap_or(0);
        for (label, fact) in &self.facts {
            write_wrapped(f, &format!("  {label:width$}  "), &fact.replace('`', ""))?;
        }
        for (heading, source) in &self.examples {
            writeln!(f, "\n  {heading}:\n")?;
            for line in source.lines() {
                writeln!(f, "    {line}")?;
            }
        }
        Ok(())
    }
}

/// Writes `lead` and then `text`, whose further lines start in the same column.
fn write_wrapped(f: &mut fmt::Formatter<'_>, lead: &str, text: &str) -> fmt::Result {
    f.write_str(lead)?;
    let mut column = lead.len();
    for word in text.split(' ') {
        if column + 1 + word.len() > LINE_WIDTH && column > lead.len() {
            column = lead.len();
            write!(f, "\n{:column$}", "")?;
        }
        let space = if column > lead.len() { " " } else { "" };
        write!(f, "{space}{word}")?;
        column += space.len() + word.len();
    }
    writeln!(f)
}
