//! Reads little-endian fields, and names the one that is missing.

use crate::diagnostic::{Error, ErrorKind};
use crate::limits::Limit;

pub(super) struct Cursor<'a> {
    bytes: &'a [u8],
    pub offset: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8], offset: usize) -> Self {
        Self { bytes, offset }
    }

    pub fn take(&mut self, length: usize, what: &str) -> Result<&'a [u8], Error> {
        let taken = self
            .bytes
            .get(self.offset..)
            .and_then(|rest| rest.get(..length));
        let cut = || {
            ErrorKind::Damaged.at(
                self.offset.min(self.bytes.len()),
                format!("the data ends before {what}"),
            )
        };
        let taken = taken.ok_or_else(cut)?;
        self.offset += length;
        Ok(taken)
    }

    /// An unsigned integer of `width` bytes, at most 8.
    pub fn number(&mut self, width: usize, what: &str) -> Result<usize, Error> {
        let mut wide = [0; 8];
        wide[..width].copy_from_slice(self.take(width, what)?);
        Ok(saturated(u64::from_le_bytes(wide)))
    }

    pub fn limited(&mut self, width: usize, what: &str, limit: &Limit) -> Result<usize, Error> {
        match self.number(width, what)? {
            number if number <= limit.most => Ok(number),
            number => Err(ErrorKind::Limit.at(
                self.offset - width,
                format!("{what} is {number}, which is {limit}"),
            )),
        }
    }
}

/// A size too large for this machine is too large for any file in its memory.
pub(super) fn saturated(number: u64) -> usize {
    usize::try_from(number).unwrap_or(usize::MAX)
}
