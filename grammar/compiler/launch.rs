//! `launch.toml`: what the registers hold when a wave starts.

use serde::Deserialize;

use super::layout::Context;
use super::{Refusal, emit_rows};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    code_alignment: u64,
    second_entry: SecondEntry,
    #[serde(deserialize_with = "super::named_rows")]
    registers: Vec<Row>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SecondEntry {
    offset: u64,
    on: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    name: String,
    field: String,
    from: Option<u64>,
    #[serde(default)]
    on: Vec<String>,
    register: Option<String>,
    bits: Option<(u32, u32)>,
    holds: String,
}

impl Spec {
    pub fn emit(&self, context: &Context<'_>) -> Result<String, Refusal> {
        let rows = emit_rows(
            &self.registers,
            |row| row.name.clone(),
            |index, row| {
                row.require_none_like_it(&self.registers[..index], context)?;
                row.emit(context)
            },
        )?;
        Ok(format!(
            "pub(crate) static PRESETS: &[RegisterPreset] = &[\n{rows}];\n\
             pub(crate) const CODE_ALIGNMENT: u64 = {};\n\
             pub(crate) const SECOND_ENTRY: SecondEntry = \
             SecondEntry {{ offset: {}, processors: ProcessorSet({:#x}) }};\n",
            self.code_alignment,
            self.second_entry.offset,
            context.processors.matching(&self.second_entry.on)?,
        ))
    }
}

impl Row {
    fn require_none_like_it(&self, others: &[Row], context: &Context<'_>) -> Result<(), Refusal> {
        let processors = context.processors.matching_any(&self.on)?;
        for other in others.iter().filter(|other| other.name == self.name) {
            if context.processors.matching_any(&other.on)? & processors != 0 {
                return Err("a processor has two rows of this name".to_owned());
            }
        }
        Ok(())
    }

    fn emit(&self, context: &Context<'_>) -> Result<String, Refusal> {
        let Self {
            name, bits, holds, ..
        } = self;
        let (block, spec) = if context.header.has(&self.field) {
            ("header", context.header)
        } else if context.descriptor.has(&self.field) {
            ("descriptor", context.descriptor)
        } else {
            return Err(format!("no field is called `{}`", self.field));
        };
        if bits.is_some_and(|(high, low)| high < low || high > 31) {
            return Err("`bits` is no range of a 32-bit word".to_owned());
        }
        let place = match &self.register {
            Some(register) => match register.strip_prefix('v').map(str::parse::<u32>) {
                Some(Ok(number)) => format!("Vgpr({number})"),
                _ => format!("Named({register:?})"),
            },
            None if spec.takes_sgprs(&self.field) => "NextSgprs".to_owned(),
            None => return Err("needs a `register`, as its field takes no SGPRs".to_owned()),
        };
        Ok(format!(
            "RegisterPreset {{ name: {name:?}, field: {block}::{}, from: {}, processors: ProcessorSet({:#x}), \
             place: Place::{place}, bits: {bits:?}, holds: {holds:?} }}",
            self.field.to_uppercase(),
            self.from.unwrap_or(1),
            context.processors.matching_any(&self.on)?,
        ))
    }
}
