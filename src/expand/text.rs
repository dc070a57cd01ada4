//! The text being run, and the way back from it to the files as written.

use std::cell::OnceCell;
use std::ops::Index;

use super::Log;
use super::template::Origin;
use crate::diagnostic::Mistake;
use crate::source::{Extent, Span, Trail, Via};

/// A file, a macro's expansion or one repetition. Each borrows the text that it was entered from.
pub(crate) struct Text<'a> {
    pub bytes: &'a [u8],
    pub log: &'a Log,
    pub(super) origin: &'a Origin,
    entrance: Option<Entrance<'a>>,
    depth: usize,
    /// Made on demand: most macro calls never need one.
    trail: OnceCell<Trail>,
}

#[derive(Clone, Copy)]
pub(super) struct Entrance<'a> {
    pub via: Via,
    pub from: &'a Text<'a>,
    /// The call or directive, in `from`.
    pub site: Extent,
}

impl<'a> Text<'a> {
    pub(super) fn main(bytes: &'a [u8], log: &'a Log) -> Self {
        Self {
            bytes,
            log,
            origin: &Origin::File(0),
            entrance: None,
            depth: 0,
            trail: OnceCell::from(Trail::default()),
        }
    }

    pub(super) fn entered(entrance: Entrance<'a>, origin: &'a Origin, bytes: &'a [u8]) -> Self {
        Self {
            bytes,
            log: entrance.from.log,
            origin,
            entrance: Some(entrance),
            depth: entrance.from.depth + 1,
            trail: OnceCell::new(),
        }
    }

    /// How many macro calls, repetitions and includes are around it.
    pub(super) fn depth(&self) -> usize {
        self.depth
    }

    /// The same without the includes.
    pub(super) fn body_depth(&self) -> usize {
        std::iter::successors(self.entrance, |entrance| entrance.from.entrance)
            .filter(|entrance| entrance.via != Via::Include)
            .count()
    }

    /// Whether these are a file's own bytes, with nothing substituted.
    pub fn is_as_written(&self) -> bool {
        matches!(self.origin, Origin::File(_))
    }

    /// The text in the source map that `extent` came from.
    #[inline]
    pub fn locate(&self, extent: Extent) -> Extent {
        self.origin.locate(extent)
    }

    #[inline(always)]
    pub fn span(&self, extent: Extent) -> Span {
        Span {
            written: self.locate(extent),
            trail: *self.trail.get_or_init(|| self.make_trail()),
        }
    }

    fn make_trail(&self) -> Trail {
        let Some(Entrance { via, from, site }) = self.entrance else {
            return Trail::default();
        };
        let site = from.span(site);
        self.log.map_mut().extend_trail(via, site)
    }

    #[expect(
        clippy::boxed_local,
        reason = "mistakes travel boxed, to keep results small"
    )]
    pub fn report(&self, mistake: Mistake) {
        self.log
            .record(mistake.relocate(|extent| self.span(extent)));
    }
}

impl Index<Extent> for Text<'_> {
    type Output = [u8];

    #[inline(always)]
    fn index(&self, extent: Extent) -> &[u8] {
        &self.bytes[extent]
    }
}
