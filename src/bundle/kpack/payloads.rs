//! Where a kpack archive stores its payloads, and how they expand.

use std::io::{self, Read};
use std::ops::Range;

use super::number;
use crate::bundle::cursor::Cursor;
use crate::bundle::{Contents, Row, in_entry};
use crate::diagnostic::{Error, ErrorKind};
use crate::limits::KPACK_PAYLOADS;
use crate::metadata::Node;
use crate::text::shown;

/// Of the count of frames, and of each one's length.
const NUMBER_BYTES: usize = 4;

/// An entry as it is stored.
pub(in crate::bundle) struct Frame {
    pub(super) row: Row,
    pub expanded_size: usize,
}

pub(super) fn are_compressed(table: &Node) -> Result<bool, Error> {
    match table.named("compression_scheme").and_then(Node::as_text) {
        None | Some(b"none") => Ok(false),
        Some(b"zstd-per-kernel") => Ok(true),
        Some(other) => Err(ErrorKind::Unsupported.about(format!(
            "the compression is `{}`; kdasm knows `none` and `zstd-per-kernel`",
            shown(other)
        ))),
    }
}

/// The places that the table lists. `None` if it does not.
pub(super) fn blobs(table: &Node) -> Option<Vec<Range<usize>>> {
    let place = |blob: &Node| {
        let offset = number(blob, "offset")?;
        Some(offset..offset.saturating_add(number(blob, "size")?))
    };
    let blobs = table.named("blobs").map_or(&[][..], Node::items);
    blobs.iter().map(place).collect()
}

/// Frames follow their count, each after its length. `None` if the table does not say where.
pub(super) fn frames(table: &Node, file: &[u8]) -> Result<Option<Vec<Range<usize>>>, Error> {
    let Some(offset) = number(table, "zstd_offset") else {
        return Ok(None);
    };
    let mut cursor = Cursor::new(file, offset);
    let mut frames = Vec::new();
    for _ in 0..cursor.limited(NUMBER_BYTES, "the number of frames", &KPACK_PAYLOADS)? {
        let length = cursor.number(NUMBER_BYTES, "the length of a frame")?;
        cursor.take(length, "the end of a frame")?;
        frames.push(cursor.offset - length..cursor.offset);
    }
    Ok(Some(frames))
}

/// Expands the frames of one bundle, whose places count from the start of `stored`.
pub(in crate::bundle) fn expand(stored: &[u8], frames: &[Frame]) -> Contents {
    let mut expanded = Vec::new();
    let mut rows = Vec::new();
    for Frame { row, expanded_size } in frames {
        let start = expanded.len();
        let outcome = decode(&stored[row.payload.clone()], *expanded_size, &mut expanded);
        rows.push(match outcome {
            Ok(()) => Ok(Row {
                id: row.id.clone(),
                payload: start..expanded.len(),
            }),
            Err(error) => {
                expanded.truncate(start);
                let message = format!("it cannot be decompressed: {error}");
                let damage = ErrorKind::Damaged.at(row.payload.start, message);
                Err(in_entry(damage, &row.id))
            }
        });
    }
    Contents {
        expanded: Some(expanded),
        rows,
    }
}

/// One byte too many is enough to show a wrong size.
fn decode(frame: &[u8], size: usize, expanded: &mut Vec<u8>) -> io::Result<()> {
    let decoder = zstd::Decoder::with_buffer(frame)?;
    if decoder.take(size as u64 + 1).read_to_end(expanded)? != size {
        let message = format!("the table gives it {size} bytes, which is not what comes out");
        return Err(io::Error::other(message));
    }
    Ok(())
}
