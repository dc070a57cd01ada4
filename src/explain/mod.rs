//! Puts the rows of the specs into words, for `kdasm explain` and the pages in `docs/reference`.

mod fields;
#[cfg(test)]
mod reference;
mod topics;

use std::fmt;

use crate::diagnostic::{Error, ErrorKind};
use crate::spec::Directive;
use crate::text::{closest, shown};

const LINE_WIDTH: usize = 100;

/// All that is known about one thing. Its texts mark code with backquotes.
#[derive(Default)]
struct Entry {
    title: String,
    /// Such as `header field`.
    kind: &'static str,
    /// What else finds it, apart from the title.
    other_names: Vec<String>,
    summary: String,
    /// Entries of one kind have the same labels. A fact that does not apply is empty.
    facts: Vec<(&'static str, String)>,
    /// Source text, each piece under its heading.
    examples: Vec<(&'static str, &'static str)>,
}

impl Entry {
    fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.title)
            .chain(&self.other_names)
            .map(String::as_str)
    }
}

/// Describes a field, directive, predefined symbol, metadata key, processor, old spelling of an
/// instruction, diagnostic code or rule of `check`, or the `limits`.
///
/// A name that several things share describes them all. An unknown one is an error that suggests
/// the nearest.
///
/// ```
/// let text = kdasm::explain("compute_pgm_rsrc1_vgprs")?;
/// assert!(text.starts_with("granulated_workitem_vgpr_count (header field)"));
/// assert!(text.contains(".amdhsa_next_free_vgpr"));
/// # Ok::<(), kdasm::Error>(())
/// ```
pub fn explain(topic: &str) -> Result<String, Error> {
    let entries: Vec<Entry> = (fields::header().chain(fields::descriptor()))
        .chain(topics::directives())
        .chain(topics::symbols())
        .chain(topics::keys())
        .chain(topics::processors())
        .chain(topics::spellings())
        .chain(topics::diagnostics())
        .chain(topics::rules())
        .chain([topics::limits()])
        .collect();
    let describe = |is_named: &dyn Fn(&str) -> bool| {
        let found = entries.iter().filter(|entry| entry.names().any(is_named));
        Some(found.map(Entry::to_string).collect::<Vec<_>>().join("\n"))
            .filter(|text| !text.is_empty())
    };
    // Directives come in families, and a target id is a processor with features.
    let name = Directive::find(topic.as_bytes()).map_or(topic, |directive| directive.name);
    let name = name
        .split_once(':')
        .map_or(name, |(processor, _)| processor);
    describe(&|known| known == name)
        .or_else(|| describe(&|known| known.trim_start_matches('.').eq_ignore_ascii_case(name)))
        .ok_or_else(|| {
            let help = match closest(name.as_bytes(), entries.iter().flat_map(Entry::names)) {
                Some(likely) => format!("did you mean `{likely}`?"),
                None => "name a field, directive, metadata key, processor, diagnostic code or rule"
                    .to_owned(),
            };
            ErrorKind::NotFound.about(format!("nothing is called `{}`; {help}", shown(topic)))
        })
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} ({})\n", self.title, self.kind)?;
        write_wrapped(f, "  ", &self.summary)?;
        let facts: Vec<_> = self
            .facts
            .iter()
            .filter(|(_, fact)| !fact.is_empty())
            .collect();
        let width = facts
            .iter()
            .map(|(label, _)| label.len())
            .max()
            .unwrap_or(0);
        writeln!(f)?;
        for (label, fact) in facts {
            write_wrapped(f, &format!("  {label:width$}  "), &fact.replace('`', ""))?;
        }
        for (heading, source) in &self.examples {
            writeln!(f, "\n  {heading}:\n")?;
            source
                .lines()
                .try_for_each(|line| writeln!(f, "    {line}"))?;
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

/// Names in backquotes, with commas between them.
fn code_list<T: fmt::Display>(names: impl IntoIterator<Item = T>) -> String {
    names
        .into_iter()
        .map(|name| format!("`{name}`"))
        .collect::<Vec<_>>()
        .join(", ")
}

/// The clauses that apply, with semicolons between them.
fn clauses(clauses: impl IntoIterator<Item = Option<String>>) -> String {
    clauses.into_iter().flatten().collect::<Vec<_>>().join("; ")
}
