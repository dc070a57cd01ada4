//! Puts one finished file in its place, in a way that can be undone.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::sparse::Sparse;
use super::stamp::Stamp;
use super::temporary::Temporary;

/// New contents that wait beside their destination.
pub struct Replacement {
    pub new: Temporary,
    pub destination: PathBuf,
    /// For an edit, the file as it was read.
    pub as_read: Option<Stamp>,
    /// The file has other names, which must show the new contents too.
    pub has_hard_links: bool,
}

/// How to get the old file back.
pub enum Undo {
    /// There was none.
    Remove,
    /// It has the name that the new one had.
    Exchange,
    Rename(Temporary),
    Overwrite(Temporary),
}

impl Replacement {
    /// Fails if the file was read, and has changed since.
    pub fn require_unchanged(&self) -> io::Result<()> {
        if self.as_read.is_some() && self.as_read != Stamp::at(&self.destination) {
            return Err(io::Error::other(
                "it has changed since it was read; run the command again",
            ));
        }
        Ok(())
    }

    /// Adds to `undo` as soon as there is something to undo, even if it then fails.
    pub fn apply(&self, undo: &mut Option<Undo>) -> io::Result<()> {
        let _lock = self.lock()?;
        self.require_unchanged()?;
        let Ok(old) = fs::symlink_metadata(&self.destination) else {
            self.new.rename(&self.destination)?;
            *undo = Some(Undo::Remove);
            return Ok(());
        };
        if self.has_hard_links {
            let backup = self.copy_of_old()?;
            let file = open_to_write(&self.destination)?;
            *undo = Some(Undo::Overwrite(backup));
            return overwrite(file, self.new.path());
        }
        // A rename over a file makes ext4 start writing to the disk, which is a fifth of a small
        // job. That guards an edit against a power cut; a result can be made again.
        if self.as_read.is_none() && old.is_file() {
            let exchanged = exchange(self.new.path(), &self.destination);
            if exchanged.is_ok() {
                *undo = Some(Undo::Exchange);
                return Ok(());
            }
        }
        let backup = self.link_to_old().or_else(|_| self.copy_of_old())?;
        self.new.rename(&self.destination)?;
        *undo = Some(Undo::Rename(backup));
        Ok(())
    }

    /// If it fails, the old contents are kept, and the error says where.
    pub fn revert(&self, undo: &Undo) -> io::Result<()> {
        let destination = &self.destination;
        let (old, reverted) = match undo {
            Undo::Remove => return fs::remove_file(destination),
            Undo::Exchange => (&self.new, self.new.rename(destination)),
            Undo::Rename(old) => (old, old.rename(destination)),
            Undo::Overwrite(old) => {
                let file = open_to_write(destination);
                (old, file.and_then(|file| overwrite(file, old.path())))
            }
        };
        reverted.map_err(|error| {
            old.keep();
            let place = crate::console::shown(old.path());
            io::Error::other(format!("{error}; its old contents are in {place}"))
        })
    }

    /// Keeps another kdasm from passing the same check before this one has replaced the file.
    fn lock(&self) -> io::Result<Option<File>> {
        // Windows would keep kdasm itself from a locked file.
        if self.as_read.is_none() || cfg!(windows) {
            return Ok(None);
        }
        let file = File::open(&self.destination)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => Err(io::Error::other(
                "another program has locked it; run the command again",
            )),
            // Some file systems have no locks.
            Ok(()) | Err(TryLockError::Error(_)) => Ok(Some(file)),
        }
    }

    fn link_to_old(&self) -> io::Result<Temporary> {
        let link = |path: &Path| fs::hard_link(&self.destination, path);
        let (backup, ()) = Temporary::make_in(folder_of(&self.destination), link)?;
        Ok(backup)
    }

    fn copy_of_old(&self) -> io::Result<Temporary> {
        let model = fs::metadata(&self.destination)?;
        let backup = Temporary::file_like(Some(&model), folder_of(&self.destination), |_| Ok(()))?;
        fs::copy(&self.destination, backup.path())?;
        Ok(backup)
    }
}

pub fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

pub fn open_to_write(path: &Path) -> io::Result<File> {
    File::options().write(true).open(path)
}

fn overwrite(file: File, contents: &Path) -> io::Result<()> {
    let mut contents = File::open(contents)?;
    file.set_len(0)?;
    let mut writer = Sparse::new(&file);
    io::copy(&mut contents, &mut writer)?;
    writer.finish()?;
    // The file system's own clock can be too coarse to tell this write from the one before.
    let _ = file.set_modified(SystemTime::now());
    Ok(())
}

/// Swaps the names of two files in one step.
#[cfg(target_os = "linux")]
fn exchange(first: &Path, second: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(
        CWD,
        first,
        CWD,
        second,
        RenameFlags::EXCHANGE,
    )?)
}

#[cfg(not(target_os = "linux"))]
fn exchange(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
