//! A body cut at its parameters, ready to be filled in, and the way back from the result.

use std::rc::Rc;

use super::arguments::Arguments;
use super::{Budget, Signature};
use crate::diagnostic::Mistake;
use crate::limits;
use crate::source::Extent;

/// Where the text at hand came from.
#[derive(Clone)]
pub(super) enum Origin {
    /// A file, which starts here in the source map.
    File(usize),
    Expansion(Rc<Expansion>),
}

pub(super) struct Expansion {
    template: Rc<Template>,
    /// Where each of the template's pieces ends in the expanded text.
    ends: Vec<u32>,
}

pub(super) struct Template {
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
pub(super) struct Substitution<'a> {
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

/// A template that is filled in.
pub(super) struct Expanded {
    pub text: Vec<u8>,
    pub origin: Origin,
}

impl Expansion {
    fn in_template(&self, extent: Extent) -> Extent {
        let first = self.source_of_byte(extent.start());
        if extent.is_empty() {
            return Extent::new(first.start(), first.start());
        }
        first.through(self.source_of_byte(extent.end() - 1))
    }

    /// The byte of the template that was copied to `offset`, or the piece that was replaced there.
    fn source_of_byte(&self, offset: usize) -> Extent {
        let index = self.ends.partition_point(|&end| end as usize <= offset);
        match self.template.pieces.get(index) {
            Some((written, Piece::Text)) => {
                let at = written.end() - (self.ends[index] as usize - offset);
                Extent::new(at, at + 1)
            }
            Some((written, _)) => *written,
            None => Extent::new(self.template.text.len(), self.template.text.len()),
        }
    }
}

pub(crate) fn is_parameter_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.')
}

impl Piece {
    /// The piece that `text` starts with, and its length.
    fn read(
        text: &[u8],
        signature: &Signature,
        is_extended: bool,
        follows_argument: bool,
    ) -> (Self, usize) {
        let name_at = |at: usize| {
            let length = text[at..]
                .iter()
                .take_while(|&&byte| is_parameter_byte(byte))
                .count();
            &text[at..at + length]
        };
        match *text {
            [b'\\', b'@', ..] => (Self::Calls, 2),
            [b'\\', b'+', ..] if is_extended => (Self::Repeats, 2),
            [b'\\', b'(', b')', ..] => (Self::Separator, 3),
            [b'\\', ..] => {
                let name = name_at(1);
                let piece = signature.position(name).map_or(Self::Text, Self::Argument);
                (piece, 1 + name.len())
            }
            [b'&', ..] if is_extended && follows_argument => (Self::Joiner, 1),
            [byte, ..] if is_extended && is_parameter_byte(byte) => {
                let name = name_at(0);
                let piece = signature
                    .position(name)
                    .map_or(Self::Text, Self::BareArgument);
                (piece, name.len())
            }
            _ => (Self::Text, 1),
        }
    }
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
        let mut pieces: Vec<(Extent, Piece)> = Vec::new();
        let mut at = 0;
        while at < text.len() {
            let follows_argument = matches!(
                pieces.last(),
                Some((_, Piece::Argument(_) | Piece::BareArgument(_)))
            );
            let (piece, length) =
                Piece::read(&text[at..], signature, is_extended, follows_argument);
            let extent = Extent::new(at, at + length);
            match (pieces.last_mut(), piece) {
                (Some((earlier, Piece::Text)), Piece::Text) => *earlier = earlier.through(extent),
                _ => pieces.push((extent, piece)),
            }
            at = extent.end();
        }
        Rc::new(Self {
            text: text.into(),
            pieces,
            origin,
            offset: body.start(),
        })
    }

    /// Fills it in for the call or repetition at `site`.
    pub fn expand(
        self: &Rc<Self>,
        with: &Substitution<'_>,
        budget: &Budget,
        site: Extent,
    ) -> Result<Expanded, Mistake> {
        budget.spend_steps(self.piece_count() / 4);
        let room = budget.expansion_room().unwrap_or(0);
        let mut text = Vec::with_capacity(self.text.len() + 64);
        let mut ends = Vec::with_capacity(self.pieces.len());
        for &(written, piece) in &self.pieces {
            match (piece, with.calls) {
                (Piece::Argument(index), _) => text.extend_from_slice(with.arguments.get(index)),
                (Piece::BareArgument(index), _) if with.is_alternate => {
                    text.extend_from_slice(with.arguments.get(index))
                }
                (Piece::Joiner, _) if with.is_alternate => {}
                (Piece::Separator, _) => {}
                (Piece::Calls, Some(calls)) => text.extend(calls.to_string().as_bytes()),
                (Piece::Repeats, _) => text.extend(with.repeats.to_string().as_bytes()),
                _ => text.extend_from_slice(&self.text[written]),
            }
            if text.len() > room {
                return Err(limits::EXPANDED_BYTES.exceeded_at(site));
            }
            ends.push(text.len() as u32);
        }
        let template = Rc::clone(self);
        let origin = Origin::Expansion(Rc::new(Expansion { template, ends }));
        Ok(Expanded { text, origin })
    }

    /// The work of one expansion, even if it comes out empty.
    pub fn piece_count(&self) -> usize {
        self.pieces.len()
    }
}
