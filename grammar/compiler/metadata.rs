//! `metadata.toml`.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Refusal, emit_rows, processors, releases, require_distinct, variant};

/// The level that no key leads to.
const TOP: &str = "top";
const ARGUMENT: &str = "argument";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    #[serde(deserialize_with = "super::named_rows")]
    keys: Vec<Row>,
    pal_keys: Vec<String>,
    enumerations: BTreeMap<String, Enumeration>,
}

#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields, default)]
struct Row {
    on: String,
    level: String,
    key: Option<String>,
    v2: Option<String>,
    v2_2017: Option<String>,
    runtime: Option<String>,
    constant: Option<String>,
    r#type: String,
    length: Option<usize>,
    required: Option<String>,
    checked: Option<String>,
    absent: Option<u64>,
    log2_in_2017: bool,
    until: Option<String>,
    doc: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Enumeration {
    doc: Option<String>,
    free_in: Option<String>,
    #[serde(deserialize_with = "super::named_rows")]
    choices: Vec<Choice>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Choice {
    key: Option<String>,
    v2: Option<String>,
    bytes: Option<u64>,
}

/// The forms of metadata that a column applies to.
struct Forms {
    v2: bool,
    v3: bool,
}

impl Forms {
    fn read(column: &str, value: Option<&str>) -> Result<Self, Refusal> {
        let (v2, v3) = match value {
            None => (false, false),
            Some("v2") => (true, false),
            Some("v3") => (false, true),
            Some("both") => (true, true),
            Some(other) => return Err(format!("`{column}` is v2, v3 or both, not `{other}`")),
        };
        Ok(Self { v2, v3 })
    }
}

impl Spec {
    pub fn emit(
        &self,
        releases: &releases::Spec,
        processors: &processors::Spec,
    ) -> Result<String, Refusal> {
        let names = self
            .keys
            .iter()
            .flat_map(|row| row.names().map(move |name| format!("{} {name}", row.level)));
        require_distinct("key", names)?;
        require_distinct("constant", self.keys.iter().filter_map(Row::constant))?;

        let mut enums = String::new();
        for (name, enumeration) in &self.enumerations {
            enumeration
                .check()
                .map_err(|reason| format!("`{name}`: {reason}"))?;
            enums += &enumeration.emit_enum(name);
        }
        let rows = emit_rows(
            &self.keys,
            |row| row.name().to_owned(),
            |_, row| self.emit_row(row, releases, processors),
        )?;
        let count = self.keys.len();
        let constants = self.emit_constants();
        Ok(format!(
            "pub(crate) static KEYS: [Key; {count}] = [\n{rows}];\n\
             #[allow(dead_code)]\nimpl Key {{\n{constants}}}\n{enums}"
        ))
    }

    /// The constant for the key of a kernel that has this name from v3 on.
    pub fn kernel_key(&self, name: &str) -> Result<String, Refusal> {
        let mut rows = self.keys.iter().filter(|row| row.level != ARGUMENT);
        rows.find(|row| row.key.as_deref().or(row.v2.as_deref()) == Some(name))
            .and_then(Row::constant)
            .map(|constant| format!("Key::{constant}"))
            .ok_or_else(|| format!("a kernel's metadata has no key `{name}`"))
    }

    fn emit_row(
        &self,
        row: &Row,
        releases: &releases::Spec,
        processors: &processors::Spec,
    ) -> Result<String, Refusal> {
        if !self.has_level(&row.level) {
            return Err(format!("no key leads to the level `{}`", row.level));
        }
        let content = self.content(row)?;
        let required = Forms::read("required", row.required.as_deref())?;
        row.check_columns(&required)?;
        let checked_by = match row.checked.as_deref() {
            Some("never") => "None".to_owned(),
            first => format!("Some({})", releases.range(first, None)?),
        };
        let processors = processors.matching(&row.on)?;
        let kept_by = releases.range(None, row.until.as_deref())?;
        Ok(format!(
            "Key {{ level: Level::{}, name: {:?}, modern: {:?}, v2: {:?}, v2_2017: {:?}, \
             runtime: {:?}, content: Content::{content}, required_in_v2: {}, required_from_v3: {}, \
             absent: {}, log2_in_2017: {}, checked_by: {checked_by}, kept_by: {kept_by}, \
             processors: ProcessorSet({processors:#x}), doc: {:?} }}",
            variant(&row.level),
            row.name(),
            row.key,
            row.v2,
            row.v2_2017,
            row.runtime,
            required.v2,
            required.v3,
            row.absent.unwrap_or(0),
            row.log2_in_2017,
            row.doc,
        ))
    }

    fn emit_constants(&self) -> String {
        let mut rust = String::new();
        for (index, row) in self.keys.iter().enumerate() {
            if let Some(constant) = row.constant() {
                rust += &format!("    pub const {constant}: &'static Key = &KEYS[{index}];\n");
            }
        }
        for name in &self.pal_keys {
            let constant = constant_for(name);
            rust += &format!("    pub const PAL_{constant}: &'static str = {name:?};\n");
        }
        rust
    }

    fn has_level(&self, level: &str) -> bool {
        let leads_to_it = |row: &Row| row.item_type().unwrap_or(&row.r#type) == level;
        level == TOP || self.keys.iter().any(leads_to_it)
    }

    fn content(&self, row: &Row) -> Result<String, Refusal> {
        let name = row.r#type.as_str();
        let has_keys = |level: &str| self.keys.iter().any(|other| other.level == level);
        if let Some(enumeration) = self.enumerations.get(name) {
            return enumeration.emit_content();
        }
        match (name, row.item_type()) {
            ("string" | "strings" | "bool", _) => Ok(variant(name)),
            _ if row.is_integer() => Ok(format!("Integer {{ most: {name}::MAX as _ }}")),
            ("integers", _) => Ok(format!("Integers {{ length: {:?} }}", row.length)),
            (_, Some(level)) if has_keys(level) => Ok(format!("Maps(Level::{})", variant(level))),
            (level, None) if has_keys(level) => Ok(format!("Map(Level::{})", variant(level))),
            _ => Err(format!("no type is called `{name}`")),
        }
    }
}

impl Row {
    fn names(&self) -> impl Iterator<Item = &String> {
        [&self.key, &self.v2, &self.v2_2017, &self.runtime]
            .into_iter()
            .flatten()
    }

    fn name(&self) -> &str {
        self.names().next().unwrap_or(&self.doc)
    }

    fn constant(&self) -> Option<String> {
        let own = match &self.key {
            Some(key) => constant_for(key),
            None => self.constant.clone()?,
        };
        let prefix = if self.level == ARGUMENT { "ARG_" } else { "" };
        Some(format!("{prefix}{own}"))
    }

    /// The `level` of a type `[level]`.
    fn item_type(&self) -> Option<&str> {
        self.r#type.strip_prefix('[')?.strip_suffix(']')
    }

    fn is_integer(&self) -> bool {
        matches!(self.r#type.as_str(), "u16" | "u32" | "u64")
    }

    /// Refuses a column that would have no effect.
    fn check_columns(&self, required: &Forms) -> Result<(), Refusal> {
        let in_v3 = self.key.is_some();
        let in_v2 = self.v2.is_some();
        let is_v2_integer = in_v2 && self.is_integer();
        let is_always_checked = self.checked.is_none();
        let refusal = if !in_v3 && !in_v2 {
            "it needs `key` or `v2`"
        } else if self.doc.is_empty() {
            "it needs `doc`"
        } else if (required.v2 && !in_v2) || (required.v3 && !in_v3) {
            "it is required in a form that has no name for it"
        } else if required.v3 && !is_always_checked {
            "a key that is required from v3 on cannot have `checked`"
        } else if !in_v3 && !is_always_checked {
            "`checked` needs `key`"
        } else if !in_v2 && (self.v2_2017.is_some() || self.until.is_some()) {
            "`v2_2017` and `until` need `v2`"
        } else if !is_v2_integer && (self.absent.is_some() || self.log2_in_2017) {
            "`absent` and `log2_in_2017` are for the integers of v2"
        } else if self.length.is_some() && self.r#type != "integers" {
            "`length` is for the type `integers`"
        } else if in_v3 && self.constant.is_some() {
            "its constant follows from `key`"
        } else {
            return Ok(());
        };
        Err(refusal.to_owned())
    }
}

impl Enumeration {
    fn check(&self) -> Result<(), Refusal> {
        Forms::read("free_in", self.free_in.as_deref())?;
        let is_nameless = |choice: &Choice| choice.key.is_none() && choice.v2.is_none();
        if self.choices.iter().any(is_nameless) {
            return Err("a choice needs `key` or `v2`".to_owned());
        }
        require_distinct("choice", self.modern_names())?;
        require_distinct("choice", self.choices.iter().flat_map(|choice| &choice.v2))
    }

    fn modern_names(&self) -> impl Iterator<Item = &String> {
        self.choices.iter().flat_map(|choice| &choice.key)
    }

    fn emit_content(&self) -> Result<String, Refusal> {
        let free = Forms::read("free_in", self.free_in.as_deref())?;
        let choices: String = self
            .choices
            .iter()
            .map(|Choice { key, v2, bytes }| {
                format!("Choice {{ modern: {key:?}, v2: {v2:?}, bytes: {bytes:?} }}, ")
            })
            .collect();
        Ok(format!(
            "Enumeration {{ choices: &[{choices}], free_in_v2: {}, free_from_v3: {} }}",
            free.v2, free.v3,
        ))
    }

    fn emit_enum(&self, name: &str) -> String {
        let Some(doc) = &self.doc else {
            return String::new();
        };
        let variants: String = self
            .modern_names()
            .map(|key| format!("    {} = {key:?},\n", variant(key)))
            .collect();
        format!(
            "enumeration!({doc:?} {} {{\n{variants}}});\n",
            variant(name)
        )
    }
}

/// `.sgpr_count` as `SGPR_COUNT`, and `amdhsa.version` as `VERSION`.
fn constant_for(key: &str) -> String {
    let last = key.rsplit_once('.').map_or(key, |(_, last)| last);
    last.to_uppercase()
}
