//! Finds the `kdasm.toml` that is nearest to a file, and reads each only once.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use ignore::DirEntry;
use kdasm::config::{Config, FILE_NAME, Pattern, Settings};

use crate::console::{Failure, Outcome};
use crate::files::{self, Inputs};
use crate::parallel::lock;

#[derive(clap::Args, Clone, Default)]
pub struct ConfigOptions {
    /// Do not read any kdasm.toml
    #[arg(long)]
    no_config: bool,
    /// In folders, pass over what this glob matches, as in .gitignore
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<Pattern>,
}

pub(super) struct Configs {
    options: ConfigOptions,
    inputs: Arc<Inputs>,
    /// By canonical folder.
    nearest: Mutex<HashMap<PathBuf, Option<Arc<PlacedConfig>>>>,
}

struct PlacedConfig {
    /// Canonical.
    folder: PathBuf,
    config: Config,
}

impl Configs {
    pub fn new(options: &ConfigOptions, inputs: Arc<Inputs>) -> Self {
        Self {
            options: options.clone(),
            inputs,
            nearest: Mutex::default(),
        }
    }

    /// A stream counts as a file with no name in the working folder.
    pub fn settings(&self, path: &Path) -> Outcome<Settings> {
        let is_stream = files::is_stream(path);
        let path = files::located(if is_stream { Path::new("-") } else { path });
        let Some(placed) = self.nearest_to(path.parent())? else {
            return Ok(Settings::default());
        };
        match path.strip_prefix(&placed.folder) {
            Ok(relative) if !is_stream => Ok(placed.config.settings(relative)),
            _ => Ok(placed.config.settings(Path::new(""))),
        }
    }

    /// The test for what a search of `folder` passes over.
    pub fn exclusion(
        self: &Arc<Self>,
        folder: &Path,
    ) -> Outcome<impl Fn(&DirEntry) -> bool + Send + Sync + use<>> {
        self.nearest_to(Some(&files::canonical(folder)))?;
        let (configs, folder) = (Arc::clone(self), folder.to_owned());
        Ok(move |item: &DirEntry| {
            configs.is_excluded_by_option(item, &folder) || configs.is_excluded_by_file(item)
        })
    }

    /// The glob can start at the working folder, or at the folder that is searched.
    fn is_excluded_by_option(&self, item: &DirEntry, searched: &Path) -> bool {
        let path = item.path();
        let matches = if is_folder(item) {
            Pattern::matches_folder
        } else {
            Pattern::matches
        };
        self.options.exclude.iter().any(|pattern| {
            let from_searched = path.strip_prefix(searched).unwrap_or(path);
            matches(pattern, from_searched)
                || matches(pattern, &files::from_working_folder(&files::located(path)))
        })
    }

    /// A mistake in the file is reported when the path's settings are asked for.
    fn is_excluded_by_file(&self, item: &DirEntry) -> bool {
        let path = files::located(item.path());
        let Ok(Some(placed)) = self.nearest_to(path.parent()) else {
            return false;
        };
        match path.strip_prefix(&placed.folder) {
            Ok(relative) if is_folder(item) => placed.config.excludes_folder(relative),
            Ok(relative) => placed.config.excludes(relative),
            Err(_) => false,
        }
    }

    fn nearest_to(&self, folder: Option<&Path>) -> Outcome<Option<Arc<PlacedConfig>>> {
        let (Some(folder), false) = (folder, self.options.no_config) else {
            return Ok(None);
        };
        if let Some(nearest) = lock(&self.nearest).get(folder) {
            return Ok(nearest.clone());
        }
        let nearest = match self.read_in(folder)? {
            Some(placed) => Some(Arc::new(placed)),
            None => self.nearest_to(folder.parent())?,
        };
        lock(&self.nearest).insert(folder.to_owned(), nearest.clone());
        Ok(nearest)
    }

    fn read_in(&self, folder: &Path) -> Outcome<Option<PlacedConfig>> {
        let path = folder.join(FILE_NAME);
        // A link that leads nowhere is an error, and not the lack of a file.
        if fs::symlink_metadata(&path).is_err() {
            return Ok(None);
        }
        let path = files::from_working_folder(&path);
        if files::is_stream(&path) {
            return Err(Failure::in_file(&path, "this is not a regular file"));
        }
        let config = Config::parse(&self.inputs.source(&path)?).map_err(Failure::Config)?;
        let folder = folder.to_owned();
        Ok(Some(PlacedConfig { folder, config }))
    }
}

fn is_folder(item: &DirEntry) -> bool {
    item.file_type().is_some_and(|kind| kind.is_dir())
}
