//! Finds the lines that must stay exactly as they are.

use bstr::ByteSlice;

use crate::source::Extent;
use crate::spec::{Action, Schema};
use crate::syntax::line::Line;
use crate::syntax::outline::{Item, Role};
use crate::syntax::preprocessor::is_directive;
use crate::syntax::token::{Token, tokens};

#[derive(Default)]
pub(super) struct Protected {
    is_off: bool,
    preprocessor: PreprocessorLines,
    /// Where the last string that spans lines ends.
    string_end: usize,
    /// The blanks before a metadata block's closer are part of its text. Whether that shows.
    closer_is_content: bool,
}

impl Protected {
    /// Must see every line, in order.
    pub fn covers(&mut self, text: &[u8], item: &Item) -> bool {
        let line = &item.line;
        self.follow_metadata(text, item);
        if self.is_foreign(item) || line.start < self.string_end {
            return true;
        }
        let comment = line.trailing(text);
        let was_off = self.is_off;
        self.is_off = switch(comment).unwrap_or(was_off);

        let is_preprocessor = self.preprocessor.covers(text, line);

        if let Some(end) = end_of_open_string(text, line.code) {
            self.string_end = end;
            return true;
        }
        // Moving the first line of a block comment would put it out of step with the others.
        let is_long_comment = line.code.is_empty() && comment.find_byteset(b"\r\n").is_some();
        was_off || self.is_off || is_preprocessor || is_long_comment || line.is_unterminated
    }

    fn follow_metadata(&mut self, text: &[u8], item: &Item) {
        match item.role {
            Role::Directive(directive) => {
                // The notes of these two forms hold the text as it is written.
                self.closer_is_content = matches!(
                    directive.action,
                    Action::Metadata(Schema::Runtime | Schema::CodeObject)
                );
            }
            // A block scalar that comes last takes in the blanks after it.
            Role::Metadata => {
                self.closer_is_content |= text[item.code].find_byteset(b"|>").is_some();
            }
            _ => {}
        }
    }

    /// Whether the line is not assembly.
    fn is_foreign(&mut self, item: &Item) -> bool {
        match item.role {
            Role::Metadata | Role::AfterEnd => true,
            Role::Closer(_) => std::mem::take(&mut self.closer_is_content),
            _ => false,
        }
    }
}

/// Finds the lines that start with `#`, and those that the C preprocessor joins to them.
#[derive(Default)]
struct PreprocessorLines {
    follows_backslash: bool,
    /// The assembler does not see a block comment that a directive opens.
    is_in_comment: bool,
}

impl PreprocessorLines {
    fn covers(&mut self, text: &[u8], line: &Line) -> bool {
        let has_no_code = line.code.is_empty();
        let starts_directive = has_no_code && is_directive(&text[line.comment..line.end]);
        let starts_with_hash = has_no_code && line.trailing(text).starts_with(b"#");
        let is_joined = self.follows_backslash || self.is_in_comment;
        if !starts_directive && !starts_with_hash && !is_joined {
            return false;
        }
        let written = text[line.extent()].trim_ascii_end();
        self.follows_backslash = written.ends_with(b"\\");
        if starts_directive || self.is_in_comment {
            self.follow_comments(written);
        }
        true
    }

    fn follow_comments(&mut self, written: &[u8]) {
        match (written.rfind("/*"), written.rfind("*/")) {
            (Some(open), Some(close)) => self.is_in_comment = open > close,
            (Some(_), None) => self.is_in_comment = true,
            (None, Some(_)) => self.is_in_comment = false,
            (None, None) => {}
        }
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
