//! New contents for a section or a bare file, which may have any length.

use std::ops::Range;

use super::job::Job;
use super::pack::{self, Effort};
use super::pieces::{self, Piece, Splices};
use crate::diagnostic::{Error, ErrorKind};

pub(super) struct Resized {
    /// Where it is in the file.
    pub old: Range<usize>,
    /// `None` if it goes.
    pub new: Option<Vec<Piece>>,
    /// Each bundle in it, in order.
    pub moves: Vec<Move>,
}

/// Offsets from the start of the section.
pub(super) struct Move {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

impl Resized {
    /// A section that holds one thing.
    pub fn whole(old: Range<usize>, new: Option<Vec<Piece>>) -> Self {
        let moves = vec![Move {
            old: 0..old.len(),
            new: 0..new.as_deref().map_or(0, pieces::length),
        }];
        Self { old, new, moves }
    }

    /// A section whose bundles follow each other, aligned as they were.
    pub fn sequence(old: Range<usize>, jobs: &[&Job]) -> Result<Self, Error> {
        let starts = jobs.iter().map(|job| job.bundle.range().start - old.start);
        let alignment = pack::alignment_of(starts);
        let mut new = Vec::new();
        let mut moves: Vec<Move> = Vec::new();
        for job in jobs {
            let packed = pack::pack(job, Effort::Usual)?;
            let end = moves.last().map_or(0, |previous| previous.new.end);
            let start = end.next_multiple_of(alignment);
            let stored = job.bundle.range();
            moves.push(Move {
                old: stored.start - old.start..stored.end - old.start,
                new: start..start + pieces::length(&packed),
            });
            new.push(Piece::Zeros(start - end));
            new.extend(packed);
        }
        // clang ends a bundle with a zero, as it would a string.
        let last_end = moves.last().map_or(0, |last| last.old.end);
        new.push(Piece::Zeros(old.len() - last_end));
        Ok(Self {
            old,
            new: Some(new),
            moves,
        })
    }

    pub fn size(&self) -> usize {
        self.new.as_deref().map_or(0, pieces::length)
    }

    /// The new offset of the bundle that started at `offset`.
    pub fn moved_start(&self, offset: usize) -> Result<usize, Error> {
        match self.move_before(offset) {
            Some(bundle) if bundle.old.start == offset => Ok(bundle.new.start),
            _ => Err(self.refusal()),
        }
    }

    /// The new offset of something that ended at `offset`, with a bundle or in the zeros after it.
    pub fn moved_end(&self, offset: usize) -> Result<usize, Error> {
        match self.move_before(offset.saturating_sub(1)) {
            Some(bundle) if offset >= bundle.old.end => {
                let end = bundle.new.end.saturating_add(offset - bundle.old.end);
                Ok(end.min(self.size()))
            }
            _ => Err(self.refusal()),
        }
    }

    pub fn moves_a_bundle(&self) -> bool {
        self.moves
            .iter()
            .any(|bundle| bundle.old.start != bundle.new.start)
    }

    pub fn refusal(&self) -> Error {
        let message = "the object refers to the inside of this section, so its entries have to \
                       stay, and to keep their sizes";
        ErrorKind::Unsupported.at(self.old.start, message)
    }

    /// Pads the new contents so that what follows moves by a multiple of `alignment`.
    pub fn splice_into(&self, splices: &mut Splices, alignment: usize) {
        let mut new = self.new.clone().unwrap_or_default();
        let padding = self.old.len().wrapping_sub(self.size()) % alignment;
        new.push(Piece::Zeros(padding));
        splices.replace(self.old.clone(), new);
    }

    fn move_before(&self, offset: usize) -> Option<&Move> {
        let starts_before = |bundle: &Move| bundle.old.start <= offset;
        self.moves[..self.moves.partition_point(starts_before)].last()
    }
}

/// Finds the one that a section header describes, among some that are in the order of the file.
pub(super) fn find(sections: &[Resized], start: usize, size: usize) -> Option<&Resized> {
    let key = |section: &Resized| (section.old.start, section.old.len());
    let index = sections.binary_search_by_key(&(start, size), key).ok()?;
    Some(&sections[index])
}
