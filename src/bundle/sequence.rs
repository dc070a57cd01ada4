//! Walks plain and compressed bundles that follow each other, with zeros between them.

use super::{Bundle, Contents, Format, Region, compressed, plain};
use crate::diagnostic::{Error, ErrorKind};

pub(super) struct Sequence<'a> {
    rest: Region<'a>,
    /// A payload can hold a magic string, so one is searched for only once damage has hidden the way.
    is_lost: bool,
}

impl<'a> Sequence<'a> {
    pub fn new(region: Region<'a>) -> Self {
        Self {
            rest: region,
            is_lost: false,
        }
    }

    /// The bundles in a file whose sections are unknown.
    pub fn salvage(region: Region<'a>) -> Self {
        Self {
            rest: region,
            is_lost: true,
        }
    }

    fn next_start(&self) -> Option<usize> {
        let bytes = self.rest.bytes;
        if !self.is_lost {
            return bytes.iter().position(|byte| *byte != 0);
        }
        memchr::memchr2_iter(plain::MAGIC[0], compressed::MAGIC[0], bytes)
            .find(|&at| plain::is_plausible(&bytes[at..]) || compressed::is_plausible(&bytes[at..]))
    }
}

impl<'a> Iterator for Sequence<'a> {
    type Item = Result<Bundle<'a>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.rest = self.rest.after(self.next_start()?);
        let bytes = self.rest.bytes;
        let (format, contents, length) = if bytes.starts_with(plain::MAGIC) {
            let (rows, length) = plain::read(bytes);
            (
                Format::Plain,
                Some(Contents {
                    expanded: None,
                    rows,
                }),
                length,
            )
        } else if !bytes.starts_with(compressed::MAGIC) {
            self.is_lost = true;
            return Some(Err(ErrorKind::Damaged.at(
                self.rest.file_offset,
                "a bundle should start here, but none does",
            )));
        } else if let Some(length) = compressed::stated_length(bytes) {
            (Format::Compressed, None, length)
        } else {
            let (contents, length) = compressed::expand(bytes);
            (Format::Compressed, Some(contents), length)
        };
        self.is_lost |= contents
            .iter()
            .flat_map(|contents| &contents.rows)
            .any(Result::is_err);
        let bundle = Bundle::new(self.rest.part(0, length), format, contents);
        self.rest = self.rest.after(length);
        Some(Ok(bundle))
    }
}
