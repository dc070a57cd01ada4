//! Puts the rows of the specs into words, for `kdasm explain` and the pages in `docs/reference`.

mod explanation;
mod fields;
#[cfg(test)]
mod reference;
mod topics;

use std::fmt;

pub use explanation::{Explanation, TopicKind};

use crate::diagnostic::{Error, ErrorKind};
use crate::spec::Directive;
use crate::text::{closest, shown};

/// Describes a field, directive, predefined symbol, function, metadata key, processor, old spelling of an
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
    let texts: Vec<String> = explanations(topic)?
        .iter()
        .map(Explanation::to_string)
        .collect();
    Ok(texts.join("\n"))
}

/// What [`explain`] says, as data: one explanation for each thing that has the name.
///
/// ```
/// use kdasm::TopicKind;
///
/// let named = kdasm::explanations("user_sgpr_count")?;
/// let (header, descriptor) = (&named[0], &named[1]);
/// assert_eq!(header.kind, TopicKind::HeaderField);
/// assert_eq!(descriptor.title, ".amdhsa_user_sgpr_count");
/// assert!(header.facts.contains(&("Range", "0 to 31".to_owned())));
/// # Ok::<(), kdasm::Error>(())
/// ```
pub fn explanations(topic: &str) -> Result<Vec<Explanation>, Error> {
    // Directives come in families, and a target id is a processor with features.
    let name = Directive::find(topic.as_bytes()).map_or(topic, |directive| directive.name);
    let name = name
        .split_once(':')
        .map_or(name, |(processor, _)| processor);
    let mut named = all_named(|known| known == name);
    if named.is_empty() {
        named = all_named(|known| known.trim_start_matches('.').eq_ignore_ascii_case(name));
    }
    if named.is_empty() {
        return Err(unknown(topic, name));
    }
    for explanation in &mut named {
        explanation.facts.retain(|(_, fact)| !fact.is_empty());
    }
    Ok(named)
}

/// Those of one kind have the same labels, for the columns of the reference. A fact that does not
/// apply is empty.
fn all() -> impl Iterator<Item = Explanation> {
    fields::header()
        .chain(fields::descriptor())
        .chain(topics::directives())
        .chain(topics::symbols())
        .chain(topics::functions())
        .chain(topics::keys())
        .chain(topics::processors())
        .chain(topics::spellings())
        .chain(topics::diagnostics())
        .chain(topics::rules())
        .chain([topics::limits()])
}

fn all_named(is_wanted: impl Fn(&str) -> bool) -> Vec<Explanation> {
    all()
        .filter(|explanation| explanation.names().any(&is_wanted))
        .collect()
}

fn unknown(topic: &str, name: &str) -> Error {
    let known: Vec<Explanation> = all().collect();
    let help = match closest(name.as_bytes(), known.iter().flat_map(Explanation::names)) {
        Some(likely) => format!("did you mean `{likely}`?"),
        None => {
            "name a field, directive, metadata key, processor, diagnostic code or rule".to_owned()
        }
    };
    ErrorKind::NotFound.about(format!("nothing is called `{}`; {help}", shown(topic)))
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
