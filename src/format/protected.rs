//! Finds the lines that must stay exactly as they are.

use bstr::ByteSlice;

use super::outline::Role;
use crate::source::Extent;
use crate::syntax::line::Line;
use crate::syntax::token::{Token, tokens};

#[derive(Default)]
pub(super) struct Protected {
    is_off: bool,
    /// Whether the last line was the C preprocessor's and ended with a backslash.
    is_continued: bool,
    /// Where the last string that spans lines ends.
    string_end: usize,
}

impl Protected {
    /// Must see every line, in order.
    pub fn covers(&mut self, text: &[u8], line: &Line, role: Role) -> bool {
        if matches!(role, Role::Foreign) || line.start < self.string_end {
            return true;
        }
        let comment = line.trailing(text);
        let was_off = self.is_off;
        self.is_off = switch(comment).unwrap_or(was_off);

        let is_preprocessor =
            self.is_continued || (line.code.is_empty() && comment.starts_with(b"#"));
        self.is_continued =
            is_preprocessor && text[line.extent()].trim_ascii_end().ends_with(b"\\");

        if let Some(end) = end_of_open_string(text, line.code) {
            self.string_end = end;
            return true;
        }
        // Moving the first line of a block comment would put it out of step with the others.
        let is_long_comment = line.code.is_empty() && comment.find_byteset(b"\r\n").is_some();
        was_off || self.is_off || is_preprocessor || is_long_comment || line.is_unterminated
    }
}

/// Whether a `kdasm-fmt:` comment turns formatting off.
fn switch(comment: &[u8]) -> Option<bool> {
    let start = comment.find_not_byteset(b"/*;# \t")?;
    let setting = comment[start..]
        .strip_prefix(b"kdasm-fmt:")?
        .trim_ascii_start();
    match setting.split(|byte| !byte.is_ascii_alphabetic()).next()? {
        b"off" => Some(true),
        b"on" => Some(false),
        _ => None,
    }
}

/// llvm-mc reads a string that its line leaves open up to the next quote, wherever that is.
fn end_of_open_string(text: &[u8], code: Extent) -> Option<usize> {
    memchr::memchr(b'"', &text[code])?;
    let (_, open) = tokens(text, code)
        .find(|(token, at)| *token == Token::Invalid && text[at.start()] == b'"')?;
    Some(
        match tokens(text, Extent::new(open.start(), text.len())).next() {
            Some((Token::String, string)) => string.end(),
            _ => text.len(),
        },
    )
}
