//! Cuts an instruction's operands apart as llvm-mc does, which needs no commas between them.

use std::iter::Peekable;

use super::registers::file_and_number;
use super::statement::{is_name_byte, leading_name, name_length};
use super::token::{Token, tokens};
use crate::source::Extent;
use crate::spec::{RegisterFile, spelling};

/// The scalar registers with names of their own that come in pairs.
const SCALAR_PAIRS: [&[u8]; 6] = [
    b"vcc",
    b"exec",
    b"flat_scratch",
    b"xnack_mask",
    b"tba",
    b"tma",
];

pub(crate) struct Operands<'a> {
    pub text: &'a [u8],
    pub positional: Vec<Operand>,
    /// Each with its value, if it has one.
    pub modifiers: Vec<Extent>,
    /// Whether a macro's parameter stands after a modifier, where it can only hold more of them.
    pub has_hidden_modifiers: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Operand {
    pub at: Extent,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Vector(Registers),
    Scalar(Registers),
    Off,
    /// A macro's parameter, which may hold anything.
    Parameter,
    /// An expression, a register of another kind, or one under `-` or `abs`.
    Other,
}

/// How one or more registers are written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Registers {
    /// `v7`, with its digits, or `v\n`.
    Numbered(Extent),
    /// `v[first]` or `v[first:last]`
    Range { first: Extent, last: Option<Extent> },
    /// `[v2, v3]`, with its first register.
    List { first: Extent, count: usize },
    /// `vcc` and the like.
    Pair,
}

impl<'a> Operands<'a> {
    pub fn read(text: &'a [u8]) -> Self {
        let mut operands = Self {
            text,
            positional: Vec::new(),
            modifiers: Vec::new(),
            has_hidden_modifiers: false,
        };
        let mut reader = Reader {
            text,
            tokens: tokens_with_parameters(text, Extent::new(0, text.len())).peekable(),
            end: 0,
        };
        while let Some((token, start)) = reader.next() {
            if token == Token::Comma {
                continue;
            }
            if token == Token::Name && reader.starts_modifier(start) {
                reader.finish_modifier();
                operands.modifiers.push(reader.since(start));
                continue;
            }
            let kind = reader.take_operand(token, start);
            if kind == Kind::Parameter && !operands.modifiers.is_empty() {
                operands.has_hidden_modifiers = true;
                continue;
            }
            let at = reader.since(start);
            operands.positional.push(Operand { at, kind });
        }
        operands
    }

    /// The modifier that has the name of `like`, with any value.
    pub fn modifier(&self, like: &str) -> Option<Extent> {
        let name = &like.as_bytes()[..name_length(like.as_bytes())];
        let has_name = |at: &Extent| &self.text[leading_name(self.text, *at)] == name;
        self.modifiers.iter().copied().find(has_name)
    }
}

/// The tokens up to any comment. A word with a macro's parameter in it, such as `v\n\()`, is a name.
pub(crate) fn tokens_with_parameters(
    text: &[u8],
    within: Extent,
) -> impl Iterator<Item = (Token, Extent)> {
    let text = &text[..within.end()];
    let mut plain = tokens(text, within);
    std::iter::from_fn(move || {
        let (token, at) = plain.next()?;
        let is_word = matches!(token, Token::Name | Token::Number);
        let has_parameter = match text[at.start()..] {
            [b';', ..] | [b'/', b'/', ..] => return None,
            [b'\\', ..] => true,
            _ => is_word && text.get(at.end()) == Some(&b'\\'),
        };
        if !has_parameter {
            return Some((token, at));
        }
        let end = end_of_word(text, at.start());
        plain = tokens(text, Extent::new(end, text.len()));
        Some((Token::Name, Extent::new(at.start(), end)))
    })
}

fn end_of_word(text: &[u8], mut at: usize) -> usize {
    loop {
        at += match text[at..] {
            [b'\\', b'(', b')', ..] => 3,
            [b'\\', b'+', ..] => 2,
            [byte, ..] if byte == b'\\' || is_name_byte(byte) => 1,
            _ => return at,
        };
    }
}

struct Reader<'a, Tokens: Iterator> {
    text: &'a [u8],
    tokens: Peekable<Tokens>,
    /// Where the last token that was taken ends.
    end: usize,
}

impl<Tokens: Iterator<Item = (Token, Extent)>> Reader<'_, Tokens> {
    fn next(&mut self) -> Option<(Token, Extent)> {
        let (token, at) = self.tokens.next()?;
        self.end = at.end();
        Some((token, at))
    }

    fn peek(&mut self) -> Option<Token> {
        self.tokens.peek().map(|(token, _)| *token)
    }

    fn since(&self, start: Extent) -> Extent {
        Extent::new(start.start(), self.end)
    }

    fn starts_modifier(&mut self, name: Extent) -> bool {
        self.peek() == Some(Token::Colon) || spelling::is_flag(&self.text[name])
    }

    /// Takes the `:VALUE` after a modifier's name, if it has one.
    fn finish_modifier(&mut self) {
        if self.peek() != Some(Token::Colon) {
            return;
        }
        self.next();
        if let Some((token, _)) = self.next() {
            self.finish_expression(token);
        }
    }

    /// Takes the rest of the operand that starts with `token`.
    fn take_operand(&mut self, token: Token, start: Extent) -> Kind {
        match token {
            Token::Name => self.take_named(start),
            Token::OpenBracket => self.take_list(),
            Token::Minus | Token::Bar => {
                self.take_signed(token);
                Kind::Other
            }
            _ => {
                self.finish_expression(token);
                Kind::Other
            }
        }
    }

    fn take_named(&mut self, name: Extent) -> Kind {
        if let Some(register) = self.take_register(name) {
            return register;
        }
        self.finish_expression(Token::Name);
        let is_one_word = self.end == name.end();
        match &self.text[name] {
            b"off" if is_one_word => Kind::Off,
            word if is_one_word && word.contains(&b'\\') => Kind::Parameter,
            _ => Kind::Other,
        }
    }

    /// Takes the rest of the registers that `name` starts, if it starts any.
    fn take_register(&mut self, name: Extent) -> Option<Kind> {
        let word = &self.text[name];
        if SCALAR_PAIRS.contains(&word) {
            return Some(Kind::Scalar(Registers::Pair));
        }
        let (file, prefix_length) = register_prefix(word)?;
        let registers = match word[prefix_length..] {
            [] if self.peek() == Some(Token::OpenBracket) => self.take_range(),
            [] => return None,
            _ => Registers::Numbered(Extent::new(name.start() + prefix_length, name.end())),
        };
        Some(match file {
            RegisterFile::Vector => Kind::Vector(registers),
            RegisterFile::Scalar => Kind::Scalar(registers),
            RegisterFile::Accumulation => Kind::Other,
        })
    }

    fn take_range(&mut self) -> Registers {
        self.next();
        let first = self.take_until(Token::Colon);
        let mut last = None;
        if let Some((Token::Colon, _)) = self.next() {
            last = Some(self.take_until(Token::CloseBracket));
            self.next();
        }
        Registers::Range { first, last }
    }

    /// Takes what follows the `[` of a list.
    fn take_list(&mut self) -> Kind {
        let first = self.take_until(Token::Comma);
        let mut count = 1;
        while let Some((Token::Comma, _)) = self.next() {
            self.take_until(Token::Comma);
            count += 1;
        }
        let list = Registers::List { first, count };
        match self.text[first] {
            [b'\\', ..] => Kind::Parameter,
            [b'v', b'c', b'c', ..] => Kind::Scalar(list),
            [b'v', ..] => Kind::Vector(list),
            [b'a', ..] => Kind::Other,
            _ => Kind::Scalar(list),
        }
    }

    /// Takes tokens up to `separator` or to the end of the brackets around them.
    fn take_until(&mut self, separator: Token) -> Extent {
        let start = self.tokens.peek().map_or(self.end, |(_, at)| at.start());
        let mut depth = 0;
        while let Some(token) = self.peek() {
            if depth == 0 && (token == separator || token.nesting() < 0) {
                break;
            }
            depth += token.nesting();
            self.next();
        }
        Extent::new(start, self.end)
    }

    /// Takes the rest of `-v1`, `|v1|`, `-|v1|` or `-4*n`.
    fn take_signed(&mut self, sign: Token) {
        if sign == Token::Bar {
            self.take_until(Token::Bar);
            self.next();
            return;
        }
        match self.next() {
            Some((Token::Bar, _)) => self.take_signed(Token::Bar),
            Some((Token::Name, name)) => drop(self.take_named(name)),
            Some((token, _)) => self.finish_expression(token),
            None => {}
        }
    }

    /// Takes the rest of an expression whose last token so far is `last`.
    fn finish_expression(&mut self, mut last: Token) {
        let mut depth = last.nesting();
        while let Some(token) = self.peek() {
            let is_call = last == Token::Name && token == Token::OpenParenthesis;
            let wants_operand = last.is_operator() && token != Token::Comma;
            if depth <= 0 && !is_call && !wants_operand && !token.is_operator() {
                break;
            }
            depth += token.nesting();
            last = token;
            self.next();
        }
    }
}

/// The file of `v`, `v7` or `v\n`, and the length of the letters that name it.
fn register_prefix(word: &[u8]) -> Option<(RegisterFile, usize)> {
    let length = word.iter().take_while(|c| c.is_ascii_lowercase()).count();
    let (letters, number) = word.split_at(length);
    let is_number = number.starts_with(b"\\") || number.iter().all(u8::is_ascii_digit);
    if !is_number {
        return None;
    }
    let file = match letters {
        b"ttmp" => RegisterFile::Scalar,
        _ => file_and_number(letters)?.0,
    };
    Some((file, length))
}
