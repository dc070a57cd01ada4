//! `directives.toml`.

use serde::Deserialize;

use super::words::{Action, Computation, Dialect, InfoValue, Meaning, Os, Shape, Test};
use super::{Refusal, emit_rows, optional_word, releases, require_distinct};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    mnemonic_prefixes: Vec<String>,
    #[serde(deserialize_with = "super::named_rows")]
    symbols: Vec<Symbol>,
    #[serde(deserialize_with = "super::named_rows")]
    functions: Vec<Function>,
    #[serde(deserialize_with = "super::named_rows")]
    info_entries: Vec<InfoEntry>,
    #[serde(deserialize_with = "super::named_rows")]
    directives: Vec<Row>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Function {
    name: String,
    computes: Computation,
    operands: Option<u32>,
    since: Option<String>,
    until: Option<String>,
    doc: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct InfoEntry {
    name: String,
    kind: u8,
    value: InfoValue,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Symbol {
    legacy: Option<String>,
    modern: Option<String>,
    meaning: Meaning,
    since: Option<String>,
    doc: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    names: Vec<String>,
    action: Action,
    shape: Shape,
    #[serde(default)]
    usage: String,
    #[serde(default)]
    exact_case: bool,
    #[serde(default)]
    closer: String,
    dialect: Option<Dialect>,
    os: Option<Os>,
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
            |_, row| self.emit_row(row, releases),
        )?;
        let symbols = emit_rows(&self.symbols, Symbol::name, |_, row| row.emit(releases))?;
        let functions = emit_rows(
            &self.functions,
            |row| row.name.clone(),
            |_, row| row.emit(releases),
        )?;
        require_distinct("kind", self.info_entries.iter().map(|row| row.kind))?;
        let info_entries = emit_rows(
            &self.info_entries,
            |row| row.name.clone(),
            |_, InfoEntry { name, kind, value }| {
                Ok(format!(
                    "InfoEntry {{ name: {name:?}, kind: {kind}, value: InfoValue::{value:?} }}"
                ))
            },
        )?;
        Ok(format!(
            "const MNEMONIC_PREFIXES: &[&str] = &{:?};\n\
             pub(crate) static PREDEFINED: &[Predefined] = &[\n{symbols}];\n\
             pub(crate) static FUNCTIONS: &[Function] = &[\n{functions}];\n\
             pub(crate) static INFO_ENTRIES: &[InfoEntry] = &[\n{info_entries}];\n\
             pub(crate) static DIRECTIVES: &[Directive] = &[\n{rows}];\n",
            self.mnemonic_prefixes,
        ))
    }

    fn emit_row(&self, row: &Row, releases: &releases::Spec) -> Result<String, Refusal> {
        let Row {
            names,
            shape,
            usage,
            exact_case,
            closer,
            doc,
            ..
        } = row;
        let (name, aliases) = names.split_first().ok_or("has no name")?;
        if !closer.is_empty() && !self.can_close(closer, name) {
            return Err(format!("`{closer}` is no directive that can end its block"));
        }
        Ok(format!(
            "Directive {{ name: {name:?}, aliases: &{aliases:?}, action: Action::{}, \
             shape: Shape::{shape:?}, usage: {usage:?}, exact_case: {exact_case}, \
             closer: {closer:?}, dialect: {}, os: {}, releases: {}, doc: {doc:?} }}",
            action(row.action),
            optional_word("Dialect", row.dialect),
            optional_word("Os", row.os),
            releases.range(row.since.as_deref(), row.until.as_deref())?,
        ))
    }

    /// A closer has a row of its own, or is its opener's name after `.end_`.
    fn can_close(&self, closer: &str, opener: &str) -> bool {
        let mut names = self.directives.iter().flat_map(|row| &row.names);
        names.any(|name| name == closer) || closer == opener.replacen('.', ".end_", 1)
    }
}

impl Function {
    fn emit(&self, releases: &releases::Spec) -> Result<String, Refusal> {
        let Self {
            name,
            computes,
            operands,
            doc,
            ..
        } = self;
        Ok(format!(
            "Function {{ name: {name:?}, computes: Computation::{computes:?}, \
             operands: {operands:?}, releases: {}, doc: {doc:?} }}",
            releases.range(self.since.as_deref(), self.until.as_deref())?,
        ))
    }
}

impl Symbol {
    fn name(&self) -> String {
        let name = self.modern.as_ref().or(self.legacy.as_ref());
        name.unwrap_or(&self.doc).clone()
    }

    fn emit(&self, releases: &releases::Spec) -> Result<String, Refusal> {
        let Self {
            legacy,
            modern,
            doc,
            ..
        } = self;
        if legacy.is_none() && modern.is_none() {
            return Err("it needs `legacy` or `modern`".to_owned());
        }
        Ok(format!(
            "Predefined {{ legacy: {legacy:?}, modern: {modern:?}, meaning: Meaning::{}, \
             releases: {}, doc: {doc:?} }}",
            meaning(self.meaning),
            releases.range(self.since.as_deref(), None)?,
        ))
    }
}

/// As `Debug` writes it, but with the type of each word within.
fn action(action: Action) -> String {
    match action {
        Action::Metadata(schema) => format!("Metadata(Schema::{schema:?})"),
        Action::HsaVariable(binding) => format!("HsaVariable(Binding::{binding:?})"),
        Action::Bind(binding) => format!("Bind(Binding::{binding:?})"),
        Action::Visibility(visibility) => format!("Visibility(Visibility::{visibility:?})"),
        Action::Align(form, size) => format!("Align(Alignment::{form:?}, {size})"),
        Action::Data(data) => format!("Data(Data::{data:?})"),
        Action::Repeat(repeat) => format!("Repeat(Repeat::{repeat:?})"),
        Action::Message(message) => format!("Message(Message::{message:?})"),
        Action::If(Test::Sign(sign)) => format!("If(Test::Sign(Sign::{sign:?}))"),
        Action::If(test) => format!("If(Test::{test:?})"),
        plain => format!("{plain:?}"),
    }
}

fn meaning(meaning: Meaning) -> String {
    match meaning {
        Meaning::Isa(part) => format!("Isa(IsaPart::{part:?})"),
        Meaning::Count(file) => format!("Count(RegisterFile::{file:?})"),
        Meaning::Constant(number) => format!("Constant({number})"),
    }
}
