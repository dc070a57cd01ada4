//! Tells labels, assignments and other statements apart by how they start.

use std::borrow::Cow;

use super::line::{skip_blanks, without_last_blanks};
use super::literal;
use super::scan::length_before;
use crate::source::Extent;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Statement {
    Empty,
    /// `name:`, and the statement after it on the same line.
    Label {
        name: Extent,
        rest: Extent,
    },
    /// `name = value`
    Assignment {
        name: Extent,
        value: Extent,
    },
    /// A directive, a macro call or an instruction.
    Command {
        word: Extent,
        operands: Extent,
    },
    /// Starts with something that no statement starts with.
    Unreadable,
}

#[inline(always)]
pub(crate) fn is_name_byte(b: u8) -> bool {
    let is_alphanumeric = ((b | 0x20).wrapping_sub(b'a') < 26) | (b.wrapping_sub(b'0') < 10);
    is_alphanumeric | (b == b'_') | (b == b'.') | (b == b'$') | (b == b'?') | (b == b'@')
}

pub(crate) fn name_length(text: &[u8]) -> usize {
    length_before(text, |byte| !is_name_byte(byte))
}

/// The name that `code` starts with, which may be empty.
#[inline]
pub(crate) fn leading_name(text: &[u8], code: Extent) -> Extent {
    // Whole chunks are faster, so the search may run past the code.
    Extent::new(
        code.start(),
        code.end()
            .min(code.start() + name_length(&text[code.start()..])),
    )
}

/// The name that a bare or quoted spelling stands for.
pub(crate) fn symbol_name(spelling: &[u8]) -> Cow<'_, [u8]> {
    if spelling.starts_with(b"\"") {
        Cow::Owned(literal::string(spelling).unwrap_or_default())
    } else {
        spelling.into()
    }
}

impl Statement {
    /// Reads text that is ready to assemble.
    #[inline(always)]
    pub fn read(text: &[u8], code: Extent) -> Self {
        Self::after_name(text, code, leading_name(text, code).end() - code.start())
    }

    /// Reads text as written, where a name may still hold `\parameter` and `\()`.
    pub fn read_unexpanded(text: &[u8], code: Extent) -> Self {
        let mut length = 0;
        loop {
            length += name_length(&text[code][length..]);
            length += match text[code][length..] {
                [b'\\', b'(', b')', ..] => 3,
                [b'\\', b'+', ..] => 2,
                [b'\\', ..] => 1,
                _ => return Self::after_name(text, code, length),
            };
        }
    }

    #[inline(always)]
    fn after_name(text: &[u8], code: Extent, mut length: usize) -> Self {
        let text = &text[..code.end()];
        if length == 0 {
            length = match text[code] {
                [] | [b'#', ..] => return Self::Empty,
                [b'"', ..] => match super::token::tokens(text, code).next() {
                    Some((super::token::Token::String, quoted)) => quoted.end() - quoted.start(),
                    _ => return Self::Unreadable,
                },
                _ => return Self::Unreadable,
            };
        }
        let name = Extent::new(code.start(), code.start() + length);
        let from = |at: usize| Extent::new(skip_trivia(text, at), code.end());
        let rest = from(name.end());
        match text[rest] {
            [b':', ..] => Self::Label {
                name,
                rest: from(rest.start() + 1),
            },
            [b'=', b'=', ..] => Self::Command {
                word: name,
                operands: rest,
            },
            [b'=', ..] => Self::Assignment {
                name,
                value: from(rest.start() + 1),
            },
            _ => Self::Command {
                word: name,
                operands: rest,
            },
        }
    }

    /// The first word of a command.
    pub fn word<'a>(&self, text: &'a [u8]) -> Option<&'a [u8]> {
        match self {
            Self::Command { word, .. } => Some(&text[*word]),
            _ => None,
        }
    }
}

/// `something = 12`. Whether that something is a name is for the caller to find out.
pub(crate) struct PlainAssignment {
    pub name: Extent,
    pub digits: Extent,
    pub number: i64,
}

impl PlainAssignment {
    /// Reads from the end, since the number is shorter than the name.
    #[inline(always)]
    pub fn read(text: &[u8], code: Extent) -> Option<Self> {
        let last_other = text[code].iter().rposition(|byte| !byte.is_ascii_digit())?;
        let digits = Extent::new(code.start() + last_other + 1, code.end());
        let before = without_last_blanks(text, code.start(), digits.start());
        if !text[before].ends_with(b"=") {
            return None;
        }
        Some(Self {
            name: without_last_blanks(text, code.start(), before.end() - 1),
            digits,
            number: literal::integer(&text[digits]).ok()?,
        })
    }
}

/// Skips blanks and block comments.
#[inline]
fn skip_trivia(text: &[u8], mut at: usize) -> usize {
    loop {
        at = skip_blanks(text, at);
        let Some(comment) = text[at..].strip_prefix(b"/*") else {
            return at;
        };
        at = memchr::memmem::find(comment, b"*/").map_or(text.len(), |close| at + close + 4);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            cases: 2000,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_plain_assignment_to_a_name_is_an_assignment(text in r"a1?[ \t=:]{1,3}(-|0x|a)?[019]{1,2}") {
            let (text, code) = (text.as_bytes(), Extent::new(0, text.len()));
            if let Some(PlainAssignment {
                name,
                digits,
                number,
            }) = PlainAssignment::read(text, code)
                && name_length(text) == name.len()
            {
                prop_assert_eq!(
                    Statement::read(text, code),
                    Statement::Assignment {
                        name,
                        value: digits
                    }
                );
                prop_assert_eq!(literal::number(&text[digits]), Ok(number));
            }
        }
    }
}
