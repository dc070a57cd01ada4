//! Reads files, and remembers each as it was.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use indexmap::IndexMap;
use kdasm::{Loader, MAX_SOURCE_BYTES, Source};

use super::mapping::Bytes;
use super::paths::{canonical, is_standard_stream, is_stream, name_of};
use super::stamp::{FileId, Stamp};
use super::wheel::is_wheel;
use crate::console::{Failure, Outcome, shown};
use crate::parallel::lock;

/// Enough to tell a binary from source.
pub(super) const HEAD_BYTES: u64 = 32;

/// A smaller binary is read, which takes less time than to map and watch it.
const LEAST_MAPPED_BYTES: u64 = 256 * 1024;

/// The files that a run has read. Threads can share it.
#[derive(Default)]
pub struct Inputs(Mutex<Record>);

#[derive(Default)]
struct Record {
    /// Each regular file as it was when that path was first opened, in the order of reading.
    stamps: IndexMap<PathBuf, Stamp>,
    names: HashMap<FileId, PathBuf>,
    /// The canonical paths of what an assembly has included.
    included: HashSet<PathBuf>,
    /// Edits that later reads see, by canonical path.
    unsaved: IndexMap<PathBuf, Source>,
}

pub enum Input {
    Source(Source),
    Binary(Bytes),
}

impl Inputs {
    pub fn source(&self, path: &Path) -> Outcome<Source> {
        self.read(path, |opened| self.finish_source(opened))
    }

    pub fn binary(&self, path: &Path) -> Outcome<Bytes> {
        self.read(path, |opened| opened.into_binary())
    }

    pub fn source_or_binary(&self, path: &Path) -> Outcome<Input> {
        self.read(path, |opened| {
            if is_binary(&opened.bytes) {
                opened.into_binary().map(Input::Binary)
            } else {
                self.finish_source(opened).map(Input::Source)
            }
        })
    }

    /// `None` for a file whose first bytes are not wanted, of which no more is read.
    pub fn binary_if(
        &self,
        path: &Path,
        is_wanted: impl Fn(&[u8]) -> bool,
    ) -> Outcome<Option<Bytes>> {
        self.read(path, |opened| match is_wanted(&opened.bytes) {
            true => opened.into_binary().map(Some),
            false => Ok(None),
        })
    }

    /// The loader for what `root` includes.
    pub fn includes_of(&self, root: &Source) -> impl Loader + use<'_> {
        Includes {
            inputs: self,
            root: root.clone(),
            known: RefCell::default(),
        }
    }

    /// Whether an assembly has included this file.
    pub fn was_included(&self, path: &Path) -> bool {
        let path = canonical(path);
        self.record().included.contains(&path)
    }

    /// Makes later reads of a file give this text, as if it had been saved.
    pub fn keep_unsaved(&self, edited: &Source) {
        let mut record = self.record();
        let slot = record.unsaved.entry(canonical(edited.path()));
        let unsaved = slot.or_insert_with(|| edited.clone());
        // The first path stays, since its stamp is that of the text that the edits started from.
        *unsaved = Source::new(unsaved.path(), edited.text());
    }

    pub fn is_unsaved(&self, path: &Path) -> bool {
        self.record().unsaved.contains_key(&canonical(path))
    }

    /// The latest text of each file that [`keep_unsaved`](Self::keep_unsaved) was given.
    pub fn unsaved(&self) -> Vec<Source> {
        self.record().unsaved.values().cloned().collect()
    }

    /// The regular files, in the order of reading.
    pub fn paths(&self) -> Vec<PathBuf> {
        let record = self.record();
        let named = record
            .stamps
            .keys()
            .filter(|path| !is_standard_stream(path));
        named.cloned().collect()
    }

    /// Refuses to write a result over a file that has been read, under any of its names.
    pub fn require_unread(&self, output: &Path) -> Outcome {
        if is_standard_stream(output) {
            return Ok(());
        }
        let Some(stamp) = Stamp::at(output) else {
            return Ok(());
        };
        match self.record().names.get(&stamp.id) {
            Some(input) => Err(Failure::usage(format!(
                "the output names the input {}, which would be lost",
                shown(name_of(input))
            ))),
            None => Ok(()),
        }
    }

    /// The file at `path` as it was when it was read.
    pub(super) fn stamp(&self, path: &Path) -> Option<Stamp> {
        self.record().stamps.get(path).cloned()
    }

    fn read<T>(&self, path: &Path, finish: impl FnOnce(Opened) -> io::Result<T>) -> Outcome<T> {
        let file = if is_standard_stream(path) {
            standard_input()
        } else {
            File::open(path)
        };
        file.and_then(|file| self.start(path, file))
            .and_then(finish)
            .map_err(|error| Failure::in_file(name_of(path), error))
    }

    /// The stamp is taken before the first read, so a change during the reading counts too.
    fn start<'p>(&self, path: &'p Path, file: File) -> io::Result<Opened<'p>> {
        let stamp = Stamp::of(path, &file.metadata()?);
        if let Some(stamp) = &stamp {
            let mut record = self.record();
            record.stamps.entry(path.into()).or_insert(stamp.clone());
            record.names.entry(stamp.id.clone()).or_insert(path.into());
        }
        let mut bytes = Vec::new();
        (&file).take(HEAD_BYTES).read_to_end(&mut bytes)?;
        Ok(Opened {
            path,
            file,
            stamp,
            bytes,
        })
    }

    fn finish_source(&self, opened: Opened) -> io::Result<Source> {
        let name = name_of(opened.path);
        match self.unsaved_text(opened.path) {
            Some(text) => Ok(Source::new(name, text)),
            None => Ok(Source::new(name, opened.into_bytes()?)),
        }
    }

    fn unsaved_text(&self, path: &Path) -> Option<Vec<u8>> {
        let record = self.record();
        if record.unsaved.is_empty() {
            return None;
        }
        Some(record.unsaved.get(&canonical(path))?.text().to_vec())
    }

    fn record(&self) -> MutexGuard<'_, Record> {
        lock(&self.0)
    }
}

/// Whether a regular file is there that is no binary. This does not make it an input.
pub fn is_text_file(path: &Path) -> bool {
    if is_stream(path) {
        return false;
    }
    let mut head = Vec::new();
    let read = File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
    read.is_ok() && !is_binary(&head)
}

fn is_binary(start: &[u8]) -> bool {
    kdasm::bundle::is_binary(start) || is_wheel(start)
}

/// As a file, so that one which the shell redirected is known for an input.
fn standard_input() -> io::Result<File> {
    #[cfg(unix)]
    let owned = std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned();
    #[cfg(windows)]
    let owned = std::os::windows::io::AsHandle::as_handle(&io::stdin()).try_clone_to_owned();
    owned.map(File::from)
}

/// A file or stream whose first bytes have been read.
struct Opened<'p> {
    path: &'p Path,
    file: File,
    /// A regular file has one.
    stamp: Option<Stamp>,
    bytes: Vec<u8>,
}

impl Opened<'_> {
    fn into_bytes(mut self) -> io::Result<Vec<u8>> {
        let too_large = || {
            io::Error::other(format!(
                "more than {MAX_SOURCE_BYTES} bytes, the limit for source and for pipes"
            ))
        };
        let size = self.stamp.map_or(0, |stamp| stamp.size);
        if size > MAX_SOURCE_BYTES as u64 {
            return Err(too_large());
        }
        self.bytes.reserve(size as usize);
        let mut rest = self.file.take(MAX_SOURCE_BYTES as u64);
        rest.read_to_end(&mut self.bytes)?;
        if self.bytes.len() > MAX_SOURCE_BYTES {
            return Err(too_large());
        }
        Ok(self.bytes)
    }

    fn into_binary(self) -> io::Result<Bytes> {
        // Standard input need not stand at the start of its file.
        let can_map = !is_standard_stream(self.path);
        match &self.stamp {
            Some(stamp) if can_map && stamp.size >= LEAST_MAPPED_BYTES => {
                Bytes::map(&self.file, self.path, stamp)
            }
            _ => self.into_bytes().map(Bytes::Read),
        }
    }
}

/// Each file is read once, and keeps the path by which it was first reached.
struct Includes<'a> {
    inputs: &'a Inputs,
    root: Source,
    /// By canonical path. Empty until something is included.
    known: RefCell<HashMap<PathBuf, Source>>,
}

impl Loader for Includes<'_> {
    fn load(&self, path: &Path) -> io::Result<Source> {
        let mut known = self.known.borrow_mut();
        if known.is_empty() {
            known.insert(canonical(self.root.path()), self.root.clone());
        }
        let key = canonical(path);
        if let Some(source) = known.get(&key) {
            return Ok(source.clone());
        }
        let opened = self.inputs.start(path, File::open(path)?)?;
        let source = self.inputs.finish_source(opened)?;
        self.inputs.record().included.insert(key.clone());
        known.insert(key, source.clone());
        Ok(source)
    }

    fn is_same_file(&self, one: &Path, other: &Path) -> bool {
        one == other || canonical(one) == canonical(other)
    }
}
