//! `spellings.toml`: the instructions that old releases spelled differently.

use serde::Deserialize;

use super::words::{Class, Later};
use super::{Refusal, alternatives, emit_rows, optional, processors, releases, require_distinct};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    flags: Vec<String>,
    suffixes: Vec<String>,
    #[serde(deserialize_with = "super::named_rows")]
    spellings: Vec<Row>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    name: String,
    doc: String,
    on: String,
    since: Option<String>,
    until: String,
    later: Later,
    mnemonics: Vec<String>,
    renamed: Option<Vec<String>>,
    old: Option<String>,
    new: Option<String>,
    ignores: Option<String>,
    implies: Option<String>,
    #[serde(default)]
    sign_extends: bool,
    example: String,
    exact: Option<bool>,
}

impl Spec {
    pub fn emit(
        &self,
        releases: &releases::Spec,
        processors: &processors::Spec,
    ) -> Result<String, Refusal> {
        require_distinct("name", self.spellings.iter().map(|row| &row.name))?;
        let rows = emit_rows(
            &self.spellings,
            |row| row.name.clone(),
            |_, row| self.emit_row(row, releases, processors),
        )?;
        Ok(format!(
            "pub(crate) static SPELLINGS: &[Spelling] = &[\n{rows}];\n\
             const FLAGS: &[&str] = &{:?};\n\
             const SUFFIXES: &[&str] = &{:?};\n",
            self.flags, self.suffixes,
        ))
    }

    fn emit_row(
        &self,
        row: &Row,
        releases: &releases::Spec,
        processors: &processors::Spec,
    ) -> Result<String, Refusal> {
        let processors = processors.matching(&row.on)?;
        let old = self.form(&row.mnemonics, row.old.as_deref())?;
        require_distinct("mnemonic", &old.mnemonics)?;
        self.require_example_of(&old, &row.example)?;
        let new = optional(self.new_form(row, &old)?.map(|new| new.emit()));
        let Row {
            name,
            doc,
            later,
            example,
            ignores,
            implies,
            sign_extends,
            ..
        } = row;
        Ok(format!(
            "Spelling {{ name: {name:?}, doc: {doc:?}, processors: ProcessorSet({processors:#x}), releases: {}, \
             later: Later::{later:?}, old: {}, new: {new}, ignores: {ignores:?}, implies: {implies:?}, \
             sign_extends: {sign_extends}, example: {example:?} }}",
            releases.range(row.since.as_deref(), Some(&row.until))?,
            old.emit(),
        ))
    }

    fn require_example_of(&self, old: &Form, example: &str) -> Result<(), Refusal> {
        let word = example.split(' ').next().unwrap_or_default();
        let mut bare = self
            .suffixes
            .iter()
            .filter_map(|end| word.strip_suffix(end));
        let mnemonic = bare.next().unwrap_or(word);
        if !old.mnemonics.iter().any(|known| known == mnemonic) {
            return Err(format!("the example's `{mnemonic}` is not in the row"));
        }
        Ok(())
    }

    fn new_form(&self, row: &Row, old: &Form) -> Result<Option<Form>, Refusal> {
        let changes_in_place = row.ignores.is_some() || row.implies.is_some() || row.sign_extends;
        if row.renamed.is_none() && row.new.is_none() && !changes_in_place {
            if row.exact.is_some() {
                return Err("`exact` needs a new spelling to compare with".to_owned());
            }
            return Ok(None);
        }
        if row.new.is_some() && row.old.is_none() {
            return Err("`new` needs `old`".to_owned());
        }
        let mnemonics = row.renamed.as_ref().unwrap_or(&row.mnemonics);
        let new = self.form(mnemonics, row.new.as_deref().or(row.old.as_deref()))?;
        if new.mnemonics.len() != old.mnemonics.len() {
            let (before, after) = (old.mnemonics.len(), new.mnemonics.len());
            return Err(format!("{before} mnemonics are renamed to {after}"));
        }
        if new == *old && !changes_in_place {
            return Err("the new spelling is the same as the old".to_owned());
        }
        if let (Some(old), Some(new)) = (&old.operands, &new.operands) {
            old.require_convertible_to(new)?;
            new.require_convertible_to(old)?;
        }
        Ok(Some(new))
    }

    fn form(&self, mnemonics: &[String], operands: Option<&str>) -> Result<Form, Refusal> {
        let mut expanded = Vec::new();
        for pattern in mnemonics {
            expanded.extend(alternatives(pattern)?);
        }
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
        if let Some(mnemonic) = expanded.iter().find(|word| !word.chars().all(is_plain)) {
            return Err(format!("`{mnemonic}` is no mnemonic in lower case"));
        }
        let operands = operands.map(|text| Pattern::parse(text, &self.flags));
        Ok(Form {
            mnemonics: expanded,
            operands: operands.transpose()?,
        })
    }
}

#[derive(PartialEq)]
struct Form {
    mnemonics: Vec<String>,
    operands: Option<Pattern>,
}

impl Form {
    fn emit(&self) -> String {
        let operands = optional(self.operands.as_ref().map(Pattern::emit));
        format!(
            "Form {{ mnemonics: &{:?}, operands: {operands} }}",
            self.mnemonics
        )
    }
}

#[derive(PartialEq)]
struct Pattern {
    slots: Vec<Slot>,
    flags: Vec<String>,
}

impl Pattern {
    fn parse(text: &str, known_flags: &[String]) -> Result<Self, Refusal> {
        let mut parts = text.split('+').map(str::trim);
        let slots = parts.next().unwrap_or_default().split(',').map(Slot::parse);
        let slots: Vec<Slot> = slots.collect::<Result<_, _>>()?;
        require_distinct("operand", slots.iter().map(|slot| &slot.name))?;
        let flags: Vec<String> = parts.map(str::to_owned).collect();
        if let Some(flag) = flags.iter().find(|flag| !known_flags.contains(flag)) {
            return Err(format!("`{flag}` is not one of the `flags`"));
        }
        Ok(Self { slots, flags })
    }

    /// Refuses a difference that no edit of the operands can make.
    fn require_convertible_to(&self, other: &Self) -> Result<(), Refusal> {
        if self.flags != other.flags {
            return Err("`old` and `new` must have the same modifiers".to_owned());
        }
        if self.names_shared_with(other) != other.names_shared_with(self) {
            return Err("operands cannot change places".to_owned());
        }
        for Slot { name, class } in &other.slots {
            let before = self.slots.iter().find(|slot| slot.name == *name);
            match (before.map(|slot| slot.class), *class) {
                (None, Class::Vector(None) | Class::Off) => {}
                (None, _) => return Err(format!("to be added, `{name}` must be `v` or `off`")),
                (Some(Class::Vector(Some(_))), Class::Vector(Some(_))) => {}
                (Some(before), after) if before == after => {}
                (Some(_), _) => return Err(format!("`{name}` cannot change its kind")),
            }
        }
        Ok(())
    }

    fn names_shared_with(&self, other: &Self) -> Vec<&str> {
        let names = self.slots.iter().map(|slot| slot.name.as_str());
        names
            .filter(|name| other.slots.iter().any(|slot| slot.name == *name))
            .collect()
    }

    fn emit(&self) -> String {
        let slots: Vec<String> = self
            .slots
            .iter()
            .map(|Slot { name, class }| {
                format!("Slot {{ name: {name:?}, class: Class::{class:?} }}")
            })
            .collect();
        format!(
            "Pattern {{ slots: &[{}], flags: &{:?} }}",
            slots.join(", "),
            self.flags
        )
    }
}

#[derive(PartialEq)]
struct Slot {
    name: String,
    class: Class,
}

impl Slot {
    fn parse(text: &str) -> Result<Self, Refusal> {
        let (name, kind) = text.trim().split_once(':').unwrap_or((text.trim(), ""));
        let unknown = || format!("`{kind}` is no kind of operand");
        let width = |digits: &str| match digits {
            "" => Ok(None),
            _ => digits.parse().map(Some).map_err(|_| unknown()),
        };
        let class = match kind.split_at_checked(1) {
            None => Class::Any,
            Some(("v", digits)) => Class::Vector(width(digits)?),
            Some(("s", digits)) => Class::Scalar(width(digits)?),
            _ if kind == "off" => Class::Off,
            _ => return Err(unknown()),
        };
        Ok(Self {
            name: name.to_owned(),
            class,
        })
    }
}
