//! Blocks whose lines each set a field: headers, descriptors, and what describes a function.

mod descriptor;
mod header;
mod info;
mod lines;

use descriptor::DescriptorLines;
use header::{HeaderEncoder, HeaderLines};
pub(crate) use info::FunctionInfo;
use lines::{Reading, read_block};

use crate::assemble::builder::Builder;
use crate::assemble::contents::{Block, Formula, SymbolId, Unresolved};
use crate::assemble::interrupt::Handled;
use crate::assemble::observer::Event;
use crate::diagnostic::codes;
use crate::expand::{Call, Following, Operand};
use crate::model::Launch;
use crate::model::origin::Setting;
use crate::source::Span;
use crate::spec::{Field, descriptor as rows};
use crate::syntax::operands::Operands;
use crate::syntax::statement::Statement;

#[derive(Default)]
pub(crate) struct Blocks {
    all: Vec<Block>,
    late: Vec<LateBlock>,
    headers: HeaderEncoder,
    /// Of the block being read. Both are reused.
    reading: Reading,
    buffer: Operands,
}

/// A block some of whose values wait for the end of the file.
struct LateBlock {
    number: usize,
    opening: Span,
    settings: Vec<Setting>,
    waiting: Vec<(usize, Formula)>,
}

impl Blocks {
    /// `.amd_kernel_code_t`
    pub fn header(
        &mut self,
        builder: &mut Builder<'_>,
        call: Call<'_>,
        following: &mut Following<'_>,
    ) -> Handled {
        self.reading.clear();
        let mut lines = HeaderLines {
            call,
            reading: &mut self.reading,
            buffer: &mut self.buffer,
        };
        let is_sound = read_block(call, call.operands, following, |code, following| {
            lines.read(builder, code, following)
        })?;
        let known: &[Setting] = if self.reading.waiting.is_empty() {
            &self.reading.settings
        } else {
            &[]
        };
        let launch = self.headers.encode(builder, known);
        builder.tell(Event::Block {
            opening: call.text.span(call.word),
            kernel: None,
            settings: &self.reading.settings,
        });
        self.add(builder, call, launch, None, is_sound)
    }

    /// `.amdhsa_kernel`
    pub fn descriptor(
        &mut self,
        builder: &mut Builder<'_>,
        call: Call<'_>,
        following: &mut Following<'_>,
    ) -> Handled {
        let Statement::Command {
            word: name,
            operands: rest,
        } = Statement::read(call.text.bytes, call.operands)
        else {
            following.skip_body(call);
            let mistake = codes::SYNTAX.at(call.extent(), "expected the kernel's name");
            return Err(mistake.help("write `.amdhsa_kernel NAME`").into());
        };
        self.reading.clear();
        let mut lines = DescriptorLines::new(call, &mut self.reading, &mut self.buffer);
        let is_read = read_block(call, rest, following, |code, following| {
            lines.read(builder, code, following)
        })?;
        let kernel = builder.declare(Operand::name(call.text, name))?;
        let title = call.text.span(call.word.through(name));
        // After a faulty line, what is missing may be what that line meant.
        let missing = if is_read {
            lines.missing(builder)
        } else {
            Vec::new()
        };
        for field in &missing {
            builder.log.record(descriptor::missing_field(field, title));
        }
        let is_complete = is_read && missing.is_empty();

        let Reading { settings, waiting } = &mut self.reading;
        let is_late = !waiting.is_empty();
        let launch = if is_late {
            None
        } else {
            descriptor::encode(builder, settings, title, is_complete)
        };
        if !is_complete {
            waiting.clear();
        }
        let is_sound = launch.is_some() || (is_late && is_complete);
        builder.tell(Event::Block {
            opening: call.text.span(call.word),
            kernel: Some(kernel),
            settings,
        });
        descriptor::define_symbol(builder, kernel, call.text.span(name));
        let launch = launch.unwrap_or_else(|| Launch::descriptor(builder.setup().target));
        self.add(builder, call, launch, Some(kernel), is_sound)
    }

    fn add(
        &mut self,
        builder: &mut Builder<'_>,
        call: Call<'_>,
        launch: Launch,
        symbol: Option<SymbolId>,
        is_sound: bool,
    ) -> Handled {
        let location = builder.sections.here();
        let emitted = builder.emit(launch.encode(), 1, call.word);
        let Reading { settings, waiting } = &mut self.reading;
        if emitted.is_ok() && !waiting.is_empty() {
            builder.log.budget.keep_records(settings.len() / 2);
            self.late.push(LateBlock {
                number: self.all.len(),
                opening: call.text.span(call.word),
                settings: settings.clone(),
                waiting: std::mem::take(waiting),
            });
        }
        builder.log.budget.keep_records(4);
        self.all.push(Block {
            launch,
            location,
            symbol,
            is_sound: is_sound && emitted.is_ok(),
        });
        Ok(emitted?)
    }

    /// Gives the late blocks their values, and returns all blocks.
    pub fn finish(mut self, builder: &mut Builder<'_>) -> Vec<Block> {
        for mut late in self.late {
            builder.log.check_limits();
            if builder.log.is_past_limit() {
                break;
            }
            let block = &mut self.all[late.number];
            let launch = late.evaluate(builder).and_then(|unknown| {
                let settings = late.known_settings(&unknown);
                let mut launch = if block.launch.is_header() {
                    self.headers.encode(builder, &settings)
                } else {
                    descriptor::encode(builder, &settings, late.opening, true)?
                };
                unknown.iter().for_each(|field| launch.mark_unknown(field));
                Some(launch)
            });
            let Some(launch) = launch else {
                block.is_sound = false;
                continue;
            };
            builder.sections.overwrite(block.location, launch.encode());
            block.launch = launch;
            builder.tell(Event::BlockSettled {
                number: late.number,
                settings: &late.settings,
            });
        }
        self.all
    }
}

impl LateBlock {
    /// Gives the settings their final values, and returns the fields that stay unknown.
    /// `None` if one has no value for another reason, which is reported.
    fn evaluate(&mut self, builder: &mut Builder<'_>) -> Option<Vec<&'static Field>> {
        let mut unknown = Vec::new();
        let mut is_complete = true;
        for (index, formula) in &self.waiting {
            let setting = &mut self.settings[*index];
            match builder.symbols.evaluate_number(formula) {
                Ok(value) => setting.value = value,
                Err(Unresolved::CodeSize) if builder.may_leave_unknown(setting.field) => {
                    builder.report_unknown_field(setting.field, setting.expression);
                    unknown.push(setting.field);
                }
                Err(reason) => {
                    builder
                        .log
                        .record(builder.never_known(setting.expression, reason));
                    is_complete = false;
                }
            }
        }
        is_complete.then_some(unknown)
    }

    /// The settings to encode. An unknown one takes its default, or else what conflicts with nothing.
    fn known_settings(&self, unknown: &[&'static Field]) -> Vec<Setting> {
        let given = |field: &Field| self.settings.iter().find(|setting| setting.field == field);
        let stand_in = |setting: &Setting| {
            let first_agpr = given(rows::ACCUM_OFFSET)?.value;
            (setting.field == rows::NEXT_FREE_VGPR).then_some(Setting {
                value: first_agpr,
                ..*setting
            })
        };
        let known = |setting: &Setting| {
            if unknown.contains(&setting.field) {
                stand_in(setting)
            } else {
                Some(*setting)
            }
        };
        self.settings.iter().filter_map(known).collect()
    }
}
