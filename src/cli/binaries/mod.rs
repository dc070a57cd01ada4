//! Turns files, folders and wheels into named binaries, and opens one at a time.

mod kpack;
mod walk;

use std::path::{Path, PathBuf};

use kdasm::bundle::Entry;
use kdasm::query::{Search, Selection};
use kdasm::{CodeObject, Severity};

use self::walk::Walk;
use crate::binary::Binary;
use crate::console::{Console, Failure, Outcome, shown};
use crate::files::{Bytes, Inputs, name_of};

/// The binaries that the paths of a command line stand for, and which of their code is wanted.
pub struct Binaries<'a> {
    inputs: &'a Inputs,
    start: Start<'a>,
    selection: Selection,
}

enum Start<'a> {
    Paths(&'a [PathBuf]),
    Opened(&'a Path, Bytes),
}

impl<'a> Binaries<'a> {
    pub fn at(inputs: &'a Inputs, paths: &'a [PathBuf], selection: Selection) -> Self {
        Self {
            inputs,
            start: Start::Paths(paths),
            selection,
        }
    }

    /// For a file that had to be opened to tell it from source.
    pub fn in_file(inputs: &'a Inputs, path: &'a Path, bytes: Bytes, selection: Selection) -> Self {
        Self {
            inputs,
            start: Start::Opened(path, bytes),
            selection,
        }
    }

    /// Runs `work` on each wanted entry, in parallel, and `take` on the results in order.
    ///
    /// Damage and unreadable files are reported and passed over. It fails if no binary has an
    /// entry that is wanted.
    pub fn visit_entries<Made: Send>(
        self,
        console: &mut Console,
        work: impl Fn(&Binary, &Entry) -> Made + Sync,
        mut take: impl FnMut(&mut Console, Made) -> Outcome,
    ) -> Outcome {
        self.search(console, |console, binary, search| {
            binary.visit_entries(search, console, |entry| work(binary, entry), &mut take)
        })
    }

    /// The same for each wanted code object, with only its wanted kernels.
    pub fn visit_objects<Made: Send>(
        self,
        console: &mut Console,
        work: impl Fn(&Binary, &Entry, &CodeObject) -> Made + Sync,
        take: impl FnMut(&mut Console, Made) -> Outcome,
    ) -> Outcome {
        self.visit_files_and_objects(console, |_| None, work, take)
    }

    /// The same, with `work_on_file` run on each binary before its code objects.
    pub fn visit_files_and_objects<Made: Send>(
        self,
        console: &mut Console,
        work_on_file: impl Fn(&Binary) -> Option<Made>,
        work: impl Fn(&Binary, &Entry, &CodeObject) -> Made + Sync,
        mut take: impl FnMut(&mut Console, Made) -> Outcome,
    ) -> Outcome {
        self.search(console, |console, binary, search| {
            if let Some(made) = work_on_file(binary) {
                take(console, made)?;
            }
            let work = |entry: &Entry, object: &CodeObject| work(binary, entry, object);
            binary.visit_objects(search, console, work, &mut take)
        })
    }

    /// As [`visit_objects`](Self::visit_objects), within a search that the caller finishes.
    ///
    /// Returns whether everything could be read.
    pub fn continue_search<Made: Send>(
        self,
        search: &Search,
        console: &mut Console,
        work: impl Fn(&Binary, &Entry, &CodeObject) -> Made + Sync,
        mut take: impl FnMut(&mut Console, Made) -> Outcome,
    ) -> Outcome<bool> {
        self.start.walk(self.inputs, console, |console, binary| {
            let work = |entry: &Entry, object: &CodeObject| work(binary, entry, object);
            binary.visit_objects(search, console, work, &mut take)
        })
    }

    fn search(
        self,
        console: &mut Console,
        mut visit: impl FnMut(&mut Console, &Binary, &Search) -> Outcome,
    ) -> Outcome {
        let search = Search::new(&self.selection);
        let subject = self.start.subject();
        let visit = |console: &mut Console, binary: &Binary| visit(console, binary, &search);
        // What could not be read may be where the wanted code is.
        if !self.start.walk(self.inputs, console, visit)? {
            return Ok(());
        }
        finish(search, &subject, console)
    }
}

/// Says what was asked for and not found in the input that messages call `subject`.
pub fn finish(search: Search, subject: &str, console: &Console) -> Outcome {
    let warnings = search.warnings();
    let failure = if search.has_code() {
        Failure::NoMatch
    } else {
        Failure::Input
    };
    let finished = search.finish();
    finished.map_err(|error| failure(format!("{subject}: {error}")))?;
    for warning in warnings {
        console.say(Severity::Warning, format!("{subject}: {warning}"));
    }
    Ok(())
}

impl Start<'_> {
    /// Whether everything could be read.
    fn walk(
        self,
        inputs: &Inputs,
        console: &mut Console,
        mut visit: impl FnMut(&mut Console, &Binary) -> Outcome,
    ) -> Outcome<bool> {
        let mut walk = Walk::new(inputs, &mut visit);
        match self {
            Self::Paths(paths) => walk.paths(paths, console)?,
            Self::Opened(path, bytes) => walk.file(path, bytes, console)?,
        }
        walk.finish(console)
    }

    /// What a message about all the binaries calls them.
    fn subject(&self) -> String {
        match self {
            Self::Opened(path, _) => shown(name_of(path)),
            Self::Paths([path]) => shown(name_of(path)),
            Self::Paths(paths) => format!("the input ({} paths)", paths.len()),
        }
    }
}
