//! Takes the expander's statements, and hands each to its handler.

use super::builder::Builder;
use super::code_sizes::CodeSizes;
use super::contents::SectionKey;
use super::handlers::{self, Blocks, FunctionInfo, Instructions, Notes, data, sections, symbols};
use super::interrupt::{Handled, Interrupt, Stop};
use super::observer::Event;
use super::resolve::match_target_string;
use crate::binary::elf;
use crate::diagnostic::{Findings, Mistake, codes};
use crate::expand::{Call, Consumer, Effect, Following, Notice, Operand, Parsed, Text};
use crate::source::{Extent, Source};
use crate::spec::{Action, Data};
use crate::syntax::operands::{Form, Operands};
use crate::syntax::statement::symbol_name;

/// What the handlers keep during a run.
pub(super) struct Handlers<'a> {
    pub builder: Builder<'a>,
    pub blocks: Blocks,
    pub notes: Notes,
    function_info: FunctionInfo,
    instructions: Instructions<'a>,
    /// The findings as they were at an `.end` after which the run went on to look for a target.
    pub findings_at_end: Option<Findings>,
}

/// Parses the operands of each statement into `buffer`, and lends them to its handler.
pub(super) struct Dispatcher<'a> {
    pub handlers: Handlers<'a>,
    pub buffer: Operands,
}

impl Consumer for Dispatcher<'_> {
    type Stop = Stop;

    fn label(&mut self, text: &Text<'_>, name: Extent) -> Handled {
        symbols::label(&mut self.handlers.builder, Operand::name(text, name))
    }

    fn assignment(&mut self, text: &Text<'_>, name: Extent, value: Extent) -> Handled {
        let builder = &mut self.handlers.builder;
        builder.log.budget.spend_scanning(value);
        let expression = Operand::expression(text, value, &mut self.buffer);
        if &text[name] == b"." {
            return data::pad_to(builder, expression?, None, value);
        }
        let name = Operand::name(text, name);
        match expression {
            Ok(expression) => symbols::set(builder, name, expression),
            Err(mistake) => {
                let id = builder.declare(name)?;
                symbols::poison(builder, id);
                Err(mistake.into())
            }
        }
    }

    fn directive(&mut self, call: Call<'_>, following: &mut Following<'_>) -> Handled {
        let builder = &mut self.handlers.builder;
        if call.directive.is_amdgpu() {
            builder
                .target
                .admit(call)
                .inspect_err(|_| following.skip_body(call))?;
        }
        match call.parse(&mut self.buffer) {
            Ok(operands) => self.handlers.run(operands, following),
            Err(mistake) => {
                poison_assigned(builder, call, &self.buffer);
                Err(mistake.into())
            }
        }
    }

    fn instruction(&mut self, text: &Text<'_>, mnemonic: Extent, operands: Extent) -> Handled {
        let Handlers {
            builder,
            instructions,
            ..
        } = &mut self.handlers;
        instructions.instruction(builder, text, mnemonic, operands)
    }

    fn embed(&mut self, operands: Parsed<'_>, file: &Source) -> Handled {
        self.handlers.builder.tell(Event::Directive(operands));
        data::embed(&mut self.handlers.builder, operands, file)
    }

    fn number(&mut self, expression: Operand<'_>) -> Handled<i64> {
        self.handlers.builder.number(expression)
    }

    fn number_if_known(&mut self, expression: Operand<'_>) -> Handled<Option<i64>> {
        self.handlers.builder.number_if_known(expression)
    }

    fn pass_over(&mut self, effect: Effect<'_>) -> Handled {
        self.handlers.builder.pass_over(effect)
    }

    fn is_defined(&mut self, name: Operand<'_>) -> bool {
        let Builder {
            symbols, sections, ..
        } = &self.handlers.builder;
        let name = symbol_name(name.spelling());
        // A section's name is a symbol too.
        symbols.find(&name).is_some_and(|id| symbols.is_defined(id))
            || sections.find(&SectionKey::named(&name)).is_some()
    }

    fn notice(&mut self, notice: Notice<'_>) {
        self.handlers.builder.tell(Event::Expander(notice));
    }
}

/// After a `.set` that does not parse, `parsed` has what came before the mistake.
fn poison_assigned(builder: &mut Builder<'_>, call: Call<'_>, parsed: &Operands) {
    if let Action::Set | Action::SetOnce = call.directive.action
        && let Some(name) = parsed.list.first()
        && name.form == Form::Name
    {
        let id = builder.symbols.intern(&call.text[name.at]);
        symbols::poison(builder, id);
    }
}

impl<'a> Handlers<'a> {
    pub fn new(
        mut builder: Builder<'a>,
        reads_operands: bool,
        sizes: Option<&'a CodeSizes>,
    ) -> Self {
        Self {
            instructions: Instructions::new(&mut builder, reads_operands, sizes),
            builder,
            blocks: Blocks::default(),
            notes: Notes::default(),
            function_info: FunctionInfo::default(),
            findings_at_end: None,
        }
    }

    fn run(&mut self, operands: Parsed<'_>, following: &mut Following<'_>) -> Handled {
        let (builder, call) = (&mut self.builder, operands.call);
        builder.tell(Event::Directive(operands));
        match call.directive.action {
            Action::Header => self.blocks.header(builder, call, following),
            Action::Descriptor => self.blocks.descriptor(builder, call, following),
            Action::FunctionInfo => self.function_info.block(builder, call, following),

            Action::Target => match_target_string(&mut builder.target, operands).map(drop),
            Action::CodeObjectVersion => {
                let number = builder.number(operands.get(0))?;
                builder.target.declare_version(number, call.operands)
            }

            Action::VersionNote => handlers::version_note(builder, operands),
            Action::IsaNote => handlers::isa_note(builder, operands),
            Action::IsaNameNote => handlers::isa_name_note(builder, operands),
            Action::Metadata(schema) => {
                self.notes
                    .metadata(builder, call, schema, following.body(call)?)
            }
            Action::PalRegisters => self.notes.pal_registers(builder, operands),

            Action::Set => symbols::set(builder, operands.get(0), operands.get(1)),
            Action::SetOnce => symbols::set_once(builder, operands.get(0), operands.get(1)),
            Action::Type => symbols::set_type(builder, operands.get(0), operands.get(1)),
            Action::Size => symbols::set_size(builder, operands.get(0), operands.get(1)),
            Action::Lds => symbols::lds(builder, operands),
            Action::Common => symbols::common(builder, operands, false),
            Action::LocalCommon => symbols::common(builder, operands, true),
            Action::Bind(binding) => {
                symbols::describe_each(builder, operands, |symbol| symbol.binding = Some(binding))
            }
            Action::Visibility(visibility) => symbols::describe_each(builder, operands, |symbol| {
                symbol.visibility = visibility as u8
            }),
            Action::HsaVariable(binding) => symbols::describe_each(builder, operands, |symbol| {
                symbol.kind = elf::STT_OBJECT;
                symbol.binding = Some(binding);
            }),
            Action::KernelSymbol => {
                self.instructions.start_kernel(builder);
                symbols::describe_each(builder, operands, |symbol| {
                    symbol.kind = elf::STT_AMDGPU_HSA_KERNEL
                })
            }

            Action::StandardSection => sections::switch_to_named(builder, operands, None),
            Action::NamedSection(flags) => {
                sections::switch_to_named(builder, operands, Some(flags))
            }
            Action::Section => sections::switch(builder, operands),
            Action::PushSection => sections::push(builder, operands),
            Action::PopSection => sections::pop(builder, operands),
            Action::PreviousSection => sections::switch_to_previous(builder, operands),
            Action::Align(form, unit) => sections::align(builder, operands, form, unit),
            Action::Data(kind) => emit_data(builder, operands, kind),

            Action::End => self.end(),
            Action::Refusal => Err(refusal(call).into()),
            Action::Nothing => Ok(()),

            // The expander keeps these to itself.
            Action::Macro
            | Action::EndMacro
            | Action::ExitMacro
            | Action::PurgeMacro
            | Action::AltMacro(_)
            | Action::Repeat(_)
            | Action::EndRepeat
            | Action::Include
            | Action::Message(_)
            | Action::If(_)
            | Action::ElseIf
            | Action::Else
            | Action::EndIf => Ok(()),
        }
    }

    fn end(&mut self) -> Handled {
        let findings = self.builder.log.findings();
        // An error so far may come from a wrong guess at the target, which the rest can still correct.
        if self.builder.target.claims().is_open() && findings.has_errors() {
            self.findings_at_end.get_or_insert_with(|| findings.clone());
            return Ok(());
        }
        Err(Interrupt::Stop(Stop::End))
    }
}

fn emit_data(builder: &mut Builder<'_>, operands: Parsed<'_>, kind: Data) -> Handled {
    let call = operands.call;
    match kind {
        Data::Integers(size) => data::each(builder, operands, |builder, value| {
            data::integer(builder, value, size)
        }),
        Data::Floats(size) => data::each(builder, operands, |builder, value| {
            data::float(builder, value, size)
        }),
        Data::Leb128 { signed } => data::each(builder, operands, |builder, value| {
            data::leb128(builder, value, signed)
        }),
        Data::Strings { terminated } => data::each(builder, operands, |builder, value| {
            data::string(builder, value, terminated, call.word)
        }),
        Data::Space => data::space(builder, operands),
        Data::Fill => data::fill(builder, operands),
        Data::Origin => data::pad_to(
            builder,
            operands.get(0),
            operands.optional(1),
            call.operands,
        ),
        // The expander loads the file, and calls `embed`.
        Data::File => Ok(()),
    }
}

fn refusal(call: Call<'_>) -> Mistake {
    codes::UNAVAILABLE
        .at(call.word, format!("kdasm does not have `{}`", call.name()))
        .help("assemble this file with llvm-mc, and read the object with `kdasm dump`")
}
