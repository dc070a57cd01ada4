//! Runs text line by line. A macro call, a repetition or an include runs its text by recursion.

use std::rc::Rc;

use super::arguments::Percent;
use super::conditionals::{Conditionals, is_conditional};
use super::macros::{Macro, Macros};
use super::repetition::Repetition;
use super::template::{Origin, Template};
use super::text::Entrance;
use super::{
    Call, Consumer, Effect, Following, Includes, Interrupt, Log, Notice, Operand, Parsed,
    Signature, Text, uncertain, unknown,
};
use crate::diagnostic::{Mistake, Severity, codes};
use crate::limits;
use crate::source::{Extent, Source, Via};
use crate::spec::{self, Action, Behaviour, Data, Directive, Repeat};
use crate::syntax::line::Line;
use crate::syntax::operands::{Operands, stray_character};
use crate::syntax::outline::Body;
use crate::syntax::require_text;
use crate::syntax::statement::Statement;
use crate::target::Setup;
use crate::text::shown;

/// llvm-mc refuses a macro call inside this many others.
const LLVM_MACRO_DEPTH: usize = 20;

pub(crate) struct Expander<'a, C> {
    consumer: &'a mut C,
    /// Only its release matters here.
    setup: &'a Setup,
    includes: Includes<'a>,
    macros: Macros,
    conditionals: Conditionals,
    buffer: Operands,
}

/// Where to go after a statement.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    Next,
    /// `.exitm`: out of the innermost macro or repetition.
    ExitBody,
}

type Step<C> = Result<Flow, Interrupt<<C as Consumer>::Stop>>;

impl<'a, C: Consumer> Expander<'a, C> {
    pub fn new(consumer: &'a mut C, setup: &'a Setup, includes: Includes<'a>) -> Self {
        Self {
            consumer,
            setup,
            includes,
            macros: Macros::default(),
            conditionals: Conditionals::default(),
            buffer: Operands::default(),
        }
    }

    /// Runs `source` to its end, to a limit, or until the consumer stops it.
    pub fn run(mut self, source: &Source, log: &Log) -> Result<(), C::Stop> {
        self.lines(&Text::main(source.text(), log), source.text_start())?;
        if !log.is_past_limit() {
            self.conditionals.report_unclosed(log);
        }
        Ok(())
    }

    fn lines(&mut self, text: &Text<'_>, mut next: usize) -> Result<Flow, C::Stop> {
        while next < text.bytes.len() && !text.log.is_past_limit() {
            let line = Line::at(text.bytes, next);
            next = line.next;
            text.log.budget.spend_steps(1);
            let flow = self.statements(text, line.code, &mut next)?;
            if line.is_unterminated {
                report_open_comment(text, line);
            }
            if flow == Flow::ExitBody {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    /// Runs the labels of one line, and the statement after them.
    #[inline(always)]
    fn statements(
        &mut self,
        text: &Text<'_>,
        mut code: Extent,
        next: &mut usize,
    ) -> Result<Flow, C::Stop> {
        while !code.is_empty() && !text.log.is_past_limit() {
            let statement = Statement::read(text.bytes, code);
            match self.statement(text, statement, code, next) {
                Ok(Flow::Next) => {}
                Ok(Flow::ExitBody) => return Ok(Flow::ExitBody),
                Err(Interrupt::Mistake(mistake)) => text.report(mistake),
                Err(Interrupt::Stop(stop)) => return Err(stop),
            }
            match statement {
                Statement::Label { rest, .. }
                    if !self.conditionals.is_skipping() || self.conditionals.is_uncertain() =>
                {
                    code = rest
                }
                _ => break,
            }
        }
        Ok(Flow::Next)
    }

    #[inline(always)]
    fn statement(
        &mut self,
        text: &Text<'_>,
        statement: Statement,
        code: Extent,
        next: &mut usize,
    ) -> Step<C> {
        text.log.budget.require_within_limits(code)?;
        match statement {
            Statement::Command { word, operands } => {
                return self.command(text, word, operands, next);
            }
            _ if self.conditionals.is_skipping() => self.skip(text, statement)?,
            Statement::Empty => {}
            Statement::Label { name, .. } => self.consumer.label(text, name)?,
            Statement::Assignment { name, value } => self.consumer.assignment(text, name, value)?,
            Statement::Unreadable => return Err(stray_character(text.bytes, code.start()).into()),
        }
        Ok(Flow::Next)
    }

    /// Conditionals come first, as they run even in a false branch. A macro can hide the others.
    fn command(
        &mut self,
        text: &Text<'_>,
        word: Extent,
        operands: Extent,
        next: &mut usize,
    ) -> Step<C> {
        let name = &text[word];
        let call = Directive::find(name).map(|directive| Call {
            directive,
            text,
            word,
            operands,
        });
        if let Some(call) = call
            && is_conditional(call.directive.action)
        {
            self.conditionals.run(call, self.consumer)?;
            return Ok(Flow::Next);
        }
        if self.conditionals.is_skipping() {
            self.skip(text, Statement::Command { word, operands })?;
            return Ok(Flow::Next);
        }
        if let Some(called) = self.macros.find(name) {
            return self.call_macro(&Rc::clone(called), text, word, operands);
        }
        if let Some(call) = call {
            return self.directive(call, next);
        }
        if !spec::is_mnemonic(name) {
            return Err(self.unknown(text, word, operands, next).into());
        }
        self.consumer.instruction(text, word, operands)?;
        Ok(Flow::Next)
    }

    /// The instructions of a repetition name the same registers however often they come.
    fn skip(&mut self, text: &Text<'_>, statement: Statement) -> Result<(), Interrupt<C::Stop>> {
        if !self.conditionals.is_uncertain() {
            return Ok(());
        }
        if let Statement::Command { word, operands } = statement {
            if self.macros.find(&text[word]).is_some() {
                return self.consumer.pass_over(Effect::Anything);
            }
            let is_plain = spec::is_mnemonic(&text[word]) && !text[operands].contains(&b'\\');
            if is_plain && self.conditionals.is_uncounted() {
                return self.consumer.instruction(text, word, operands);
            }
        }
        uncertain::effect(text, statement).map_or(Ok(()), |effect| self.consumer.pass_over(effect))
    }

    fn directive(&mut self, call: Call<'_>, next: &mut usize) -> Step<C> {
        let mut following = Following {
            text: call.text.bytes,
            next,
            macros: &self.macros,
        };
        match call.directive.action {
            Action::Macro => {
                let body = following.body(call);
                self.define_macro(call, body)?;
            }
            Action::Repeat(kind) => {
                let body = following.body(call);
                self.repeat(call, kind, body)?;
            }
            Action::EndMacro | Action::ExitMacro => {
                return Ok(exit_body(call.parse(&mut self.buffer)?)?);
            }
            Action::EndRepeat => {
                return Err(stray_end_of_repetition(call.parse(&mut self.buffer)?).into());
            }
            Action::PurgeMacro => self.macros.purge(call.parse(&mut self.buffer)?.call)?,
            Action::AltMacro(is_on) => {
                call.parse(&mut self.buffer)?;
                self.macros.is_alternate = is_on;
            }
            Action::Include => return self.include(call),
            Action::Data(Data::File) => self.embed(call)?,
            Action::Message(kind) => call
                .text
                .report(message(call.parse(&mut self.buffer)?, kind.into())),
            _ => self.consumer.directive(call, &mut following)?,
        }
        Ok(Flow::Next)
    }

    /// Runs `bytes` from `start` as a macro's expansion, a repetition or an included file.
    fn enter(
        &mut self,
        entrance: Entrance<'_>,
        origin: &Origin,
        bytes: &[u8],
        start: usize,
    ) -> Step<C> {
        let text = Text::entered(entrance, origin, bytes);
        let budget = &text.log.budget;
        budget.spend_expansion(bytes.len() - start);
        budget.spend_steps(1);
        if text.depth() > limits::NESTING.most {
            return Err(limits::NESTING.exceeded_at(entrance.site).into());
        }
        if budget.expansion_room().is_none() {
            return Err(limits::EXPANDED_BYTES.exceeded_at(entrance.site).into());
        }
        budget.require_within_limits(entrance.site)?;
        let open_before = self.conditionals.depth();
        let flow = self.lines(&text, start).map_err(Interrupt::Stop)?;
        if flow == Flow::ExitBody {
            self.conditionals.unwind_to(open_before);
        }
        Ok(flow)
    }

    fn template(
        &self,
        call: Call<'_>,
        body: Extent,
        signature: &Signature,
    ) -> Result<Rc<Template>, Mistake> {
        call.text.log.budget.spend_expansion(body.len());
        if call.text.origin.depth() > limits::NESTING.most {
            return Err(limits::NESTING.exceeded_at(call.word));
        }
        let is_extended = self.setup.release.has(Behaviour::ExtendedMacros);
        Ok(Template::new(
            call.text.bytes,
            body,
            call.text.origin.clone(),
            signature,
            is_extended,
        ))
    }

    /// A mistake in the first line comes before the lack of an end.
    fn define_macro(
        &mut self,
        call: Call<'_>,
        body: Result<Extent, Mistake>,
    ) -> Result<(), Mistake> {
        let text = call.text;
        let (name, signature) = Signature::of_macro(text.bytes, call.operands)
            .inspect_err(|_| text.log.note_missing_text())?;
        let template = self.template(call, body?, &signature)?;
        let at = text.span(name);
        self.consumer.notice(Notice::MacroDefined {
            name: &text[name],
            at,
            signature: &signature,
        });
        self.macros
            .define(text, name, Macro::new(at, signature, template));
        Ok(())
    }

    fn call_macro(
        &mut self,
        called: &Macro,
        text: &Text<'_>,
        word: Extent,
        operands: Extent,
    ) -> Step<C> {
        if self.setup.is_strict
            && text.depth() >= LLVM_MACRO_DEPTH
            && text.body_depth() == LLVM_MACRO_DEPTH
        {
            let message = format!("llvm-mc does not nest macros more than {LLVM_MACRO_DEPTH} deep");
            let mistake = codes::LIMIT.at(word, message);
            return Err(mistake
                .help("if the depth is meant, leave out `--llvm`")
                .into());
        }
        text.log
            .budget
            .spend_steps(called.signature.parameter_count());
        text.log.budget.spend_scanning(operands);
        let arguments = self
            .with_percent(text, |percent| {
                called.signature.bind(text.bytes, word, operands, percent)
            })
            .inspect_err(|_| text.log.note_missing_text())?;
        let expanded = self.macros.expand(called, &arguments, text, word)?;
        let entrance = Entrance {
            via: Via::Macro,
            from: text,
            site: word,
        };
        self.enter(entrance, &expanded.origin, &expanded.text, 0)?;
        Ok(Flow::Next)
    }

    /// Lends `read` the evaluation of `%expression`, if `.altmacro` is on.
    fn with_percent<T>(
        &mut self,
        text: &Text<'_>,
        read: impl FnOnce(Percent<'_, Interrupt<C::Stop>>) -> T,
    ) -> T {
        if !self.macros.is_alternate {
            return read(None);
        }
        read(Some(&mut |at| {
            self.consumer
                .number(Operand::expression(text, at, &mut self.buffer)?)
        }))
    }

    fn repeat(
        &mut self,
        call: Call<'_>,
        kind: Repeat,
        body: Result<Extent, Mistake>,
    ) -> Result<(), Interrupt<C::Stop>> {
        call.parse(&mut self.buffer)?;
        let (text, body) = (call.text, body?);
        // Finding the end is work too, and nested bodies are searched again at each level.
        text.log.budget.spend_expansion(body.len());
        let entrance = Entrance {
            via: Via::Repetition,
            from: text,
            site: call.extent(),
        };
        let Some(repetition) = self.repetition(call, kind)? else {
            let open_before = self.conditionals.depth();
            self.conditionals.open_uncounted(call);
            let result = self.enter(
                entrance,
                text.origin,
                &text.bytes[..body.end()],
                body.start(),
            );
            self.conditionals.unwind_to(open_before);
            return result.map(drop);
        };
        let template = if repetition.changes_nothing_in(&text[body]) {
            None
        } else {
            Some(self.template(call, body, &repetition.signature)?)
        };
        // llvm-mc fills in every copy before it runs the first.
        let Macros {
            is_alternate,
            calls,
            ..
        } = self.macros;
        for index in 0..repetition.count {
            let flow = match &template {
                None => self.enter(
                    entrance,
                    text.origin,
                    &text.bytes[..body.end()],
                    body.start(),
                )?,
                Some(template) => {
                    let arguments = repetition.arguments(index);
                    let substitution =
                        repetition.substitution(&arguments, index, is_alternate, calls);
                    let copy = template.expand(&substitution, &text.log.budget, entrance.site)?;
                    self.enter(entrance, &copy.origin, &copy.text, 0)?
                }
            };
            if flow == Flow::ExitBody || text.log.is_past_limit() {
                break;
            }
        }
        Ok(())
    }

    /// The operands of `call` are in the buffer. `None` if the count is unknown.
    fn repetition(
        &mut self,
        call: Call<'_>,
        kind: Repeat,
    ) -> Result<Option<Repetition>, Interrupt<C::Stop>> {
        if let Repeat::Count = kind {
            let count =
                self.consumer
                    .number_if_known(Operand::in_buffer(call.text, &self.buffer, 0))?;
            return Ok(count
                .map(|count| Repetition::counted(call, count))
                .transpose()?);
        }
        let (signature, values) = self.with_percent(call.text, |percent| {
            Signature::of_repetition(call.text.bytes, call.operands, percent)
        })?;
        if let Repeat::Values = kind {
            return Ok(Some(Repetition::for_values(signature, values)));
        }
        let keeps_quotes = !self.setup.allows(Behaviour::IrpcUnquotes);
        let repetition = Repetition::for_characters(call, signature, &values, keeps_quotes)?;
        Ok(Some(repetition))
    }

    fn include(&mut self, call: Call<'_>) -> Step<C> {
        let log = call.text.log;
        let name = call.parse(&mut self.buffer)?.get(0);
        let source = self
            .includes
            .load(name)
            .inspect_err(|_| log.note_missing_text())?;
        log.budget.spend_steps(log.map().files().len() / 8);
        let start = log.map_mut().add(&source);
        if let Err(finding) = require_text(&source, start) {
            log.note_missing_text();
            log.record(finding.also(call.text.span(call.operands), ""));
            return Ok(Flow::Next);
        }
        self.consumer.notice(Notice::Included {
            at: call.text.span(call.operands),
            file: &source,
        });
        let entrance = Entrance {
            via: Via::Include,
            from: call.text,
            site: call.extent(),
        };
        self.enter(
            entrance,
            &Origin::File(start),
            source.text(),
            source.text_start(),
        )
    }

    fn embed(&mut self, call: Call<'_>) -> Result<(), Interrupt<C::Stop>> {
        let operands = call.parse(&mut self.buffer)?;
        let file = self.includes.load(operands.get(0))?;
        self.consumer.embed(operands, &file)
    }

    /// The lines of a block whose opening is mistyped are skipped, as they are not mistakes of their own.
    fn unknown(
        &mut self,
        text: &Text<'_>,
        word: Extent,
        operands: Extent,
        next: &mut usize,
    ) -> Mistake {
        if let Some((mistake, after)) = unknown::whole_block(text, word, *next) {
            *next = after;
            return mistake;
        }
        let (mistake, likely) = unknown::describe(text, word, operands, &self.macros);
        let Some(directive) = likely else {
            return mistake;
        };
        let call = Call {
            directive,
            text,
            word,
            operands,
        };
        if let Action::If(_) = directive.action {
            if text[word].starts_with(b".if") {
                self.conditionals.open_skipped(call);
                text.log.note_missing_text();
            }
        } else if !directive.closer.is_empty() && Body::find(text.bytes, *next, directive).is_some()
        {
            Following {
                text: text.bytes,
                next,
                macros: &self.macros,
            }
            .skip_body(call);
            text.log.note_missing_text();
        }
        mistake
    }
}

fn exit_body(Parsed { call, .. }: Parsed<'_>) -> Result<Flow, Mistake> {
    if call.text.body_depth() == 0 {
        return Err(
            codes::UNBALANCED.at(call.word, format!("`{}` is outside any macro", call.name()))
        );
    }
    Ok(Flow::ExitBody)
}

fn stray_end_of_repetition(Parsed { call, .. }: Parsed<'_>) -> Mistake {
    codes::UNBALANCED.at(call.word, "`.endr` has no `.rept` or `.irp` to end")
}

/// `.error`, `.warning` or `.print`.
fn message(operands: Parsed<'_>, severity: Severity) -> Mistake {
    let message = match operands.optional(0) {
        Some(message) => shown(message.contents()),
        None => format!("`{}` was reached", operands.call.name()),
    };
    codes::SOURCE_MESSAGE
        .at(operands.call.extent(), message)
        .severity(severity)
}

fn report_open_comment(text: &Text<'_>, line: Line) {
    let after_code = line.code.end();
    let opening = match memchr::memmem::find(&text.bytes[after_code..], b"/*") {
        Some(distance) => after_code + distance,
        None if after_code < text.bytes.len() => after_code,
        None => line.start,
    };
    text.log.note_missing_text();
    text.report(codes::UNBALANCED.at(
        Extent::new(opening, opening),
        "a `/*` comment is never closed",
    ));
}
