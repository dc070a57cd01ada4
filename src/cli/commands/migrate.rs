//! `kdasm migrate`.

use std::path::{Path, PathBuf};

use kdasm::{Rewrite, Source};

use crate::console::{Console, Failure, Outcome, shown};
use crate::input::{self, Includes};
use crate::options::SourceOptions;
use crate::output;
use crate::view::diff;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kdasm migrate kernel.s                          Print the port as a diff
  kdasm migrate kernel.s -I include --in-place    Edit the file, and the files that it includes
  kdasm migrate kernel.s --to 5 -o ported.s       Port to code object v5

Nothing is written unless both versions assemble to the same launch state.")]
pub struct Migrate {
    /// The source file, or - for standard input
    file: PathBuf,
    /// The code object version to port to: 4, 5 or 6
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u8).range(4..=6))]
    to: u8,
    /// Edit the file and its includes, instead of printing a diff
    #[arg(long, conflicts_with = "output")]
    in_place: bool,
    /// Write the ported file here, or to standard output with -
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    options: SourceOptions,
}

impl Migrate {
    pub fn run(self, console: &mut Console) -> Outcome {
        if self.in_place {
            output::require_file(&self.file, "--in-place")?;
        }
        let options = self.options.validated()?;
        let source = input::source(&self.file)?;
        let migration = kdasm::migrate(&source, &options, &Includes::of(&source), self.to);
        let diagnostics = migration
            .as_ref()
            .map_or_else(|refusal| refusal, |migration| &migration.diagnostics);
        console.diagnostics(&shown(source.path()), diagnostics);
        let Ok(migration) = migration else {
            return Ok(());
        };
        match &self.output {
            Some(output) => write_elsewhere(&source, &migration.rewrites, output),
            None if self.in_place => output::save(&migration.rewrites),
            None => (migration.rewrites.iter()).try_for_each(|rewrite| {
                console.print(diff::unified(&rewrite.before, rewrite.after.text()))
            }),
        }
    }
}

fn write_elsewhere(source: &Source, rewrites: &[Rewrite], output: &Path) -> Outcome {
    if let Some(included) = rewrites
        .iter()
        .find(|rewrite| rewrite.before.path() != source.path())
    {
        let included = shown(included.before.path());
        let refusal =
            format!("the port also changes {included}, which -o cannot hold; use --in-place");
        return Err(Failure::in_file(source.path(), refusal));
    }
    output::write(
        output,
        rewrites
            .first()
            .map_or(source, |rewrite| &rewrite.after)
            .text(),
    )
}
