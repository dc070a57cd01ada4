//! The bytes of a binary. A large file is mapped, so that only the pages that are used get read.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};

use memmap2::Mmap;

use super::signals;
use super::stamp::Stamp;
use crate::console::{Failure, Outcome};

pub(super) const OVERWRITTEN: &str = "the file was cut short or changed while it was being read";

pub enum Bytes {
    Mapped {
        map: Mmap,
        path: PathBuf,
        stamp: Stamp,
    },
    /// A temporary file that this run has written.
    Own(Mmap),
    Read(Vec<u8>),
}

impl Bytes {
    pub(super) fn map(file: &File, path: &Path, stamp: &Stamp) -> io::Result<Self> {
        signals::watch_mapping(path, stamp)?;
        // SAFETY: like every tool that maps its input, kdasm relies on no other program writing
        // into it meanwhile. If one does, the run fails: by the watch, or in `require_intact`.
        let map = unsafe { Mmap::map(file) }?;
        Ok(Self::Mapped {
            map,
            path: path.to_owned(),
            stamp: stamp.clone(),
        })
    }

    pub fn map_own(temporary: &File) -> io::Result<Self> {
        // SAFETY: no other program knows of the file, and this one has finished writing it.
        unsafe { Mmap::map(temporary) }.map(Self::Own)
    }

    /// Fails if what has been read so far may be a mix of two versions of the file.
    pub fn require_intact(&self) -> Outcome {
        match self {
            Self::Mapped { path, stamp, .. } if stamp.is_overwritten(path) => {
                Err(Failure::in_file(path, OVERWRITTEN))
            }
            _ => Ok(()),
        }
    }

    /// Unmaps pages that are done with, so that memory does not grow with the file.
    pub fn release(&self, range: Range<usize>) {
        #[cfg(unix)]
        if let Self::Mapped { map, .. } | Self::Own(map) = self {
            let advice = memmap2::UncheckedAdvice::DontNeed;
            // SAFETY: the map is shared and read-only, so a page that is touched again has the same bytes.
            let _ = unsafe { map.unchecked_advise_range(advice, range.start, range.len()) };
        }
    }

    pub fn release_all(&self) {
        self.release(0..self.len());
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Mapped { map, .. } | Self::Own(map) => map,
            Self::Read(bytes) => bytes,
        }
    }
}

/// Touching a mapped page that its file has lost raises SIGBUS. Rust's own handler would run
/// before any other, and turn that into a silent death.
#[cfg(unix)]
pub(super) fn remove_default_fault_handler() {
    // SAFETY: this installs no code, and restores the disposition that every process starts with.
    unsafe { libc::signal(libc::SIGBUS, libc::SIG_DFL) };
}
