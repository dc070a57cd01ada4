//! Reads macro arguments. Blanks separate them as commas do, unless an operator is near.

use crate::diagnostic::{Mistake, codes};
use crate::source::Extent;
use crate::syntax::line::skip_blanks;
use crate::syntax::literal;
use crate::syntax::token::{Token, tokens};

/// Evaluates the `%expression` of `.altmacro`. Without one, that mode is off.
pub(super) type Percent<'a, E> = Option<&'a mut dyn FnMut(Extent) -> Result<i64, E>>;

/// Reads tokens one at a time, and can tell whether blanks came before the next.
pub(super) struct Cursor<'a> {
    text: &'a [u8],
    /// What follows the operands.
    beyond: &'a [u8],
    /// False once a `<` has found no `>`, so that the line is searched only once.
    may_have_brackets: bool,
    /// The end of what has been read.
    read: usize,
    next: Option<(Token, Extent)>,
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

    fn jump_to(&mut self, offset: usize) {
        self.read = offset;
        self.next = tokens(self.text, Extent::new(offset, self.text.len())).next();
    }

    pub fn is_at_end(&self) -> bool {
        self.next.is_none()
    }

    /// The next token, or else the end.
    pub fn here(&self) -> Extent {
        self.next
            .map_or(Extent::new(self.read, self.read), |(_, at)| at)
    }

    fn peek(&self, wanted: Token) -> Option<Extent> {
        let (token, at) = self.next?;
        (token == wanted).then_some(at)
    }

    pub fn take(&mut self, wanted: Token) -> Option<Extent> {
        let at = self.peek(wanted)?;
        self.jump_to(at.end());
        Some(at)
    }

    pub fn name(&mut self, what: &str) -> Result<Extent, Mistake> {
        self.take(Token::Name)
            .ok_or_else(|| codes::SYNTAX.at(self.here(), format!("expected {what}")))
    }

    /// Takes `name=`, and returns the name.
    pub fn keyword(&mut self) -> Option<Extent> {
        let name = self.peek(Token::Name)?;
        let sign = skip_blanks(self.text, name.end());
        let rest = &self.text[sign..];
        if !rest.starts_with(b"=") || rest.starts_with(b"==") {
            return None;
        }
        self.jump_to(sign + 1);
        Some(name)
    }

    /// Appends one argument of any form to `out`, and says where it is there, if there was one.
    pub fn argument<E: From<Mistake>>(
        &mut self,
        out: &mut Vec<u8>,
        percent: &mut Percent<'_, E>,
    ) -> Result<Option<Extent>, E> {
        let (read_before, start) = (self.read, out.len());
        match (self.next, percent) {
            (Some((Token::Percent, at)), Some(evaluate)) => {
                self.jump_to(at.end());
                let value = evaluate(self.expression())?;
                out.extend(value.to_string().as_bytes());
            }
            (Some((Token::Less, at)), Some(_)) if self.may_have_brackets => {
                self.bracketed_or_plain(at, out)?
            }
            _ => self.plain_argument(out)?,
        }
        let is_given = self.read > read_before;
        Ok(is_given.then_some(Extent::new(start, out.len())))
    }

    /// Appends all that is left. As in llvm-mc, the blanks before a comment are part of it.
    pub fn rest(&mut self, out: &mut Vec<u8>) -> Option<Extent> {
        let start = out.len();
        out.extend(&self.text[self.here().start()..]);
        out.extend(&self.beyond[..skip_blanks(self.beyond, 0)]);
        self.jump_to(self.text.len());
        (out.len() > start).then_some(Extent::new(start, out.len()))
    }

    /// Appends one argument, less the blanks around its operators and the quotes of its strings.
    pub fn plain_argument(&mut self, out: &mut Vec<u8>) -> Result<(), Mistake> {
        let first = self.here();
        let mut open_parentheses = 0_usize;
        let mut awaits_operand = true;
        while let Some((token, at)) = self.next {
            let joins = self.joins_operands(token, at);
            let follows_blank = at.start() > self.read;
            match token {
                Token::Assign => {
                    let mistake =
                        codes::MACRO_ARGUMENTS.at(at, "unexpected `=` in a macro argument");
                    return Err(mistake.help("put the argument in quotes"));
                }
                _ if open_parentheses > 0 => out.extend(&self.text[self.read..at.start()]),
                Token::Comma => break,
                _ if follows_blank && !awaits_operand && !joins => break,
                _ => {}
            }
            match token {
                Token::OpenParenthesis => open_parentheses += 1,
                Token::CloseParenthesis => open_parentheses = open_parentheses.saturating_sub(1),
                _ => {}
            }
            match token {
                Token::String => out.extend(literal::contents(&self.text[at])),
                _ => out.extend(&self.text[at]),
            }
            awaits_operand = joins;
            self.jump_to(at.end());
        }
        if open_parentheses > 0 {
            let argument = Extent::new(first.start(), self.read);
            return Err(codes::MACRO_ARGUMENTS
                .at(argument, "a parenthesis in this argument is never closed"));
        }
        Ok(())
    }

    /// llvm-mc's list has `.` and lacks `%`.
    fn joins_operands(&self, token: Token, at: Extent) -> bool {
        match token {
            Token::Percent => false,
            _ => token.is_operator() || &self.text[at] == b".",
        }
    }

    /// Takes the tokens that can be one expression.
    fn expression(&mut self) -> Extent {
        let start = self.here().start();
        let mut depth = 0;
        let mut has_operand = false;
        while let Some((token, at)) = self.next {
            let is_call = token == Token::OpenParenthesis && at.start() == self.read;
            let starts_another = has_operand && !token.is_operator() && !is_call;
            if depth <= 0 && (token == Token::Comma || starts_another) {
                break;
            }
            depth += token.nesting();
            has_operand = token.ends_operand();
            self.jump_to(at.end());
        }
        Extent::new(start, self.read)
    }

    fn bracketed_or_plain(&mut self, opening: Extent, out: &mut Vec<u8>) -> Result<(), Mistake> {
        if let Some((contents, end)) = bracketed(self.text, opening.end()) {
            out.extend(contents);
            self.jump_to(end);
            return Ok(());
        }
        self.may_have_brackets = false;
        // llvm-mc reads `<text>` on into what would be a comment.
        if self.beyond.iter().find(|byte| b">\r\n".contains(byte)) == Some(&b'>') {
            return Err(codes::MACRO_ARGUMENTS
                .at(
                    opening,
                    "the `>` that would end this argument is in a comment",
                )
                .help("put the argument in quotes"));
        }
        self.plain_argument(out)
    }
}

/// The text from `at` up to a `>`, and the offset after that. `!` protects the next character.
fn bracketed(text: &[u8], mut at: usize) -> Option<(Vec<u8>, usize)> {
    let mut contents = Vec::new();
    loop {
        let (byte, length) = match text[at..] {
            [] => return None,
            [b'>', ..] => return Some((contents, at + 1)),
            [b'!', byte, ..] => (byte, 2),
            [byte, ..] => (byte, 1),
        };
        contents.push(byte);
        at += length;
    }
}
