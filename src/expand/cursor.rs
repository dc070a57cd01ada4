//! Reads macro arguments. Blanks separate them as commas do, unless an operator is near.

use std::io::Write;

use crate::diagnostic::{Fault, codes};
use crate::source::Extent;
use crate::syntax::line::skip_blanks;
use crate::syntax::literal;
use crate::syntax::token::{Token, tokens};

/// Evaluates the `%expression` of `.altmacro`. Without one, the mode is off.
pub(crate) type Evaluate<'a> = Option<&'a mut dyn FnMut(Extent) -> Result<i64, Fault>>;

/// Reads tokens one at a time, and can tell whether blanks came before the next.
pub(super) struct Cursor<'a> {
    text: &'a [u8],
    /// What follows the operands.
    beyond: &'a [u8],
    /// False once a `<` has found no `>`, so that the line is searched only once.
    may_have_brackets: bool,
    /// The end of what has been read.
    read: usize,
    pub next: Option<(Token, Extent)>,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8], within: Extent) -> Self {
        let (text, beyond) = text.split_at(within.end());
        let mut cursor = Self {
            text,
            beyond,
            may_have_brackets: true,
            read: 0,
            next: None,
        };
        cursor.jump_to(within.start());
        cursor
    }

    pub fn jump_to(&mut self, offset: usize) {
        self.read = offset;
        self.next = tokens(self.text, Extent::new(offset, self.text.len())).next();
    }

    pub fn here(&self) -> Extent {
        self.next
            .map_or(Extent::new(self.read, self.read), |(_, at)| at)
    }

    /// llvm-mc reads `<text>` on into what would be a comment.
    fn require_no_hidden_bracket(&self, opening: Extent) -> Result<(), Fault> {
        match self.beyond.iter().find(|byte| b">\r\n".contains(byte)) {
            Some(b'>') => Err(codes::MACRO_ARGUMENTS
                .at(
                    opening,
                    "the `>` that would end this argument is in a comment",
                )
                .help("put the argument in quotes")),
            _ => Ok(()),
        }
    }

    pub fn take(&mut self, wanted: Token) -> Option<Extent> {
        let (_, at) = self.next.filter(|(token, _)| *token == wanted)?;
        self.jump_to(at.end());
        Some(at)
    }

    pub fn name(&mut self, what: &str) -> Result<Extent, Fault> {
        self.take(Token::Name)
            .ok_or_else(|| codes::SYNTAX.at(self.here(), format!("expected {what}")))
    }

    /// The `name` of `name=`.
    pub fn keyword(&mut self) -> Option<Extent> {
        let (_, name) = self.next.filter(|(token, _)| *token == Token::Name)?;
        let sign = skip_blanks(self.text, name.end());
        let is_keyword =
            self.text.get(sign) == Some(&b'=') && self.text.get(sign + 1) != Some(&b'=');
        is_keyword.then(|| self.jump_to(sign + 1)).map(|()| name)
    }

    /// Appends one argument, less the blanks around its operators and the quotes of its strings.
    pub fn plain_argument(&mut self, out: &mut Vec<u8>) -> Result<(), Fault> {
        let (first, mut depth, mut may_go_on) = (self.here(), 0, true);
        while let Some((token, at)) = self.next {
            let is_operator =
                (token.is_operator() && token != Token::Percent) || &self.text[at] == b".";
            match token {
                Token::Assign => {
                    return Err(codes::MACRO_ARGUMENTS
                        .at(at, "unexpected `=` in a macro argument")
                        .help("put the argument in quotes"));
                }
                _ if depth > 0 => out.extend(&self.text[self.read..at.start()]),
                Token::Comma => break,
                _ if at.start() > self.read && !may_go_on && !is_operator => break,
                _ => {}
            }
            depth = (depth + isize::from(token == Token::OpenParenthesis)
                - isize::from(token == Token::CloseParenthesis))
            .max(0);
            out.extend(if token == Token::String {
                literal::contents(&self.text[at])
            } else {
                &self.text[at]
            });
            may_go_on = is_operator;
            self.jump_to(at.end());
        }
        if depth > 0 {
            return Err(codes::MACRO_ARGUMENTS.at(
                Extent::new(first.start(), self.read),
                "a parenthesis in this argument is never closed",
            ));
        }
        Ok(())
    }

    /// The tokens from here on that can be one expression.
    fn expression(&mut self) -> Extent {
        let (start, mut depth, mut has_operand) = (self.here().start(), 0, false);
        while let Some((token, at)) = self.next {
            let is_call = token == Token::OpenParenthesis && at.start() == self.read;
            if depth <= 0
                && (token == Token::Comma || (has_operand && !token.is_operator() && !is_call))
            {
                break;
            }
            depth += token.nesting();
            has_operand = token.ends_operand();
            self.jump_to(at.end());
        }
        Extent::new(start, self.read)
    }

    /// Appends the text of `<text>`, in which `!` protects the next character.
    fn bracketed(&mut self, out: &mut Vec<u8>) -> bool {
        let (length, mut at) = (out.len(), self.here().start() + 1);
        loop {
            let (byte, spelled) = match self.text[at..] {
                [b'>', ..] => break,
                [b'!', byte, ..] => (byte, 2),
                [byte, ..] => (byte, 1),
                [] => {
                    out.truncate(length);
                    return false;
                }
            };
            out.push(byte);
            at += spelled;
        }
        self.jump_to(at + 1);
        true
    }

    /// Appends one argument of any form, and returns whether there was one.
    pub fn argument(
        &mut self,
        out: &mut Vec<u8>,
        evaluate: &mut Evaluate<'_>,
    ) -> Result<bool, Fault> {
        let start = self.read;
        match (self.next, evaluate) {
            (Some((Token::Percent, at)), Some(evaluate)) => {
                self.jump_to(at.end());
                let _ = write!(out, "{}", evaluate(self.expression())?);
            }
            (Some((Token::Less, at)), Some(_)) if self.may_have_brackets => {
                self.may_have_brackets = self.bracketed(out);
                if !self.may_have_brackets {
                    self.require_no_hidden_bracket(at)?;
                    self.plain_argument(out)?;
                }
            }
            _ => self.plain_argument(out)?,
        }
        Ok(self.read > start)
    }
}
