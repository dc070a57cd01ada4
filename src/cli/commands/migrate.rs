//! `kdasm migrate`.

use std::path::{Path, PathBuf};

use kdasm::{Changes, Diagnostics, Linker, Loader, Options, Port, Rewrite, Severity, Source};

use crate::console::{Console, Failure, Outcome, counted, shown};
use crate::files::{self, Batch};
use crate::options::{IgnoredFileType, SourceOptions};
use crate::project::{Project, Role};
use crate::view::diff;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kdasm migrate kernel.s                          Print the port as a diff
  kdasm migrate kernel.s -I include --in-place    Edit the file, and the files that it includes
  kdasm migrate kernels/ --in-place               Port a whole project, or nothing of it
  kdasm migrate kernel.s --to 5 -o ported.s       Port to code object v5

Nothing is written unless each port has the code and the launch state of its original.
With an LLVM at hand, both are built and linked; without one, the code is compared as text.")]
pub struct Migrate {
    /// Source files or folders; - is standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The code object version to port to: 4, 5 or 6
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u8).range(4..=6))]
    to: u8,
    /// Edit the files and their includes, instead of printing a diff
    #[arg(long, conflicts_with = "output")]
    in_place: bool,
    /// Write the port of one file here, or to standard output with -
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Compare the code as text only, even if there is a toolchain
    #[arg(long)]
    no_build: bool,
    #[command(flatten)]
    filetype: IgnoredFileType,
    #[command(flatten)]
    options: SourceOptions,
}

/// What became of each source, by its name.
#[derive(Default)]
struct Summary {
    ported: usize,
    current: usize,
    refused: Vec<String>,
    /// With the kinds of warning that each has.
    to_review: Vec<String>,
}

impl Migrate {
    pub fn run(self, console: &mut Console) -> Outcome {
        let project = Project::new(&self.options)?;
        let paths = self.sources(&project, console)?;
        let first = project.inputs.source(&paths[0])?;
        // One loader for all, so that a shared file has one name.
        let loader = project.inputs.includes_of(&first);
        let mut summary = Summary::default();
        let mut ports = Vec::new();
        for (index, path) in paths.iter().enumerate() {
            project.warn_of_missing_folders(path, console);
            let source = if index == 0 {
                Ok(first.clone())
            } else {
                load(&loader, path)
            };
            let read = source.and_then(|source| combinations_of(&project, path, &source));
            let Some((source, combinations)) = console.survive(read)? else {
                summary.refused.push(shown(path));
                continue;
            };
            match Port::plan(&source, combinations, &loader, self.to) {
                Ok(port) => ports.push((source, port)),
                Err(refusal) => summary.add(&source, &refusal, false, console),
            }
            console.progress(index + 1, 2 * paths.len());
        }
        let changes = Changes::of(ports.iter().map(|(_, port)| port));
        let toolchain = self.toolchain(&project)?;
        for (index, (source, port)) in ports.iter().enumerate() {
            let (Ok(diagnostics) | Err(diagnostics)) = port.verify(&changes, &loader, toolchain);
            summary.add(source, &diagnostics, port.is_changed_by(&changes), console);
            console.progress(paths.len() + index + 1, 2 * paths.len());
        }
        if !console.has_failed() {
            self.write(&project, &first, changes.rewrites(), console)?;
        }
        if paths.len() > 1 || self.paths[0].is_dir() {
            summary.show(console);
        } else if !console.has_failed() && included_file(&first, changes.rewrites()).is_some() {
            let note = "included files change too, so other sources that include them need porting as well";
            console.say(Severity::Note, note);
        }
        Ok(())
    }

    /// There is at least one.
    fn sources(&self, project: &Project, console: &mut Console) -> Outcome<Vec<PathBuf>> {
        if self.output.is_some() && (self.paths.len() > 1 || self.paths[0].is_dir()) {
            return Err(Failure::usage(
                "-o holds the port of one file; use --in-place for several",
            ));
        }
        if self.in_place || self.paths.len() > 1 {
            let option = if self.in_place {
                "--in-place"
            } else {
                "a port of several files"
            };
            self.paths
                .iter()
                .try_for_each(|path| files::require_file(path, option))?;
        }
        let mut files = project.discover(&self.paths, console)?;
        files.retain(|file| matches!(file.role, Role::Named | Role::Source));
        if files.is_empty() {
            let lack = "there is no AMDGPU source here, unless it is hidden, ignored or excluded";
            return Err(Failure::in_file(&self.paths[0], lack));
        }
        Ok(files.into_iter().map(|file| file.path).collect())
    }

    /// Only a toolchain that the user has named is missed.
    fn toolchain<'a>(&self, project: &'a Project) -> Outcome<Option<&'a dyn Linker>> {
        if self.no_build {
            return Ok(None);
        }
        match project.toolchain() {
            Ok(toolchain) => Ok(Some(toolchain)),
            Err(lack) if project.toolchain_options.is_chosen() => Err(lack),
            Err(_) => Ok(None),
        }
    }

    fn write(
        &self,
        project: &Project,
        first: &Source,
        rewrites: &[Rewrite],
        console: &Console,
    ) -> Outcome {
        let mut batch = Batch::new(&project.inputs);
        if let Some(output) = &self.output {
            let ported = only_ported_file(first, rewrites)?;
            batch.revise([self.paths[0].as_path()], output, &[ported.text()])?;
            return batch.commit();
        }
        for Rewrite { before, after, .. } in rewrites {
            if self.in_place {
                batch.edit(after.path(), &[after.text()])?;
            } else {
                console.print(diff::unified(before, after.text()))?;
            }
        }
        batch.commit()
    }
}

fn load(loader: &dyn Loader, path: &Path) -> Outcome<Source> {
    loader
        .load(path)
        .map_err(|error| Failure::in_file(path, error))
}

/// The source as it is assembled, and the name and the options of each combination.
fn combinations_of(
    project: &Project,
    path: &Path,
    source: &Source,
) -> Outcome<(Source, Vec<(String, Options)>)> {
    let units = project.units_of(path, source)?;
    let source = units[0].source.clone();
    Ok((
        source,
        units
            .into_iter()
            .map(|unit| (unit.label, unit.options))
            .collect(),
    ))
}

impl Summary {
    /// Shows the diagnostics too.
    fn add(
        &mut self,
        source: &Source,
        diagnostics: &Diagnostics,
        is_changed: bool,
        console: &mut Console,
    ) {
        let name = shown(source.path());
        console.diagnostics(&name, diagnostics);
        if diagnostics.worst() == Some(Severity::Error) {
            return self.refused.push(name);
        }
        if !is_changed {
            return self.current += 1;
        }
        self.ported += 1;
        let warnings = diagnostics
            .iter()
            .filter(|it| it.severity == Severity::Warning);
        let mut kinds: Vec<&str> = warnings.map(|warning| warning.code).collect();
        kinds.sort_unstable();
        kinds.dedup();
        if !kinds.is_empty() {
            self.to_review
                .push(format!("{name} ({})", kinds.join(", ")));
        }
    }

    fn show(&self, console: &Console) {
        let mut text = String::new();
        for (heading, names) in [
            ("Needs a person", &self.to_review),
            ("Refused", &self.refused),
        ] {
            if !names.is_empty() {
                text += &format!("{heading}:\n  {}\n", names.join("\n  "));
            }
        }
        let outcome = if self.refused.is_empty() {
            "ported"
        } else {
            "can be ported"
        };
        text += &format!(
            "{} {outcome}, {} refused, {} to review, {} with nothing to port\n",
            counted(self.ported, "source"),
            self.refused.len(),
            self.to_review.len(),
            self.current,
        );
        if !self.refused.is_empty() {
            text += "Nothing is written. Mend the refused sources, \
                or list them under `exclude` in kdasm.toml.\n";
        }
        console.remark(&text);
    }
}

fn included_file<'a>(source: &Source, rewrites: &'a [Rewrite]) -> Option<&'a Path> {
    let mut paths = rewrites.iter().map(|rewrite| rewrite.before.path());
    paths.find(|path| *path != source.path())
}

/// The port of `source`, provided that it needs no change to an included file.
fn only_ported_file<'a>(source: &'a Source, rewrites: &'a [Rewrite]) -> Outcome<&'a Source> {
    if let Some(included) = included_file(source, rewrites) {
        let included = shown(included);
        let refusal =
            format!("the port also changes {included}, which -o cannot hold; use --in-place");
        return Err(Failure::in_file(source.path(), refusal));
    }
    Ok(rewrites.first().map_or(source, |rewrite| &rewrite.after))
}
