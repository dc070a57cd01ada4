//! Finds and reads input files. The path `-` is standard input.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use kdasm::{Loader, MAX_SOURCE_BYTES, Source};

use crate::console::{Console, Failure, Outcome};
use crate::mapping::Binary;

/// Enough to tell a binary from source.
const HEAD_BYTES: u64 = 32;

pub fn is_standard_stream(path: &Path) -> bool {
    path == "-"
}

/// What messages call an input.
pub fn name_of(path: &Path) -> &Path {
    if is_standard_stream(path) {
        Path::new("<stdin>")
    } else {
        path
    }
}

pub enum Input {
    Source(Source),
    Binary(Binary),
}

pub fn source(path: &Path) -> Outcome<Source> {
    read(path, |opened| {
        Ok(Source::new(name_of(path), opened.into_bytes()?))
    })
}

pub fn binary(path: &Path) -> Outcome<Binary> {
    read(path, Opened::into_binary)
}

pub fn source_or_binary(path: &Path) -> Outcome<Input> {
    read(path, |opened| {
        match kdasm::bundle::is_binary(&opened.head) {
            true => opened.into_binary().map(Input::Binary),
            false => Ok(Input::Source(Source::new(
                name_of(path),
                opened.into_bytes()?,
            ))),
        }
    })
}

fn read<T>(path: &Path, finish: impl FnOnce(Opened) -> io::Result<T>) -> Outcome<T> {
    let file = (!is_standard_stream(path))
        .then(|| File::open(path))
        .transpose();
    file.and_then(Opened::new)
        .and_then(finish)
        .map_err(|error| Failure::in_file(name_of(path), error))
}

/// A file or standard input, whose first bytes have been read.
struct Opened {
    file: Option<File>,
    /// Known for a regular file.
    size: Option<u64>,
    head: Vec<u8>,
}

impl Opened {
    fn new(file: Option<File>) -> io::Result<Self> {
        let metadata = file.as_ref().map(File::metadata).transpose()?;
        let size = metadata
            .filter(|metadata| metadata.is_file())
            .map(|metadata| metadata.len());
        let mut opened = Self {
            file,
            size,
            head: Vec::new(),
        };
        opened.read_more(HEAD_BYTES)?;
        Ok(opened)
    }

    fn read_more(&mut self, most: u64) -> io::Result<usize> {
        match &self.file {
            Some(file) => file.take(most).read_to_end(&mut self.head),
            None => io::stdin().take(most).read_to_end(&mut self.head),
        }
    }

    fn into_bytes(mut self) -> io::Result<Vec<u8>> {
        let size = self.size.unwrap_or(0);
        if size <= MAX_SOURCE_BYTES as u64 {
            self.head.reserve(size as usize);
            self.read_more(MAX_SOURCE_BYTES as u64)?;
            if self.head.len() <= MAX_SOURCE_BYTES {
                return Ok(self.head);
            }
        }
        Err(io::Error::other(format!(
            "more than {MAX_SOURCE_BYTES} bytes, the limit for source and for pipes"
        )))
    }

    fn into_binary(self) -> io::Result<Binary> {
        match (&self.file, self.size) {
            (Some(file), Some(1..)) => Binary::map(file),
            _ => self.into_bytes().map(Binary::Read),
        }
    }
}

/// Loads includes. Each file is read once, and keeps the path by which it was first reached.
pub struct Includes(RefCell<HashMap<PathBuf, Source>>);

impl Includes {
    pub fn of(root: &Source) -> Self {
        Self(RefCell::new(HashMap::from([(
            identity(root.path()),
            root.clone(),
        )])))
    }
}

impl Loader for Includes {
    fn load(&self, path: &Path) -> io::Result<Source> {
        let (identity, mut known) = (identity(path), self.0.borrow_mut());
        if let Some(source) = known.get(&identity) {
            return Ok(source.clone());
        }
        let source = Source::new(path, Opened::new(Some(File::open(path)?))?.into_bytes()?);
        known.insert(identity, source.clone());
        Ok(source)
    }
}

/// The same for all spellings of a path.
pub fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// Replaces each folder with its files that have one of the extensions and that no ignore file lists.
pub fn files(paths: &[PathBuf], extensions: &[&str], console: &mut Console) -> Vec<PathBuf> {
    let is_wanted = |path: &Path| {
        path.extension()
            .is_some_and(|found| extensions.iter().any(|wanted| found == *wanted))
    };
    let mut files = Vec::new();
    for path in paths {
        if is_standard_stream(path) || !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let before = files.len();
        for found in ignore::WalkBuilder::new(path)
            .require_git(false)
            .sort_by_file_name(Ord::cmp)
            .build()
        {
            match found {
                Ok(found)
                    if is_wanted(found.path())
                        && found.file_type().is_some_and(|kind| kind.is_file()) =>
                {
                    files.push(found.into_path());
                }
                Ok(_) => {}
                Err(error) => console.error(kdasm::printable(error.to_string().as_bytes())),
            }
        }
        if files.len() == before {
            let message = format!(
                "{} holds no .{} file",
                crate::console::shown(path),
                extensions.join(" or .")
            );
            console.say(kdasm::Severity::Warning, message);
        }
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(identity(file)));
    files
}
