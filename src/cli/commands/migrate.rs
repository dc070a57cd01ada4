//! `kdasm migrate`.

use std::path::PathBuf;

use kdasm::{Rewrite, Source};

use crate::console::{Console, Failure, Outcome, shown};
use crate::files::{self, Batch};
use crate::options::{IgnoredFileType, SourceOptions};
use crate::project::{Project, Unit};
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
    filetype: IgnoredFileType,
    #[command(flatten)]
    options: SourceOptions,
}

impl Migrate {
    pub fn run(self, console: &mut Console) -> Outcome {
        if self.in_place {
            files::require_file(&self.file, "--in-place")?;
        }
        let project = Project::new(&self.options)?;
        let inputs = &project.inputs;
        let Unit {
            source, options, ..
        } = project.only_unit(&self.file)?;
        let migration = kdasm::migrate(&source, &options, &inputs.includes_of(&source), self.to);
        let diagnostics = migration
            .as_ref()
            .map_or_else(|refusal| refusal, |migration| &migration.diagnostics);
        console.diagnostics(&shown(source.path()), diagnostics);
        let Ok(migration) = migration else {
            return Ok(());
        };
        let mut batch = Batch::new(inputs);
        if let Some(output) = &self.output {
            let ported = only_ported_file(&source, &migration.rewrites)?;
            batch.revise([self.file.as_path()], output, &[ported.text()])?;
            return batch.commit();
        }
        for Rewrite { before, after, .. } in &migration.rewrites {
            if self.in_place {
                batch.edit(after.path(), &[after.text()])?;
            } else {
                console.print(diff::unified(before, after.text()))?;
            }
        }
        batch.commit()
    }
}

/// The port of `source`, provided that it needs no change to an included file.
fn only_ported_file<'a>(source: &'a Source, rewrites: &'a [Rewrite]) -> Outcome<&'a Source> {
    let is_included = |rewrite: &&Rewrite| rewrite.before.path() != source.path();
    if let Some(included) = rewrites.iter().find(is_included) {
        let included = shown(included.before.path());
        let refusal =
            format!("the port also changes {included}, which -o cannot hold; use --in-place");
        return Err(Failure::in_file(source.path(), refusal));
    }
    Ok(rewrites.first().map_or(source, |rewrite| &rewrite.after))
}
