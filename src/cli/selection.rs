//! Chooses entries by `--arch` and kernels by `--kernel`, and says what there is when none is chosen.

use std::collections::BTreeSet;
use std::path::Path;

use globset::{Glob, GlobMatcher};
use kdasm::Severity;
use kdasm::bundle::{self, Bundle, Entry};

use crate::console::{Console, Failure, Outcome, counted, shown};
use crate::input::{self, name_of};
use crate::mapping::Binary;
use crate::parallel;
use crate::view::names::{self, Detail};

/// Targets that one message lists, and errors that are shown for one file.
const MOST_LISTED: usize = 40;

#[derive(clap::Args, Default)]
pub struct ArchFilter {
    /// Only the code that runs on this target, such as gfx90a or gfx90a:xnack-
    #[arg(
        long,
        visible_alias = "arch-name",
        value_name = "ID",
        value_delimiter = ','
    )]
    arch: Vec<String>,
}

impl ArchFilter {
    fn admits(&self, entry: &Entry) -> bool {
        self.arch.is_empty() || self.arch.iter().any(|request| entry.matches(request))
    }
}

/// A glob for kernel names.
#[derive(Clone)]
pub struct KernelGlob(GlobMatcher);

impl KernelGlob {
    pub fn parse(text: &str) -> Result<Self, globset::Error> {
        Ok(Self(Glob::new(text)?.compile_matcher()))
    }

    /// A C++ kernel goes by its symbol, by its name, and by its whole signature.
    pub fn matches(&self, symbol: &[u8]) -> bool {
        let matches = |name: &str| self.0.is_match(name) || name == self.0.glob().glob();
        matches(&String::from_utf8_lossy(symbol))
            || [Detail::Name, Detail::Signature]
                .into_iter()
                .filter_map(|detail| names::demangled(symbol, detail))
                .any(|name| matches(&name))
    }

    pub fn found_nothing(&self, path: &Path) -> Failure {
        let glob = kdasm::printable(self.0.glob().glob().as_bytes());
        Failure::in_file(
            path,
            format!("no kernel matches `{glob}`; `kdasm dump` lists them"),
        )
    }
}

/// A binary, and which of its entries are wanted.
pub struct Selection<'a> {
    pub path: &'a Path,
    pub bytes: Binary,
    filter: &'a ArchFilter,
}

/// What became of one bundle.
struct Visited<Made> {
    made: Vec<Made>,
    damage: Vec<kdasm::Error>,
    /// The targets of the entries that are not wanted.
    passed_over: Vec<String>,
    end: usize,
}

impl<'a> Selection<'a> {
    pub fn open(path: &'a Path, filter: &'a ArchFilter) -> Outcome<Self> {
        Ok(Self::new(path, input::binary(path)?, filter))
    }

    pub fn new(path: &'a Path, bytes: Binary, filter: &'a ArchFilter) -> Self {
        Self {
            path: name_of(path),
            bytes,
            filter,
        }
    }

    /// Runs `work` on each bundle's wanted entries, in parallel, and `take` on the results in order.
    ///
    /// `work` gives one result for each entry. Damage is reported and passed over. It fails if no
    /// entry is wanted.
    pub fn visit<Made: Send>(
        &self,
        console: &mut Console,
        work: impl Fn(&[Entry]) -> Vec<Made> + Sync,
        mut take: impl FnMut(&mut Console, Made) -> Outcome,
    ) -> Outcome {
        let (mut wanted, mut errors, mut passed_over) = (0, 0, BTreeSet::new());
        let visit = |bundle: Result<Bundle, kdasm::Error>| match bundle {
            Ok(bundle) => self.visit_bundle(&bundle, &work),
            Err(error) => {
                let end = error.offset().unwrap_or(0);
                Visited {
                    made: Vec::new(),
                    damage: vec![error],
                    passed_over: Vec::new(),
                    end,
                }
            }
        };
        parallel::in_order(bundle::read(&self.bytes), visit, |visited| {
            for error in visited
                .damage
                .iter()
                .take(MOST_LISTED.saturating_sub(errors))
            {
                console.error(format_args!("{}: {error}", shown(self.path)));
            }
            errors += visited.damage.len();
            wanted += visited.made.len();
            passed_over.extend(visited.passed_over);
            console.progress(visited.end, self.bytes.len());
            visited
                .made
                .into_iter()
                .try_for_each(|made| take(console, made))
        })?;
        if errors > MOST_LISTED {
            let omitted = counted(errors - MOST_LISTED, "more error");
            console.say(
                Severity::Note,
                format_args!("{}: {omitted} not shown", shown(self.path)),
            );
        }
        let is_explained = errors > 0 && passed_over.is_empty();
        if wanted > 0 || is_explained {
            Ok(())
        } else {
            Err(self.found_nothing(passed_over))
        }
    }

    fn visit_bundle<Made>(
        &self,
        bundle: &Bundle,
        work: impl Fn(&[Entry]) -> Vec<Made>,
    ) -> Visited<Made> {
        let (mut wanted, mut passed_over, mut damage) = (Vec::new(), Vec::new(), Vec::new());
        for entry in bundle.entries() {
            match entry {
                Ok(entry) if self.filter.admits(&entry) => wanted.push(entry),
                Ok(entry) => passed_over.push(entry.target().to_owned()),
                Err(error) => damage.push(error),
            }
        }
        let made = work(&wanted);
        self.bytes.release(bundle.range());
        Visited {
            made,
            damage,
            passed_over,
            end: bundle.range().end,
        }
    }

    fn found_nothing(&self, mut targets: BTreeSet<String>) -> Failure {
        targets.remove("");
        if targets.is_empty() {
            return Failure::in_file(self.path, "there is no device code in it");
        }
        let listed: Vec<&str> = targets
            .iter()
            .map(String::as_str)
            .take(MOST_LISTED)
            .collect();
        let message = format!(
            "no entry matches `{}`; it has {}",
            self.filter.arch.join(","),
            listed.join(", ")
        );
        Failure::in_file(self.path, kdasm::printable(message.as_bytes()))
    }
}
