//! `.amdhsa_kernel`.

use super::Evaluator;
use super::dispatch::Call;
use super::symbols::{Definition, SymbolId};
use super::value::Formula;
use crate::binary::elf;
use crate::diagnostic::{Fault, codes};
use crate::model::descriptor::{Settings, bits_of, range};
use crate::model::origin::Setting;
use crate::model::{DESCRIPTOR_SUFFIX, Launch};
use crate::source::{Extent, Span};
use crate::spec::{Action, Binding, Directive, Field, Shape, descriptor as rows};
use crate::syntax::line::skip_blanks;
use crate::syntax::statement::{Statement, leading_name};

/// What has been read of one block.
struct Reading {
    /// By row, whether or not its value was sound.
    is_given: [bool; rows::COUNT],
    waiting: Vec<(usize, Formula)>,
}

impl Evaluator<'_> {
    pub(super) fn descriptor(&mut self, call: Call<'_>, next: &mut usize) -> Result<(), Fault> {
        let (name, rest) = match Statement::read(call.text, call.operands) {
            Statement::Command { word, operands } => (word, operands),
            _ => {
                let _ = call.body(next);
                return Err(codes::SYNTAX
                    .at(call.extent(), "expected the kernel's name")
                    .help("write `.amdhsa_kernel NAME`"));
            }
        };
        let mut reading = Reading {
            is_given: [false; rows::COUNT],
            waiting: Vec::new(),
        };
        let is_sound = self.block_lines(call, rest, next, |this, code| {
            this.descriptor_line(call, code, &mut reading)
        });
        let kernel = self.declared_symbol(call.text, name)?;
        let opening = self.span(call.word.through(name));
        let processor = self.setup.target.processor;
        let missing = rows::FIELDS.iter().filter(|field| {
            field.required && field.is_on(processor) && !reading.is_given[field.index]
        });
        // After a faulty line, what is missing may be what that line meant.
        for field in missing.clone().filter(|_| is_sound) {
            let finding = codes::MISSING_FIELD.at(
                opening,
                format!("`{}{}` is missing", rows::PREFIX, field.name),
            );
            self.record(finding.help(format!("add it, as it has no default. {}", field.doc)));
        }
        let entries = std::mem::take(&mut self.entries);
        let is_complete = is_sound && missing.count() == 0;
        let launch = reading
            .waiting
            .is_empty()
            .then(|| self.encode_descriptor(&entries, opening, is_complete))
            .flatten();
        self.entries = entries;
        let was_bound = self.symbols[kernel].binding.is_some();
        self.define_descriptor_symbol(kernel, name);
        let launch = launch.unwrap_or_else(|| Launch::descriptor(self.setup.target));
        self.add_block(
            call,
            launch,
            Some(kernel),
            if is_complete {
                reading.waiting
            } else {
                Vec::new()
            },
        )?;
        if let Some(trace) = self
            .blocks
            .last_mut()
            .and_then(|block| block.trace.as_mut())
        {
            trace.was_bound = was_bound;
        }
        Ok(())
    }

    fn descriptor_line(
        &mut self,
        call: Call<'_>,
        code: Extent,
        reading: &mut Reading,
    ) -> Result<(), Fault> {
        let text = call.text;
        let name = leading_name(text, code);
        let field = self.descriptor_field(call, code, name, reading)?;
        if self
            .operands
            .parse(
                Shape::Expression,
                text,
                Extent::new(skip_blanks(text, name.end()).min(code.end()), code.end()),
            )
            .is_ok()
        {
            return field.map_or(Ok(()), |field| {
                self.add_entry(text, field, name, 0, &mut reading.waiting)
            });
        }
        self.operands.parse(Shape::DescriptorEntries, text, code)?;
        for index in (0..self.operands.list.len()).step_by(2) {
            let name = self.operands.list[index].at;
            if let Some(field) = if index == 0 {
                field
            } else {
                self.descriptor_field(call, name, name, reading)?
            } {
                self.add_entry(text, field, name, index + 1, &mut reading.waiting)?;
            }
        }
        Ok(())
    }

    /// `None` for a repeat, which has been reported.
    fn descriptor_field(
        &mut self,
        call: Call<'_>,
        code: Extent,
        name: Extent,
        reading: &mut Reading,
    ) -> Result<Option<&'static Field>, Fault> {
        let processor = self.setup.target.processor;
        let named = call.text[name]
            .strip_prefix(rows::PREFIX.as_bytes())
            .and_then(rows::find)
            .filter(|field| field.is_settable());
        let Some(named) = named else {
            // The branches of a misplaced `.if` may well give the same directives.
            if Directive::find(&call.text[name])
                .is_some_and(|row| matches!(row.action, Action::Else | Action::ElseIf))
            {
                reading.is_given.fill(false);
            }
            let known = rows::FIELDS
                .iter()
                .filter(|field| field.is_settable())
                .map(|field| field.name);
            return Err(self.unknown_field(call, code, known, rows::PREFIX));
        };
        let spelling = || format!("`{}{}`", rows::PREFIX, named.name);
        let field = rows::on(named, processor).ok_or_else(|| {
            let having = crate::text::listed(rows::variants(named).map(Field::processors_in_words));
            codes::UNAVAILABLE
                .at(name, format!("{} has no {}", processor.name, spelling()))
                .help(format!("it is for {having}"))
        })?;
        self.require_release(name, spelling, field.releases)?;
        if std::mem::replace(&mut reading.is_given[field.index], true) {
            let first = self
                .entries
                .iter()
                .find(|entry| entry.field == field)
                .map(Setting::span);
            let finding =
                codes::REPEATED_FIELD.at(self.span(name), format!("{} is given twice", spelling()));
            self.record(finding.also(first, "first given here"));
            return Ok(None);
        }
        Ok(Some(field))
    }

    /// Entries are checked against each other only if the block `is_complete`.
    pub(super) fn encode_descriptor(
        &mut self,
        entries: &[Setting],
        opening: Span,
        mut is_complete: bool,
    ) -> Option<Launch> {
        let mut settings = Settings::default();
        for &Setting {
            field,
            expression,
            value,
            ..
        } in entries
        {
            if bits_of(field, value).is_some() {
                settings.set(field, value as u64);
                continue;
            }
            let (least, most) = range(field);
            let step = field
                .unit
                .map(|unit| format!(" in steps of {unit}"))
                .unwrap_or_default();
            self.record(codes::OUT_OF_RANGE.at(
                expression,
                format!(
                    "`{}{}` takes {least} to {most}{step}, not {value}",
                    rows::PREFIX,
                    field.name
                ),
            ));
            is_complete = false;
        }
        let conflicts =
            match is_complete.then(|| settings.encode(&self.setup.target, self.setup.release))? {
                Ok(launch) => return Some(launch),
                Err(conflicts) => conflicts,
            };
        for conflict in conflicts {
            let place = entries
                .iter()
                .find(|entry| entry.field == conflict.field)
                .map_or(opening, Setting::span);
            let mut finding = codes::CONFLICT.at(place, conflict.message);
            finding.help = conflict.help;
            self.record(finding);
        }
        None
    }

    /// `NAME.kd` is as visible as `NAME` is now; then `NAME` becomes protected, for the relocation.
    fn define_descriptor_symbol(&mut self, kernel: SymbolId, name: Extent) {
        let descriptor = self
            .symbols
            .intern(&[self.symbols.name(kernel), DESCRIPTOR_SUFFIX].concat());
        self.place_label(descriptor, name);
        let code = &mut self.symbols[kernel];
        let unbound = if matches!(code.definition, Definition::Undefined) {
            Binding::Global
        } else {
            Binding::Local
        };
        let (binding, visibility) = (code.binding.unwrap_or(unbound), code.visibility);
        code.visibility = if visibility == 0 {
            elf::STV_PROTECTED
        } else {
            visibility
        };
        let symbol = &mut self.symbols[descriptor];
        (symbol.kind, symbol.size, symbol.binding, symbol.visibility) = (
            elf::STT_OBJECT,
            rows::SIZE as u64,
            Some(binding),
            visibility,
        );
    }
}
