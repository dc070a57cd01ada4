//! Checks the specs and writes them out as static Rust tables.
//!
//! `build.rs` runs it, and `tests/offline/specs.rs` feeds it broken specs. Only data is emitted: the code
//! that reads the tables is in `src/spec`.

mod directives;
mod instructions;
mod launch;
mod layout;
mod metadata;
mod pal;
mod processors;
mod releases;
mod spellings;
#[path = "../../src/spec/words.rs"]
mod words;

use std::fmt::Debug;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};

/// What is wrong with a spec, starting with the file and the row.
pub type Refusal = String;

/// One generated file.
pub struct Table {
    pub file_name: String,
    pub rust: String,
}

type Read<'a> = &'a dyn Fn(&str) -> std::io::Result<String>;

/// Compiles every spec that `read` supplies by file name.
pub fn compile(read: Read<'_>) -> Result<Vec<Table>, Refusal> {
    let releases: releases::Spec = load(read, "releases")?;
    let processors: processors::Spec = load(read, "processors")?;
    let descriptor: layout::Spec = load(read, "descriptor")?;
    let header: layout::Spec = load(read, "header")?;
    let directives: directives::Spec = load(read, "directives")?;
    let metadata: metadata::Spec = load(read, "metadata")?;
    let spellings: spellings::Spec = load(read, "spellings")?;
    let launch: launch::Spec = load(read, "launch")?;
    let instructions: instructions::Spec = load(read, "instructions")?;
    let pal: pal::Spec = load(read, "pal")?;
    let context = layout::Context {
        releases: &releases,
        processors: &processors,
        metadata: &metadata,
        header: &header,
        descriptor: &descriptor,
    };
    [
        ("releases", releases.emit()),
        ("processors", processors.emit(&releases)),
        ("header", header.emit(&context)),
        ("descriptor", descriptor.emit(&context)),
        ("launch", launch.emit(&context)),
        ("instructions", instructions.emit(&processors)),
        ("directives", directives.emit(&releases)),
        ("metadata", metadata.emit(&releases, &processors)),
        ("pal", pal.emit()),
        ("spellings", spellings.emit(&releases, &processors)),
    ]
    .into_iter()
    .map(|(name, rust)| {
        let rust = rust.map_err(|reason| format!("{name}.toml: {reason}"))?;
        let rust = format!("// Generated from grammar/{name}.toml.\n{rust}");
        Ok(Table {
            file_name: format!("{name}.rs"),
            rust,
        })
    })
    .collect()
}

fn load<T: DeserializeOwned>(read: Read<'_>, name: &str) -> Result<T, Refusal> {
    let text = read(&format!("{name}.toml")).map_err(|error| format!("{name}.toml: {error}"))?;
    let table: toml::Table = text
        .parse()
        .map_err(|error| format!("{name}.toml: {error}"))?;
    table
        .try_into()
        .map_err(|error| format!("{name}.toml: {}", on_one_line(&error)))
}

/// The columns that can name a row, the best first.
const NAMING_COLUMNS: &[&str] = &[
    "name", "names", "key", "v2", "modern", "legacy", "number", "at",
];

/// Reads a list of rows, and names the one that has an unknown column or word.
fn named_rows<'de, D, R>(deserializer: D) -> Result<Vec<R>, D::Error>
where
    D: Deserializer<'de>,
    R: DeserializeOwned,
{
    let mut rows = Vec::new();
    for (index, table) in Vec::<toml::Table>::deserialize(deserializer)?
        .into_iter()
        .enumerate()
    {
        let name = row_name(&table).unwrap_or_else(|| format!("row {}", index + 1));
        match table.try_into() {
            Ok(row) => rows.push(row),
            Err(error) => return Err(Error::custom(format!("`{name}`: {}", on_one_line(&error)))),
        }
    }
    Ok(rows)
}

fn row_name(row: &toml::Table) -> Option<String> {
    let column = NAMING_COLUMNS
        .iter()
        .find(|column| row.contains_key(**column))?;
    let value = &row[*column];
    let first = value.get(0).unwrap_or(value);
    match first.as_str() {
        Some(name) => Some(name.to_owned()),
        None => Some(format!("{column} = {first}")),
    }
}

fn on_one_line(error: &toml::de::Error) -> String {
    error.to_string().trim_end().replace('\n', ", ")
}

/// Emits each row, and puts the name of a row that is refused before the reason.
fn emit_rows<R>(
    rows: &[R],
    name: impl Fn(&R) -> String,
    emit: impl Fn(usize, &R) -> Result<String, Refusal>,
) -> Result<String, Refusal> {
    rows.iter()
        .enumerate()
        .map(|(index, row)| match emit(index, row) {
            Ok(rust) => Ok(format!("    {rust},\n")),
            Err(reason) => Err(format!("`{}`: {reason}", name(row))),
        })
        .collect()
}

fn require_distinct<T: PartialEq + std::fmt::Display>(
    what: &str,
    values: impl IntoIterator<Item = T>,
) -> Result<(), Refusal> {
    let mut seen: Vec<T> = Vec::new();
    for value in values {
        if seen.contains(&value) {
            return Err(format!("the {what} `{value}` is used twice"));
        }
        seen.push(value);
    }
    Ok(())
}

/// `a{b,c}` as `ab` and `ac`.
fn alternatives(pattern: &str) -> Result<Vec<String>, Refusal> {
    let Some((start, rest)) = pattern.split_once('{') else {
        return Ok(vec![pattern.to_owned()]);
    };
    let Some((choices, rest)) = rest.split_once('}') else {
        return Err(format!("a brace is not closed in `{pattern}`"));
    };
    let ends = alternatives(rest)?;
    let mut words = Vec::new();
    for choice in choices.split(',') {
        words.extend(ends.iter().map(|end| format!("{start}{choice}{end}")));
    }
    Ok(words)
}

/// `wave_size` as `WaveSize`.
fn variant(name: &str) -> String {
    let capitalised = |word: &str| -> String {
        word.chars()
            .enumerate()
            .map(|(i, c)| if i == 0 { c.to_ascii_uppercase() } else { c })
            .collect()
    };
    name.split('_').map(capitalised).collect()
}

/// `Some(Os::Amdhsa)` or `None`, for one of the enums in `words`.
fn optional_word(type_name: &str, word: Option<impl Debug>) -> String {
    optional(word.map(|word| format!("{type_name}::{word:?}")))
}

/// An `Option` around an expression that is already Rust.
fn optional(rust: Option<String>) -> String {
    match rust {
        Some(rust) => format!("Some({rust})"),
        None => "None".to_owned(),
    }
}
