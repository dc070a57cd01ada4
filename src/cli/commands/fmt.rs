//! `kdasm fmt`.

use std::path::PathBuf;

use kdasm::FormatOptions;

use crate::console::{Console, Failure, Outcome, shown};
use crate::input::{self, is_standard_stream};
use crate::output::Batch;
use crate::parallel;
use crate::view::diff;

const EXTENSIONS: [&str; 4] = ["s", "S", "asm", "inc"];

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kdasm fmt kernels/             Format every .s, .S, .asm and .inc file in place
  kdasm fmt --check .            List the files that would change, and exit 1 if there are any
  kdasm fmt - < kernel.s         Format standard input

Lines between the comments `kdasm-fmt: off` and `kdasm-fmt: on` are left alone.")]
pub struct Fmt {
    /// Files and folders, or - for standard input to standard output
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Change nothing; list the files that would change, and exit 1 if there are any
    #[arg(long)]
    check: bool,
    /// Change nothing; print the changes, and exit 1 if there are any
    #[arg(long)]
    diff: bool,
    /// Also replace the field names from before 2016 with the current ones
    #[arg(long)]
    rename: bool,
}

impl Fmt {
    pub fn run(self, console: &mut Console) -> Outcome {
        let mut options = FormatOptions::default();
        options.rename = self.rename;
        let files = input::files(&self.paths, &EXTENSIONS, console);
        let format = |(index, path)| {
            let formatted = input::source(PathBuf::as_path(path))
                .map(|source| (kdasm::format(&source, &options), source));
            (index, formatted)
        };
        let (mut batch, mut is_any_changed) = (Batch::default(), false);
        parallel::in_order(files.iter().enumerate(), format, |(index, formatted)| {
            console.progress(index, files.len());
            let Some((formatted, source)) = console.survive(formatted)? else {
                return Ok(());
            };
            let (path, name) = (&files[index], shown(source.path()));
            let Ok(text) = formatted.map_err(|refusal| console.diagnostics(&name, &refusal)) else {
                return Ok(());
            };
            let is_changed = text != source.text();
            if self.check || self.diff {
                if !is_changed {
                    return Ok(());
                }
                console.fail();
                return console.print(if self.diff {
                    diff::unified(&source, &text)
                } else {
                    (name + "\n").into()
                });
            }
            is_any_changed |= is_changed && !is_standard_stream(path);
            if is_changed || is_standard_stream(path) {
                batch.add(path, &[&text])
            } else {
                Ok(())
            }
        })?;
        match console.has_failed() {
            true if is_any_changed => Err(Failure::Input("no file was changed".to_owned())),
            _ => batch.commit(),
        }
    }
}
