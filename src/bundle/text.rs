//! The text bundle: each payload stands between two comment lines that give its id.

use bstr::ByteSlice;

use super::{Row, Rows, in_entry};
use crate::diagnostic::{Error, ErrorKind};
use crate::limits::{BUNDLE_ENTRIES, ENTRY_ID_BYTES};

const START: &[u8] = b" __CLANG_OFFLOAD_BUNDLE____START__ ";
const END: &[u8] = b" __CLANG_OFFLOAD_BUNDLE____END__ ";

/// Room for a byte order mark, an empty line and a comment leader.
const MOST_BYTES_BEFORE_START: usize = 16;

pub(super) fn is_bundle(bytes: &[u8]) -> bool {
    bytes[..bytes.len().min(MOST_BYTES_BEFORE_START + START.len())].contains_str(START)
}

pub(super) fn read(bytes: &[u8]) -> Rows {
    let mut rows = Rows::new();
    let mut markers = bytes.find_iter(START).peekable();
    while let Some(marker) = markers.next() {
        if rows.len() == BUNDLE_ENTRIES.most {
            rows.push(Err(ErrorKind::Limit.at(marker, BUNDLE_ENTRIES.to_string())));
            break;
        }
        let next_marker = markers.peek().copied().unwrap_or(bytes.len());
        rows.push(read_entry(&bytes[..next_marker], marker + START.len()));
    }
    rows
}

/// How many of the bytes after a payload are its end marker, with the line break after that.
pub(super) fn end_marker_length(rest: &[u8]) -> usize {
    let marker = rest.find(END).unwrap_or(rest.len());
    let line = rest[marker..].lines_with_terminator().next();
    marker + line.unwrap_or_default().len()
}

fn read_entry(bytes: &[u8], id_start: usize) -> Result<Row, Error> {
    let id_line = bytes[id_start..]
        .lines_with_terminator()
        .next()
        .unwrap_or_default();
    let id = id_line.trim_ascii_end();
    let start = id_start + id_line.len();
    if id.len() > ENTRY_ID_BYTES.most {
        return Err(ErrorKind::Limit.at(id_start, ENTRY_ID_BYTES.to_string()));
    }
    let Some(length) = bytes[start..].find([END, id].concat()) else {
        let cut = ErrorKind::Damaged.at(bytes.len(), "its end marker is missing; the file is cut");
        return Err(in_entry(cut, id));
    };
    let body = &bytes[start..start + length];
    // The line break before the end marker is the marker's.
    let line_break = if id_line.ends_with(b"\r\n") {
        "\r\n"
    } else {
        "\n"
    };
    Row::new(id, start, body.rfind(line_break).unwrap_or(0), bytes.len())
}
