//! Finds the files in folders that are kdasm's business, and what each is there for.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use kdasm::Severity;
use rayon::prelude::*;

use super::Project;
use super::includes::{IncludeGraph, Reach};
use crate::console::{Console, Outcome, shown};
use crate::files;

const SOURCE_ENDINGS: [&str; 5] = [".s", ".S", ".asm", ".amdgcn", ".s.txt"];
const FRAGMENT_ENDING: &str = ".inc";

pub struct File {
    pub path: PathBuf,
    pub role: Role,
}

impl File {
    fn at(path: PathBuf) -> Self {
        let role = Role::Other;
        Self { path, role }
    }

    /// Whether it is named like a source of its own, although another includes it.
    pub fn is_included_source(&self) -> bool {
        self.role == Role::Fragment && is_named_like_source(&self.path)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// The user has named it, so it is taken whatever it holds.
    Named,
    /// AMDGPU assembly that no other source includes.
    Source,
    /// AMDGPU assembly that is only meant to be included.
    Fragment,
    /// Named like assembly, but for another processor or in another language.
    Foreign,
    /// Not named like assembly. It may be a binary.
    Other,
}

/// A file that may be assembly.
struct Candidate {
    canonical: PathBuf,
    can_stand_alone: bool,
    reach: Reach,
}

impl Project {
    /// Replaces each folder with its files, but for those that are excluded or that an ignore file lists.
    pub fn discover(&self, paths: &[PathBuf], console: &mut Console) -> Outcome<Vec<File>> {
        let mut files = self.files_under(paths, console)?;
        if files.iter().all(|file| file.role == Role::Named) {
            return Ok(files);
        }
        let graph = IncludeGraph::new(&self.inputs);
        let candidates = files
            .par_iter()
            .map(|file| self.candidate(&file.path, &graph));
        let candidates: Vec<Option<Candidate>> = candidates.collect::<Outcome<_>>()?;
        let inclusion = Inclusion::among(candidates.iter().flatten());
        for (file, candidate) in std::iter::zip(&mut files, &candidates) {
            let (Role::Other, Some(candidate)) = (file.role, candidate) else {
                continue;
            };
            file.role = inclusion.role_of(candidate);
            if file.role == Role::Foreign && candidate.can_stand_alone {
                warn_of_missing_include(&file.path, &candidate.reach, console);
            }
        }
        Ok(files)
    }

    /// Whether a file is AMDGPU assembly, and not named like one that is only meant to be included.
    pub fn is_source(&self, path: &Path) -> Outcome<bool> {
        let reach = self.reach(path, &IncludeGraph::new(&self.inputs))?;
        Ok(reach.is_amdgpu && !ends_in(path, FRAGMENT_ENDING))
    }

    fn files_under(&self, paths: &[PathBuf], console: &mut Console) -> Outcome<Vec<File>> {
        let mut found: IndexMap<PathBuf, File> = IndexMap::new();
        for path in paths {
            if !files::is_folder(path) {
                let entry = found.entry(files::canonical(path));
                entry.or_insert(File::at(path.clone())).role = Role::Named;
                continue;
            }
            for path in files::walk(path, self.configs.exclusion(path)?, console) {
                found
                    .entry(files::canonical(&path))
                    .or_insert(File::at(path));
            }
        }
        Ok(found.into_values().collect())
    }

    fn candidate(&self, path: &Path, graph: &IncludeGraph<'_>) -> Outcome<Option<Candidate>> {
        let can_stand_alone = is_named_like_source(path);
        if !(can_stand_alone || ends_in(path, FRAGMENT_ENDING)) || files::is_stream(path) {
            return Ok(None);
        }
        Ok(Some(Candidate {
            canonical: files::canonical(path),
            can_stand_alone,
            reach: self.reach(path, graph)?,
        }))
    }
}

fn is_named_like_source(path: &Path) -> bool {
    SOURCE_ENDINGS.iter().any(|ending| ends_in(path, ending))
}

fn ends_in(path: &Path, ending: &str) -> bool {
    path.as_os_str()
        .as_encoded_bytes()
        .ends_with(ending.as_bytes())
}

/// Which files AMDGPU assembly includes.
struct Inclusion<'a> {
    by_any: HashSet<&'a Path>,
    /// Sources that include each other in a circle are left out, so that they are still checked.
    by_sources: HashSet<&'a Path>,
}

impl<'a> Inclusion<'a> {
    fn among(candidates: impl Iterator<Item = &'a Candidate>) -> Self {
        let mut inclusion = Self {
            by_any: HashSet::new(),
            by_sources: HashSet::new(),
        };
        for candidate in candidates.filter(|candidate| candidate.reach.is_amdgpu) {
            let included = candidate.reach.included.iter().map(PathBuf::as_path);
            inclusion.by_any.extend(included.clone());
            if candidate.can_stand_alone {
                let is_outside_circle = |path: &&Path| !candidate.reach.circle.contains(*path);
                inclusion
                    .by_sources
                    .extend(included.filter(is_outside_circle));
            }
        }
        inclusion
    }

    fn role_of(&self, candidate: &Candidate) -> Role {
        let path = candidate.canonical.as_path();
        if !candidate.reach.is_amdgpu && !self.by_any.contains(path) {
            Role::Foreign
        } else if candidate.can_stand_alone && !self.by_sources.contains(path) {
            Role::Source
        } else {
            Role::Fragment
        }
    }
}

fn warn_of_missing_include(path: &Path, reach: &Reach, console: &Console) {
    let Some(missing) = &reach.missing else {
        return;
    };
    let message = format!(
        "{} is left alone: it shows no AMDGPU assembly, and `{}`, which it includes, is not found",
        shown(path),
        shown(missing)
    );
    console.say(Severity::Warning, message);
}
