//! Macro parameters and arguments. Blanks separate them as commas do, unless an operator is near.

use std::io::Write;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::diagnostic::{Fault, codes};
use crate::source::Extent;
use crate::syntax::line::skip_blanks;
use crate::syntax::literal;
use crate::syntax::token::{Token, tokens};
use crate::text::{closest, shown};

#[derive(Default)]
pub(crate) struct Signature {
    parameters: IndexMap<Box<[u8]>, Parameter, FxBuildHasher>,
}

#[derive(Default)]
struct Parameter {
    default: Vec<u8>,
    is_required: bool,
    /// Takes the rest of the line.
    is_vararg: bool,
}

/// The text of each argument, in the order of the parameters.
#[derive(Default)]
pub(crate) struct Arguments {
    text: Vec<u8>,
    values: Vec<Extent>,
}

/// Evaluates the `%expression` of `.altmacro`. Without one, the mode is off.
pub(crate) type Evaluate<'a> = Option<&'a mut dyn FnMut(Extent) -> Result<i64, Fault>>;

/// Reads tokens one at a time, and can tell whether blanks came before the next.
struct Cursor<'a> {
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
    fn new(text: &'a [u8], within: Extent) -> Self {
        let (text, beyond) = text.split_at(within.end());
        let mut cursor = Self { text, beyond, may_have_brackets: true, read: 0, next: None };
        cursor.jump_to(within.start());
        cursor
    }

    fn jump_to(&mut self, offset: usize) {
        self.read = offset;
        self.next = tokens(self.text, Extent::new(offset, self.text.len())).next();
    }

    fn here(&self) -> Extent {
        self.next.map_or(Extent::new(self.read, self.read), |(_, at)| at)
    }

    /// llvm-mc reads `<text>` on into what would be a comment.
    fn require_no_hidden_bracket(&self, opening: Extent) -> Result<(), Fault> {
        match self.beyond.iter().find(|byte| b">\r\n".contains(byte)) {
            Some(b'>') => Err(codes::MACRO_ARGUMENTS
                .at(opening, "the `>` that would end this argument is in a comment")
                .help("put the argument in quotes")),
            _ => Ok(()),
        }
    }

    fn take(&mut self, wanted: Token) -> Option<Extent> {
        let (_, at) = self.next.filter(|(token, _)| *token == wanted)?;
        self.jump_to(at.end());
        Some(at)
    }

    fn name(&mut self, what: &str) -> Result<Extent, Fault> {
        self.take(Token::Name).ok_or_else(|| codes::SYNTAX.at(self.here(), format!("expected {what}")))
    }

    /// The `name` of `name=`.
    fn keyword(&mut self) -> Option<Extent> {
        let (_, name) = self.next.filter(|(token, _)| *token == Token::Name)?;
        let sign = skip_blanks(self.text, name.end());
        let is_keyword = self.text.get(sign) == Some(&b'=') && self.text.get(sign + 1) != Some(&b'=');
        is_keyword.then(|| self.jump_to(sign + 1)).map(|()| name)
    }

    /// Appends one argument, less the blanks around its operators and the quotes of its strings.
    fn plain_argument(&mut self, out: &mut Vec<u8>) -> Result<(), Fault> {
        let (first, mut depth, mut may_go_on) = (self.here(), 0, true);
        while let Some((token, at)) = self.next {
            let is_operator = (token.is_operator() && token != Token::Percent) || &self.text[at] == b".";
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
            if depth <= 0 && (token == Token::Comma || (has_operand && !token.is_operator() && !is_call)) {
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
    fn argument(&mut self, out: &mut Vec<u8>, evaluate: &mut Evaluate<'_>) -> Result<bool, Fault> {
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

impl Signature {
    /// Reads the operands of `.macro`, and returns the macro's name too.
    pub fn of_macro(text: &[u8], operands: Extent) -> Result<(Extent, Self), Fault> {
        let mut cursor = Cursor::new(text, operands);
        let macro_name = cursor.name("the macro's name")?;
        let mut signature = Self::default();
        cursor.take(Token::Comma);
        while cursor.next.is_some() {
            let name = cursor.name("a parameter's name")?;
            let mut parameter = Parameter::default();
            if cursor.take(Token::Colon).is_some() {
                let qualifier = cursor.name("`req` or `vararg`")?;
                (parameter.is_required, parameter.is_vararg) =
                    (&text[qualifier] == b"req", &text[qualifier] == b"vararg");
                if !parameter.is_required && !parameter.is_vararg {
                    return Err(codes::SYNTAX.at(qualifier, "expected `req` or `vararg`"));
                }
            }
            if cursor.take(Token::Assign).is_some() {
                cursor.plain_argument(&mut parameter.default)?;
            }
            if signature.parameters.last().is_some_and(|(_, previous)| previous.is_vararg) {
                return Err(codes::SYNTAX.at(name, "no parameter can follow a `vararg` one"));
            }
            if signature.parameters.insert(text[name].into(), parameter).is_some() {
                return Err(codes::REDEFINED
                    .at(name, format!("the macro has two parameters called `{}`", shown(&text[name]))));
            }
            cursor.take(Token::Comma);
        }
        Ok((macro_name, signature))
    }

    /// Reads the operands of `.irp` or `.irpc`: one parameter, and the values that it takes.
    pub fn of_repetition(
        text: &[u8],
        operands: Extent,
        mut evaluate: Evaluate<'_>,
    ) -> Result<(Self, Arguments), Fault> {
        let mut cursor = Cursor::new(text, operands);
        let name = cursor.name("the parameter's name")?;
        cursor
            .take(Token::Comma)
            .ok_or_else(|| codes::SYNTAX.at(cursor.here(), "expected `,` and the values"))?;
        let (mut values, mut given) = (Arguments::default(), 0);
        while cursor.next.is_some() {
            let start = values.text.len();
            let is_given = cursor.argument(&mut values.text, &mut evaluate)?;
            values.values.push(Extent::new(start, values.text.len()));
            given = if is_given { values.values.len() } else { given };
            cursor.take(Token::Comma);
        }
        values.values.truncate(given);
        Ok((Self { parameters: [(text[name].into(), Parameter::default())].into_iter().collect() }, values))
    }

    pub fn position(&self, name: &[u8]) -> Option<usize> {
        self.parameters.get_index_of(name)
    }

    pub fn parameter_count(&self) -> usize {
        self.parameters.len()
    }

    /// Matches the operands of a call of the macro `name` with the parameters.
    pub fn bind(
        &self,
        text: &[u8],
        name: Extent,
        operands: Extent,
        mut evaluate: Evaluate<'_>,
    ) -> Result<Arguments, Fault> {
        let mut cursor = Cursor::new(text, operands);
        let mut out = Vec::with_capacity(text[operands].len());
        let mut values: Vec<Option<Extent>> = vec![None; self.parameters.len()];
        let (mut position, mut has_keywords) = (0, false);
        while cursor.next.is_some() {
            let keyword = cursor.keyword();
            has_keywords |= keyword.is_some();
            let index = match keyword {
                Some(keyword) => {
                    self.position(&text[keyword]).ok_or_else(|| self.unknown(text, name, keyword))?
                }
                None if has_keywords => {
                    return Err(codes::MACRO_ARGUMENTS
                        .at(cursor.here(), "a positional argument cannot follow a named one"));
                }
                None if position >= values.len() => {
                    return Err(self.too_many(text, name, cursor.here().through(operands)));
                }
                None => position,
            };
            let start = out.len();
            let is_given = if self.parameters[index].is_vararg {
                // As in llvm-mc, the blanks before a comment are part of it.
                let rest = &text[cursor.here().start()..skip_blanks(text, operands.end())];
                out.extend(rest);
                cursor.jump_to(operands.end());
                !rest.is_empty()
            } else {
                cursor.argument(&mut out, &mut evaluate)?
            };
            values[index] = is_given.then_some(Extent::new(start, out.len())).or(values[index]);
            position += 1;
            cursor.take(Token::Comma);
        }
        let complete = values.into_iter().zip(&self.parameters).map(
            |(value, (parameter_name, parameter))| match value {
                Some(value) => Ok(value),
                None if parameter.is_required => {
                    let message =
                        format!("`{}` needs a value for `{}`", shown(&text[name]), shown(parameter_name));
                    Err(codes::MACRO_ARGUMENTS.at(name, message))
                }
                None => {
                    out.extend(&parameter.default);
                    Ok(Extent::new(out.len() - parameter.default.len(), out.len()))
                }
            },
        );
        Ok(Arguments { values: complete.collect::<Result<_, _>>()?, text: out })
    }

    fn unknown(&self, text: &[u8], name: Extent, keyword: Extent) -> Fault {
        let names = self.parameters.keys().take(100).filter_map(|name| std::str::from_utf8(name).ok());
        let message = format!("`{}` has no parameter called `{}`", shown(&text[name]), shown(&text[keyword]));
        codes::MACRO_ARGUMENTS.at(keyword, message).suggest(closest(&text[keyword], names))
    }

    fn too_many(&self, text: &[u8], name: Extent, surplus: Extent) -> Fault {
        let message = format!("too many arguments: `{}` takes {}", shown(&text[name]), self.parameters.len());
        codes::MACRO_ARGUMENTS
            .at(surplus, message)
            .help("a blank separates arguments too; use parentheses or quotes to keep one together")
    }
}

impl Arguments {
    pub fn single(value: &[u8]) -> Self {
        Self { text: value.to_vec(), values: vec![Extent::new(0, value.len())] }
    }

    pub fn get(&self, index: usize) -> &[u8] {
        self.values.get(index).map_or(&[], |value| &self.text.as_slice()[*value])
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        (0..self.values.len()).map(|index| self.get(index))
    }
}
