//! How a string is written: bare, in single quotes, or in double quotes with escapes.

use bstr::{ByteSlice, ByteVec};

use crate::metadata::scalar;
use crate::spec::{Behaviour, Release};

/// The letter after the backslash, and the character that it stands for.
pub(super) const ESCAPES: [(u8, char); 15] = [
    (b'\\', '\\'),
    (b'"', '"'),
    (b'0', '\0'),
    (b'a', '\x07'),
    (b'b', '\x08'),
    (b't', '\t'),
    (b'n', '\n'),
    (b'v', '\x0b'),
    (b'f', '\x0c'),
    (b'r', '\r'),
    (b'e', '\x1b'),
    (b'N', '\u{85}'),
    (b'_', '\u{a0}'),
    (b'L', '\u{2028}'),
    (b'P', '\u{2029}'),
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Quotes {
    None,
    Single,
    Double,
}

/// A spelling that every release reads as this string, inside brackets or not.
pub(crate) fn string_scalar(text: &[u8]) -> String {
    let is_bare = Quotes::usual(text, Release::LATEST) == Quotes::None && !text.contains(&b',');
    let mut spelling = if needs_tag(text) {
        b"!str ".to_vec()
    } else {
        Vec::new()
    };
    if is_bare {
        Quotes::None
    } else {
        Quotes::Double
    }
    .write(&mut spelling, text, true);
    spelling.into_string_lossy()
}

/// Whether some release would take the string for another type, with or without quotes.
pub(super) fn needs_tag(text: &[u8]) -> bool {
    scalar::infer(text, Behaviour::YamlWordBooleans.releases().first).is_some()
}

pub(in crate::metadata) fn is_null(text: &[u8]) -> bool {
    matches!(text, b"~" | b"null" | b"Null" | b"NULL")
}

impl Quotes {
    /// The quotes that llvm-mc gives a string.
    pub fn usual(text: &[u8], release: Release) -> Self {
        let for_byte = |&byte: &u8| match byte {
            b'_' | b'-' | b'^' | b'.' | b',' | b' ' | b'\t' => Self::None,
            b'/' if !release.has(Behaviour::YamlQuotesSlashes) => Self::None,
            _ if byte.is_ascii_alphanumeric() => Self::None,
            _ if byte.is_ascii_graphic() => Self::Single,
            _ => Self::Double,
        };
        let is_ambiguous = matches!(
            text,
            [] | [b'-' | b',' | b' ' | b'\t', ..] | [.., b' ' | b'\t']
        ) || matches!(
            text,
            b"true" | b"True" | b"TRUE" | b"false" | b"False" | b"FALSE"
        ) || is_null(text)
            || is_standard_number(text);
        text.iter().map(for_byte).fold(
            if is_ambiguous {
                Self::Single
            } else {
                Self::None
            },
            Self::max,
        )
    }

    /// The usual quotes, unless the assembler's lexer would act on the string.
    pub fn in_source(text: &[u8], release: Release) -> Self {
        let is_syntax = text.starts_with(b".end")
            || text.find_byteset(b";\"'").is_some()
            || text.windows(2).any(|pair| matches!(pair, b"//" | b"/*"));
        if is_syntax {
            Self::Double
        } else {
            Self::usual(text, release)
        }
    }

    pub fn write(self, out: &mut Vec<u8>, text: &[u8], is_source: bool) {
        match self {
            Self::None => out.extend(text),
            Self::Single => out.extend([b"'", &*text.replace("'", "''"), b"'"].concat()),
            Self::Double => {
                out.push(b'"');
                text.chars()
                    .for_each(|character| escape(out, character, is_source));
                out.push(b'"');
            }
        }
    }
}

fn escape(out: &mut Vec<u8>, character: char, is_source: bool) {
    match ESCAPES.iter().find(|(_, escaped)| *escaped == character) {
        Some((letter, _)) => out.extend([b'\\', *letter]),
        // llvm-mc leaves DEL as it is in a note.
        None if character.is_control() && (is_source || character != '\x7f') => {
            out.push_str(format!("\\x{:02X}", u32::from(character)));
        }
        None if is_invisible(character) => out.push_str(format!("\\u{:04X}", u32::from(character))),
        None => out.push_char(character),
    }
}

/// The joiners and the marks of direction, which would change how the rest of a line is shown.
fn is_invisible(character: char) -> bool {
    matches!(
        character,
        '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}'
    )
}

/// Whether YAML 1.2 reads the text as a number.
fn is_standard_number(text: &[u8]) -> bool {
    match text {
        [b'0', b'x', digits @ ..] => !digits.is_empty() && digits.iter().all(u8::is_ascii_hexdigit),
        [b'0', b'o', digits @ ..] => {
            !digits.is_empty() && digits.iter().all(|digit| matches!(digit, b'0'..=b'7'))
        }
        b".nan" | b".NaN" | b".NAN" | b".inf" | b".Inf" | b".INF" => true,
        [b'0'..=b'9' | b'.', ..] => text.to_str().is_ok_and(|text| text.parse::<f64>().is_ok()),
        _ => false,
    }
}
