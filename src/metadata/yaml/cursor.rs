//! A place in YAML text, and the blanks and comments between its tokens.

use crate::diagnostic::{Mistake, codes};
use crate::metadata::BLOCK_COMMENT_HELP;
use crate::source::Extent;
use crate::syntax::line::{is_blank, skip_blanks};

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub text: &'a [u8],
    pub at: usize,
    line_start: usize,
}

pub(super) fn is_break(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self {
            text,
            at: 0,
            line_start: 0,
        }
    }

    pub fn peek(&self) -> Option<u8> {
        self.text.get(self.at).copied()
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    /// A tab is one column.
    pub fn column(&self) -> usize {
        self.at - self.line_start
    }

    pub fn is_on_line_of(&self, offset: usize) -> bool {
        self.line_start <= offset
    }

    /// The blanks that this line starts with.
    pub fn indentation(&self) -> &'a [u8] {
        &self.text[self.line_start..skip_blanks(self.text, self.line_start)]
    }

    /// Whether a word ends `ahead` bytes from here.
    pub fn has_gap(&self, ahead: usize) -> bool {
        self.text
            .get(self.at + ahead)
            .is_none_or(|&byte| is_blank(byte) || is_break(byte))
    }

    /// Whether this byte is next, as a word of its own.
    pub fn is_at(&self, indicator: u8) -> bool {
        self.peek() == Some(indicator) && self.has_gap(1)
    }

    pub fn is_at_marker(&self) -> bool {
        (self.rest().starts_with(b"---") || self.rest().starts_with(b"...")) && self.has_gap(3)
    }

    pub fn is_at_document_end(&self) -> bool {
        self.peek().is_none() || (self.column() == 0 && self.is_at_marker())
    }

    pub fn skip_blanks(&mut self) {
        self.at = skip_blanks(self.text, self.at);
    }

    pub fn skip_word(&mut self) -> &'a [u8] {
        let start = self.at;
        while !self.has_gap(0) {
            self.at += 1;
        }
        &self.text[start..self.at]
    }

    /// Moves to the end of the line, and returns what it passed.
    pub fn skip_line(&mut self) -> &'a [u8] {
        let rest = self.rest();
        let length = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    pub fn is_at_break(&self) -> bool {
        self.peek().is_some_and(is_break)
    }

    /// Passes one line break, if one is next.
    pub fn skip_break(&mut self) {
        self.at += match self.rest() {
            [b'\r', b'\n', ..] => 2,
            [b'\r' | b'\n', ..] => 1,
            _ => return,
        };
        self.line_start = self.at;
    }

    /// Passes blanks and line breaks, and counts the breaks.
    pub fn skip_space(&mut self) -> usize {
        let mut breaks = 0;
        self.skip_blanks();
        while self.is_at_break() {
            self.skip_break();
            breaks += 1;
            self.skip_blanks();
        }
        breaks
    }

    /// Moves to the next token.
    pub fn skip_trivia(&mut self) {
        self.skip_space();
        while self.peek() == Some(b'#') {
            self.skip_line();
            self.skip_space();
        }
    }

    /// Moves to the next token that is not a comma.
    pub fn skip_commas(&mut self) {
        self.skip_trivia();
        while self.peek() == Some(b',') {
            self.at += 1;
            self.skip_trivia();
        }
    }

    /// A mistake at the next word.
    pub fn mistake(mut self, message: impl Into<String>) -> Mistake {
        let start = self.at;
        let is_comment = self.skip_word().starts_with(b"/*");
        let mistake = codes::YAML_SYNTAX.at(Extent::new(start, self.at), message);
        if is_comment {
            mistake.help(BLOCK_COMMENT_HELP)
        } else {
            mistake
        }
    }
}
