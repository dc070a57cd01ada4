//! The one place where a command gets a source and its options: the command line over `kdasm.toml`.

mod configs;
mod discover;
mod includes;
mod preprocess;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use kdasm::config::{self, Settings};
use kdasm::{CheckOptions, Diagnostics, Options, Source, Target};

pub use self::configs::ConfigOptions;
use self::configs::Configs;
pub use self::discover::{File, Role};
use crate::console::{Console, Failure, Outcome, shown};
use crate::files::Inputs;
use crate::options::{PreprocessorOptions, SourceOptions};
use crate::parallel;
use crate::toolchain::{Toolchain, ToolchainOptions};

/// Combinations that a message names.
const MOST_LABELS: usize = 8;

/// The files of one run, and what is said of them. Threads can share it.
pub struct Project {
    pub inputs: Arc<Inputs>,
    configs: Arc<Configs>,
    command_line: Options,
    preprocessor: PreprocessorOptions,
    pub toolchain_options: ToolchainOptions,
    toolchain: OnceLock<Result<Toolchain, String>>,
    /// The folders of `include` that have been looked for.
    sought_folders: Mutex<HashSet<PathBuf>>,
}

/// A source, ready to assemble in one of its combinations.
pub struct Unit {
    pub source: Source,
    pub options: Options,
    /// Such as `mcpu=gfx1030 TILE=16`. Empty if the file has one combination.
    pub label: String,
}

impl Project {
    pub fn new(options: &SourceOptions<impl clap::Args>) -> Outcome<Self> {
        Ok(Self {
            command_line: options.validated()?,
            preprocessor: options.preprocessor.clone(),
            toolchain_options: options.toolchain.clone(),
            ..Self::without_source_options(&options.config)
        })
    }

    /// For a command that assembles nothing.
    pub fn without_source_options(config: &ConfigOptions) -> Self {
        let inputs = Arc::<Inputs>::default();
        Self {
            configs: Arc::new(Configs::new(config, Arc::clone(&inputs))),
            inputs,
            command_line: Options::default(),
            preprocessor: PreprocessorOptions::default(),
            toolchain_options: ToolchainOptions::default(),
            toolchain: OnceLock::new(),
            sought_folders: Mutex::default(),
        }
    }

    /// It is looked for when it is first needed. The failure says where.
    pub fn toolchain(&self) -> Outcome<&Toolchain> {
        let found = self.toolchain.get_or_init(|| self.toolchain_options.find());
        found.as_ref().map_err(|lack| Failure::Input(lack.clone()))
    }

    /// What the nearest `kdasm.toml` says of a file.
    pub fn settings(&self, path: &Path) -> Outcome<Settings> {
        self.configs.settings(path)
    }

    /// The warnings about a source's folders of `include`, each once in a run.
    pub fn missing_folders(&self, path: &Path) -> Diagnostics {
        // A mistake in `kdasm.toml` is reported when the source is assembled.
        let settings = self.settings(path).unwrap_or_default();
        settings.missing_folders(|folder| {
            let is_new = parallel::lock(&self.sought_folders).insert(folder.to_owned());
            is_new && !Path::new(".").join(folder).is_dir()
        })
    }

    pub fn warn_of_missing_folders(&self, path: &Path, console: &mut Console) {
        console.diagnostics(config::FILE_NAME, &self.missing_folders(path));
    }

    /// Which of its findings the nearest `kdasm.toml` allows.
    pub fn rules_for(&self, path: &Path) -> Outcome<CheckOptions> {
        let mut rules = CheckOptions::default();
        rules.allow = self.settings(path)?.allow;
        Ok(rules)
    }

    /// A file that has been read, in each of its combinations. There is at least one.
    pub fn units_of(&self, path: &Path, source: &Source) -> Outcome<Vec<Unit>> {
        let combinations = self
            .settings(path)?
            .combinations(&self.command_line)
            .map_err(|error| Failure::in_file(source.path(), error))?;
        let unit = |combination: config::Combination| {
            Ok(Unit {
                source: self.preprocessed(path, source, &combination.options)?,
                options: combination.options,
                label: combination.label,
            })
        };
        parallel::map(combinations, unit).into_iter().collect()
    }

    /// For a command that writes one output, and so cannot take several combinations.
    pub fn only_unit(&self, path: &Path) -> Outcome<Unit> {
        self.only_unit_of(path, &self.inputs.source(path)?)
    }

    /// The same for a file that has been read.
    pub fn only_unit_of(&self, path: &Path, source: &Source) -> Outcome<Unit> {
        let mut units = self.units_of(path, source)?;
        if units.len() > 1 && !self.are_alike(&units) {
            let labels = listed(units.iter().map(|unit| unit.label.as_str()));
            return Err(Failure::usage(format!(
                "{}: {} gives it {} combinations ({labels}); choose one with --mcpu and --defsym",
                shown(units[0].source.path()),
                config::FILE_NAME,
                units.len(),
            )));
        }
        Ok(units.swap_remove(0))
    }

    /// A list of processors makes no difference to a file that names its own.
    fn are_alike(&self, units: &[Unit]) -> bool {
        let target_of = |unit: &Unit| self.target_of(&unit.source, &unit.options);
        let has_first_symbols = |unit: &Unit| unit.options.defsyms == units[0].options.defsyms;
        if !units.iter().all(has_first_symbols) {
            return false;
        }
        let first_target = target_of(&units[0]);
        units[1..]
            .iter()
            .all(|unit| target_of(unit) == first_target)
    }

    /// What the source and the options come to, even if the source has errors.
    fn target_of(&self, source: &Source, options: &Options) -> Option<Target> {
        let includes = self.inputs.includes_of(source);
        let analysis = kdasm::analyze(source, options, &includes, &CheckOptions::default());
        Some(analysis.object?.target())
    }
}

/// The labels of some combinations, for a message.
fn listed<'a>(labels: impl ExactSizeIterator<Item = &'a str>) -> String {
    let left_out = labels.len().saturating_sub(MOST_LABELS);
    let list = labels.take(MOST_LABELS).collect::<Vec<_>>().join(", ");
    match left_out {
        0 => list,
        _ => format!("{list} and {left_out} more"),
    }
}
