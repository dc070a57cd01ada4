//! Runs text line by line, and hands each statement to the code for its kind.

use super::{Evaluator, Purpose, Stop};
use crate::diagnostic::{Fault, codes};
use crate::expand::Body;
use crate::source::Extent;
use crate::spec::{self, Action, DIRECTIVES, Directive, Shape, descriptor};
use crate::syntax::line::Line;
use crate::syntax::operands::stray_character;
use crate::syntax::statement::{Statement, name_length};
use crate::text::{closest, shown};

/// One use of a directive.
#[derive(Clone, Copy)]
pub(super) struct Call<'t> {
    pub directive: &'static Directive,
    pub text: &'t [u8],
    pub word: Extent,
    pub operands: Extent,
}

impl Call<'_> {
    pub fn extent(&self) -> Extent {
        if self.operands.is_empty() {
            self.word
        } else {
            self.word.through(self.operands)
        }
    }

    /// The block that this directive opens. `next` is where it starts, and moves past it.
    pub fn body(&self, next: &mut usize) -> Result<Extent, Fault> {
        let body = Body::find(self.text, *next, self.directive);
        *next = body.as_ref().map_or(self.text.len(), |body| {
            after_closer(self.text, body.closing.code, body.closing.next)
        });
        body.map(|body| body.text)
            .ok_or_else(|| self.never_closed())
    }

    pub fn never_closed(&self) -> Fault {
        let message = format!("`{}` is never closed", shown(&self.text[self.word]));
        codes::UNBALANCED
            .at(self.word, message)
            .help(format!("end the block with `{}`", self.directive.closer))
    }
}

/// Where to go on after the line that closes a block: with what follows the closer, if anything does.
pub(super) fn after_closer(text: &[u8], code: Extent, next_line: usize) -> usize {
    Some(code.start() + name_length(&text[code]))
        .filter(|end| *end < code.end())
        .unwrap_or(next_line)
}

impl Evaluator<'_> {
    pub(super) fn run(&mut self, text: &[u8], mut next: usize) {
        while next < text.len() && self.stop.is_none() {
            let line = Line::at(text, next);
            next = line.next;
            self.usage.steps += 1;
            let mut code = line.code;
            while !code.is_empty() && self.stop.is_none() {
                let statement = Statement::read(text, code);
                let result = self
                    .require_within_limits(code)
                    .and_then(|()| self.statement(text, statement, code, &mut next));
                if let Err(fault) = result {
                    self.report(fault);
                }
                code = match statement {
                    Statement::Label { rest, .. } if !self.conditions.is_skipping() => rest,
                    _ => break,
                };
            }
            if line.is_unterminated {
                let opening = line.code.end()
                    + memchr::memmem::find(&text[line.code.end()..], b"/*").unwrap_or(0);
                let opening = if opening < text.len() {
                    opening
                } else {
                    line.start
                };
                self.has_missing_text = true;
                self.report(codes::UNBALANCED.at(
                    Extent::new(opening, opening),
                    "a `/*` comment is never closed",
                ));
            }
        }
    }

    fn statement(
        &mut self,
        text: &[u8],
        statement: Statement,
        code: Extent,
        next: &mut usize,
    ) -> Result<(), Fault> {
        match statement {
            Statement::Command { word, operands } => self.command(text, word, operands, next),
            _ if self.conditions.is_skipping() => Ok(()),
            Statement::Empty => Ok(()),
            Statement::Label { name, .. } => self.label(text, name),
            Statement::Assignment { name, value } => self.assignment(text, name, value),
            Statement::Unreadable => Err(stray_character(text, code.start())),
        }
    }

    /// Conditionals come first, as they run even in a false branch; a macro can hide the others.
    fn command(
        &mut self,
        text: &[u8],
        word: Extent,
        operands: Extent,
        next: &mut usize,
    ) -> Result<(), Fault> {
        let call = Directive::find(&text[word]).map(|directive| Call {
            directive,
            text,
            word,
            operands,
        });
        if let Some(call) = call.filter(|call| {
            matches!(
                call.directive.action,
                Action::If(_) | Action::ElseIf | Action::Else | Action::EndIf
            )
        }) {
            return self.conditional(call);
        }
        if self.conditions.is_skipping() {
            return Ok(());
        }
        match (self.macros.get(&text[word]), call) {
            (Some(definition), _) => self.call_macro(definition.clone(), text, word, operands),
            (None, Some(call)) => self.directive(call, next),
            (None, None) if spec::is_mnemonic(&text[word]) => {
                self.instruction(text, word, operands)
            }
            (None, None) => Err(self.unknown(text, word, operands, next)),
        }
    }

    fn directive(&mut self, call: Call<'_>, next: &mut usize) -> Result<(), Fault> {
        let admitted = self.admit(call).and_then(|()| self.parse(call));
        if let Err(fault) = admitted {
            if !call.directive.closer.is_empty() {
                // A missing end is the lesser mistake here.
                let _ = call.body(next);
            }
            return Err(fault);
        }
        if self.stop.is_some() {
            return Ok(());
        }
        match call.directive.action {
            Action::Header => self.header(call, next),
            Action::KernelSymbol => self.kernel_symbol(call),
            Action::VersionNote => self.version_note(call),
            Action::IsaNote => self.isa_note(call),
            Action::IsaNameNote => self.isa_name_note(call),
            Action::Metadata(schema) => self.metadata(call, schema, next),
            Action::NamedSection(flags) => self.switch_to_named(call, Some(flags)),
            Action::HsaVariable(binding) => self.hsa_variable(call, binding),
            Action::Descriptor => self.descriptor(call, next),
            Action::CodeObjectVersion => self.code_object_version(call),
            Action::Target => self.target(call).map(drop),
            Action::Lds => self.lds(call),
            Action::PalRegisters => self.pal_registers(call),
            Action::Set => self.set(call, false),
            Action::SetOnce => self.set(call, true),
            Action::Bind(binding) => {
                self.each_symbol(call, |symbol| symbol.binding = Some(binding))
            }
            Action::Visibility(visibility) => {
                self.each_symbol(call, |symbol| symbol.visibility = visibility)
            }
            Action::Type => self.symbol_type(call),
            Action::Size => self.symbol_size(call),
            Action::Common => self.common(call, false),
            Action::LocalCommon => self.common(call, true),
            Action::StandardSection => self.switch_to_named(call, None),
            Action::Section => self.section(call),
            Action::PushSection => self.push_section(call),
            Action::PopSection => self.pop_section(call),
            Action::PreviousSection => self.previous_section(call),
            Action::Align(alignment, unit) => self.align(call, alignment, unit),
            Action::Data(data) => self.data(call, data),
            Action::Macro => self.define_macro(call, next),
            Action::EndMacro | Action::ExitMacro => self.exit_body(call),
            Action::PurgeMacro => self.purge_macro(call),
            Action::AltMacro(is_on) => {
                self.is_alternate = is_on;
                Ok(())
            }
            Action::Repeat(repeat) => self.repeat(call, repeat, next),
            Action::EndRepeat => {
                Err(codes::UNBALANCED.at(call.word, "`.endr` has no `.rept` or `.irp` to end"))
            }
            Action::Include => self.include(call),
            Action::End => {
                self.end(call);
                Ok(())
            }
            Action::Message(severity) => self.message(call, severity),
            Action::Refusal => Err(codes::UNAVAILABLE
                .at(
                    call.word,
                    format!("kdasm does not have `{}`", shown(&call.text[call.word])),
                )
                .help("assemble this file with llvm-mc, and read the object with `kdasm dump`")),
            Action::If(_) | Action::ElseIf | Action::Else | Action::EndIf | Action::Nothing => {
                Ok(())
            }
        }
    }

    /// Reads the operands into `self.operands`.
    pub(super) fn parse(&mut self, call: Call<'_>) -> Result<(), Fault> {
        if call.directive.shape == Shape::Text {
            return Ok(());
        }
        self.usage.steps += (call.operands.end() - call.operands.start()) / 8;
        self.operands
            .parse(call.directive.shape, call.text, call.operands)
            .map_err(|fault| {
                self.poison_assigned(call);
                let usage = format!(
                    "write `{}`",
                    [&shown(&call.text[call.word]), call.directive.usage]
                        .join(" ")
                        .trim_end()
                );
                let says_what_is_expected = fault.labels.iter().any(|(_, label)| !label.is_empty());
                if says_what_is_expected {
                    fault.help(usage)
                } else {
                    fault
                }
            })
    }

    fn end(&mut self, call: Call<'_>) {
        // An error here may come from a wrong guess at the target, which the rest can still correct.
        if self.claims.is_open() && self.findings.has_errors() {
            self.findings_at_end
                .get_or_insert_with(|| self.findings.clone());
            return;
        }
        self.stop = Some(Stop::End);
        self.trace.end = (self.purpose != Purpose::Assemble).then(|| self.span(call.word));
    }

    fn unknown(&mut self, text: &[u8], word: Extent, operands: Extent, next: &mut usize) -> Fault {
        let name = &text[word];
        if operands.start() == word.end()
            && text[operands]
                .first()
                .is_some_and(|byte| !byte.is_ascii() || *byte == b'\\')
        {
            return stray_character(text, word.end());
        }
        if self.has_missing_text {
            return codes::CONSEQUENCE.about("");
        }
        if let Some(opener) = Directive::closed_by(name) {
            return codes::UNBALANCED.at(
                word,
                format!("`{}` has no `{}` to end", opener.closer, opener.name),
            );
        }
        if name
            .strip_prefix(descriptor::PREFIX.as_bytes())
            .and_then(descriptor::find)
            .is_some()
        {
            return codes::UNKNOWN_STATEMENT.at(
                word,
                format!("`{}` belongs inside an `.amdhsa_kernel` block", shown(name)),
            );
        }
        let kinds = if name.starts_with(b".") {
            "directive or macro"
        } else {
            "instruction or macro"
        };
        let fault =
            codes::UNKNOWN_STATEMENT.at(word, format!("no {kinds} is called `{}`", shown(name)));
        let macros = self
            .macros
            .keys()
            .take(500)
            .filter_map(|name| std::str::from_utf8(name).ok());
        let known = DIRECTIVES
            .iter()
            .flat_map(Directive::names)
            .map(|name| -> &str { name })
            .chain(macros);
        let likely = self.closest(name, known).map(str::to_owned);
        if let Some(directive) = likely
            .as_ref()
            .and_then(|likely| Directive::find(likely.as_bytes()))
        {
            self.skip_mistyped_block(
                Call {
                    directive,
                    text,
                    word,
                    operands,
                },
                next,
            );
        }
        fault.suggest(likely)
    }

    /// The lines of a block whose opening is mistyped are not mistakes of their own.
    fn skip_mistyped_block(&mut self, call: Call<'_>, next: &mut usize) {
        let mut end = *next;
        match call.directive.action {
            Action::If(_) if call.text[call.word].starts_with(b".if") => {
                self.conditions.open(self.origin().locate(call.word), None);
            }
            Action::If(_) => return,
            _ if call.directive.closer.is_empty() || call.body(&mut end).is_err() => return,
            _ => *next = end,
        }
        self.has_missing_text = true;
    }

    /// Looking for a likely name is slow, so it stops once many mistakes have been reported.
    pub(super) fn closest<'n>(
        &self,
        typed: &[u8],
        known: impl IntoIterator<Item = &'n str>,
    ) -> Option<&'n str> {
        if self.findings.is_flooded() {
            None
        } else {
            closest(typed, known)
        }
    }
}
