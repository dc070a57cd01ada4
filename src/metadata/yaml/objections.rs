//! What llvm-mc refuses in a block although its meaning is plain.

use std::ops::Range;

use bstr::ByteSlice;

use super::cursor::is_break;
use crate::diagnostic::{Mistake, codes};
use crate::source::Extent;
use crate::syntax::line::is_blank;

/// Looks at a plain scalar and the space after it. Until the next token shows that the scalar has
/// ended, llvm-mc takes each line for more of it, and wants spaces up to `least_column`.
pub(super) fn tab_in_indentation(
    text: &[u8],
    within: Range<usize>,
    least_column: usize,
) -> Option<Mistake> {
    let mut column = None;
    for at in within {
        column = match (text[at], column) {
            (byte, _) if is_break(byte) => Some(0),
            (b'\t', Some(column)) if column < least_column => {
                let message = "a tab cannot indent the line after a value that has no quotes";
                let mistake = codes::YAML_SYNTAX.at(Extent::new(at, at + 1), message);
                return Some(mistake.help("indent with spaces"));
            }
            (byte, Some(column)) if is_blank(byte) => Some(column + 1),
            _ => None,
        };
    }
    None
}

/// Looks at text that is outside double quotes.
pub(super) fn unprintable(text: &[u8], within: Range<usize>) -> Option<Mistake> {
    let part = &text[within.clone()];
    let is_plain = |byte: &u8| matches!(byte, b' '..=b'~' | b'\t' | b'\n' | b'\r');
    if part.iter().all(is_plain) {
        return None;
    }
    part.char_indices().find_map(|(start, end, character)| {
        let is_special = matches!(character, '\u{feff}' | '\u{fffe}' | '\u{ffff}');
        let is_control =
            character.is_control() && !matches!(character, '\t' | '\n' | '\r' | '\u{85}');
        let (message, help) = if !part[start..end].is_utf8() {
            ("this byte is not UTF-8", "save the file as UTF-8")
        } else if is_control || is_special {
            (
                "this character is not printable",
                "remove it, or put the string in double quotes",
            )
        } else {
            return None;
        };
        let at = Extent::new(start, end).shifted(within.start);
        Some(codes::YAML_SYNTAX.at(at, message).help(help))
    })
}

/// The assembler's lexer reads the block first. It takes `"` for the start of a string and `'` for
/// that of a character, and misses the block's end if one of those runs on into the last line.
pub(crate) fn lone_quote(text: &[u8]) -> Option<Mistake> {
    let last_break = text.iter().rposition(|&byte| is_break(byte))?;
    let mut next = 0;
    while let Some(distance) = memchr::memchr2(b'"', b'\'', text.get(next..)?) {
        let quote = next + distance;
        next = match text[quote..] {
            [b'\'', b'\\', ..] => quote + 4,
            [b'\'', ..] => quote + 3,
            _ => string_end(text, quote + 1),
        };
        if next > last_break {
            let message = "this quote hides the end of the block from the assembler";
            let help = "put the whole string in double quotes; in a comment, start it with `;`";
            let mistake = codes::YAML_SYNTAX.at(Extent::new(quote, quote + 1), message);
            return Some(mistake.help(help));
        }
    }
    None
}

fn string_end(text: &[u8], mut at: usize) -> usize {
    while let Some(&byte) = text.get(at) {
        at += if byte == b'\\' { 2 } else { 1 };
        if byte == b'"' {
            break;
        }
    }
    at
}
