//! Goes from paths to binaries: into folders and wheels, and from a library to its kpack archives.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use kdasm::bundle::{self, KpackReference};

use super::kpack::{self, Holdings};
use crate::binary::{Binary, Share};
use crate::console::{Console, Failure, Outcome};
use crate::files::{self, Bytes, Inputs, Listed, Member, Wheel, name_of};

type Visit<'a> = &'a mut dyn FnMut(&mut Console, &Binary) -> Outcome;

/// A failure of `visit` ends it, and a file that cannot be read does not.
pub struct Walk<'a> {
    inputs: &'a Inputs,
    visit: Visit<'a>,
    has_unreadable: bool,
    /// For each kpack archive, the libraries whose code has been read by way of their reference.
    followed: HashMap<PathBuf, HashSet<Vec<u8>>>,
    /// References in wheels and streams. Their archives can be in any input, so they wait for the end.
    waiting: Vec<(PathBuf, KpackReference)>,
    holdings: Holdings,
}

impl<'a> Walk<'a> {
    pub fn new(inputs: &'a Inputs, visit: Visit<'a>) -> Self {
        Self {
            inputs,
            visit,
            has_unreadable: false,
            followed: HashMap::new(),
            waiting: Vec::new(),
            holdings: Holdings::default(),
        }
    }

    pub fn paths(&mut self, paths: &[PathBuf], console: &mut Console) -> Outcome {
        let mut files = files::list_all(paths, console);
        // An archive comes after the libraries, and gives only what none of them has led to.
        files.sort_by_key(|file| has_ending(&file.path, "kpack"));
        let size_of = |file: &Listed| file.size;
        console.in_parts(&files, size_of, |console, file| {
            let opened = self.open(file);
            match self.readable(opened, console)?.flatten() {
                Some(bytes) => self.file(&file.path, bytes, console),
                None => Ok(()),
            }
        })
    }

    pub fn file(&mut self, path: &Path, bytes: Bytes, console: &mut Console) -> Outcome {
        if files::is_wheel(&bytes) {
            let outcome = self.wheel(name_of(path), &bytes, console);
            return bytes.require_intact().and(outcome);
        }
        let mut binary = Binary::of_file(path, bytes);
        if let Some(libraries) = self.followed.get(&files::canonical(path)) {
            binary.share = Share::Except(libraries.clone());
        }
        self.binary(binary, console)
    }

    /// Whether everything could be read.
    pub fn finish(mut self, console: &mut Console) -> Outcome<bool> {
        for (name, reference) in std::mem::take(&mut self.waiting) {
            let advice = "also name the wheels or archives that have it";
            let held = self.holdings.require(&reference, &name, advice);
            self.readable(held, console)?;
        }
        Ok(!self.has_unreadable)
    }

    /// A file that is named is taken whatever it holds.
    fn open(&self, file: &Listed) -> Outcome<Option<Bytes>> {
        if file.is_named || has_ending(&file.path, "whl") {
            return self.inputs.binary(&file.path).map(Some);
        }
        self.inputs.binary_if(&file.path, may_hold_code)
    }

    fn wheel(&mut self, path: &Path, bytes: &Bytes, console: &mut Console) -> Outcome {
        let opened = Wheel::open(bytes).and_then(|mut wheel| Ok((wheel.members()?, wheel)));
        let opened = opened.map_err(|error| Failure::in_file(path, error));
        let Some((members, mut wheel)) = self.readable(opened, console)? else {
            return Ok(());
        };
        let size_of = |member: &Member| member.stored_size;
        console.in_parts(&members, size_of, |console, member| {
            let name = name_in_wheel(path, &member.name);
            if has_ending(&name, "whl") {
                let refusal = Failure::in_file(&name, "a wheel in a zip file; unpack it first");
                return self.readable::<()>(Err(refusal), console).map(drop);
            }
            let expanded = console.in_part(0.0..0.5, |console| {
                let progress = |done, total| console.progress(done, total);
                wheel.expand(member, may_hold_code, progress)
            });
            let expanded = expanded.map_err(|error| Failure::in_file(&name, error));
            let Some(bytes) = self.readable(expanded, console)?.flatten() else {
                return Ok(());
            };
            let binary = Binary::of_member(&name, Path::new(&member.name), bytes);
            console.in_part(0.5..1.0, |console| self.binary(binary, console))
        })
    }

    fn binary(&mut self, mut binary: Binary, console: &mut Console) -> Outcome {
        if bundle::is_kpack(&binary.bytes) {
            self.holdings.add(&binary.bytes);
        }
        let Some(reference) = bundle::kpack_reference(&binary.bytes) else {
            return (self.visit)(console, &binary);
        };
        binary.share = Share::WithoutReference;
        console.in_part(0.0..0.0, |console| (self.visit)(console, &binary))?;
        match binary.path {
            Some(path) => self.follow(&reference, path, console),
            None => {
                self.waiting.push((binary.name.to_owned(), reference));
                Ok(())
            }
        }
    }

    fn follow(
        &mut self,
        reference: &KpackReference,
        library: &Path,
        console: &mut Console,
    ) -> Outcome {
        let archives = Vec::from_iter(kpack::archives_for(reference, library));
        let mut holdings = Holdings::default();
        let same_size = |_: &PathBuf| 1;
        console.in_parts(&archives, same_size, |console, archive| {
            let name = files::from_working_folder(archive);
            let opened = self.inputs.binary_if(&name, bundle::is_kpack);
            let Some(bytes) = self.readable(opened, console)?.flatten() else {
                return Ok(());
            };
            holdings.add(&bytes);
            let followed = self.followed.entry(archive.clone()).or_default();
            followed.insert(reference.library.clone());
            let mut binary = Binary::of_file(&name, bytes);
            binary.share = Share::Only(reference.library.clone());
            binary.family = library;
            (self.visit)(console, &binary)
        })?;
        let advice = "install them, or list them in ROCM_KPACK_PATH";
        let held = holdings.require(reference, library, advice);
        self.readable(held, console).map(drop)
    }

    fn readable<T>(&mut self, opened: Outcome<T>, console: &mut Console) -> Outcome<Option<T>> {
        self.has_unreadable |= opened.is_err();
        console.survive(opened)
    }
}

fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|own| own == ending)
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
