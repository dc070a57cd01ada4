//! Repacks the members of an archive, and keeps its index leading to them.

use std::ops::Range;

use object::archive::{Header, MAGIC};
use object::read::archive::{ArchiveFile, ArchiveKind};

use super::job::Job;
use super::pieces::{self, Piece, Shifts, Splices};
use super::{Output, corrupt, member};
use crate::bundle::Region;
use crate::bundle::cursor::{Cursor, saturated};
use crate::diagnostic::{Error, ErrorKind};

pub(super) fn repack(file: Region, mut jobs: &[Job]) -> Result<Output, Error> {
    let archive = ArchiveFile::parse(file.bytes).map_err(corrupt)?;
    let mut splices = Splices::default();
    let mut is_resized = false;
    let mut zeroed = 0;
    for member in archive.members() {
        let member = member.map_err(corrupt)?;
        let (offset, size) = member.file_range();
        let region = file.part(saturated(offset), saturated(size));
        let is_own = |job: &&Job| job.bundle.range().start < region.range().end;
        let own;
        (own, jobs) = jobs.split_at(jobs.iter().take_while(is_own).count());
        if !own.iter().any(Job::is_edited) {
            continue;
        }
        let output = member::repack(region, own)?;
        zeroed += output.zeroed;
        let mut new = output.pieces;
        let mut old = region.range();
        if pieces::length(&new) != old.len() {
            let header = member.header().ok_or_else(unknown_form)?;
            // The size counts a BSD name too, which stands between the header and the contents.
            let start = file.place_of(header).end;
            let size = old.start - start + pieces::length(&new);
            splices.overwrite(file.place_of(&header.size).start, size_field(header, size)?);
            old.end = old.end.next_multiple_of(2).min(file.bytes.len());
            new.push(Piece::New(b"\n".repeat(size % 2)));
            is_resized = true;
        }
        splices.replace(old, new);
    }
    if is_resized {
        move_index(file, archive.kind(), &mut splices)?;
    }
    Ok(Output {
        pieces: file.spliced(splices)?,
        zeroed,
    })
}

fn unknown_form() -> Error {
    ErrorKind::Unsupported
        .about("in this form of archive a member cannot change its size; take it out with `ar x`")
}

fn size_field(header: &Header, size: usize) -> Result<Vec<u8>, Error> {
    let width = header.size.len();
    let field = format!("{size:<width$}");
    if field.len() > width {
        return Err(pieces::too_large());
    }
    Ok(field.into())
}

/// How an index lists the offsets of members, after their number.
struct Index {
    width: usize,
    is_big_endian: bool,
    /// BSD's gives its size in bytes, and the offset of a name before each member's.
    has_pairs: bool,
}

fn move_index(file: Region, kind: ArchiveKind, splices: &mut Splices) -> Result<(), Error> {
    let index = |width, is_big_endian, has_pairs| Index {
        width,
        is_big_endian,
        has_pairs,
    };
    let indices = match kind {
        ArchiveKind::Unknown => vec![],
        ArchiveKind::Gnu => vec![index(4, true, false)],
        ArchiveKind::Gnu64 => vec![index(8, true, false)],
        ArchiveKind::Coff => vec![index(4, true, false), index(4, false, false)],
        ArchiveKind::Bsd => vec![index(4, false, true)],
        ArchiveKind::Bsd64 => vec![index(8, false, true)],
        _ => return Err(unknown_form()),
    };
    let shifts = splices.shifts();
    let mut next = MAGIC.len();
    for index in indices {
        let Some(table) = index_at(file.bytes, next) else {
            break;
        };
        let moved = index.moved(&file.bytes[table.clone()], &shifts);
        splices.overwrite(
            table.start,
            moved.map_err(|error| error.shifted(table.start))?,
        );
        next = table.end.next_multiple_of(2);
    }
    Ok(())
}

/// The contents of the member at `offset`, if it is an index. `object` does not tell where those are.
fn index_at(file: &[u8], offset: usize) -> Option<Range<usize>> {
    let number = |digits: &[u8]| {
        str::from_utf8(digits)
            .ok()?
            .trim_end()
            .parse::<usize>()
            .ok()
    };
    let (header, rest) = object::from_bytes::<Header>(file.get(offset..)?).ok()?;
    let contents = rest.get(..number(&header.size)?)?;
    let (name, name_length) = match header.name.strip_prefix(b"#1/") {
        Some(digits) => (contents.get(..number(digits)?)?, number(digits)?),
        None => (header.name.trim_ascii_end(), 0),
    };
    let is_index = matches!(name, b"/" | b"/SYM64/") || name.starts_with(b"__.SYMDEF");
    let start = offset + size_of::<Header>();
    is_index.then(|| start + name_length..start + contents.len())
}

impl Index {
    /// The start of the table, up to its last offset.
    fn moved(&self, table: &[u8], shifts: &Shifts) -> Result<Vec<u8>, Error> {
        let mut cursor = Cursor::new(table, 0);
        let count = self.read(&mut cursor)?;
        let count = if self.has_pairs {
            count / (2 * self.width)
        } else {
            count
        };
        let mut moved = table[..cursor.offset].to_vec();
        for _ in 0..count {
            if self.has_pairs {
                moved.extend(cursor.take(self.width, "the end of the archive's index")?);
            }
            let offset = shifts.moved(self.read(&mut cursor)?);
            let mut bytes = pieces::little_endian(offset, self.width)?;
            if self.is_big_endian {
                bytes.reverse();
            }
            moved.extend(bytes);
        }
        Ok(moved)
    }

    fn read(&self, cursor: &mut Cursor) -> Result<usize, Error> {
        let number = cursor.number(self.width, "the end of the archive's index")?;
        if !self.is_big_endian {
            return Ok(number);
        }
        Ok(saturated(
            (number as u64).swap_bytes() >> (64 - 8 * self.width),
        ))
    }
}
