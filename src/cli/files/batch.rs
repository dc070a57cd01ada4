//! Writes several files, all or none.

use std::fs::{self, File, Metadata};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::input::Inputs;
use super::paths::{file_behind, is_standard_stream, is_stream};
use super::replace::{Replacement, Undo, folder_of, open_to_write};
use super::signals;
use super::stamp::{FileId, Stamp};
use super::temporary::{self, Temporary, write_pieces};
use crate::console::{Failure, Outcome, shown};

/// Writing this much takes no time that a person who presses Ctrl-C would notice.
const MOST_QUICK_BYTES: usize = 1 << 20;

/// Writes a run's only result.
pub fn write(inputs: &Inputs, path: &Path, bytes: &[u8]) -> Outcome {
    let write = || {
        let mut batch = Batch::new(inputs);
        batch.create(path, &[bytes])?;
        batch.commit()
    };
    // A stream can block for ever.
    if bytes.len() > MOST_QUICK_BYTES || is_stream(path) {
        return write();
    }
    signals::delayed(write).map_err(|error| Failure::writing(path, error))?
}

/// Files that are written beside their destinations, and take their places together.
///
/// Dropping it changes nothing. Symbolic links are followed, and permissions are kept. Contents
/// come in pieces, so that a large file need not be copied in memory.
pub struct Batch<'a> {
    inputs: &'a Inputs,
    waiting: IndexMap<Destination, Waiting>,
}

/// Shows when two paths of a batch are one file.
#[derive(PartialEq, Eq, Hash)]
enum Destination {
    File(FileId),
    Name(PathBuf),
}

/// Writes a file that is empty, and can read it back.
type Fill<'a> = &'a dyn Fn(&File) -> io::Result<()>;

#[derive(Clone, Copy)]
enum Contents<'a> {
    Pieces(&'a [&'a [u8]]),
    Filled(Fill<'a>),
}

struct Waiting {
    /// What messages call it.
    name: PathBuf,
    replacement: Replacement,
}

impl<'a> Batch<'a> {
    pub fn new(inputs: &'a Inputs) -> Self {
        Self {
            inputs,
            waiting: IndexMap::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Adds a result, which may not be a file that the run has read. A stream is written at once.
    pub fn create(&mut self, path: &Path, pieces: &[&[u8]]) -> Outcome {
        self.add_result(path, Contents::Pieces(pieces))
    }

    /// Adds new contents for a file that the run has read by this path.
    pub fn edit(&mut self, path: &Path, pieces: &[&[u8]]) -> Outcome {
        self.add_edit(path, Contents::Pieces(pieces))
    }

    /// Adds a new version of the `originals`: an edit if `output` is one of them, and else a result.
    pub fn revise<'p>(
        &mut self,
        originals: impl IntoIterator<Item = &'p Path>,
        output: &Path,
        pieces: &[&[u8]],
    ) -> Outcome {
        let is_output = |original: &&Path| is_same_file(original, output);
        match originals.into_iter().find(is_output) {
            Some(original) => self.edit(original, pieces),
            None => self.create(output, pieces),
        }
    }

    /// The same, for contents that `fill` writes. A stream gets them only once that has succeeded.
    pub fn revise_by(&mut self, original: &Path, output: &Path, fill: Fill) -> Outcome {
        if is_same_file(original, output) {
            self.add_edit(original, Contents::Filled(fill))
        } else {
            self.add_result(output, Contents::Filled(fill))
        }
    }

    /// Adds a result whose name comes from the input. A link of that name is replaced, not followed.
    pub fn adopt(&mut self, new: Temporary, path: &Path) -> Outcome {
        let old = fs::symlink_metadata(path).ok();
        if let Some(old) = old
            && !old.is_symlink()
        {
            self.inputs.require_unread(path)?;
            require_writable(path, &old).map_err(|error| Failure::writing(path, error))?;
        }
        let replacement = Replacement {
            new,
            destination: path.to_owned(),
            as_read: None,
            has_hard_links: false,
        };
        self.queue(Destination::Name(path.to_owned()), path, replacement)
            .map_err(|error| Failure::writing(path, error))
    }

    /// Makes the file added last executable if `model` is.
    pub fn inherit_execution(&self, model: &Path) {
        #[cfg(unix)]
        if let Some((_, last)) = self.waiting.last()
            && let new = last.replacement.new.path()
            && let (Ok(own), Ok(model)) = (fs::metadata(new), fs::metadata(model))
        {
            use std::os::unix::fs::PermissionsExt;
            let mode = own.permissions().mode();
            let where_readable = (mode & 0o444) >> 2;
            let mode = mode | (model.permissions().mode() & where_readable);
            let _ = fs::set_permissions(new, fs::Permissions::from_mode(mode));
        }
    }

    /// Puts every file in its place. If one fails, those before it get their old contents back.
    pub fn commit(self) -> Outcome {
        for Waiting { name, replacement } in self.waiting.values() {
            let checked = replacement.require_unchanged();
            checked.map_err(|error| Failure::writing(name, error))?;
        }
        temporary::uninterrupted(|| {
            let mut done = Vec::new();
            for file in self.waiting.values() {
                let mut undo = None;
                let applied = file.replacement.apply(&mut undo);
                done.extend(undo.map(|undo| (file, undo)));
                if let Err(error) = applied {
                    return Err(roll_back(&done, &file.name, &error));
                }
            }
            Ok(())
        })
    }

    fn add_result(&mut self, path: &Path, contents: Contents) -> Outcome {
        self.inputs.require_unread(path)?;
        let added = match file_behind(path) {
            Some(file) => self.add(path, file, None, contents),
            None => write_stream(path, contents),
        };
        added.map_err(|error| Failure::writing(path, error))
    }

    fn add_edit(&mut self, path: &Path, contents: Contents) -> Outcome {
        let added = match (file_behind(path), self.inputs.stamp(path)) {
            (Some(file), Some(as_read)) => self.add(path, file, Some(as_read), contents),
            _ => Err(io::Error::other("it is a stream, which cannot be edited")),
        };
        added.map_err(|error| Failure::writing(path, error))
    }

    fn add(
        &mut self,
        name: &Path,
        file: PathBuf,
        as_read: Option<Stamp>,
        contents: Contents,
    ) -> io::Result<()> {
        let old = fs::metadata(&file).ok();
        if let Some(old) = &old {
            require_writable(&file, old)?;
        }
        let destination = match old.as_ref().and_then(|old| Stamp::of(&file, old)) {
            Some(stamp) => Destination::File(stamp.id),
            None => Destination::Name(std::path::absolute(&file)?),
        };
        let fill = |new: &File| match contents {
            Contents::Pieces(pieces) => write_pieces(new, pieces),
            Contents::Filled(fill) => fill(new),
        };
        let replacement = Replacement {
            new: Temporary::file_like(old.as_ref(), folder_of(&file), fill)?,
            destination: file,
            as_read,
            has_hard_links: old.as_ref().is_some_and(has_hard_links),
        };
        self.queue(destination, name, replacement)
    }

    fn queue(
        &mut self,
        destination: Destination,
        name: &Path,
        replacement: Replacement,
    ) -> io::Result<()> {
        let Some(earlier) = self.waiting.get(&destination) else {
            let name = name.to_owned();
            self.waiting
                .insert(destination, Waiting { name, replacement });
            return Ok(());
        };
        if fs::read(earlier.replacement.new.path())? == fs::read(replacement.new.path())? {
            return Ok(());
        }
        Err(io::Error::other(format!(
            "it is the same file as {}, which gets other contents",
            shown(&earlier.name)
        )))
    }
}

/// Undoes what is done, and describes the failure that called for it.
fn roll_back(done: &[(&Waiting, Undo)], failed: &Path, cause: &io::Error) -> Failure {
    let mut message = cause.to_string();
    for (file, undo) in done.iter().rev() {
        if let Err(error) = file.replacement.revert(undo) {
            message += &format!("; cannot restore {}: {error}", shown(&file.name));
        }
    }
    Failure::writing(failed, io::Error::other(message))
}

fn is_same_file(first: &Path, second: &Path) -> bool {
    let id = |path: &Path| Some(Stamp::at(&file_behind(path)?)?.id);
    // Another program can replace the file between two looks at it.
    if first == second {
        return !is_stream(first);
    }
    id(first).is_some_and(|first| id(second) == Some(first))
}

/// A rename needs no permission on the file, and root needs none at all, so both are asked here.
fn require_writable(path: &Path, old: &Metadata) -> io::Result<()> {
    if old.is_dir() {
        return Err(io::Error::other("it is a folder"));
    }
    let is_denied = || {
        let opened = open_to_write(path);
        opened.is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
    };
    if old.permissions().readonly() || (old.is_file() && is_denied()) {
        return Err(io::Error::other("it is read-only"));
    }
    Ok(())
}

#[cfg(unix)]
fn has_hard_links(file: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(file) > 1
}

#[cfg(not(unix))]
fn has_hard_links(_: &Metadata) -> bool {
    false
}

fn write_stream(path: &Path, contents: Contents) -> io::Result<()> {
    let mut stream: Box<dyn Write> = if is_standard_stream(path) {
        Box::new(io::stdout())
    } else {
        Box::new(File::options().append(true).open(path)?)
    };
    match contents {
        Contents::Pieces(pieces) => write_pieces(&mut stream, pieces)?,
        Contents::Filled(fill) => {
            let mut copy = tempfile::tempfile()?;
            fill(&copy)?;
            copy.rewind()?;
            io::copy(&mut copy, &mut stream)?;
        }
    }
    stream.flush()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(outcome: Outcome) -> String {
        match outcome {
            Err(Failure::Input(message)) => message,
            _ => panic!("expected a failure to write"),
        }
    }

    /// The command cannot be made to fail this late, between two renames.
    #[test]
    fn a_late_failure_undoes_every_kind_of_replacement() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        for name in ["edited", "linked", "result"] {
            fs::write(path(name), "old").unwrap();
        }
        fs::hard_link(path("linked"), path("twin")).unwrap();

        let inputs = Inputs::default();
        let mut batch = Batch::new(&inputs);
        for name in ["edited", "linked"] {
            assert!(inputs.source(&path(name)).is_ok());
            assert!(batch.edit(&path(name), &[b"longer"]).is_ok());
        }
        for name in ["result", "fresh", "blocked"] {
            assert!(batch.create(&path(name), &[b"new"]).is_ok());
        }
        fs::create_dir(path("blocked")).unwrap();

        assert!(refusal(batch.commit()).contains("blocked"));
        for name in ["edited", "linked", "twin", "result"] {
            assert_eq!(fs::read_to_string(path(name)).unwrap(), "old", "{name}");
        }
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 5);
    }

    #[test]
    fn two_results_cannot_share_a_file() {
        let folder = tempfile::tempdir().unwrap();
        let inputs = Inputs::default();
        let mut batch = Batch::new(&inputs);
        assert!(batch.create(&folder.path().join("k"), &[b"object"]).is_ok());
        let second = batch.create(&folder.path().join("./k"), &[b"depfile"]);
        assert!(refusal(second).contains("the same file as"));
    }
}
