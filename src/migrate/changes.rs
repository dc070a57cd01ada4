//! The edits of several ports, by file, and the way back from the new text to the old.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use crate::edit::{self, Edit, Overlay, Rewrite, TextEdit};
use crate::source::{Extent, Loader, Source, SourceMap};

/// What some [`Port`](super::Port)s change, with each file edited once.
#[derive(Clone, Debug, Default)]
pub struct Changes {
    /// In order and apart.
    by_file: IndexMap<PathBuf, Vec<TextEdit>>,
    rewrites: Vec<Rewrite>,
}

/// The edits of one plan, in order. Insertions at one place become one edit, and an edit within
/// text that another replaces goes.
pub(super) fn resolved(map: &SourceMap, mut edits: Vec<Edit>) -> Vec<TextEdit> {
    edits.sort_by_key(|edit| (edit.written.start(), edit.written.end()));
    edits.dedup_by(|later, earlier| {
        let is_joined = later.written == earlier.written && later.written.is_empty();
        if is_joined {
            earlier.replacement.append(&mut later.replacement);
        }
        is_joined || later.written.start() < earlier.written.end()
    });
    edits.iter().map(|edit| edit.resolve(map)).collect()
}

impl Changes {
    /// Of two edits to the same text the first counts, as if it had been saved before the second.
    pub(super) fn of_edits(edits: impl IntoIterator<Item = TextEdit>) -> Self {
        let mut by_file: IndexMap<PathBuf, Vec<TextEdit>> = IndexMap::new();
        for edit in edits {
            let path = edit.source.path().to_owned();
            by_file.entry(path).or_default().push(edit);
        }
        for edits in by_file.values_mut() {
            edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
            edits.dedup_by(|later, earlier| {
                later.range == earlier.range || later.range.start < earlier.range.end
            });
        }
        let rewrites = by_file.values().filter_map(|edits| edit::rewrite(edits));
        Self {
            rewrites: rewrites.collect(),
            by_file,
        }
    }

    /// The files that change, includes too.
    pub fn rewrites(&self) -> &[Rewrite] {
        &self.rewrites
    }

    /// Whether an edit is among these, and has not lost to another of the same text.
    pub(super) fn contains(&self, edit: &TextEdit) -> bool {
        let edits = self
            .by_file
            .get(edit.source.path())
            .map_or(&[][..], Vec::as_slice);
        let key = |it: &TextEdit| (it.range.start, it.range.end);
        let found = edits.binary_search_by_key(&key(edit), key);
        found.is_ok_and(|index| edits[index].replacement == edit.replacement)
    }

    pub(super) fn touches(&self, path: &Path) -> bool {
        let mut changed = self.rewrites.iter();
        changed.any(|rewrite| rewrite.before.path() == path)
    }

    /// The files as they would be once these are saved.
    pub(super) fn over<'a>(&self, saved: &'a dyn Loader) -> Overlay<'a> {
        let files = Overlay::new(saved);
        files.add(self.rewrites.clone());
        files
    }

    /// Where a place in the new text was, in a `map` of the old. New text leads to what it replaces.
    pub(super) fn place_before(
        &self,
        place: Extent,
        new: &SourceMap,
        old: &SourceMap,
    ) -> Option<Extent> {
        let (file, place) = new.resolve(place);
        let (start, _) = old
            .files()
            .iter()
            .find(|(_, known)| known.path() == file.path())?;
        let first = self.offset_before(file, place.start());
        let last = self.offset_before(file, place.end());
        Some(Extent::new(first, last).shifted(*start))
    }

    fn offset_before(&self, file: &Source, offset: usize) -> usize {
        let edits = self.by_file.get(file.path()).map_or(&[][..], Vec::as_slice);
        let (mut old_end, mut new_end) = (0, 0);
        for edit in edits {
            let new_start = new_end + (edit.range.start - old_end);
            if offset < new_start {
                break;
            }
            (old_end, new_end) = (edit.range.end, new_start + edit.replacement.len());
            if offset < new_end {
                return edit.range.start;
            }
        }
        old_end + (offset - new_end)
    }
}
