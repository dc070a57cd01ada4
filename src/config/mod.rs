//! `kdasm.toml`, which gives each file of a repository its options. It needs the cargo feature `config`.
//!
//! The caller finds and reads the file. Paths that are asked about start at the folder that holds it.
//!
//! ```
//! use std::path::Path;
//! use kdasm::{Options, Source, config::Config};
//!
//! let config = Config::parse(&Source::new("kdasm.toml", r#"
//!     mcpu = "gfx906"
//!
//!     [[files]]
//!     paths = ["rdna/*.s"]
//!     mcpu = ["gfx1030", "gfx1100"]
//! "#))?;
//! let combinations = config.settings(Path::new("rdna/add.s")).combinations(&Options::default())?;
//! assert_eq!(combinations[1].label, "mcpu=gfx1100");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod keys;
mod patterns;
mod reader;
mod settings;

use std::path::Path;

pub use patterns::Pattern;
use settings::Setting;
pub use settings::{Combination, Settings};

use crate::diagnostic::Diagnostics;
use crate::source::Source;

/// The name of the file.
pub const FILE_NAME: &str = "kdasm.toml";

/// The contents of one `kdasm.toml`.
#[derive(Clone, Debug, Default)]
pub struct Config {
    exclude: Vec<Pattern>,
    for_all: Vec<Setting>,
    groups: Vec<FileGroup>,
}

/// One `[[files]]` table.
#[derive(Clone, Debug, Default)]
struct FileGroup {
    paths: Vec<Pattern>,
    settings: Vec<Setting>,
}

impl Config {
    /// Reads the text, and reports every wrong key and value at its line.
    ///
    /// The folders of `include` are joined to the folder of the source's path.
    pub fn parse(source: &Source) -> Result<Self, Diagnostics> {
        let mut reader = reader::Reader::new(source);
        let config = match reader.document() {
            Some(document) => keys::config(&mut reader, &document),
            None => Self::default(),
        };
        reader.finish().map(|()| config)
    }

    /// Whether a search of folders passes over this file.
    pub fn excludes(&self, path: &Path) -> bool {
        self.exclude.iter().any(|pattern| pattern.matches(path))
    }

    /// Whether it stays out of this folder.
    pub fn excludes_folder(&self, path: &Path) -> bool {
        self.exclude
            .iter()
            .any(|pattern| pattern.matches_folder(path))
    }

    /// What applies to this file. An empty path gets what applies to all.
    pub fn settings(&self, path: &Path) -> Settings {
        let mut settings = Settings::default();
        settings.apply(&self.for_all);
        for group in &self.groups {
            if group.paths.iter().any(|pattern| pattern.matches(path)) {
                settings.apply(&group.settings);
            }
        }
        settings
    }
}
