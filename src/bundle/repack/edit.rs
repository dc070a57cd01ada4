//! What is to become of one entry.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::pieces::{self, Piece};
use crate::bundle::{Bundle, Entry, Format, in_entry};
use crate::diagnostic::{Error, ErrorKind};

/// New contents are compared with the old in blocks of this size.
const BLOCK_BYTES: usize = 256;

/// A change to one entry, for [`repack`](super::repack). It borrows nothing from the file.
#[derive(Clone, Debug)]
pub struct Edit {
    bundle: BundleKey,
    row: usize,
    id: String,
    old_size: usize,
    /// `None` if the entry is to go.
    new: Option<Payload>,
}

/// The bundles that span a whole host file start together, and differ in their format.
type BundleKey = (usize, Format);

#[derive(Clone, Debug)]
struct Payload {
    /// What is kept counts from the start of the old payload.
    pieces: Vec<Piece>,
    fingerprint: u64,
}

impl Edit {
    /// Gives the entry new contents, of any size. Only what differs from the old ones is copied.
    pub fn replace(entry: &Entry, contents: &[u8]) -> Self {
        let payload = Payload {
            pieces: differences(entry.bytes(), contents),
            fingerprint: FxBuildHasher.hash_one(contents),
        };
        Self {
            new: Some(payload),
            ..Self::remove(entry)
        }
    }

    /// Takes the entry out of its bundle.
    pub fn remove(entry: &Entry) -> Self {
        Self {
            bundle: key_of(entry.bundle()),
            row: entry.index,
            id: entry.id().to_owned(),
            old_size: entry.bytes().len(),
            new: None,
        }
    }

    pub(super) fn is_for(&self, entry: &Entry) -> bool {
        self.id == entry.id() && self.old_size == entry.bytes().len()
    }

    pub(super) fn is_removal(&self) -> bool {
        self.new.is_none()
    }

    pub(super) fn keeps_size(&self) -> bool {
        let new = self.new.as_ref();
        new.is_some_and(|new| pieces::length(&new.pieces) == self.old_size)
    }

    /// The new contents of a payload that starts at `start`.
    pub(super) fn pieces(&self, start: usize) -> Option<Vec<Piece>> {
        let shifted = |piece: &Piece| match piece {
            Piece::Kept(range) => Piece::Kept(start + range.start..start + range.end),
            other => other.clone(),
        };
        Some(self.new.as_ref()?.pieces.iter().map(shifted).collect())
    }

    pub(super) fn gives(&self, contents: &[u8]) -> bool {
        let new = self.new.as_ref();
        new.is_some_and(|new| new.fingerprint == FxBuildHasher.hash_one(contents))
    }
}

/// The edits of one bundle, by the number of their entry.
pub(super) type RowEdits<'a> = BTreeMap<usize, &'a Edit>;

/// The edits of a file.
pub(super) struct Edits<'a>(FxHashMap<BundleKey, RowEdits<'a>>);

impl<'a> Edits<'a> {
    pub fn new(edits: &'a [Edit]) -> Result<Self, Error> {
        let mut bundles: FxHashMap<_, RowEdits> = FxHashMap::default();
        for edit in edits {
            let rows = bundles.entry(edit.bundle).or_default();
            if rows.insert(edit.row, edit).is_some() {
                let twice = ErrorKind::Invalid.about("it is to be changed twice");
                return Err(in_entry(twice, &edit.id));
            }
        }
        Ok(Self(bundles))
    }

    pub fn of(&self, bundle: &Bundle) -> RowEdits<'a> {
        self.0.get(&key_of(bundle)).cloned().unwrap_or_default()
    }
}

pub(super) fn stale() -> Error {
    ErrorKind::Stale.about("this is not the file that the edits were made for")
}

fn key_of(bundle: &Bundle) -> BundleKey {
    (bundle.range().start, bundle.format())
}

fn differences(old: &[u8], new: &[u8]) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for (index, block) in new.chunks(BLOCK_BYTES).enumerate() {
        let place = index * BLOCK_BYTES..index * BLOCK_BYTES + block.len();
        let is_same = old.get(place.clone()) == Some(block);
        match (pieces.last_mut(), is_same) {
            (Some(Piece::Kept(range)), true) => range.end = place.end,
            (Some(Piece::New(bytes)), false) => bytes.extend_from_slice(block),
            (_, true) => pieces.push(Piece::Kept(place)),
            (_, false) => pieces.push(Piece::New(block.to_vec())),
        }
    }
    pieces
}
