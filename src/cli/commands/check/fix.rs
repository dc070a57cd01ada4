//! `kdasm check --fix`.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use kdasm::{Options, Rewrite, Severity};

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
        let units = project.units_of(path, &source)?;
        if units.iter().any(|unit| unit.source.is_preprocessed()) {
            let message = format!(
                "--fix leaves {} alone: it goes through the C preprocessor",
                shown(path)
            );
            console.say(Severity::Note, message);
            return Ok(());
        }
        let combinations: Vec<Options> = units.into_iter().map(|unit| unit.options).collect();
        let includes = project.inputs.includes_of(&source);
        let rules = self.checker.rules_for(path)?;
        let mut objection = None;
        let harms_others = |rewrites: &[Rewrite]| {
            let Some(harmed) = self.first_harmed(path, rewrites).transpose() else {
                return false;
            };
            objection = Some(harmed);
            true
        };
        let rewrites = kdasm::fix_sparing(&source, &combinations, &includes, &rules, harms_others);
        if let Some(other) = objection.transpose()? {
            let message = format!(
                "--fix leaves something in {} undone: \
                 it would give {} a new finding, through a file that they share",
                shown(path),
                shown(other)
            );
            console.say(Severity::Note, message);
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
            let rules = self.checker.rules_for(other)?;
            for unit in project.units_of(other, &project.inputs.source(other)?)? {
                let includes = project.inputs.includes_of(&unit.source);
                if kdasm::fix_harms(rewrites, &unit.source, &unit.options, &includes, &rules) {
                    return Ok(Some(other));
                }
            }
        }
        Ok(None)
    }
}
