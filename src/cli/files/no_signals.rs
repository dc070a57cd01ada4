//! Stands for `signals.rs` on Windows, where a mapped file cannot shrink and Ctrl-C is not caught.

use std::io;
use std::path::Path;

use super::stamp::Stamp;

pub fn watch() -> io::Result<()> {
    Ok(())
}

pub fn watch_mapping(_: &Path, _: &Stamp) -> io::Result<()> {
    Ok(())
}

pub fn delayed<T>(work: impl FnOnce() -> T) -> io::Result<T> {
    Ok(work())
}
