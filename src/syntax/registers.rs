//! Finds the registers that an instruction's operands name.

use std::iter::Peekable;

use super::token::{Token, tokens};
use crate::source::Extent;
use crate::spec::RegisterFile;

/// A register or a range of them.
pub(crate) struct Mention {
    pub register: Register,
    pub at: Extent,
}

pub(crate) enum Register {
    /// `v7`
    Numbered(RegisterFile, u32),
    /// `v[base:base+1]`, with the expressions for its ends. In `v[base]` they are the same.
    Range {
        file: RegisterFile,
        first: Extent,
        last: Extent,
    },
    Special(Special),
}

/// The registers that take SGPRs from the top of a wave's allocation.
#[derive(Clone, Copy)]
pub(crate) enum Special {
    Vcc,
    FlatScratch,
    XnackMask,
}

pub(crate) fn mentions(text: &[u8], operands: Extent) -> impl Iterator<Item = Mention> {
    let mut tokens = tokens(text, operands).peekable();
    let mut follows_operand = false;
    std::iter::from_fn(move || {
        loop {
            let (token, at) = tokens.next()?;
            // After an operand with no comma, `a16` is a modifier of image instructions.
            let is_modifier = follows_operand && &text[at] == b"a16";
            follows_operand = token.ends_operand();
            if token != Token::Name || is_modifier {
                continue;
            }
            let mention = match file_and_number(&text[at]) {
                Some((file, Some(number))) => Some(Mention {
                    register: Register::Numbered(file, number),
                    at,
                }),
                Some((file, None)) => range(&mut tokens, file, at, operands.end()),
                None => special(&text[at]).map(|special| Mention {
                    register: Register::Special(special),
                    at,
                }),
            };
            if mention.is_some() {
                return mention;
            }
        }
    })
}

/// The file of `v7`, `s3`, `a2` or `v5.h` and its number, or of the `v` in `v[0:1]`.
pub(crate) fn file_and_number(name: &[u8]) -> Option<(RegisterFile, Option<u32>)> {
    let (file, digits) = match name {
        [b'v', digits @ .., b'.', b'l' | b'h'] | [b'v', digits @ ..] => {
            (RegisterFile::Vector, digits)
        }
        [b's', digits @ ..] => (RegisterFile::Scalar, digits),
        [b'a', b'c', b'c', digits @ ..] | [b'a', digits @ ..] => {
            (RegisterFile::Accumulation, digits)
        }
        _ => return None,
    };
    match digits {
        [] => Some((file, None)),
        [b'0'..=b'9', ..] => {
            let number = str::from_utf8(digits).ok()?.parse().ok()?;
            Some((file, Some(number)))
        }
        _ => None,
    }
}

fn special(name: &[u8]) -> Option<Special> {
    let whole = name
        .strip_suffix(b"_lo")
        .or(name.strip_suffix(b"_hi"))
        .unwrap_or(name);
    match whole {
        b"vcc" => Some(Special::Vcc),
        b"flat_scratch" => Some(Special::FlatScratch),
        b"xnack_mask" => Some(Special::XnackMask),
        _ => None,
    }
}

/// Takes the brackets after `letter`, if there are any. Ones that are never closed end at `end`.
fn range(
    tokens: &mut Peekable<impl Iterator<Item = (Token, Extent)>>,
    file: RegisterFile,
    letter: Extent,
    end: usize,
) -> Option<Mention> {
    let (_, opening) = tokens.next_if(|(token, _)| *token == Token::OpenBracket)?;
    let mut colon = None;
    let mut closing = Extent::new(end, end);
    let mut depth = 1;
    for (token, at) in tokens {
        depth += token.nesting();
        if depth == 0 {
            closing = at;
            break;
        }
        if depth == 1 && token == Token::Colon {
            colon = Some(at);
        }
    }
    let first = Extent::new(opening.end(), colon.unwrap_or(closing).start());
    let last = Extent::new(colon.unwrap_or(opening).end(), closing.start());
    Some(Mention {
        register: Register::Range { file, first, last },
        at: letter.through(closing),
    })
}
