//! Finds the lines that must stay exactly as they are.

use bstr::ByteSlice;

use crate::source::Extent;
use crate::spec::{Action, Schema};
use crate::syntax::outline::{Item, Role};
use crate::syntax::token::{Token, tokens};

#[derive(Default)]
pub(super) struct Protected {
    is_off: bool,
    /// Whether the last line was the C preprocessor's and ended with a backslash.
    is_continued: bool,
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
