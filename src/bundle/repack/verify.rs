//! Reads an edited copy as any other file is read, and compares it with what was asked for.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::edit::{Edits, RowEdits};
use crate::bundle::host::Searched;
use crate::bundle::wrappers::{Pointer, Wrapper, Wrappers};
use crate::bundle::{Bundle, Entry, STRETCH_BYTES, in_entry, read_and_release};
use crate::diagnostic::{Error, ErrorKind};

/// The old file or the new one.
#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub file: &'a [u8],
    pub release: Searched<'a>,
}

pub(super) fn compare(old: Side, new: Side, edits: &Edits) -> Result<(), Error> {
    let mut new_bundles = read_and_release(new.file, new.release);
    let mut new_starts = FxHashMap::default();
    for before in read_and_release(old.file, old.release) {
        let before = before?;
        let after = new_bundles
            .next()
            .ok_or_else(|| wrong("a bundle is missing"))??;
        if (before.format(), before.member()) != (after.format(), after.member()) {
            return Err(before.named(wrong("another bundle is in its place")));
        }
        let edits = edits.of(&before);
        let is_copied = edits.is_empty()
            && before.is_compressed()
            && are_equal(old, before.range(), new, after.range());
        if !is_copied {
            compare_entries(old, &before, new, &after, &edits)
                .map_err(|error| before.named(error))?;
        }
        new_starts.insert(before.range().start, after.range().start);
        (old.release)(before.range());
        (new.release)(after.range());
    }
    if new_bundles.next().is_some() {
        return Err(wrong("there is a bundle too many"));
    }
    let follow = |start: usize| new_starts.get(&start).copied().unwrap_or(start);
    let expected = destinations(old.file).map(|start| start.map(follow));
    if !expected.eq(destinations(new.file)) {
        return Err(wrong("a wrapper does not lead to its bundle"));
    }
    Ok(())
}

fn compare_entries(
    old: Side,
    before: &Bundle,
    new: Side,
    after: &Bundle,
    edits: &RowEdits,
) -> Result<(), Error> {
    let mut new_entries = after.entries();
    for (row, entry) in before.entries().enumerate() {
        let entry = entry?;
        let edit = edits.get(&row);
        if edit.is_some_and(|edit| edit.is_removal()) {
            continue;
        }
        let found = new_entries
            .next()
            .ok_or_else(|| wrong("an entry is missing"))??;
        let has_contents = match (edit, place_of(&entry), place_of(&found)) {
            (Some(edit), ..) => edit.gives(found.bytes()),
            _ if entry.is_whole_host() => true,
            (None, Some(was), Some(is)) => are_equal(old, was, new, is),
            (None, ..) => entry.bytes() == found.bytes(),
        };
        if let Some(place) = place_of(&found) {
            (new.release)(place);
        }
        let has_id = entry.id() == found.id() || entry.has_target_for_id();
        if !has_contents || !has_id {
            return Err(in_entry(wrong("it differs"), entry.id()));
        }
    }
    match new_entries.next() {
        Some(_) => Err(wrong("there is an entry too many")),
        None => Ok(()),
    }
}

fn place_of(entry: &Entry) -> Option<Range<usize>> {
    let start = entry.file_offset()?;
    Some(start..start + entry.bytes().len())
}

fn are_equal(old: Side, was: Range<usize>, new: Side, is: Range<usize>) -> bool {
    let is_equal_at = |distance: usize| {
        let length = STRETCH_BYTES.min(was.len() - distance);
        let stretch =
            |whole: &Range<usize>| whole.start + distance..whole.start + distance + length;
        let is_equal = old.file[stretch(&was)] == new.file[stretch(&is)];
        (old.release)(stretch(&was));
        (new.release)(stretch(&is));
        is_equal
    };
    was.len() == is.len() && (0..was.len()).step_by(STRETCH_BYTES).all(is_equal_at)
}

/// Where each wrapper leads in the file.
fn destinations(file: &[u8]) -> impl Iterator<Item = Option<usize>> {
    let destination = |wrapper: Wrapper| match wrapper.pointer {
        Pointer::Known { leads_to, .. } => leads_to,
        Pointer::Symbolic => None,
    };
    let wrappers = Wrappers::of(file).into_iter();
    wrappers.flat_map(|wrappers| wrappers.all).map(destination)
}

fn wrong(what: &str) -> Error {
    ErrorKind::Stale.about(what)
}
