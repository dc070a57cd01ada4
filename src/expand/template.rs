//! A body cut at its parameters, ready to be filled in, and the way back from the result.

use std::io::Write;
use std::rc::Rc;

use super::{Arguments, Signature};
use crate::source::Extent;

/// Where the text at hand came from.
#[derive(Clone)]
pub(crate) enum Origin {
    /// A file, which starts here in the source map.
    File(usize),
    Expansion(Rc<Expansion>),
}

pub(crate) struct Expansion {
    template: Rc<Template>,
    /// Where each of the template's pieces ends in the expanded text.
    ends: Vec<u32>,
}

pub(crate) struct Template {
    text: Box<[u8]>,
    pieces: Vec<(Extent, Piece)>,
    /// The text that the body was cut from, and where in it.
    origin: Origin,
    offset: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Piece {
    Text,
    /// `\name`
    Argument(usize),
    /// `name`, which only `.altmacro` replaces.
    BareArgument(usize),
    /// `&` after a parameter, which only `.altmacro` removes.
    Joiner,
    /// `\@`
    Calls,
    /// `\+`
    Repeats,
    /// `\()`
    Separator,
}

/// What fills a template in.
pub(crate) struct Substitution<'a> {
    pub arguments: &'a Arguments,
    pub is_alternate: bool,
    /// Macro calls so far; `.rept` leaves `\@` alone.
    pub calls: Option<usize>,
    /// Expansions of this body so far.
    pub repeats: usize,
}

impl Origin {
    /// The text as written that `extent` came from. Substituted text leads to the parameter.
    #[inline]
    pub fn locate(&self, mut extent: Extent) -> Extent {
        let mut origin = self;
        loop {
            match origin {
                Self::File(start) => return extent.shifted(*start),
                Self::Expansion(expansion) => {
                    extent = expansion
                        .in_template(extent)
                        .shifted(expansion.template.offset);
                    origin = &expansion.template.origin;
                }
            }
        }
    }

    /// How many definitions lie inside one another here.
    pub fn depth(&self) -> usize {
        match self {
            Self::File(_) => 0,
            Self::Expansion(expansion) => 1 + expansion.template.origin.depth(),
        }
    }
}

impl Expansion {
    fn in_template(&self, extent: Extent) -> Extent {
        let byte_at = |offset: usize| {
            let index = self.ends.partition_point(|&end| end as usize <= offset);
            match self.template.pieces.get(index) {
                Some((written, Piece::Text)) => {
                    let at = written.end() - (self.ends[index] as usize - offset);
                    Extent::new(at, at + 1)
                }
                Some((written, _)) => *written,
                None => Extent::new(self.template.text.len(), self.template.text.len()),
            }
        };
        let start = byte_at(extent.start()).start();
        Extent::new(
            start,
            if extent.is_empty() {
                start
            } else {
                byte_at(extent.end() - 1).end()
            },
        )
    }
}

pub(crate) fn is_parameter_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.')
}

impl Template {
    /// `is_extended` says whether the release has `\+` and bare parameters.
    pub fn new(
        text: &[u8],
        body: Extent,
        origin: Origin,
        signature: &Signature,
        is_extended: bool,
    ) -> Rc<Self> {
        let text = &text[body];
        let name_at = |at: usize| {
            &text[at..at
                + text[at..]
                    .iter()
                    .take_while(|&&byte| is_parameter_byte(byte))
                    .count()]
        };
        let (mut pieces, mut copied, mut at) = (Vec::new(), 0, 0);
        while at < text.len() {
            let follows_argument = copied == at
                && matches!(
                    pieces.last(),
                    Some((_, Piece::Argument(_) | Piece::BareArgument(_)))
                );
            let (length, piece) = match text[at..] {
                [b'\\', b'@', ..] => (2, Some(Piece::Calls)),
                [b'\\', b'+', ..] if is_extended => (2, Some(Piece::Repeats)),
                [b'\\', b'(', b')', ..] => (3, Some(Piece::Separator)),
                [b'\\', ..] => {
                    let name = name_at(at + 1);
                    (
                        1 + name.len(),
                        signature.position(name).map(Piece::Argument),
                    )
                }
                [b'&', ..] if is_extended && follows_argument => (1, Some(Piece::Joiner)),
                [byte, ..] if is_extended && is_parameter_byte(byte) => {
                    let name = name_at(at);
                    (
                        name.len(),
                        signature.position(name).map(Piece::BareArgument),
                    )
                }
                _ => (1, None),
            };
            if let Some(piece) = piece {
                pieces.extend((copied < at).then_some((Extent::new(copied, at), Piece::Text)));
                pieces.push((Extent::new(at, at + length), piece));
                copied = at + length;
            }
            at += length;
        }
        pieces.push((Extent::new(copied, text.len()), Piece::Text));
        Rc::new(Self {
            text: text.into(),
            pieces,
            origin,
            offset: body.start(),
        })
    }

    /// The filled-in text and its origin, unless it would be longer than `room`.
    pub fn expand(
        self: &Rc<Self>,
        with: &Substitution<'_>,
        room: usize,
    ) -> Option<(Vec<u8>, Origin)> {
        let mut text = Vec::with_capacity(self.text.len() + 64);
        let mut ends = Vec::with_capacity(self.pieces.len());
        for &(written, piece) in &self.pieces {
            match (piece, with.is_alternate, with.calls) {
                (Piece::Argument(index), ..) | (Piece::BareArgument(index), true, _) => {
                    text.extend_from_slice(with.arguments.get(index))
                }
                (Piece::Separator, ..) | (Piece::Joiner, true, _) => {}
                (Piece::Calls, _, Some(calls)) => write!(text, "{calls}").ok()?,
                (Piece::Repeats, ..) => write!(text, "{}", with.repeats).ok()?,
                _ => text.extend_from_slice(&self.text[written]),
            }
            if text.len() > room {
                return None;
            }
            ends.push(text.len() as u32);
        }
        Some((
            text,
            Origin::Expansion(Rc::new(Expansion {
                template: Rc::clone(self),
                ends,
            })),
        ))
    }

    /// The work of one expansion, even if it comes out empty.
    pub fn piece_count(&self) -> usize {
        self.pieces.len()
    }
}
