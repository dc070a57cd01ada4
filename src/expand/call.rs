//! One use of a directive, its operands, and the lines that follow it.

use super::Text;
use super::macros::Macros;
use crate::diagnostic::{Mistake, codes};
use crate::source::Extent;
use crate::spec::{Directive, Shape};
use crate::syntax::expression::Term;
use crate::syntax::line::Line;
use crate::syntax::literal;
use crate::syntax::operands::{Form, Operands};
use crate::syntax::outline::Body;
use crate::syntax::statement::name_length;
use crate::text::shown;

#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub directive: &'static Directive,
    pub text: &'a Text<'a>,
    /// The directive's name.
    pub word: Extent,
    pub operands: Extent,
}

impl<'a> Call<'a> {
    pub fn extent(&self) -> Extent {
        self.word.and_any(self.operands)
    }

    /// The directive's name as it was typed, for a message.
    pub fn name(&self) -> String {
        shown(&self.text[self.word])
    }

    /// Reads the operands into `buffer`, in the shape that the directive's row gives.
    pub fn parse(self, buffer: &'a mut Operands) -> Result<Parsed<'a>, Mistake> {
        if self.directive.shape == Shape::Text {
            buffer.list.clear();
            return Ok(Parsed { call: self, buffer });
        }
        self.text.log.budget.spend_scanning(self.operands);
        match buffer.parse(self.directive.shape, self.text.bytes, self.operands) {
            Ok(()) => Ok(Parsed { call: self, buffer }),
            Err(mistake) => Err(self.with_usage(mistake)),
        }
    }

    fn with_usage(&self, mistake: Mistake) -> Mistake {
        let says_what_is_expected = mistake.labels.iter().any(|(_, label)| !label.is_empty());
        if !says_what_is_expected {
            return mistake;
        }
        let usage = format!("{} {}", self.name(), self.directive.usage);
        mistake.help(format!("write `{}`", usage.trim_end()))
    }

    pub fn never_closed(&self) -> Mistake {
        codes::UNBALANCED
            .at(self.word, format!("`{}` is never closed", self.name()))
            .help(format!("end the block with `{}`", self.directive.closer))
    }
}

/// A call whose operands have the shape that its directive takes.
#[derive(Clone, Copy)]
pub(crate) struct Parsed<'a> {
    pub call: Call<'a>,
    buffer: &'a Operands,
}

impl<'a> Parsed<'a> {
    /// An operand that the shape requires.
    pub fn get(self, index: usize) -> Operand<'a> {
        Operand::in_buffer(self.call.text, self.buffer, index)
    }

    /// An operand that may be left out.
    pub fn optional(self, index: usize) -> Option<Operand<'a>> {
        match self.buffer.list.get(index)?.form {
            Form::Gap => None,
            _ => Some(self.get(index)),
        }
    }

    pub fn iter(self) -> impl ExactSizeIterator<Item = Operand<'a>> {
        (0..self.buffer.list.len()).map(move |index| self.get(index))
    }
}

/// A name, a string or an expression, in the text being run.
#[derive(Clone, Copy)]
pub(crate) struct Operand<'a> {
    pub text: &'a Text<'a>,
    pub at: Extent,
    pub form: Form,
    /// Empty unless it is an expression.
    pub terms: &'a [Term],
}

impl<'a> Operand<'a> {
    pub fn name(text: &'a Text<'a>, at: Extent) -> Self {
        Self {
            text,
            at,
            form: Form::Name,
            terms: &[],
        }
    }

    /// Reads an expression that stands alone into `buffer`.
    #[inline(always)]
    pub fn expression(
        text: &'a Text<'a>,
        at: Extent,
        buffer: &'a mut Operands,
    ) -> Result<Self, Mistake> {
        buffer.parse(Shape::Expression, text.bytes, at)?;
        Ok(Self::in_buffer(text, buffer, 0))
    }

    #[inline(always)]
    pub fn in_buffer(text: &'a Text<'a>, buffer: &'a Operands, index: usize) -> Self {
        let parsed = buffer.list[index];
        Self {
            text,
            at: parsed.at,
            form: parsed.form,
            terms: buffer.terms(parsed),
        }
    }

    pub fn spelling(self) -> &'a [u8] {
        &self.text.bytes[self.at]
    }

    /// The spelling without its quotes, and with its escapes as written.
    pub fn contents(self) -> &'a [u8] {
        literal::contents(self.spelling())
    }

    /// The bytes that a string stands for.
    pub fn string(self) -> Result<Vec<u8>, Mistake> {
        literal::string(self.spelling())
            .map_err(|reason| codes::SYNTAX.at(self.at, format!("this string {reason}")))
    }

    #[inline(always)]
    pub fn span(self) -> crate::source::Span {
        self.text.span(self.at)
    }
}

/// The lines after a statement. The expander goes on where this is left.
pub(crate) struct Following<'a> {
    pub(super) text: &'a [u8],
    pub(super) next: &'a mut usize,
    pub(super) macros: &'a Macros,
}

impl Following<'_> {
    #[inline(always)]
    pub fn next_line(&mut self) -> Option<Line> {
        if *self.next >= self.text.len() {
            return None;
        }
        let line = Line::at(self.text, *self.next);
        *self.next = line.next;
        Some(line)
    }

    pub fn position(&self) -> usize {
        *self.next
    }

    pub fn go_back_to(&mut self, position: usize) {
        *self.next = position;
    }

    /// Goes on with what follows the closing directive in `code`, the last line taken, if anything does.
    pub fn resume_after_closer(&mut self, code: Extent) {
        let end = code.start() + name_length(&self.text[code]);
        if end < code.end() {
            *self.next = end;
        }
    }

    /// Takes the block that `call` opens, and returns the lines in it. One with no end takes all.
    pub fn body(&mut self, call: Call<'_>) -> Result<Extent, Mistake> {
        let Some(body) = Body::find(self.text, *self.next, call.directive) else {
            *self.next = self.text.len();
            return Err(call.never_closed());
        };
        *self.next = body.closing.next;
        self.resume_after_closer(body.closing.code);
        Ok(body.text)
    }

    /// Passes over the block, if any, of a call that is faulty. A missing end is the lesser mistake.
    pub fn skip_body(&mut self, call: Call<'_>) {
        if !call.directive.closer.is_empty() {
            let _ = self.body(call);
        }
    }

    pub fn is_macro(&self, name: &[u8]) -> bool {
        self.macros.find(name).is_some()
    }
}
