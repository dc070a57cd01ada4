//! Tells one file from another, and a file from what it was.

use std::fs::{self, Metadata};
use std::path::Path;
use std::time::SystemTime;

/// The same for every name of a file.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct FileId(#[cfg(unix)] [u64; 2], #[cfg(not(unix))] std::path::PathBuf);

/// A file at one moment. Writing to it or replacing it changes its stamp.
#[derive(Clone, PartialEq, Eq)]
pub struct Stamp {
    pub id: FileId,
    pub size: u64,
    modified: Option<SystemTime>,
    /// Unlike the time of modification, a program cannot set this one back.
    #[cfg(unix)]
    changed: (i64, i64),
}

impl Stamp {
    /// `None` unless `path` leads to a regular file.
    pub fn at(path: &Path) -> Option<Self> {
        Self::of(path, &fs::metadata(path).ok()?)
    }

    /// `None` unless it is a regular file.
    #[cfg_attr(unix, expect(unused_variables))]
    pub fn of(path: &Path, metadata: &Metadata) -> Option<Self> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        if !metadata.is_file() {
            return None;
        }
        Some(Self {
            #[cfg(unix)]
            id: FileId([metadata.dev(), metadata.ino()]),
            #[cfg(not(unix))]
            id: FileId(super::paths::canonical(path)),
            size: metadata.len(),
            modified: metadata.modified().ok(),
            #[cfg(unix)]
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        })
    }

    /// Whether this very file has been written to since. One that was replaced keeps its bytes.
    pub fn is_overwritten(&self, path: &Path) -> bool {
        let Some(now) = Self::at(path) else {
            return false;
        };
        now.id == self.id && (now.size != self.size || now.modified != self.modified)
    }
}
