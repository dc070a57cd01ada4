//! `metadata.toml`.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Refusal, emit_rows, releases, require_distinct, variant};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    keys: Vec<Row>,
    enumerations: BTreeMap<String, Enumeration>,
}

#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields, default)]
struct Row {
    level: String,
    key: Option<String>,
    v2: Option<String>,
    v2_2017: Option<String>,
    runtime: Option<String>,
    r#type: String,
    length: Option<usize>,
    required: String,
    checked: Option<String>,
    absent: u64,
    log2_in_2017: bool,
    until: Option<String>,
    doc: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Enumeration {
    #[serde(default)]
    free_in: String,
    choices: Vec<Choice>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Choice {
    key: Option<String>,
    v2: Option<String>,
}

impl Spec {
    pub fn emit(&self, releases: &releases::Spec) -> Result<String, Refusal> {
        let names = self.keys.iter().flat_map(|row| {
            [&row.key, &row.v2, &row.v2_2017, &row.runtime]
                .into_iter()
                .flatten()
                .map(|name| format!("{} {name}", row.level))
        });
        require_distinct("key", names)?;
        let rows = emit_rows(
            &self.keys,
            |row| {
                row.key
                    .clone()
                    .or_else(|| row.v2.clone())
                    .unwrap_or_default()
            },
            |_, row| {
                let Row {
                    key,
                    v2,
                    v2_2017,
                    runtime,
                    absent,
                    log2_in_2017,
                    doc,
                    ..
                } = row;
                Ok(format!(
                    "Key {{ level: Level::{}, modern: {key:?}, v2: {v2:?}, v2_2017: {v2_2017:?}, runtime: {runtime:?}, \
                     content: Content::{}, required_in_v2: {}, required_from_v3: {}, absent: {absent}, \
                     log2_in_2017: {log2_in_2017}, checked_by: {}, kept_by: {}, doc: {doc:?} }}",
                    variant(&row.level),
                    self.content(row)?,
                    matches!(&*row.required, "v2" | "both"),
                    matches!(&*row.required, "v3" | "both"),
                    releases.range(row.checked.as_deref(), None)?,
                    releases.range(None, row.until.as_deref())?,
                ))
            },
        )?;
        Ok(format!("pub(crate) static KEYS: &[Key] = &[\n{rows}];\n"))
    }

    fn content(&self, row: &Row) -> Result<String, Refusal> {
        let name = row.r#type.trim_matches(['[', ']']);
        Ok(match (name, self.enumerations.get(name)) {
            ("string" | "strings" | "bool", _) => variant(name),
            ("u16" | "u32" | "u64", _) => format!("Integer {{ most: {name}::MAX as _ }}"),
            ("integers", _) => format!("Integers {{ length: {:?} }}", row.length),
            (_, Some(Enumeration { free_in, choices })) => {
                let choices: Vec<String> = choices
                    .iter()
                    .map(|Choice { key, v2 }| format!("Choice {{ modern: {key:?}, v2: {v2:?} }}"))
                    .collect();
                format!(
                    "Enumeration {{ choices: &[{}], free_in_v2: {}, free_from_v3: {} }}",
                    choices.join(", "),
                    free_in == "v2",
                    free_in == "v3",
                )
            }
            _ if self.keys.iter().all(|other| other.level != name) => {
                return Err(format!("no type is called `{name}`"));
            }
            _ if name == row.r#type => format!("Map(Level::{})", variant(name)),
            _ => format!("Maps(Level::{})", variant(name)),
        })
    }
}
