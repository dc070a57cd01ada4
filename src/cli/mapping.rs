//! The bytes of a binary. A file is mapped, so that only the pages that are used get read.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::ops::{Deref, Range};

use memmap2::Mmap;

pub enum Binary {
    Mapped(Mmap),
    Read(Vec<u8>),
}

impl Binary {
    pub fn map(file: &File) -> io::Result<Self> {
        // SAFETY: kdasm replaces files and never writes into one. Like every tool that maps its
        // input, it relies on other programs not doing so meanwhile.
        unsafe { Mmap::map(file) }.map(Self::Mapped)
    }

    /// Unmaps pages that are done with, so that memory does not grow with the file.
    pub fn release(&self, range: Range<usize>) {
        #[cfg(unix)]
        if let Self::Mapped(map) = self {
            // SAFETY: the map is shared and read-only, so a page that is touched again has the same bytes.
            let _ = unsafe {
                map.unchecked_advise_range(
                    memmap2::UncheckedAdvice::DontNeed,
                    range.start,
                    range.len(),
                )
            };
        }
    }
}

impl Deref for Binary {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Mapped(map) => map,
            Self::Read(bytes) => bytes,
        }
    }
}
