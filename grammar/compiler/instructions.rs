//! `instructions.toml`: what the rules need to know of an instruction.

use serde::Deserialize;

use super::words::{Address, Flow, Role, Writes};
use super::{Refusal, alternatives, emit_rows, optional_word, processors, require_distinct};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    returning: Vec<String>,
    #[serde(deserialize_with = "super::named_rows")]
    instructions: Vec<Row>,
    borrowed_decoder: BorrowedDecoder,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BorrowedDecoder {
    on: String,
    decoded_as: String,
    #[serde(deserialize_with = "super::named_rows")]
    formats: Vec<Format>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Format {
    name: String,
    mask: u32,
    bits: u32,
    size: usize,
    #[serde(default)]
    may_branch: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    name: String,
    mnemonics: Vec<String>,
    #[serde(default)]
    on: String,
    flow: Option<Flow>,
    writes: Option<Writes>,
    #[serde(default)]
    data_first: bool,
    role: Option<Role>,
    address: Option<Address>,
    offset_unit: Option<i64>,
    load_size: Option<i64>,
}

impl Spec {
    pub fn emit(&self, processors: &processors::Spec) -> Result<String, Refusal> {
        require_distinct("name", self.instructions.iter().map(|row| &row.name))?;
        let takes_all = |row: &Row| row.mnemonics == ["*"] && row.on.is_empty();
        if !self.instructions.last().is_some_and(takes_all) {
            return Err("the last row must match every instruction".to_owned());
        }
        let rows = emit_rows(
            &self.instructions,
            |row| row.name.clone(),
            |_, row| row.emit(processors),
        )?;
        Ok(format!(
            "static KINDS: [InstructionKind; {}] = [\n{rows}];\n\
             pub(crate) const RETURNING: &[&str] = &{:?};\n{}",
            self.instructions.len(),
            self.returning,
            self.borrowed_decoder.emit(processors)?,
        ))
    }
}

impl BorrowedDecoder {
    fn emit(&self, processors: &processors::Spec) -> Result<String, Refusal> {
        let formats = emit_rows(&self.formats, |row| row.name.clone(), |_, row| row.emit())?;
        Ok(format!(
            "pub(crate) static BORROWED_DECODER: BorrowedDecoder = BorrowedDecoder {{ \
             processors: ProcessorSet({:#x}), decoded_as: {:?}, formats: &[\n{formats}] }};\n",
            processors.matching(&self.on)?,
            self.decoded_as,
        ))
    }
}

impl Format {
    fn emit(&self) -> Result<String, Refusal> {
        if self.bits & !self.mask != 0 {
            return Err("some of its bits are outside its mask".to_owned());
        }
        if !matches!(self.size, 4 | 8) {
            return Err("its size is neither one word nor two".to_owned());
        }
        Ok(format!(
            "Format {{ mask: {:#x}, bits: {:#x}, size: {}, may_branch: {} }}",
            self.mask, self.bits, self.size, self.may_branch,
        ))
    }
}

impl Row {
    fn emit(&self, processors: &processors::Spec) -> Result<String, Refusal> {
        let mut patterns = Vec::new();
        for pattern in &self.mnemonics {
            patterns.extend(alternatives(pattern)?);
        }
        let is_plain = |c: char| matches!(c, 'a'..='z' | '0'..='9' | '_' | '*');
        if let Some(pattern) = patterns.iter().find(|word| !word.chars().all(is_plain)) {
            return Err(format!("`{pattern}` is no mnemonic in lower case"));
        }
        if let Some(pattern) = patterns.iter().find(|word| word.matches('*').count() > 2) {
            return Err(format!("`{pattern}` has more than two stars"));
        }
        Ok(format!(
            "InstructionKind {{ patterns: &{patterns:?}, processors: ProcessorSet({:#x}), flow: Flow::{:?}, \
             writes: Writes::{:?}, data_first: {}, role: {}, address: {}, offset_unit: {}, \
             load_size: {} }}",
            processors.matching(&self.on)?,
            self.flow.unwrap_or(Flow::Continues),
            self.writes.unwrap_or(Writes::First),
            self.data_first,
            optional_word("Role", self.role),
            optional_word("Address", self.address),
            self.offset_unit.unwrap_or(1),
            self.load_size.unwrap_or(4),
        ))
    }
}
