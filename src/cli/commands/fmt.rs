//! `kdasm fmt`.

use std::path::{Path, PathBuf};

use kdasm::{Indent, Severity, Source};

use crate::console::{Console, Failure, Outcome, shown};
use crate::files::{self, Batch};
use crate::parallel;
use crate::project::{ConfigOptions, File, Project, Role};
use crate::view::diff;

/// Files such as `.amdgcn` come from compilers, and are formatted only when they are named.
const EXTENSIONS: [&str; 4] = ["s", "S", "asm", "inc"];

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kdasm fmt kernels/             Format the AMDGPU .s, .S, .asm and .inc files in place
  kdasm fmt --check .            List the files that would change, and exit 1 if there are any
  kdasm fmt - < kernel.s         Format standard input

Lines between the comments `kdasm-fmt: off` and `kdasm-fmt: on` are left alone.")]
pub struct Fmt {
    /// Files and folders; what comes from - or a pipe goes to standard output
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
    /// One level of indentation: a number of spaces, or `tab` [default: the file's own]
    #[arg(long, value_name = "WIDTH")]
    indent: Option<Indent>,
    /// Start instructions outside any block at column 0; `=false` indents them [default: as in the file]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    flush_instructions: Option<bool>,
    #[command(flatten)]
    config: ConfigOptions,
}

fn is_wanted(file: &File) -> bool {
    let extension = file.path.extension().unwrap_or_default();
    match file.role {
        Role::Named => true,
        Role::Source | Role::Fragment => EXTENSIONS.iter().any(|wanted| extension == *wanted),
        Role::Foreign | Role::Other => false,
    }
}

impl Fmt {
    pub fn run(self, console: &mut Console) -> Outcome {
        let project = Project::without_source_options(&self.config);
        let files = project.discover(&self.paths, console)?.into_iter();
        let paths: Vec<PathBuf> = files.filter(is_wanted).map(|file| file.path).collect();
        if paths.is_empty() {
            console.say(Severity::Warning, "there is no AMDGPU source to format");
        }
        let format = |(index, path): (usize, &PathBuf)| {
            let formatted = project.settings(path).and_then(|settings| {
                let mut options = settings.format;
                options.rename |= self.rename;
                options.indent = self.indent.or(options.indent);
                options.flush_instructions = self.flush_instructions.or(options.flush_instructions);
                let source = project.inputs.source(path)?;
                Ok((kdasm::format(&source, &options), source))
            });
            (index, formatted)
        };
        let mut batch = Batch::new(&project.inputs);
        parallel::in_order(paths.iter().enumerate(), format, |(index, formatted)| {
            console.progress(index, paths.len());
            match console.survive(formatted)? {
                Some((Ok(text), source)) => {
                    self.deliver(&paths[index], &source, &text, &mut batch, console)?;
                }
                Some((Err(refusal), source)) => {
                    console.diagnostics(&shown(source.path()), &refusal)
                }
                None => {}
            }
            Ok(())
        })?;
        if console.has_failed() && !batch.is_empty() {
            return Err(Failure::Input("no file was changed".to_owned()));
        }
        batch.commit()
    }

    fn deliver(
        &self,
        path: &Path,
        source: &Source,
        text: &[u8],
        batch: &mut Batch,
        console: &mut Console,
    ) -> Outcome {
        let only_reports = self.check || self.diff;
        if !only_reports && files::is_stream(path) {
            return console.print(text);
        }
        if text == source.text() {
            return Ok(());
        }
        if !only_reports {
            return batch.edit(path, &[text]);
        }
        console.fail();
        if self.diff {
            console.print(diff::unified(source, text))
        } else {
            console.print(shown(source.path()) + "\n")
        }
    }
}
