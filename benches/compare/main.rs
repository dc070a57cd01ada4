//! Runs kdasm and LLVM's tools side by side. docs/performance.md gives the method.
//!
//! `cargo bench -- WORD...` runs only the rows whose name has one of the words.

mod agreement;
mod editor;
mod inputs;
mod measure;
mod scaling;
mod versus;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use measure::Job;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Where generated files go, and which rows to run.
struct Bench {
    folder: PathBuf,
    filters: Vec<String>,
}

impl Bench {
    fn wants(&self, row: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| row.contains(filter))
    }

    fn write(&self, name: &str, text: &str) -> Result<()> {
        Ok(std::fs::write(self.folder.join(name), text)?)
    }

    fn read(&self, name: &str) -> Result<Vec<u8>> {
        Ok(std::fs::read(self.folder.join(name))?)
    }

    fn kdasm(&self, arguments: &str) -> Job {
        Job::new(&self.folder, &program(), arguments.split_whitespace())
    }
}

fn program() -> String {
    // Cargo's own build for a benchmark has the features that the tests' dependencies turn on.
    std::env::var("KDASM").unwrap_or(env!("CARGO_BIN_EXE_kdasm").to_owned())
}

fn run() -> Result<()> {
    // The inputs stay there, for a profiler to use.
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("compare");
    std::fs::create_dir_all(&folder)?;
    let filters = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .collect();
    let bench = Bench { folder, filters };
    versus::run(&bench)?;
    editor::run(&bench)?;
    scaling::run(&bench)
}

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
