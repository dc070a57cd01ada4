//! `kdasm check --fix`.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use kdasm::{Loader, Options, Rewrite, Severity, Source};

use super::Checker;
use crate::console::{Console, Failure, Outcome, shown};
use crate::files::{self, Batch, Input};

pub(super) struct Fixer<'a> {
    checker: &'a Checker,
    sources: Vec<&'a Path>,
    /// For each source, the canonical paths of itself and of all that it can include.
    reaches: OnceCell<Vec<HashSet<PathBuf>>>,
}

impl<'a> Fixer<'a> {
    pub fn new(checker: &'a Checker, sources: Vec<&'a Path>) -> Self {
        Self {
            checker,
            sources,
            reaches: OnceCell::new(),
        }
    }

    /// Files can share an include, so each must see the fixes of those before it.
    pub fn fix_all(&self, console: &Console) -> Outcome {
        let inputs = &self.checker.project.inputs;
        for path in &self.sources {
            match self.fix(path, console) {
                // Such a file is reported when it is checked.
                Ok(()) | Err(Failure::Input(_)) => {}
                Err(failure) => return Err(failure),
            }
        }
        let fixed = inputs.unsaved();
        let mut batch = Batch::new(inputs);
        for source in &fixed {
            batch.edit(source.path(), &[source.text()])?;
        }
        batch.commit()?;
        for source in &fixed {
            console.say(Severity::Note, format!("fixed {}", shown(source.path())));
        }
        Ok(())
    }

    fn fix(&self, path: &Path, console: &Console) -> Outcome {
        let project = &self.checker.project;
        let Input::Source(source) = project.inputs.source_or_binary(path)? else {
            return Ok(());
        };
        let leave_alone = |reason: &str| {
            let message = format!("--fix leaves {} alone: {reason}", shown(path));
            console.say(Severity::Note, message);
            Ok(())
        };
        let units = project.units_of(path, &source)?;
        if units.iter().any(|unit| unit.source.is_preprocessed()) {
            return leave_alone("it goes through the C preprocessor");
        }
        let combinations: Vec<Options> = units.into_iter().map(|unit| unit.options).collect();
        let includes = project.inputs.includes_of(&source);
        let rules = self.checker.rules_for(path)?;
        let rewrites = kdasm::fix_for_all(&source, &combinations, &includes, &rules);
        if rewrites.is_empty() {
            return Ok(());
        }
        if let Some(other) = self.first_harmed(path, &rewrites)? {
            let other = shown(other);
            return leave_alone(&format!(
                "its fixes would give {other} a new finding, through a file that they share"
            ));
        }
        for rewrite in rewrites {
            project.inputs.keep_unsaved(&rewrite.after);
        }
        Ok(())
    }

    /// Another source that reads one of the rewritten files, and would be the worse for it.
    fn first_harmed(&self, fixed: &Path, rewrites: &[Rewrite]) -> Outcome<Option<&'a Path>> {
        let project = &self.checker.project;
        let reaches = self.reaches.get_or_init(|| project.reaches(&self.sources));
        let edited: HashSet<PathBuf> = rewrites
            .iter()
            .map(|rewrite| files::canonical(rewrite.after.path()))
            .collect();
        for (&other, reach) in std::iter::zip(&self.sources, reaches) {
            if other == fixed || reach.is_disjoint(&edited) {
                continue;
            }
            let before = self.kinds_of_findings(other, &[])?;
            let after = self.kinds_of_findings(other, rewrites)?;
            if !after.is_subset(&before) {
                return Ok(Some(other));
            }
        }
        Ok(None)
    }

    /// Each with its combination.
    fn kinds_of_findings(
        &self,
        path: &Path,
        rewrites: &[Rewrite],
    ) -> Outcome<HashSet<(String, &'static str, Severity)>> {
        let project = &self.checker.project;
        let source = rewritten(project.inputs.source(path)?, rewrites);
        let rules = self.checker.rules_for(path)?;
        let mut kinds = HashSet::new();
        for unit in project.units_of(path, &source)? {
            let files = Rewritten {
                files: &project.inputs.includes_of(&unit.source),
                rewrites,
            };
            for finding in kdasm::check(&unit.source, &unit.options, &files, &rules) {
                kinds.insert((unit.label.clone(), finding.code, finding.severity));
            }
        }
        Ok(kinds)
    }
}

/// The files as they would be.
struct Rewritten<'a> {
    files: &'a dyn Loader,
    rewrites: &'a [Rewrite],
}

impl Loader for Rewritten<'_> {
    fn load(&self, path: &Path) -> io::Result<Source> {
        Ok(rewritten(self.files.load(path)?, self.rewrites))
    }
}

fn rewritten(source: Source, rewrites: &[Rewrite]) -> Source {
    let path = files::canonical(source.path());
    let is_for_it = |rewrite: &&Rewrite| files::canonical(rewrite.after.path()) == path;
    match rewrites.iter().find(is_for_it) {
        Some(rewrite) => Source::new(source.path(), rewrite.after.text()),
        None => source,
    }
}
