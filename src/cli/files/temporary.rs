//! Files and folders that go away when they are dropped, or when a signal ends the process.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::signals;
use crate::parallel::lock;

static LIVING: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
static UNINTERRUPTED: Mutex<()> = Mutex::new(());

pub struct Temporary(PathBuf);

impl Temporary {
    /// An empty folder that only this user can enter. It is removed with all that it holds.
    pub fn folder() -> io::Result<Self> {
        let create = |path: &Path| {
            let mut builder = fs::DirBuilder::new();
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
            builder.create(path)
        };
        let (folder, ()) = Self::make_in(&std::env::temp_dir(), create)?;
        Ok(folder)
    }

    /// A file in `folder` that holds the pieces.
    pub fn file(folder: &Path, pieces: &[&[u8]]) -> io::Result<Self> {
        Self::file_like(None, folder, |file| write_pieces(file, pieces))
    }

    /// A file that `fill` writes, with the owner and permissions of the file that it will replace.
    pub(super) fn file_like(
        model: Option<&fs::Metadata>,
        folder: &Path,
        fill: impl FnOnce(&File) -> io::Result<()>,
    ) -> io::Result<Self> {
        let (temporary, file) = Self::make_in(folder, |path| File::create_new(path))?;
        if let Some(model) = model {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Only root can give a file away, and only root has to.
                let _ = fchown(&file, Some(model.uid()), Some(model.gid()));
            }
            file.set_permissions(model.permissions())?;
        }
        fill(&file)?;
        Ok(temporary)
    }

    /// `create` makes something at an unused path in `folder`.
    pub(super) fn make_in<T>(
        folder: &Path,
        create: impl FnMut(&Path) -> io::Result<T>,
    ) -> io::Result<(Self, T)> {
        signals::watch()?;
        // Under the lock, a signal finds it either listed or not yet made.
        let mut living = lock(&LIVING);
        let (made, path) = tempfile::Builder::new()
            .prefix(".kdasm")
            .disable_cleanup(true)
            .make_in(folder, create)?
            .into_parts();
        living.insert(path.to_path_buf());
        Ok((Self(path.to_path_buf()), made))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Gives it a lasting name, in place of whatever has that name.
    pub(super) fn rename(&self, path: &Path) -> io::Result<()> {
        fs::rename(&self.0, path)?;
        self.keep();
        Ok(())
    }

    /// Makes it stay.
    pub(super) fn keep(&self) {
        lock(&LIVING).remove(&self.0);
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let mut living = lock(&LIVING);
        if let Some(path) = living.take(&self.0) {
            remove(&path);
        }
    }
}

/// Makes the clean-up after a signal wait until `work` is done.
pub(super) fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _guard = lock(&UNINTERRUPTED);
    work()
}

/// For a process that is about to end. A thread that goes on to make or replace a file is stopped.
#[cfg(unix)]
pub(super) fn remove_all_for_good() {
    std::mem::forget(lock(&UNINTERRUPTED));
    let living = lock(&LIVING);
    for path in living.iter() {
        remove(path);
    }
    std::mem::forget(living);
}

pub(super) fn write_pieces(mut output: impl Write, pieces: &[&[u8]]) -> io::Result<()> {
    pieces.iter().try_for_each(|piece| output.write_all(piece))
}

fn remove(path: &Path) {
    let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}
