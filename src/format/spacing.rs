//! Rewrites the blanks inside one statement, where the grammar shows that they mean nothing.

use super::FormatOptions;
use super::macros::Macros;
use crate::source::Extent;
use crate::spec::{Action, Shape, header};
use crate::syntax::line::skip_blanks;
use crate::syntax::operands::Operands;
use crate::syntax::outline::{Item, Role};
use crate::syntax::statement::{Statement, is_name_byte};
use crate::syntax::token::{Token, tokens};

/// A line's code, ready for the page.
pub(super) struct Spaced<'a> {
    pub code: &'a [u8],
    /// Where in `code` padding goes to align its `=`.
    pub name_end: Option<usize>,
    /// Whether the blanks after the code must stay as they are.
    pub keeps_tail: bool,
}

pub(super) struct Spacer<'a> {
    text: &'a [u8],
    macros: &'a Macros<'a>,
    options: &'a FormatOptions,
    operands: Operands,
    code: Vec<u8>,
}

impl<'a> Spacer<'a> {
    pub fn new(text: &'a [u8], macros: &'a Macros<'a>, options: &'a FormatOptions) -> Self {
        Self {
            text,
            macros,
            options,
            operands: Operands::default(),
            code: Vec::new(),
        }
    }

    pub fn respace(&mut self, item: &Item) -> Spaced<'_> {
        let before = Extent::new(skip_blanks(self.text, item.line.start), item.code.start());
        self.code.clear();
        self.labels(before, !item.code.is_empty());
        let name_end = self.statement(item).filter(|_| before.is_empty());
        let keeps_tail = self.keeps_tail(item);
        Spaced {
            code: &self.code,
            name_end,
            keeps_tail,
        }
    }

    /// The labels and block comments before the statement.
    fn labels(&mut self, before: Extent, has_statement: bool) {
        let written = &self.text[before];
        match written.trim_ascii_end() {
            labels @ [.., b':'] if has_statement && !labels.contains(&b'\\') => {
                self.code.extend(labels);
                self.code.push(b' ');
            }
            _ => self.code.extend(written),
        }
    }

    /// Gives the end of the name, if there is an `=` to align.
    fn statement(&mut self, item: &Item) -> Option<usize> {
        match (item.role, item.statement) {
            (Role::HeaderSetting, Statement::Assignment { name, value })
                if self.text[name.end()..value.start()].trim_ascii() == b"=" =>
            {
                return Some(self.header_setting(item, name, value));
            }
            (Role::HeaderSetting, _) => self.copy_settings(item.code),
            (Role::Assignment, Statement::Assignment { name, value })
                if self.parses(item, Shape::Expression, value) =>
            {
                self.code.extend(&self.text[name]);
                let name_end = self.code.len();
                self.code.extend(b" = ");
                self.tokens(Shape::Expression, value);
                return Some(name_end);
            }
            (Role::DescriptorSetting, Statement::Command { word, operands })
                if self.text[word.start()] == b'.' =>
            {
                self.command(item, word, Shape::Expression, operands);
            }
            (Role::Directive(directive), Statement::Command { word, operands }) => {
                match directive.action {
                    Action::Header => {
                        self.code.extend(&self.text[word.start()..operands.start()]);
                        self.copy_settings(operands);
                    }
                    Action::Metadata(_) => self.code.extend(&self.text[item.code]),
                    _ => self.command(item, word, directive.shape, operands),
                }
            }
            _ => self.code.extend(&self.text[item.code]),
        }
        None
    }

    fn keeps_tail(&self, item: &Item) -> bool {
        let Statement::Command { word, operands } = item.statement else {
            return false;
        };
        let word = &self.text[word];
        match item.role {
            // The metadata starts right after the directive.
            Role::Directive(directive) if matches!(directive.action, Action::Metadata(_)) => true,
            Role::Directive(_) | Role::DescriptorSetting if !self.macros.has(word) => false,
            _ => !operands.is_empty() && self.macros.may_take_blanks(word),
        }
    }

    fn header_setting(&mut self, item: &Item, name: Extent, value: Extent) -> usize {
        self.code.extend(self.field_name(name));
        let name_end = self.code.len();
        self.code
            .extend(if value.is_empty() { &b" ="[..] } else { b" = " });
        if self.parses(item, Shape::Expression, value)
            || self.parses(item, Shape::HeaderEntries, item.code)
        {
            self.tokens(Shape::HeaderEntries, value);
        } else {
            self.copy_settings(value);
        }
        name_end
    }

    /// Copies header settings that cannot be respaced, but may still have names to reitem.
    fn copy_settings(&mut self, settings: Extent) {
        let mut copied = settings.start();
        let mut starts_setting = true;
        let mut tokens = tokens(self.text, settings).peekable();
        while let Some((token, at)) = tokens.next() {
            if starts_setting && matches!(tokens.peek(), Some((Token::Assign, _))) {
                self.code.extend(&self.text[copied..at.start()]);
                self.code.extend(self.field_name(at));
                copied = at.end();
            }
            starts_setting = token == Token::Comma;
        }
        self.code.extend(&self.text[copied..settings.end()]);
    }

    fn field_name(&self, name: Extent) -> &'a [u8] {
        let written = &self.text[name];
        header::find(written)
            .filter(|_| self.options.rename)
            .map_or(written, |field| field.name.as_bytes())
    }

    fn command(&mut self, item: &Item, word: Extent, shape: Shape, operands: Extent) {
        let is_shadowed = self.macros.has(&self.text[word]);
        if operands.is_empty() || is_shadowed || !self.parses(item, shape, operands) {
            return self.code.extend(&self.text[item.code]);
        }
        self.code.extend(&self.text[word]);
        self.code.push(b' ');
        match shape {
            Shape::Text => self.code.extend(&self.text[operands]),
            _ => self.tokens(shape, operands),
        }
    }

    /// Whether the grammar takes the operands, and they are all that the assembler will see.
    fn parses(&mut self, item: &Item, shape: Shape, operands: Extent) -> bool {
        let code = &self.text[item.code];
        let hides_something = |pair: &[u8]| match *pair {
            [b'/', b'*'] => true,
            // Under `.altmacro`, `&` ends a parameter's name.
            [last, b'&'] => item.is_in_template && is_name_byte(last),
            _ => false,
        };
        let has_parameter = item.is_in_template && code.contains(&b'\\');
        let is_plain = !has_parameter
            && (memchr::memchr2(b'/', b'&', code).is_none()
                || !code.windows(2).any(hides_something));
        is_plain
            && (shape == Shape::Text || self.operands.parse(shape, self.text, operands).is_ok())
    }

    fn tokens(&mut self, shape: Shape, operands: Extent) {
        // A section's name and a symbol's type can hold signs that are not operators.
        let has_operators = !matches!(shape, Shape::Section | Shape::Type);
        let mut previous: Option<(Token, Extent)> = None;
        let mut follows_unary = false;
        let mut tokens = tokens(self.text, operands).peekable();
        while let Some((token, at)) = tokens.next() {
            let has_space =
                previous.is_some_and(|(previous, previous_at)| match (previous, token) {
                    (_, Token::Comma) => false,
                    (Token::Comma, _) => true,
                    _ if !has_operators => previous_at.end() < at.start(),
                    (Token::OpenParenthesis | Token::OpenBracket, _)
                    | (_, Token::CloseParenthesis | Token::CloseBracket)
                    | (Token::Name, Token::OpenParenthesis) => false,
                    _ => !follows_unary,
                });
            if has_space {
                self.code.push(b' ');
            }
            let is_field = matches!(tokens.peek(), Some((Token::Assign, _)));
            self.code.extend(if is_field {
                self.field_name(at)
            } else {
                &self.text[at]
            });
            follows_unary =
                token.is_operator() && !previous.is_some_and(|(token, _)| token.ends_operand());
            previous = Some((token, at));
        }
    }
}
