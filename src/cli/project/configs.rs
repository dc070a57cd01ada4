//! Finds the `kdasm.toml` that is nearest to a file, and reads each only once.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use kdasm::config::{Config, FILE_NAME, Settings};

use crate::console::{Failure, Outcome};
use crate::files::{self, Inputs};

#[derive(clap::Args)]
pub struct ConfigOptions {
    /// Do not read any kdasm.toml
    #[arg(long)]
    no_config: bool,
}

pub(super) struct Configs {
    is_enabled: bool,
    /// By canonical folder.
    nearest: Mutex<HashMap<PathBuf, Option<Arc<PlacedConfig>>>>,
}

struct PlacedConfig {
    /// Canonical.
    folder: PathBuf,
    config: Config,
}

impl Configs {
    pub fn new(options: &ConfigOptions) -> Self {
        Self {
            is_enabled: !options.no_config,
            nearest: Mutex::default(),
        }
    }

    /// A stream counts as a file with no name in the working folder.
    pub fn settings(&self, path: &Path, inputs: &Inputs) -> Outcome<Settings> {
        let is_stream = files::is_stream(path);
        let path = files::located(if is_stream { Path::new("-") } else { path });
        let Some(placed) = self.nearest_to(path.parent(), inputs)? else {
            return Ok(Settings::default());
        };
        match path.strip_prefix(&placed.folder) {
            Ok(relative) if !is_stream => Ok(placed.config.settings(relative)),
            _ => Ok(placed.config.settings(Path::new(""))),
        }
    }

    fn nearest_to(
        &self,
        folder: Option<&Path>,
        inputs: &Inputs,
    ) -> Outcome<Option<Arc<PlacedConfig>>> {
        let (Some(folder), true) = (folder, self.is_enabled) else {
            return Ok(None);
        };
        let known = || self.nearest.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(nearest) = known().get(folder) {
            return Ok(nearest.clone());
        }
        let nearest = match read_in(folder, inputs)? {
            Some(placed) => Some(Arc::new(placed)),
            None => self.nearest_to(folder.parent(), inputs)?,
        };
        known().insert(folder.to_owned(), nearest.clone());
        Ok(nearest)
    }
}

fn read_in(folder: &Path, inputs: &Inputs) -> Outcome<Option<PlacedConfig>> {
    let path = folder.join(FILE_NAME);
    // A link that leads nowhere is an error, and not the lack of a file.
    if fs::symlink_metadata(&path).is_err() {
        return Ok(None);
    }
    let path = files::from_working_folder(&path);
    if files::is_stream(&path) {
        return Err(Failure::in_file(&path, "this is not a regular file"));
    }
    let config = Config::parse(&inputs.source(&path)?).map_err(Failure::Config)?;
    let folder = folder.to_owned();
    Ok(Some(PlacedConfig { folder, config }))
}
