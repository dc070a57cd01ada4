//! Offload binaries, which clang's new driver puts back to back in `.llvm.offloading`.

use std::ops::Range;

use bstr::ByteSlice;

use super::cursor::Cursor;
use super::id::Id;
use super::{Row, Rows};
use crate::diagnostic::{Error, ErrorKind};
use crate::limits::{BUNDLE_ENTRIES, ENTRY_ID_BYTES, IMAGE_STRINGS};

pub(super) const MAGIC: &[u8] = b"\x10\xff\x10\xad";

/// Where a record gives its own size, which is a multiple of the alignment.
pub(super) const SIZE_FIELD: usize = 8;
pub(super) const ALIGNMENT: usize = 8;

/// One offload binary.
pub(super) struct Record {
    pub range: Range<usize>,
    /// Where it gives the size of each image, from its own start.
    pub size_fields: Vec<usize>,
}

pub(super) fn read(bytes: &[u8]) -> Rows {
    read_all(bytes).0
}

pub(super) fn records(bytes: &[u8]) -> Vec<Record> {
    read_all(bytes).1
}

fn read_all(bytes: &[u8]) -> (Rows, Vec<Record>) {
    let mut rows = Rows::new();
    let mut records = Vec::new();
    let mut start = 0;
    while let Some(padding) = bytes[start..].find_not_byteset([0]) {
        start += padding;
        match read_record(&bytes[start..], start, &mut rows) {
            Ok(record) => {
                start = record.range.end;
                records.push(record);
            }
            Err(damage) => {
                let damage = damage.within(format_args!("image {}", rows.len()));
                rows.push(Err(damage.shifted(start)));
                break;
            }
        }
    }
    (rows, records)
}

/// Adds the images of the record that `bytes` starts with.
fn read_record(bytes: &[u8], start: usize, rows: &mut Rows) -> Result<Record, Error> {
    let mut header = Cursor::new(bytes, 0);
    let magic = header.take(MAGIC.len(), "the magic")?;
    if magic != MAGIC {
        return Err(ErrorKind::Damaged.at(0, "no offload binary starts here"));
    }
    let version = header.number(4, "the version")?;
    if !(1..=2).contains(&version) {
        return Err(ErrorKind::Unsupported.at(
            4,
            format!("the offload binary has version {version}; kdasm knows 1 and 2"),
        ));
    }
    let length = header.number(8, "the size")?;
    let first_image = header.number(8, "the offset of its images")?;
    // Version 1 has one image, and gives the size of its description here.
    let count = header.number(8, "the number of its images")?;
    let count = if version == 1 { 1 } else { count };
    let record = &bytes[..length.clamp(header.offset, bytes.len())];
    let mut images = Cursor::new(record, first_image);
    let mut unclaimed = record.len();
    let mut size_fields = Vec::new();
    for _ in 0..count {
        if rows.len() == BUNDLE_ENTRIES.most {
            return Err(ErrorKind::Limit.at(0, BUNDLE_ENTRIES.to_string()));
        }
        let Row { id, payload } = read_image(record, &mut images, version)?;
        size_fields.push(images.offset - size_of::<u64>());
        let overlap = || ErrorKind::Damaged.at(payload.start, "it overlaps another entry");
        unclaimed = unclaimed.checked_sub(payload.len()).ok_or_else(overlap)?;
        rows.push(Ok(Row {
            id,
            payload: start + payload.start..start + payload.end,
        }));
    }
    Ok(Record {
        range: start..start + record.len(),
        size_fields,
    })
}

/// An image has no id, so it gets the one that a bundle would give it.
fn read_image(record: &[u8], image: &mut Cursor, version: usize) -> Result<Row, Error> {
    image.take(2, "the image kind")?;
    let kind = match image.number(2, "the producer")? {
        1 => "openmp",
        2 => "cuda",
        // LLVM renumbered HIP without changing the format's version.
        3 | 4 => "hip",
        8 => "sycl",
        _ => "unknown",
    };
    image.take(4, "the flags")?;
    let mut strings = Cursor::new(record, image.number(8, "the offset of its strings")?);
    let (mut triple, mut arch) = Default::default();
    for _ in 0..image.limited(8, "the number of its strings", &IMAGE_STRINGS)? {
        let key = text_at(record, strings.number(8, "a string's key")?);
        let value = text_at(record, strings.number(8, "a string's value")?);
        let value = if version == 1 {
            value
        } else {
            &value[..value.len().min(strings.number(8, "its length")?)]
        };
        match key {
            b"triple" => triple = value.to_str_lossy(),
            b"arch" => arch = value.to_str_lossy(),
            _ => {}
        }
    }
    let id = Id {
        target: &arch,
        ..Id::parse(&format!("{kind}-{triple}"))
    }
    .to_string();
    let offset = image.number(8, "its offset")?;
    let size = image.number(8, "its size")?;
    Row::new(id.as_bytes(), offset, size, record.len())
}

fn text_at(record: &[u8], offset: usize) -> &[u8] {
    let rest = record.get(offset..).unwrap_or_default();
    let rest = &rest[..rest.len().min(ENTRY_ID_BYTES.most)];
    &rest[..rest.find_byte(0).unwrap_or(rest.len())]
}
