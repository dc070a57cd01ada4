//! The lines of `.amdhsa_kernel`, and the descriptor that they make.

use super::lines::{Reading, unknown_field};
use crate::assemble::builder::Builder;
use crate::assemble::contents::SymbolId;
use crate::assemble::interrupt::Handled;
use crate::binary::elf;
use crate::diagnostic::{Finding, Mistake, codes};
use crate::expand::{Call, Following, Operand};
use crate::model::descriptor::{Settings, bits_of, range};
use crate::model::origin::Setting;
use crate::model::{DESCRIPTOR_SUFFIX, Launch};
use crate::source::{Extent, Span};
use crate::spec::{Action, Directive, Field, Shape, descriptor as rows};
use crate::syntax::line::skip_blanks;
use crate::syntax::operands::Operands;
use crate::syntax::statement::leading_name;
use crate::text::listed;

pub(super) struct DescriptorLines<'a> {
    call: Call<'a>,
    reading: &'a mut Reading,
    buffer: &'a mut Operands,
    /// By row, whether or not its value was sound.
    is_given: [bool; rows::COUNT],
}

impl<'a> DescriptorLines<'a> {
    pub fn new(call: Call<'a>, reading: &'a mut Reading, buffer: &'a mut Operands) -> Self {
        Self {
            call,
            reading,
            buffer,
            is_given: [false; rows::COUNT],
        }
    }

    /// Reads `.amdhsa_field value`, or several of those.
    pub fn read(
        &mut self,
        builder: &mut Builder<'_>,
        code: Extent,
        following: &Following<'_>,
    ) -> Handled {
        let text = self.call.text;
        let first_name = leading_name(text.bytes, code);
        let first_field = self.field(builder, code, following)?;
        let rest = Extent::new(
            skip_blanks(text.bytes, first_name.end()).min(code.end()),
            code.end(),
        );
        if let Ok(expression) = Operand::expression(text, rest, self.buffer) {
            if let Some(field) = first_field {
                self.reading.add(builder, field, first_name, expression)?;
            }
            return Ok(());
        }
        self.buffer
            .parse(Shape::DescriptorEntries, text.bytes, code)?;
        for index in (0..self.buffer.list.len()).step_by(2) {
            let name = self.buffer.list[index].at;
            let field = if index == 0 {
                first_field
            } else {
                self.field(builder, name, following)?
            };
            if let Some(field) = field {
                let expression = Operand::in_buffer(text, self.buffer, index + 1);
                self.reading.add(builder, field, name, expression)?;
            }
        }
        Ok(())
    }

    /// The field that `code` starts with. `None` for a repeat, which is reported.
    #[inline(always)]
    fn field(
        &mut self,
        builder: &Builder<'_>,
        code: Extent,
        following: &Following<'_>,
    ) -> Result<Option<&'static Field>, Mistake> {
        let text = self.call.text;
        let name = leading_name(text.bytes, code);
        let named = text[name]
            .strip_prefix(rows::PREFIX.as_bytes())
            .and_then(rows::find);
        let Some(named) = named.filter(|field| field.is_settable()) else {
            return Err(self.unknown(name, code, following));
        };
        let processor = builder.setup().target.processor;
        let Some(field) = rows::on(named, processor) else {
            let having = listed(rows::variants(named).map(Field::processors_in_words));
            let message = format!("{} has no {}", processor.name, spelled(named));
            return Err(codes::UNAVAILABLE
                .at(name, message)
                .help(format!("it is for {having}")));
        };
        builder
            .target
            .require_release(text, name, || spelled(field), field.releases)?;
        if self.is_given[field.index] {
            let first = self
                .reading
                .settings
                .iter()
                .find(|setting| setting.field == field);
            let finding = codes::REPEATED_FIELD.at(
                text.span(name),
                format!("{} is given twice", spelled(field)),
            );
            text.log
                .record(finding.also(first.map(Setting::span), "first given here"));
            return Ok(None);
        }
        self.is_given[field.index] = true;
        Ok(Some(field))
    }

    fn unknown(&mut self, name: Extent, code: Extent, following: &Following<'_>) -> Mistake {
        let action = Directive::find(&self.call.text[name]).map(|directive| directive.action);
        // The branches of a misplaced `.if` may well give the same directives.
        if let Some(Action::Else | Action::ElseIf) = action {
            self.is_given.fill(false);
        }
        let settable = rows::FIELDS.iter().filter(|field| field.is_settable());
        unknown_field(
            self.call,
            code,
            following,
            rows::PREFIX,
            settable.map(|field| field.name),
        )
    }

    /// The fields that have no default and were not given.
    pub fn missing(&self, builder: &Builder<'_>) -> Vec<&'static Field> {
        let processor = builder.setup().target.processor;
        let required = rows::FIELDS
            .iter()
            .filter(|field| field.required && field.is_on(processor));
        required
            .filter(|field| !self.is_given[field.index])
            .collect()
    }
}

fn spelled(field: &Field) -> String {
    format!("`{}`", rows::directive(field))
}

pub(super) fn missing_field(field: &Field, title: Span) -> Box<Finding> {
    codes::MISSING_FIELD
        .at(title, format!("{} is missing", spelled(field)))
        .help(format!("add it, as it has no default. {}", field.doc))
}

/// Reports what is wrong with the settings. They are held against each other only if the block `is_complete`.
pub(super) fn encode(
    builder: &Builder<'_>,
    settings: &[Setting],
    title: Span,
    is_complete: bool,
) -> Option<Launch> {
    let mut values = Settings::default();
    let mut are_in_range = true;
    for setting in settings {
        if bits_of(setting.field, setting.value).is_some() {
            values.set(setting.field, setting.value as u64);
        } else {
            builder.log.record(out_of_range(setting));
            are_in_range = false;
        }
    }
    if !is_complete || !are_in_range {
        return None;
    }
    let setup = builder.setup();
    let conflicts = match values.encode(&setup.target, setup.release) {
        Ok(launch) => return Some(launch),
        Err(conflicts) => conflicts,
    };
    for conflict in conflicts {
        let setting = settings
            .iter()
            .find(|setting| setting.field == conflict.field);
        let mut finding =
            codes::CONFLICT.at(setting.map_or(title, Setting::span), conflict.message);
        finding.help = conflict.help;
        builder.log.record(finding);
    }
    None
}

fn out_of_range(
    &Setting {
        field,
        expression,
        value,
        ..
    }: &Setting,
) -> Box<Finding> {
    let (least, most) = range(field);
    let steps = field
        .unit
        .map(|unit| format!(" in steps of {unit}"))
        .unwrap_or_default();
    let message = format!(
        "{} takes {least} to {most}{steps}, not {value}",
        spelled(field)
    );
    codes::OUT_OF_RANGE.at(expression, message)
}

/// `NAME.kd` is as visible as `NAME` is now. Then `NAME` becomes protected, for the relocation.
pub(super) fn define_symbol(builder: &mut Builder<'_>, kernel: SymbolId, at: Span) {
    let name = [builder.symbols.name(kernel), DESCRIPTOR_SUFFIX].concat();
    let descriptor = builder.symbols.intern(&name);
    builder.place_label(descriptor, at);

    let code = &mut builder.symbols[kernel];
    let (binding, visibility) = (code.final_binding(), code.visibility);
    if visibility == 0 {
        code.visibility = elf::STV_PROTECTED;
    }
    let symbol = &mut builder.symbols[descriptor];
    symbol.kind = elf::STT_OBJECT;
    symbol.size = rows::SIZE as u64;
    symbol.binding = Some(binding);
    symbol.visibility = visibility;
}
