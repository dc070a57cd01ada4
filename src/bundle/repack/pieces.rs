//! New bytes, described by what they share with the old ones.

use std::ops::Range;

use crate::diagnostic::{Error, ErrorKind};

/// A stretch of an edited file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    /// These bytes of the old file.
    Kept(Range<usize>),
    /// Bytes that the old file does not have.
    New(Vec<u8>),
    /// So many zeros, which a writer can leave as a hole.
    Zeros(usize),
}

pub(super) fn length(pieces: &[Piece]) -> usize {
    let length_of = |piece: &Piece| match piece {
        Piece::Kept(range) => range.len(),
        Piece::New(bytes) => bytes.len(),
        Piece::Zeros(count) => *count,
    };
    pieces.iter().map(length_of).sum()
}

pub(super) fn joined(old: &[u8], pieces: &[Piece]) -> Vec<u8> {
    let mut joined = Vec::with_capacity(length(pieces));
    for piece in pieces {
        match piece {
            Piece::Kept(range) => joined.extend_from_slice(&old[range.clone()]),
            Piece::New(bytes) => joined.extend_from_slice(bytes),
            Piece::Zeros(count) => joined.resize(joined.len() + count, 0),
        }
    }
    joined
}

/// Stretches of the old bytes, each with what takes its place.
#[derive(Default)]
pub(super) struct Splices(Vec<(Range<usize>, Vec<Piece>)>);

impl Splices {
    pub fn replace(&mut self, old: Range<usize>, new: Vec<Piece>) {
        self.0.push((old, new));
    }

    pub fn overwrite(&mut self, start: usize, bytes: Vec<u8>) {
        self.replace(start..start + bytes.len(), vec![Piece::New(bytes)]);
    }

    /// Writes a little-endian number of up to 8 bytes.
    pub fn set(&mut self, field: Range<usize>, number: usize) -> Result<(), Error> {
        self.overwrite(field.start, little_endian(number, field.len())?);
        Ok(())
    }

    /// Where the splices so far move the bytes around them.
    pub fn shifts(&mut self) -> Shifts {
        self.sort();
        let mut growth = 0_isize;
        let after = self.0.iter().map(|(old, new)| {
            growth += length(new).cast_signed() - old.len().cast_signed();
            (old.clone(), growth)
        });
        Shifts(after.collect())
    }

    /// Fails if the splices overlap or lie outside `whole`, as a corrupt table can make them.
    pub fn into_pieces(mut self, whole: Range<usize>) -> Result<Vec<Piece>, Error> {
        self.sort();
        let mut pieces = Vec::new();
        let mut copied = whole.start;
        for (old, new) in self.0 {
            if old.start < copied || old.end > whole.end {
                let message = "two parts of the file overlap; it is corrupt";
                return Err(ErrorKind::Damaged.at(old.start, message));
            }
            pieces.push(Piece::Kept(copied..old.start));
            pieces.extend(new);
            copied = old.end;
        }
        pieces.push(Piece::Kept(copied..whole.end));
        Ok(pieces)
    }

    fn sort(&mut self) {
        self.0.sort_by_key(|(old, _)| (old.start, old.end));
    }
}

/// Each splice in order, with how much the file has grown by its end.
pub(super) struct Shifts(Vec<(Range<usize>, isize)>);

impl Shifts {
    /// The new offset of what starts at `offset`.
    pub fn moved(&self, offset: usize) -> usize {
        let before = self.0.partition_point(|(old, _)| old.end <= offset);
        let growth = self.0[..before].last().map_or(0, |(_, growth)| *growth);
        offset.saturating_add_signed(growth)
    }
}

pub(super) fn little_endian(number: usize, width: usize) -> Result<Vec<u8>, Error> {
    let bytes = (number as u64).to_le_bytes();
    if bytes[width..].iter().any(|byte| *byte != 0) {
        return Err(too_large());
    }
    Ok(bytes[..width].to_vec())
}

pub(super) fn too_large() -> Error {
    ErrorKind::Limit.about("the result is too large for the file's format")
}
