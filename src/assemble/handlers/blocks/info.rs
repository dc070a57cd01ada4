//! `.amdgpu_info`: what a function needs, as records for the linker.
//!
//! A record is a byte for its kind, a byte for its size, and its value. Those of one function
//! follow a record that holds the function's address.

use rustc_hash::FxHashMap;

use super::lines::{read_block, unknown_field};
use crate::assemble::builder::Builder;
use crate::assemble::contents::SectionKey;
use crate::assemble::handlers::data;
use crate::assemble::interrupt::Handled;
use crate::binary::elf;
use crate::diagnostic::{Mistake, codes};
use crate::expand::{Call, Following, Operand};
use crate::source::Extent;
use crate::spec::{INFO_ENTRIES, InfoEntry, InfoValue, Shape};
use crate::syntax::expression::Term;
use crate::syntax::operands::Operands;
use crate::syntax::statement::leading_name;

const FUNCTION_KIND: u8 = 1;
const ADDRESS_BYTES: u8 = 8;
const WORD_BYTES: u8 = 4;
/// Stands for an empty string, in place of an offset.
const NO_STRING: u32 = u32::MAX;

#[derive(Default)]
pub(crate) struct FunctionInfo {
    /// Where each string is in `.amdgpu.strtab`.
    strings: FxHashMap<Vec<u8>, u32>,
    buffer: Operands,
}

enum Value {
    Number(u32),
    Symbol(Extent),
    String(Vec<u8>),
}

/// A record's kind, and its value.
type Record = (u8, Value);

impl FunctionInfo {
    pub fn block(
        &mut self,
        builder: &mut Builder<'_>,
        call: Call<'_>,
        following: &mut Following<'_>,
    ) -> Handled {
        let mut lines = Vec::new();
        let nothing = Extent::new(call.operands.end(), call.operands.end());
        let is_sound = read_block(call, nothing, following, |code, following| {
            lines.push(self.line(builder, call, code, following)?);
            Ok(())
        })?;
        let function = self.symbol(call, call.operands)?;
        if !is_sound || lines.is_empty() {
            return Ok(());
        }
        let key = SectionKey::named(b".amdgpu.info");
        let section = builder.open_section(key, Some(elf::SHF_EXCLUDE), call.word)?;
        builder.log.budget.keep_records(lines.len());
        let records = [(FUNCTION_KIND, function)].into_iter();
        for (kind, value) in records.chain(in_record_order(lines)) {
            let word = match value {
                Value::Number(number) => number,
                Value::String(text) => self.offset_of(builder, text, call.word)?,
                Value::Symbol(name) => {
                    let address = Operand::expression(call.text, name, &mut self.buffer)?;
                    builder.in_section(section, |builder| emit_address(builder, kind, address))?;
                    continue;
                }
            };
            let record = [&[kind, WORD_BYTES][..], &word.to_le_bytes()].concat();
            builder.in_section(section, |builder| builder.emit(&record, 1, call.word))?;
        }
        Ok(())
    }

    fn line(
        &mut self,
        builder: &mut Builder<'_>,
        call: Call<'_>,
        code: Extent,
        following: &Following<'_>,
    ) -> Handled<Record> {
        let text = call.text;
        let name = leading_name(text.bytes, code);
        let is_named = |entry: &&InfoEntry| entry.name.as_bytes() == &text[name];
        let Some(entry) = INFO_ENTRIES.iter().find(is_named) else {
            let known = INFO_ENTRIES.iter().map(|entry| entry.name);
            return Err(unknown_field(call, code, following, "", known).into());
        };
        let rest = Extent::new(name.end(), code.end());
        let value = match entry.value {
            InfoValue::Number | InfoValue::NonzeroNumber => {
                let expression = Operand::expression(text, rest, &mut self.buffer)?;
                Value::Number(builder.stored_number(expression, WORD_BYTES.into())? as u32)
            }
            InfoValue::Symbol => self.symbol(call, rest)?,
            InfoValue::String => {
                self.buffer.parse(Shape::String, text.bytes, rest)?;
                Value::String(Operand::in_buffer(text, &self.buffer, 0).string()?)
            }
        };
        Ok((entry.kind, value))
    }

    fn symbol(&mut self, call: Call<'_>, at: Extent) -> Result<Value, Mistake> {
        let expression = Operand::expression(call.text, at, &mut self.buffer)?;
        match expression.terms {
            [Term::Symbol(_)] => Ok(Value::Symbol(expression.at)),
            _ => Err(codes::SYNTAX.at(expression.at, "expected a symbol's name")),
        }
    }

    /// Adds a string to the table, unless it is there.
    fn offset_of(
        &mut self,
        builder: &mut Builder<'_>,
        text: Vec<u8>,
        at: Extent,
    ) -> Result<u32, Mistake> {
        if text.is_empty() {
            return Ok(NO_STRING);
        }
        if let Some(offset) = self.strings.get(&text) {
            return Ok(*offset);
        }
        let key = SectionKey::named(b".amdgpu.strtab");
        let section = builder.open_section(key, Some(elf::SHF_EXCLUDE), at)?;
        builder.sections.get_mut(section).kind = elf::SHT_STRTAB;
        let length = builder.sections.get(section).bytes.len();
        // A string table starts with an empty string.
        let start: &[u8] = if length == 0 { b"\0" } else { b"" };
        let bytes = [start, &text, b"\0"].concat();
        builder.in_section(section, |builder| builder.emit(&bytes, 1, at))?;
        let offset = (length + start.len()) as u32;
        self.strings.insert(text, offset);
        Ok(offset)
    }
}

fn emit_address(builder: &mut Builder<'_>, kind: u8, symbol: Operand<'_>) -> Handled {
    builder.emit(&[kind, ADDRESS_BYTES], 1, symbol.at)?;
    data::integer(builder, symbol, ADDRESS_BYTES.into())
}

/// Of a number that is given twice, the last counts. One that is left out is 0, unless all are.
fn in_record_order(lines: Vec<Record>) -> Vec<Record> {
    let (numbers, mut records): (Vec<Record>, Vec<Record>) = lines
        .into_iter()
        .partition(|(_, value)| matches!(value, Value::Number(_)));
    for entry in INFO_ENTRIES.iter().filter(|_| !numbers.is_empty()) {
        let number = match numbers.iter().rfind(|(kind, _)| *kind == entry.kind) {
            Some((_, Value::Number(number))) => *number,
            _ => 0,
        };
        if entry.value == InfoValue::Number || number != 0 {
            records.push((entry.kind, Value::Number(number)));
        }
    }
    records.sort_by_key(|(kind, _)| *kind);
    records
}
