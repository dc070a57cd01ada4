//! Reads the text of plain, quoted and block scalars.

use std::borrow::Cow;

use bstr::{ByteSlice, ByteVec};

use super::cursor::{Cursor, is_break};
use super::spelling::ESCAPES;
use crate::diagnostic::Mistake;
use crate::spec::{Behaviour, Release};
use crate::syntax::line::{byte_set, is_blank};

/// Where a node stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    /// Outside all brackets. A scalar goes on over lines that reach this column.
    Block {
        least_column: usize,
    },
    Flow,
}

impl<'a> Cursor<'a> {
    /// Ends after the last byte of the scalar.
    pub fn plain(&mut self, context: Context, release: Release) -> Result<Cow<'a, [u8]>, Mistake> {
        let first = *self;
        let mut ahead = *self;
        loop {
            let word = ahead.at;
            ahead.skip_plain_word(context, release)?;
            if ahead.at == word {
                break;
            }
            *self = ahead;
            let goes_on = match (ahead.has_gap(0), ahead.skip_space(), context) {
                (false, ..) => false,
                (_, 1.., Context::Block { least_column }) => ahead.column() >= least_column,
                _ => true,
            };
            if !goes_on || ahead.peek() == Some(b'#') || ahead.is_at_document_end() {
                break;
            }
        }
        let written = &self.text[first.at..self.at];
        match self.is_on_line_of(first.at) {
            true => Ok(written.into()),
            false => first.unquote(self.at, None, release).map(Cow::Owned),
        }
    }

    fn skip_plain_word(&mut self, context: Context, release: Release) -> Result<(), Mistake> {
        static CAN_END_WORD: [bool; 256] = byte_set(b" \t\r\n:,[]{}");
        let in_flow = context == Context::Flow;
        loop {
            let rest = self.rest();
            self.at += rest
                .iter()
                .position(|&byte| CAN_END_WORD[usize::from(byte)])
                .unwrap_or(rest.len());
            match self.rest() {
                [b':', ..] if self.has_gap(1) => return Ok(()),
                [b':', b',' | b'[' | b']' | b'{' | b'}', ..] if in_flow => return Ok(()),
                [b':', ..] if in_flow && !release.has(Behaviour::YamlFlowColons) => {
                    let mistake = self.mistake("a `:` inside brackets needs a space after it");
                    return Err(mistake.help("add one, or quote the string that it is part of"));
                }
                [b':', ..] => self.at += 1,
                [b',' | b'[' | b']' | b'{' | b'}', ..] if !in_flow => self.at += 1,
                _ => return Ok(()),
            }
        }
    }

    pub fn quoted(&mut self, quote: u8, release: Release) -> Result<Cow<'a, [u8]>, Mistake> {
        let opening = *self;
        self.at += 1;
        let first = *self;
        let mut is_verbatim = true;
        loop {
            match (quote, self.rest()) {
                (b'\'', [b'\'', b'\'', ..]) | (b'"', [b'\\', b'"' | b'\\', ..]) => self.at += 2,
                (b'"', [b'\\', ..]) => self.at += 1,
                (_, [b'\r' | b'\n', ..]) => self.skip_break(),
                (_, [byte, ..]) if *byte == quote => break,
                (_, [_, ..]) => {
                    self.at += 1;
                    continue;
                }
                (_, []) => return Err(opening.never_closed()),
            }
            is_verbatim = false;
        }
        let end = self.at;
        self.at += 1;
        // What seemed to close it opens a string on a later line.
        if !self.is_on_line_of(first.at)
            && !self.has_gap(0)
            && !matches!(self.peek(), Some(b',' | b']' | b'}'))
        {
            return Err(opening.never_closed());
        }
        match is_verbatim {
            true => Ok(self.text[first.at..end].into()),
            false => first.unquote(end, Some(quote), release).map(Cow::Owned),
        }
    }

    fn never_closed(self) -> Mistake {
        let mistake = self.mistake("this string is never closed");
        match self.peek() {
            Some(b'"') => mistake,
            _ => mistake.help(
                "`;` and `//` start a comment even in single quotes; double quotes protect them",
            ),
        }
    }

    /// The text from here to `end`, with its escapes and line breaks resolved.
    fn unquote(
        mut self,
        end: usize,
        quote: Option<u8>,
        release: Release,
    ) -> Result<Vec<u8>, Mistake> {
        self.text = &self.text[..end];
        let mut text = Vec::with_capacity(end - self.at);
        let mut escaped_length = 0;
        while let Some(byte) = self.peek() {
            match (quote, byte) {
                (_, b'\r' | b'\n') if release.has(Behaviour::YamlFoldsLines) => {
                    let blanks = text[escaped_length..]
                        .iter()
                        .rev()
                        .take_while(|&&byte| is_blank(byte))
                        .count();
                    text.truncate(text.len() - blanks);
                    match self.skip_space() {
                        1 => text.push(b' '),
                        breaks => text.resize(text.len() + breaks - 1, b'\n'),
                    }
                }
                (_, b'\r' | b'\n') => {
                    self.skip_break();
                    text.push(b'\n');
                }
                (Some(b'"'), b'\\') => {
                    self.unescape(&mut text, release)?;
                    escaped_length = text.len();
                }
                _ => {
                    self.at += if quote == Some(byte) { 2 } else { 1 };
                    text.push(byte);
                }
            }
        }
        Ok(text)
    }

    fn unescape(&mut self, text: &mut Vec<u8>, release: Release) -> Result<(), Mistake> {
        let backslash = *self;
        let unknown = || {
            backslash
                .mistake("this is not an escape that YAML has")
                .help(r"write a backslash as `\\`")
        };
        self.at += 1;
        if self.is_at_break() {
            self.skip_break();
            if release.has(Behaviour::YamlFoldsLines) {
                self.skip_blanks();
            }
            return Ok(());
        }
        let letter = self.peek().ok_or_else(unknown)?;
        self.at += 1;
        let character = match letter {
            b' ' | b'\t' | b'/' => char::from(letter),
            b'x' => self.hexadecimal(2).ok_or_else(unknown)?,
            b'u' => self.hexadecimal(4).ok_or_else(unknown)?,
            b'U' => self.hexadecimal(8).ok_or_else(unknown)?,
            _ => {
                ESCAPES
                    .iter()
                    .find(|(known, _)| *known == letter)
                    .ok_or_else(unknown)?
                    .1
            }
        };
        text.push_char(character);
        Ok(())
    }

    fn hexadecimal(&mut self, length: usize) -> Option<char> {
        let digits = self.rest().get(..length)?.to_str().ok()?;
        self.at += length;
        char::from_u32(u32::from_str_radix(digits, 16).ok()?)
    }

    /// The lines after `|` or `>` that reach `least_column`.
    pub fn block_scalar(
        &mut self,
        least_column: usize,
        release: Release,
    ) -> Result<Vec<u8>, Mistake> {
        let start = *self;
        let header = self.skip_word();
        let folds = header[0] == b'>' && release.has(Behaviour::YamlFoldsBlocks);
        self.skip_blanks();
        let is_option = |byte: &u8| matches!(byte, b'+' | b'-' | b'1'..=b'9');
        if !header[1..].iter().all(is_option)
            || self
                .peek()
                .is_some_and(|byte| !is_break(byte) && byte != b'#')
        {
            return Err(start
                .mistake("a string cannot start with this character")
                .help("put it in double quotes"));
        }
        self.skip_line();
        let mut indent = header
            .iter()
            .find(|byte| byte.is_ascii_digit())
            .map(|digit| usize::from(digit - b'0'));
        let (mut text, mut ahead) = (Vec::new(), *self);
        let trailing_breaks = loop {
            let breaks = ahead.skip_space();
            let column = ahead.column();
            if ahead.is_at_document_end()
                || column < least_column
                || column < *indent.get_or_insert(column)
            {
                break breaks;
            }
            ahead.at -= column - indent.unwrap_or(column);
            match (text.is_empty(), folds, breaks) {
                (false, true, 1) => text.push(b' '),
                (true, ..) | (_, true, _) => text.resize(text.len() + breaks - 1, b'\n'),
                _ => text.resize(text.len() + breaks, b'\n'),
            }
            text.extend(ahead.skip_line());
            *self = ahead;
        };
        let kept = match (
            header.contains(&b'+'),
            header.contains(&b'-') || text.is_empty(),
        ) {
            (true, _) => trailing_breaks,
            (_, is_stripped) => usize::from(!is_stripped),
        };
        text.resize(text.len() + kept, b'\n');
        Ok(text)
    }
}
