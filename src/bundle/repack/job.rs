//! One bundle of the file, together with its edits.

use std::ops::Range;

use super::edit::{self, Edits, RowEdits};
use super::pieces::{Piece, Splices};
use crate::bundle::host::Searched;
use crate::bundle::{Bundle, Format};
use crate::diagnostic::{Error, ErrorKind};

pub(super) struct Job<'a> {
    /// A compressed one is never expanded here, so that only one at a time is in memory.
    pub bundle: Bundle<'a>,
    pub release: Searched<'a>,
    edits: RowEdits<'a>,
}

/// An entry before and after. Its offsets are in the file, or else in the expanded bundle.
#[derive(Clone)]
pub(super) struct Part {
    pub id: String,
    pub target: String,
    pub old: Range<usize>,
    /// `None` if it goes.
    pub new: Option<Vec<Piece>>,
    pub is_edited: bool,
}

impl<'a> Job<'a> {
    pub fn new(
        bundle: Bundle<'a>,
        edits: &Edits<'a>,
        release: Searched<'a>,
    ) -> Result<Self, Error> {
        let job = Self {
            edits: edits.of(&bundle),
            bundle: bundle.unexpanded(),
            release,
        };
        if !job.bundle.is_compressed() {
            job.parts(&job.bundle)?;
        }
        Ok(job)
    }

    pub fn edit_count(&self) -> usize {
        self.edits.len()
    }

    pub fn is_edited(&self) -> bool {
        !self.edits.is_empty()
    }

    /// Whether the edits, if there are any, only overwrite bytes where they lie.
    pub fn keeps_layout(&self) -> bool {
        let overwrites = |edit: &&edit::Edit| edit.keeps_size() && !self.bundle.is_compressed();
        self.edits.values().all(overwrites)
    }

    /// The entries of `bundle`, which is this job's or an expanded copy of it.
    pub fn parts(&self, bundle: &Bundle) -> Result<Vec<Part>, Error> {
        let mut parts = Vec::new();
        for (row, entry) in bundle.entries().enumerate() {
            let entry = entry?;
            let start = entry.file_offset().unwrap_or(entry.row.payload.start);
            let old = start..start + entry.bytes().len();
            let new = match self.edits.get(&row) {
                None => Some(vec![Piece::Kept(old.clone())]),
                Some(edit) if !edit.is_for(&entry) => return Err(edit::stale()),
                Some(_) if entry.is_whole_host() => {
                    return Err(self.refusal("the host's entry is the object itself"));
                }
                Some(edit) => edit.pieces(start),
            };
            parts.push(Part {
                id: entry.id().to_owned(),
                target: entry.target().to_owned(),
                old,
                new,
                is_edited: self.edits.contains_key(&row),
            });
        }
        if self.edits.keys().any(|row| *row >= parts.len()) {
            return Err(edit::stale());
        }
        Ok(parts)
    }

    pub fn edited_parts(&self) -> Result<Vec<Part>, Error> {
        let mut parts = self.parts(&self.bundle)?;
        parts.retain(|part| part.is_edited);
        Ok(parts)
    }

    /// Makes the edits of a job that [keeps its layout](Self::keeps_layout).
    pub fn overwrite(&self, splices: &mut Splices) -> Result<(), Error> {
        if self.is_edited() {
            for part in self.edited_parts()? {
                splices.replace(part.old, part.new.unwrap_or_default());
            }
        }
        Ok(())
    }

    /// Where a wrapper may lead: to the bundle, or to a code object that is in none.
    pub fn starts(&self) -> Vec<usize> {
        if self.bundle.format() != Format::Embedded {
            return vec![self.bundle.range().start];
        }
        let entries = self.bundle.entries().flatten();
        entries.filter_map(|entry| entry.file_offset()).collect()
    }

    pub fn is_in_sequence(&self) -> bool {
        matches!(self.bundle.format(), Format::Plain | Format::Compressed)
    }

    pub fn refusal(&self, reason: &str) -> Error {
        self.about(ErrorKind::Unsupported.about(reason))
    }

    pub fn about(&self, error: Error) -> Error {
        self.bundle.named(error)
    }
}
