//! Walks plain and compressed bundles that follow each other, with zeros between them.

use super::host::Searched;
use super::{Bundle, Contents, Format, Region, STRETCH_BYTES, compressed, plain};
use crate::diagnostic::{Error, ErrorKind};

/// A shorter gap is only padding, which shares its pages with the bundles.
const LEAST_RELEASED_BYTES: usize = 1 << 16;

pub(super) struct Sequence<'a> {
    rest: Region<'a>,
    searched: Searched<'a>,
    /// A payload can hold a magic string, so one is searched for only once damage has hidden the way.
    is_lost: bool,
}

impl<'a> Sequence<'a> {
    pub fn new(region: Region<'a>, searched: Searched<'a>) -> Self {
        Self {
            rest: region,
            searched,
            is_lost: false,
        }
    }

    /// The bundles in a file whose sections are unknown.
    pub fn salvage(region: Region<'a>, searched: Searched<'a>) -> Self {
        Self {
            rest: region,
            searched,
            is_lost: true,
        }
    }

    /// After a prune, they can be most of a large file.
    fn end_of_zeros(&self) -> Option<usize> {
        static ZEROS: [u8; 4096] = [0; 4096];
        let mut passed = 0;
        for block in self.rest.bytes.chunks(ZEROS.len()) {
            if !ZEROS.starts_with(block) {
                return Some(passed + block.iter().position(|byte| *byte != 0)?);
            }
            passed += block.len();
            if passed % STRETCH_BYTES == 0 {
                (self.searched)(
                    self.rest
                        .part(passed - STRETCH_BYTES, STRETCH_BYTES)
                        .range(),
                );
            }
        }
        None
    }

    fn next_start(&self) -> Option<usize> {
        let bytes = self.rest.bytes;
        if !self.is_lost {
            return self.end_of_zeros();
        }
        memchr::memchr2_iter(plain::MAGIC[0], compressed::MAGIC[0], bytes)
            .find(|&at| plain::is_plausible(&bytes[at..]) || compressed::is_plausible(&bytes[at..]))
    }
}

impl<'a> Iterator for Sequence<'a> {
    type Item = Result<Bundle<'a>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let start = self.next_start()?;
        if start >= LEAST_RELEASED_BYTES {
            (self.searched)(self.rest.part(0, start).range());
        }
        self.rest = self.rest.after(start);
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
