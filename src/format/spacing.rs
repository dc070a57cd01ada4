//! Rewrites the blanks inside one statement, where the grammar shows that they mean nothing.

use super::habits::Habits;
use super::macros::Macros;
use crate::source::Extent;
use crate::spec::Shape;
use crate::syntax::line::skip_blanks;
use crate::syntax::operands::Operands;
use crate::syntax::outline::{Block, Item, Role};
use crate::syntax::statement::{Statement, is_name_byte, name_length};
use crate::syntax::token::{Token, tokens};

/// A line's code, ready for the page.
pub(super) struct Spaced<'a> {
    pub code: &'a [u8],
    pub equals: Option<Equals>,
    /// Whether the blanks after the code must stay as they are.
    pub keeps_tail: bool,
}

/// An `=` that can be aligned.
#[derive(Clone, Copy)]
pub(super) struct Equals {
    /// Where in the code padding goes.
    pub name_end: usize,
    /// How much the author put there.
    pub written_padding: usize,
    /// The code of a table's row still holds its padding.
    pub is_in_table: bool,
}

pub(super) struct Spacer<'a> {
    text: &'a [u8],
    macros: &'a Macros<'a>,
    habits: Habits,
    operands: Operands,
    code: Vec<u8>,
}

impl<'a> Spacer<'a> {
    pub fn new(text: &'a [u8], macros: &'a Macros<'a>, habits: Habits) -> Self {
        Self {
            text,
            macros,
            habits,
            operands: Operands::default(),
            code: Vec::new(),
        }
    }

    #[inline]
    pub fn respace(&mut self, item: &Item, is_in_table: bool) -> Spaced<'_> {
        let text = self.text;
        let written = Extent::new(skip_blanks(text, item.line.start), item.code.end());
        let before = &text[written.start()..item.code.start()];
        let keeps_tail = self.keeps_tail(item);
        if before.is_empty() && matches!(item.role, Role::Call) {
            return Spaced {
                code: &text[written],
                equals: None,
                keeps_tail,
            };
        }
        self.code.clear();
        self.labels(before, !item.code.is_empty());
        let name = self.statement(item);
        let equals = match name {
            Some(name) if before.is_empty() => Some(self.equals_after(name, is_in_table)),
            _ => None,
        };
        Spaced {
            code: if is_in_table {
                &text[written]
            } else {
                &self.code
            },
            equals,
            keeps_tail,
        }
    }

    fn equals_after(&self, name: Extent, is_in_table: bool) -> Equals {
        let gap = skip_blanks(self.text, name.end()) - name.end();
        Equals {
            name_end: self.text[name].len(),
            written_padding: gap.saturating_sub(1),
            is_in_table,
        }
    }

    /// The labels and block comments before the statement.
    fn labels(&mut self, written: &[u8], has_statement: bool) {
        match written.trim_ascii_end() {
            labels @ [.., b':'] if has_statement && !labels.contains(&b'\\') => {
                self.code.extend(labels);
                self.code.push(b' ');
            }
            _ => self.code.extend(written),
        }
    }

    /// Gives the assigned name, if there is an `=` to align.
    fn statement(&mut self, item: &Item) -> Option<Extent> {
        match (item.role, item.statement) {
            (Role::HeaderSetting, Statement::Assignment { name, value })
                if self.text[name.end()..value.start()].trim_ascii() == b"=" =>
            {
                self.header_setting(item, name, value);
                return Some(name);
            }
            (Role::Assignment, Statement::Assignment { name, value })
                if self.parses(item, Shape::Expression, value) =>
            {
                self.copy(name);
                self.code.extend(b" = ");
                self.tokens(Shape::Expression, value);
                return Some(name);
            }
            (Role::DescriptorSetting, Statement::Command { word, operands })
                if self.text[word.start()] == b'.' =>
            {
                self.command(item, word, Shape::Expression, operands);
            }
            (Role::Directive(directive), Statement::Command { word, operands }) => {
                match Block::opened_by(directive) {
                    Some(Block::Header | Block::Metadata) => self.copy(item.code),
                    _ => self.command(item, word, directive.shape, operands),
                }
            }
            _ => self.copy(item.code),
        }
        None
    }

    fn copy(&mut self, extent: Extent) {
        self.code.extend(&self.text[extent]);
    }

    #[inline]
    fn keeps_tail(&self, item: &Item) -> bool {
        let Statement::Command { word, operands } = item.statement else {
            return false;
        };
        if item.code.end() == item.line.end {
            return false;
        }
        let word = &self.text[word];
        match item.role {
            // The metadata starts right after the directive.
            Role::Directive(directive) if Block::opened_by(directive) == Some(Block::Metadata) => {
                true
            }
            Role::Directive(_) | Role::DescriptorSetting if !self.macros.has(word) => false,
            _ => !operands.is_empty() && self.macros.may_take_blanks(word),
        }
    }

    fn header_setting(&mut self, item: &Item, name: Extent, value: Extent) {
        self.copy(name);
        self.code.extend(b" =");
        if !value.is_empty() {
            self.code.push(b' ');
        }
        let can_respace = !is_plain_list(&self.text[value])
            && (self.parses(item, Shape::Expression, value)
                || self.parses(item, Shape::HeaderEntries, item.code));
        if can_respace {
            self.tokens(Shape::HeaderEntries, value);
        } else {
            self.copy(value);
        }
    }

    fn command(&mut self, item: &Item, word: Extent, shape: Shape, operands: Extent) {
        let is_tidy =
            self.text[word.end()..operands.start()] == *b" " && is_plain_list(&self.text[operands]);
        if is_tidy || operands.is_empty() {
            return self.copy(item.code);
        }
        let is_shadowed = self.macros.has(&self.text[word]);
        if is_shadowed || !self.parses(item, shape, operands) {
            return self.copy(item.code);
        }
        self.copy(word);
        self.code.push(b' ');
        match shape {
            Shape::Text => self.copy(operands),
            _ => self.tokens(shape, operands),
        }
    }

    /// Whether the grammar takes the operands, and they are all that the assembler will see.
    fn parses(&mut self, item: &Item, shape: Shape, operands: Extent) -> bool {
        if hides_something(&self.text[item.code], item.is_in_template) {
            return false;
        }
        shape == Shape::Text || self.operands.parse(shape, self.text, operands).is_ok()
    }

    fn tokens(&mut self, shape: Shape, operands: Extent) {
        // A section's name and a symbol's type can hold signs that are not operators.
        let has_operators = !matches!(shape, Shape::Section | Shape::Type);
        let mut previous: Option<(Token, Extent)> = None;
        let mut follows_unary = false;
        for (token, at) in tokens(self.text, operands) {
            if let Some((previous, previous_at)) = previous {
                let written = &self.text[previous_at.end()..at.start()];
                self.code.extend(match (previous, token) {
                    (_, Token::Comma) => &b""[..],
                    (Token::Comma, _) => b" ",
                    _ if self.habits.tight_operators => written,
                    _ if !has_operators && written.is_empty() => b"",
                    _ if !has_operators => b" ",
                    _ if follows_unary || touch(previous, token) => b"",
                    _ => b" ",
                });
            }
            self.copy(at);
            let follows_operand = previous.is_some_and(|(token, _)| token.ends_operand());
            follows_unary = token.is_operator() && !follows_operand;
            previous = Some((token, at));
        }
    }
}

/// Whether these are the inside of a bracket, or a function and its bracket.
fn touch(left: Token, right: Token) -> bool {
    matches!(
        (left, right),
        (Token::OpenParenthesis | Token::OpenBracket, _)
            | (_, Token::CloseParenthesis | Token::CloseBracket)
            | (Token::Name, Token::OpenParenthesis)
    )
}

/// Whether the operands are words with `, ` between them. Most are, and need no parser.
fn is_plain_list(mut operands: &[u8]) -> bool {
    loop {
        match &operands[name_length(operands)..] {
            [] => return true,
            [b',', b' ', next, ..] if !is_name_byte(*next) => return false,
            [b',', b' ', rest @ ..] => operands = rest,
            _ => return false,
        }
    }
}

/// Whether the code has a block comment in it, or something that an expansion will replace.
fn hides_something(code: &[u8], is_in_template: bool) -> bool {
    memchr::memchr3_iter(b'/', b'\\', b'&', code).any(|at| match code[at] {
        b'/' => code.get(at + 1) == Some(&b'*'),
        b'\\' => is_in_template,
        // Under `.altmacro`, `&` ends a parameter's name.
        _ => is_in_template && code[..at].last().is_some_and(|&last| is_name_byte(last)),
    })
}
