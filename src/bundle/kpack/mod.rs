//! ROCm's kpack archives, which hold the device code that was taken out of libraries.
//!
//! A header leads to a table in MessagePack. That maps `LIBRARY#BUNDLE` and a target to the number
//! of a payload, which is stored as it is or as one zstd frame.

mod payloads;
mod reference;

use std::ops::Range;

use bstr::ByteSlice;

pub(super) use self::payloads::{Frame, expand};
pub use self::reference::KpackReference;
use super::cursor::{Cursor, saturated};
use super::{Bundle, Format, Region, Row, in_entry, in_member};
use crate::diagnostic::{Error, ErrorKind};
use crate::limits::{BUNDLE_ENTRIES, DECOMPRESSED_BYTES, ENTRY_ID_BYTES};
use crate::metadata::{Node, Value, read_message_pack};

pub(super) const MAGIC: &[u8] = b"KPAK";

const VERSION: usize = 1;

struct Archive<'a> {
    file: Region<'a>,
    table_offset: usize,
    /// Where each payload is stored, by its number.
    payloads: Vec<Range<usize>>,
    is_compressed: bool,
    /// Entries that share bytes would let a small file stand for endless work.
    unclaimed: usize,
}

/// One bundle for each name in the table.
pub(super) fn bundles(file: Region<'_>) -> Result<Vec<Result<Bundle<'_>, Error>>, Error> {
    let table_offset = table_offset(file.bytes)?;
    let corrupt = || ErrorKind::Damaged.at(table_offset, "the kpack table is cut or corrupt");
    let table = read_message_pack(file.after(table_offset).bytes).ok_or_else(corrupt)?;
    let Some(Value::Map(bundles)) = table.named("toc").map(|node| &node.value) else {
        return Err(corrupt());
    };
    let is_compressed = payloads::are_compressed(&table);
    let is_compressed = is_compressed.map_err(|error| error.shifted(table_offset))?;
    let payloads = if is_compressed {
        payloads::frames(&table, file.bytes)?
    } else {
        payloads::blobs(&table)
    };
    let mut archive = Archive {
        file,
        table_offset,
        payloads: payloads.ok_or_else(corrupt)?,
        is_compressed,
        unclaimed: file.bytes.len(),
    };
    let bundles = bundles.iter().map(|(key, entries)| {
        let key = key.as_borrowed_text().ok_or_else(corrupt)?;
        archive.bundle(key, entries)
    });
    Ok(bundles.collect())
}

fn table_offset(bytes: &[u8]) -> Result<usize, Error> {
    let mut header = Cursor::new(bytes, MAGIC.len());
    let version = header.number(4, "the version")?;
    if version != VERSION {
        let message = format!("the kpack archive has version {version}; kdasm knows {VERSION}");
        return Err(ErrorKind::Unsupported.at(MAGIC.len(), message));
    }
    let offset = header.number(8, "the offset of the table")?;
    if offset >= bytes.len() {
        let message = "the kpack table starts past the end; the file is cut or corrupt";
        return Err(ErrorKind::Damaged.at(bytes.len(), message));
    }
    Ok(offset)
}

impl<'a> Archive<'a> {
    fn bundle(&mut self, key: &'a [u8], entries: &Node) -> Result<Bundle<'a>, Error> {
        if key.len() > ENTRY_ID_BYTES.most {
            return Err(ErrorKind::Limit.at(self.table_offset, ENTRY_ID_BYTES.to_string()));
        }
        let (library, index) = split_key(key);
        let in_bundle =
            |error: Error| in_member(error.within(format_args!("bundle {index}")), Some(library));
        let mut frames = self.frames(entries).map_err(in_bundle)?;
        let stored = || frames.iter().map(|frame| &frame.row.payload);
        let start = stored().map(|payload| payload.start).min().unwrap_or(0);
        let end = stored().map(|payload| payload.end).max().unwrap_or(0);
        for Frame { row, .. } in &mut frames {
            row.payload = row.payload.start - start..row.payload.end - start;
        }
        let region = self.file.part(start, end - start);
        let bundle = if self.is_compressed {
            Bundle {
                frames,
                ..Bundle::new(region, Format::Kpack, None)
            }
        } else {
            let rows = frames.into_iter().map(|frame| Ok(frame.row));
            Bundle::uncompressed(region, Format::Kpack, rows.collect())
        };
        Ok(Bundle {
            member: Some(library),
            index,
            ..bundle
        })
    }

    fn frames(&mut self, entries: &Node) -> Result<Vec<Frame>, Error> {
        let Value::Map(entries) = &entries.value else {
            return Err(self.damage("it has no list of targets"));
        };
        if entries.len() > BUNDLE_ENTRIES.most {
            return Err(ErrorKind::Limit.at(self.table_offset, BUNDLE_ENTRIES.to_string()));
        }
        let mut frames = Vec::new();
        let mut expanded_size = 0_usize;
        for (target, entry) in entries {
            let frame = self.frame(target, entry)?;
            expanded_size = expanded_size.saturating_add(frame.expanded_size);
            frames.push(frame);
        }
        if self.is_compressed && expanded_size > DECOMPRESSED_BYTES.most {
            return Err(ErrorKind::Limit.at(self.table_offset, DECOMPRESSED_BYTES.to_string()));
        }
        Ok(frames)
    }

    fn frame(&mut self, target: &Node, entry: &Node) -> Result<Frame, Error> {
        let target = target.as_text();
        let target = target.ok_or_else(|| self.damage("an entry has no target"))?;
        if target.len() > ENTRY_ID_BYTES.most {
            return Err(ErrorKind::Limit.at(self.table_offset, ENTRY_ID_BYTES.to_string()));
        }
        let damage = |problem| in_entry(self.damage(problem), target);
        let stored = number(entry, "ordinal").and_then(|ordinal| self.payloads.get(ordinal));
        let stored = stored.ok_or_else(|| damage("no payload has its number"))?;
        let expanded_size = match number(entry, "original_size") {
            None if self.is_compressed => return Err(damage("it has no size")),
            size => size.unwrap_or(stored.len()),
        };
        let row = Row::new(target, stored.start, stored.len(), self.file.bytes.len())?;
        let unclaimed = self.unclaimed.checked_sub(stored.len());
        self.unclaimed = unclaimed.ok_or_else(|| damage("it overlaps another entry"))?;
        Ok(Frame { row, expanded_size })
    }

    fn damage(&self, problem: &str) -> Error {
        let message = format!("{problem}; the kpack table is corrupt");
        ErrorKind::Damaged.at(self.table_offset, message)
    }
}

/// `lib/libfoo.so#3` names bundle 3 of that library. Early archives give no number.
fn split_key(key: &[u8]) -> (&[u8], usize) {
    let numbered = key
        .rsplit_once_str("#")
        .and_then(|(library, index)| Some((library, index.to_str().ok()?.parse().ok()?)));
    numbered.unwrap_or((key, 0))
}

fn number(map: &Node, key: &str) -> Option<usize> {
    map.named(key)?.as_u64().map(saturated)
}
