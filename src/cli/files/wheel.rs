//! Reads the members of a Python wheel, or of any other zip file.

use std::io::{self, Cursor, Read, Write};

use kdasm::MAX_WHEEL_MEMBER_BYTES;
use zip::ZipArchive;

use super::input::HEAD_BYTES;
use super::mapping::Bytes;

/// A member is expanded in pieces of this size. One that is larger goes to a temporary file.
const PIECE_BYTES: u64 = 8 << 20;

pub fn is_wheel(start: &[u8]) -> bool {
    start.starts_with(b"PK\x03\x04")
}

pub struct Wheel<'a> {
    bytes: &'a Bytes,
    archive: ZipArchive<Cursor<&'a [u8]>>,
}

pub struct Member {
    pub name: String,
    /// What it takes in the wheel.
    pub stored_size: usize,
    index: usize,
}

impl<'a> Wheel<'a> {
    pub fn open(bytes: &'a Bytes) -> io::Result<Self> {
        let archive = ZipArchive::new(Cursor::new(&bytes[..])).map_err(corrupt)?;
        Ok(Self { bytes, archive })
    }

    /// The files, in the order of their names.
    pub fn members(&mut self) -> io::Result<Vec<Member>> {
        let mut members = Vec::new();
        let mut unclaimed = self.bytes.len() as u64;
        for index in 0..self.archive.len() {
            let file = self.archive.by_index_raw(index).map_err(corrupt)?;
            // Members that share bytes would let a small file stand for endless work.
            unclaimed = unclaimed
                .checked_sub(file.compressed_size())
                .ok_or_else(|| corrupt("its members overlap"))?;
            if file.is_file() {
                members.push(Member {
                    name: String::from_utf8_lossy(file.name_raw()).into_owned(),
                    stored_size: file.compressed_size() as usize,
                    index,
                });
            }
        }
        members.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(members)
    }

    /// `None` if its first bytes are not wanted. `progress` is told how much of how much is done.
    pub fn expand(
        &mut self,
        member: &Member,
        is_wanted: impl Fn(&[u8]) -> bool,
        mut progress: impl FnMut(usize, usize),
    ) -> io::Result<Option<Bytes>> {
        let mut file = self.archive.by_index(member.index)?;
        let size = file.size();
        let mut piece = Vec::new();
        read_more(&mut file, HEAD_BYTES, &mut piece)?;
        if !is_wanted(&piece) {
            return Ok(None);
        }
        if size > MAX_WHEEL_MEMBER_BYTES as u64 {
            return Err(io::Error::other(format!(
                "more than {MAX_WHEEL_MEMBER_BYTES} bytes, the limit in a wheel; unpack it first"
            )));
        }
        if read_more(&mut file, PIECE_BYTES, &mut piece)? < PIECE_BYTES {
            self.bytes.release_all();
            return Ok(Some(Bytes::Read(piece)));
        }
        let mut expanded = tempfile::tempfile().map_err(no_room)?;
        let mut done = 0;
        while !piece.is_empty() {
            done += piece.len();
            if done as u64 > size {
                return Err(corrupt("a member is larger than its header says"));
            }
            expanded.write_all(&piece).map_err(no_room)?;
            self.bytes.release_all();
            progress(done, size as usize);
            piece.clear();
            read_more(&mut file, PIECE_BYTES, &mut piece)?;
        }
        Bytes::map_own(&expanded).map(Some)
    }
}

fn read_more(file: impl Read, most: u64, bytes: &mut Vec<u8>) -> io::Result<u64> {
    let count = file.take(most).read_to_end(bytes).map_err(corrupt)?;
    Ok(count as u64)
}

fn corrupt(cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("the zip file is cut or corrupt ({cause})"))
}

fn no_room(cause: io::Error) -> io::Error {
    io::Error::other(format!(
        "it cannot be expanded to a temporary file ({cause}); set TMPDIR to a folder with room"
    ))
}
