//! The binary bundle: a magic string, a table of offsets, sizes and ids, then the payloads.

use super::cursor::Cursor;
use super::{Row, Rows, in_entry};
use crate::diagnostic::{Error, ErrorKind};
use crate::limits::{BUNDLE_ENTRIES, ENTRY_ID_BYTES};

pub(super) const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";

/// Of the count, and of each offset, size and id length.
const NUMBER_BYTES: usize = 8;

/// Whether there is more here than the magic string, which host code may hold as well.
pub(super) fn is_plausible(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
        && entry_count(&mut Cursor::new(bytes, MAGIC.len())).is_ok_and(|count| count > 0)
}

/// The entries of the bundle that `bytes` starts with, and its length, which is stored nowhere.
pub(super) fn read(bytes: &[u8]) -> (Rows, usize) {
    let mut table = Cursor::new(bytes, MAGIC.len());
    let mut rows = Rows::new();
    if let Err(damage) = read_table(&mut table, bytes.len(), &mut rows) {
        rows.push(Err(damage));
    }
    refuse_overlaps(&mut rows, table.offset);
    let length = rows
        .iter()
        .flatten()
        .map(|row| row.payload.end)
        .fold(table.offset, usize::max);
    (rows, length)
}

fn entry_count(table: &mut Cursor) -> Result<usize, Error> {
    table.limited(NUMBER_BYTES, "the entry count", &BUNDLE_ENTRIES)
}

fn read_table(table: &mut Cursor, available: usize, rows: &mut Rows) -> Result<(), Error> {
    for index in 0..entry_count(table)? {
        let in_row = |error: Error| error.within(format_args!("entry {index}"));
        let (offset, size, id) = read_row(table).map_err(in_row)?;
        rows.push(Row::new(id, offset, size, available));
    }
    Ok(())
}

/// A payload's offset, its size and its id.
fn read_row<'a>(table: &mut Cursor<'a>) -> Result<(usize, usize, &'a [u8]), Error> {
    let start = table.offset;
    let offset = table.number(NUMBER_BYTES, "its offset")?;
    let size = table.number(NUMBER_BYTES, "its size")?;
    let id_length = table.limited(NUMBER_BYTES, "the length of its id", &ENTRY_ID_BYTES)?;
    if id_length == 0 {
        return Err(ErrorKind::Damaged.at(start, "it has no id; the table is corrupt"));
    }
    Ok((offset, size, table.take(id_length, "the end of its id")?))
}

/// Payloads that share bytes come from a corrupt table, and would let a small file stand for endless work.
fn refuse_overlaps(rows: &mut Rows, table_end: usize) {
    let mut filled = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        if let Ok(row) = row
            && !row.payload.is_empty()
        {
            filled.push((row.payload.start, index));
        }
    }
    filled.sort_unstable();
    let next_starts = filled
        .iter()
        .skip(1)
        .map(|(start, _)| *start)
        .chain([usize::MAX]);
    for (&(start, index), next_start) in filled.iter().zip(next_starts) {
        let Ok(row) = &rows[index] else { continue };
        let other = if start < table_end {
            "the table"
        } else if row.payload.end > next_start {
            "the next entry"
        } else {
            continue;
        };
        rows[index] = Err(in_entry(
            ErrorKind::Damaged.at(start, format!("it overlaps {other}")),
            &row.id,
        ));
    }
}

/// The table for entries of these ids and sizes, and their offsets, as clang-offload-bundler has them.
pub(super) fn table(entries: &[(&str, usize)], alignment: usize) -> (Vec<u8>, Vec<usize>) {
    let number = |number: usize| (number as u64).to_le_bytes();
    let mut table = [MAGIC, &number(entries.len())].concat();
    let row_sizes = entries.iter().map(|(id, _)| 3 * NUMBER_BYTES + id.len());
    let mut end = table.len() + row_sizes.sum::<usize>();
    let mut offsets = Vec::new();
    for &(id, size) in entries {
        let offset = end.next_multiple_of(alignment);
        table.extend([offset, size, id.len()].map(number).as_flattened());
        table.extend(id.as_bytes());
        offsets.push(offset);
        end = offset + size;
    }
    (table, offsets)
}

pub(super) fn write(entries: &[(String, &[u8])], alignment: usize) -> Vec<u8> {
    let sizes = entries
        .iter()
        .map(|(id, payload)| (id.as_str(), payload.len()));
    let (mut bundle, offsets) = table(&sizes.collect::<Vec<_>>(), alignment);
    for (offset, (_, payload)) in offsets.into_iter().zip(entries) {
        bundle.resize(offset, 0);
        bundle.extend(*payload);
    }
    bundle
}
