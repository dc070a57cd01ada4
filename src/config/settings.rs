//! What applies to one file, and the sets of options that it comes to.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use crate::diagnostic::{Diagnostics, Error, ErrorKind, Findings, codes};
use crate::format::{FormatOptions, Indent};
use crate::limits;
use crate::source::{Extent, Source, SourceMap, Span};
use crate::spec::Release;
use crate::target::Options;
use crate::text::shown;

/// One key of the file, with its value.
#[derive(Clone, Debug)]
pub(super) enum Setting {
    Processors(Vec<String>),
    Triple(String),
    Features(Vec<String>),
    CodeObjectVersion(u8),
    Release(Release),
    Include(Vec<Folder>),
    Symbol(String, Vec<i64>),
    Allow(Vec<String>),
    Indent(Indent),
    FlushInstructions(bool),
    Rename(bool),
}

/// One of the folders of `include`, and where it is named.
#[derive(Clone, Debug)]
pub(super) struct Folder {
    pub path: PathBuf,
    pub file: Source,
    pub at: Extent,
}

/// What a [`Config`](super::Config) says of one file. The default is that of a file with none.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// Folders in which to look for included files.
    pub include_dirs: Vec<PathBuf>,
    /// The rules to keep quiet about.
    pub allow: Vec<String>,
    /// How to format it.
    pub format: FormatOptions,
    folders: Vec<Folder>,
    processors: Vec<String>,
    symbols: IndexMap<String, Vec<i64>>,
    triple: Option<String>,
    features: Vec<String>,
    code_object_version: Option<u8>,
    release: Option<Release>,
}

/// One way to assemble a file: one of its processors, and one value for each symbol.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Combination {
    /// What sets it apart from the others, such as `mcpu=gfx1030 TILE=16`. Empty if it is the only one.
    pub label: String,
    /// The options to assemble with.
    pub options: Options,
}

impl Settings {
    pub(super) fn apply(&mut self, settings: &[Setting]) {
        for setting in settings.iter().cloned() {
            match setting {
                Setting::Processors(processors) => self.processors = processors,
                Setting::Triple(triple) => self.triple = Some(triple),
                Setting::Features(features) => self.features.extend(features),
                Setting::CodeObjectVersion(version) => self.code_object_version = Some(version),
                Setting::Release(release) => self.release = Some(release),
                Setting::Include(folders) => {
                    let paths = folders.iter().map(|folder| folder.path.clone());
                    self.include_dirs.splice(..0, paths);
                    self.folders.extend(folders);
                }
                Setting::Symbol(name, values) => {
                    self.symbols.insert(name, values);
                }
                Setting::Allow(rules) => self.allow.extend(rules),
                Setting::Indent(indent) => self.format.indent = Some(indent),
                Setting::FlushInstructions(flush) => self.format.flush_instructions = Some(flush),
                Setting::Rename(rename) => self.format.rename = rename,
            }
        }
    }

    /// A warning for each folder of `include` that `is_missing` holds for, unless `allow` lists that.
    pub fn missing_folders(&self, mut is_missing: impl FnMut(&Path) -> bool) -> Diagnostics {
        let code = &codes::MISSING_FOLDER;
        let is_allowed = self.allow.iter().any(|name| name == code.name);
        let (Some(first), false) = (self.folders.first(), is_allowed) else {
            return Diagnostics::default();
        };
        let mut findings = Findings::default();
        for folder in self.folders.iter().filter(|it| is_missing(&it.path)) {
            let name = shown(folder.path.as_os_str().as_encoded_bytes());
            let help = format!(
                "folders start at this file's own; if the build makes it later, add `{}` to `allow`",
                code.name
            );
            let warning = code.at(
                Span::from(folder.at),
                format!("there is no folder `{name}`"),
            );
            findings.push(warning.help(help));
        }
        findings.resolve(&SourceMap::of(&first.file))
    }

    /// Every combination that `chosen`, the options of a command line, leaves open. There is at least one.
    pub fn combinations(&self, chosen: &Options) -> Result<Vec<Combination>, Error> {
        let mut combinations = vec![Combination {
            label: String::new(),
            options: self.under(chosen),
        }];
        if chosen.mcpu.is_none() && !self.processors.is_empty() {
            combinations = vary(&combinations, "mcpu", &self.processors, |options, id| {
                options.fallback_mcpu = Some(id.clone());
                options.mattr = self.features_beside(id, chosen);
            })?;
        }
        for (name, values) in &self.symbols {
            if chosen.defsyms.iter().any(|(defined, _)| defined == name) {
                continue;
            }
            combinations = vary(&combinations, name, values, |options, value| {
                options.defsyms.push((name.clone(), *value));
            })?;
        }
        Ok(combinations)
    }

    /// The options that all combinations share.
    fn under(&self, chosen: &Options) -> Options {
        Options {
            triple: chosen.triple.clone().or_else(|| self.triple.clone()),
            mattr: self.features_beside(chosen.mcpu.as_deref().unwrap_or_default(), chosen),
            code_object_version: chosen.code_object_version.or(self.code_object_version),
            llvm: chosen.llvm.or(self.release),
            include_dirs: [&chosen.include_dirs[..], &self.include_dirs].concat(),
            ..chosen.clone()
        }
    }

    /// Leaves out the file's features that would override a target id, such as `gfx90a:xnack-`.
    fn features_beside(&self, id: &str, chosen: &Options) -> Vec<String> {
        let is_open = |feature: &&String| !id.contains(&feature.replace(['+', '-'], ""));
        let features = self.features.iter().filter(is_open);
        features.chain(&chosen.mattr).cloned().collect()
    }
}

/// Each of the combinations with each of the values.
fn vary<T: ToString>(
    combinations: &[Combination],
    name: &str,
    values: &[T],
    set: impl Fn(&mut Options, &T),
) -> Result<Vec<Combination>, Error> {
    if combinations.len() * values.len() > limits::COMBINATIONS.most {
        let message = format!("{}; shorten the lists", limits::COMBINATIONS);
        return Err(ErrorKind::Limit.about(message));
    }
    let mut varied = Vec::new();
    for combination in combinations {
        for value in values {
            let mut new = combination.clone();
            set(&mut new.options, value);
            if values.len() > 1 {
                let label = format!("{} {}={}", new.label, shown(name), value.to_string());
                new.label = label.trim_start().to_owned();
            }
            varied.push(new);
        }
    }
    Ok(varied)
}
