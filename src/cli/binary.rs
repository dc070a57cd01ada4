//! Spreads the search of one binary over the cores, and reports its damage.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use kdasm::bundle::{self, Bundle, Content, Entry};
use kdasm::query::{KernelGlob, Search, Selection};
use kdasm::{CodeObject, Error, ErrorKind, Severity};
use rayon::prelude::*;

use crate::console::{Console, Failure, Outcome, counted, shown};
use crate::files::{Bytes, is_stream, name_of};
use crate::parallel;

/// Errors in the tables of one file that are shown.
const MOST_ERRORS: usize = 40;

#[derive(clap::Args)]
pub struct ArchFilter {
    /// Only the code that runs on this target, such as gfx90a:xnack- or a name from rocminfo
    #[arg(
        long,
        visible_alias = "arch-name",
        value_name = "ID",
        value_delimiter = ','
    )]
    arch: Vec<String>,
}

impl ArchFilter {
    /// Selects these targets and, if there are globs, only their kernels.
    pub fn selection<'a>(&self, kernels: impl IntoIterator<Item = &'a KernelGlob>) -> Selection {
        let mut selection = Selection::default();
        selection.targets = self.arch.clone();
        selection.kernels.extend(kernels.into_iter().cloned());
        selection
    }
}

/// Whether there is anything to check. Damage counts, unless the file is not known to be for a GPU.
pub fn has_code_object(bytes: &Bytes) -> bool {
    let release = |range| bytes.release(range);
    bundle::read_and_release(bytes, &release).any(|bundle| match bundle {
        Ok(bundle) => bundle.entries().any(|entry| match entry {
            Ok(entry) => entry.content() == Content::CodeObject,
            Err(_) => true,
        }),
        Err(error) => [ErrorKind::Damaged, ErrorKind::Elsewhere].contains(&error.kind()),
    })
}

/// A file, or a member of a wheel.
pub struct Binary<'a> {
    /// What messages call it.
    pub name: &'a Path,
    /// Where a loader would find it. A stream or a member is nowhere.
    pub path: Option<&'a Path>,
    /// The kpack archives of one family each hold some entries of the same bundles. It is the
    /// library that led to them, or else their folder.
    pub family: &'a Path,
    pub bytes: Bytes,
    pub share: Share,
}

/// Which bundles of a binary are to be read.
pub enum Share {
    All,
    /// A library's own, since its reference to kpack archives is being followed.
    WithoutReference,
    /// Those that a kpack archive has for this library.
    Only(Vec<u8>),
    /// Those that it has for any other than these.
    Except(HashSet<Vec<u8>>),
}

impl Share {
    fn has(&self, bundle: &Result<Bundle, Error>) -> bool {
        let library = match bundle {
            Ok(bundle) => bundle.member().unwrap_or_default(),
            Err(error) if error.kind() != ErrorKind::Elsewhere => return true,
            Err(_) => return !matches!(self, Self::WithoutReference),
        };
        match self {
            Self::All | Self::WithoutReference => true,
            Self::Only(wanted) => library == wanted,
            Self::Except(unwanted) => !unwanted.contains(library),
        }
    }
}

/// What became of one bundle.
struct Visited<Made> {
    made: Vec<Made>,
    damage: Vec<Error>,
    /// Where it ends in the file.
    end: usize,
}

impl<'a> Binary<'a> {
    pub fn of_file(path: &'a Path, bytes: Bytes) -> Self {
        Self {
            name: name_of(path),
            path: (!is_stream(path)).then_some(path),
            family: path.parent().unwrap_or(path),
            bytes,
            share: Share::All,
        }
    }

    /// Wheels are installed side by side, so only the path in the wheel decides the family.
    pub fn of_member(name: &'a Path, member: &'a Path, bytes: Bytes) -> Self {
        Self {
            name,
            path: None,
            family: member.parent().unwrap_or(member),
            bytes,
            share: Share::All,
        }
    }

    /// Whether the user named this binary and nothing else, so that results need not name it.
    pub fn is_all_of(&self, paths: &[PathBuf]) -> bool {
        matches!(paths, [only] if name_of(only) == self.name)
    }

    pub fn failure(&self, cause: impl std::fmt::Display) -> Failure {
        Failure::in_file(self.name, cause)
    }

    /// Runs `work` on each wanted entry, in parallel, and `take` on the results in order.
    ///
    /// Damage is reported and passed over.
    pub fn visit_entries<Made: Send>(
        &self,
        search: &Search,
        console: &mut Console,
        work: impl Fn(&Entry) -> Made + Sync,
        take: impl FnMut(&mut Console, Made) -> Outcome,
    ) -> Outcome {
        let work_on_all = |entries: &[Entry]| entries.iter().map(&work).collect();
        self.visit(search, console, work_on_all, take)
    }

    /// The same for each wanted code object, with only its wanted kernels.
    pub fn visit_objects<Made: Send>(
        &self,
        search: &Search,
        console: &mut Console,
        work: impl Fn(&Entry, &CodeObject) -> Made + Sync,
        mut take: impl FnMut(&mut Console, Made) -> Outcome,
    ) -> Outcome {
        let work_on_one = |entry: &Entry| -> Result<Option<Made>, Error> {
            let object = search.code_object(entry)?;
            Ok(object.map(|object| work(entry, &object)))
        };
        let work_on_all = |entries: &[Entry]| match entries {
            [only] => vec![work_on_one(only)],
            _ => entries.par_iter().map(work_on_one).collect(),
        };
        self.visit(search, console, work_on_all, |console, made| match made {
            Ok(Some(made)) => take(console, made),
            Ok(None) => Ok(()),
            Err(damage) => {
                self.report(&damage, console);
                Ok(())
            }
        })
    }

    fn visit<Made: Send>(
        &self,
        search: &Search,
        console: &mut Console,
        work: impl Fn(&[Entry]) -> Vec<Made> + Sync,
        mut take: impl FnMut(&mut Console, Made) -> Outcome,
    ) -> Outcome {
        let mut errors = 0;
        let release = |range| self.bytes.release(range);
        let bundles = bundle::read_and_release(&self.bytes, &release);
        let outcome = parallel::in_order_by_size(
            bundles.filter(|bundle| self.share.has(bundle)),
            |bundle| bundle.as_ref().map_or(0, Bundle::expanded_size),
            |bundle| self.visit_bundle(search, &bundle, &work),
            |visited| {
                for damage in &visited.damage {
                    errors += 1;
                    if errors <= MOST_ERRORS {
                        self.report(damage, console);
                    }
                }
                console.progress(visited.end, self.bytes.len());
                for made in visited.made {
                    take(console, made)?;
                }
                Ok(())
            },
        );
        // A file that changed is the cause of whatever else went wrong.
        self.bytes.require_intact().and(outcome)?;
        if errors > MOST_ERRORS {
            let omitted = counted(errors - MOST_ERRORS, "more error");
            let message = format!("{}: {omitted} not shown", shown(self.name));
            console.say(Severity::Note, message);
        }
        Ok(())
    }

    fn visit_bundle<Made>(
        &self,
        search: &Search,
        bundle: &Result<Bundle, Error>,
        work: impl Fn(&[Entry]) -> Vec<Made>,
    ) -> Visited<Made> {
        let mut wanted = Vec::new();
        let mut damage = Vec::new();
        for entry in search.entries(bundle) {
            match entry {
                Ok(entry) => wanted.push(entry),
                Err(error) => damage.push(error),
            }
        }
        let made = work(&wanted);
        let end = match bundle {
            Ok(bundle) => {
                self.bytes.release(bundle.range());
                bundle.range().end
            }
            Err(error) => error.offset().unwrap_or(0),
        };
        Visited { made, damage, end }
    }

    fn report(&self, damage: &Error, console: &mut Console) {
        console.error(format_args!("{}: {damage}", shown(self.name)));
    }
}
