//! Turns files, folders and wheels into named binaries, and opens one at a time.

use std::path::{Path, PathBuf};

use kdasm::bundle::{self, Entry};
use kdasm::query::{Search, Selection};
use kdasm::{CodeObject, Severity, printable};

use crate::binary::Binary;
use crate::console::{Console, Failure, Outcome, shown};
use crate::files::{self, Bytes, Inputs, Listed, Wheel, name_of};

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
        mut take: impl FnMut(&mut Console, Made) -> Outcome,
    ) -> Outcome {
        self.search(console, |console, binary, search| {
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
        let mut walk = Walk {
            inputs: self.inputs,
            visit: &mut |console, binary| visit(console, binary, &search),
            has_unreadable: false,
        };
        match self.start {
            Start::Paths(paths) => walk.paths(paths, console)?,
            Start::Opened(path, bytes) => walk.file(path, bytes, console)?,
        }
        // What could not be read may be where the wanted code is.
        if walk.has_unreadable {
            return Ok(());
        }
        finish(search, &subject, console)
    }
}

/// Says what was asked for and not found in the input that messages call `subject`.
pub fn finish(search: Search, subject: &str, console: &Console) -> Outcome {
    for glob in search.idle_globs() {
        let glob = printable(glob.to_string().as_bytes());
        let message = format!("{subject}: no kernel matches `{glob}`");
        console.say(Severity::Warning, message);
    }
    search
        .finish()
        .map_err(|error| Failure::NoMatch(format!("{subject}: {error}")))
}

impl Start<'_> {
    /// What a message about all the binaries calls them.
    fn subject(&self) -> String {
        match self {
            Self::Opened(path, _) => shown(name_of(path)),
            Self::Paths([path]) => shown(name_of(path)),
            Self::Paths(paths) => format!("the input ({} paths)", paths.len()),
        }
    }
}

/// Goes from paths to binaries. A failure of `visit` ends it, and a file that cannot be read does not.
struct Walk<'a> {
    inputs: &'a Inputs,
    visit: &'a mut dyn FnMut(&mut Console, &Binary) -> Outcome,
    has_unreadable: bool,
}

impl Walk<'_> {
    fn paths(&mut self, paths: &[PathBuf], console: &mut Console) -> Outcome {
        let files = files::list_all(paths, console);
        let size_of = |file: &Listed| file.size;
        console.in_parts(&files, size_of, |console, file| {
            let opened = self.open(file);
            match self.readable(opened, console)?.flatten() {
                Some(bytes) => self.file(&file.path, bytes, console),
                None => Ok(()),
            }
        })
    }

    /// A file that is named is taken whatever it holds.
    fn open(&self, file: &Listed) -> Outcome<Option<Bytes>> {
        if file.is_named || file.path.extension().is_some_and(|ending| ending == "whl") {
            return self.inputs.binary(&file.path).map(Some);
        }
        self.inputs.binary_if(&file.path, may_hold_code)
    }

    fn file(&mut self, path: &Path, bytes: Bytes, console: &mut Console) -> Outcome {
        if !files::is_wheel(&bytes) {
            return (self.visit)(console, &Binary::of_file(path, bytes));
        }
        let outcome = self.wheel(name_of(path), &bytes, console);
        bytes.require_intact().and(outcome)
    }

    fn wheel(&mut self, path: &Path, bytes: &Bytes, console: &mut Console) -> Outcome {
        let opened = Wheel::open(bytes).and_then(|mut wheel| Ok((wheel.members()?, wheel)));
        let opened = opened.map_err(|error| Failure::in_file(path, error));
        let Some((members, mut wheel)) = self.readable(opened, console)? else {
            return Ok(());
        };
        let size_of = |member: &files::Member| member.stored_size;
        console.in_parts(&members, size_of, |console, member| {
            let name = name_in_wheel(path, &member.name);
            let expanded = console.in_part(0.0..0.5, |console| {
                let progress = |done, total| console.progress(done, total);
                wheel.expand(member, may_hold_code, progress)
            });
            let expanded = expanded.map_err(|error| Failure::in_file(&name, error));
            let Some(bytes) = self.readable(expanded, console)?.flatten() else {
                return Ok(());
            };
            let binary = Binary::of_member(&name, bytes);
            console.in_part(0.5..1.0, |console| (self.visit)(console, &binary))
        })
    }

    fn readable<T>(&mut self, opened: Outcome<T>, console: &mut Console) -> Outcome<Option<T>> {
        self.has_unreadable |= opened.is_err();
        console.survive(opened)
    }
}

/// A thin archive only names files, which the walk finds by themselves.
fn may_hold_code(start: &[u8]) -> bool {
    bundle::is_binary(start) && !start.starts_with(&object::archive::THIN_MAGIC)
}

/// As Python spells it. `Path::join` would drop the wheel before a name that starts with `/`.
fn name_in_wheel(wheel: &Path, member: &str) -> PathBuf {
    let mut name = wheel.as_os_str().to_owned();
    name.push("/");
    name.push(member);
    name.into()
}
