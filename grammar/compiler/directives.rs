//! `directives.toml`.

use serde::Deserialize;

use super::{Refusal, emit_rows, optional_variant, releases, require_distinct, variant};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    mnemonic_prefixes: Vec<String>,
    symbols: Vec<Symbol>,
    directives: Vec<Row>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Symbol {
    legacy: Option<String>,
    modern: Option<String>,
    meaning: String,
    since: Option<String>,
    doc: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    names: Vec<String>,
    action: String,
    shape: String,
    #[serde(default)]
    usage: String,
    #[serde(default)]
    exact_case: bool,
    #[serde(default)]
    closer: String,
    dialect: Option<String>,
    os: Option<String>,
    since: Option<String>,
    until: Option<String>,
    doc: String,
}

impl Spec {
    pub fn emit(&self, releases: &releases::Spec) -> Result<String, Refusal> {
        require_distinct("name", self.directives.iter().flat_map(|row| &row.names))?;
        let rows = emit_rows(
            &self.directives,
            |row| row.names.join(" "),
            |_, row| {
                let Row {
                    names,
                    action,
                    usage,
                    exact_case,
                    closer,
                    doc,
                    ..
                } = row;
                let (name, aliases) = names.split_first().ok_or("has no name")?;
                Ok(format!(
                    "Directive {{ name: {name:?}, aliases: &{aliases:?}, action: Action::{action}, shape: Shape::{}, \
                     usage: {usage:?}, exact_case: {exact_case}, closer: {closer:?}, dialect: {}, os: {}, \
                     releases: {}, doc: {doc:?} }}",
                    variant(&row.shape),
                    optional_variant("Dialect", row.dialect.as_deref()),
                    optional_variant("Os", row.os.as_deref()),
                    releases.range(row.since.as_deref(), row.until.as_deref())?,
                ))
            },
        )?;
        let symbols = emit_rows(
            &self.symbols,
            |row| row.meaning.clone(),
            |_,
             Symbol {
                 legacy,
                 modern,
                 meaning,
                 since,
                 doc,
             }| {
                let releases = releases.range(since.as_deref(), None)?;
                Ok(format!(
                    "Predefined {{ legacy: {legacy:?}, modern: {modern:?}, meaning: Meaning::{meaning}, \
                     releases: {releases}, doc: {doc:?} }}"
                ))
            },
        )?;
        Ok(format!(
            "const MNEMONIC_PREFIXES: &[&str] = &{:?};\n\
             pub(crate) static PREDEFINED: &[Predefined] = &[\n{symbols}];\n\
             pub(crate) static DIRECTIVES: &[Directive] = &[\n{rows}];\n",
            self.mnemonic_prefixes,
        ))
    }
}
