//! `kdasm check`.

mod fix;
mod tally;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use kdasm::json::{self, Report};
use kdasm::query::Selection;
use kdasm::{CheckOptions, Decoder, Diagnostic, Diagnostics, Severity, Source};

use self::fix::Fixer;
use self::tally::Tally;
use crate::binaries::Binaries;
use crate::binary;
use crate::console::{Console, Failure, Outcome, origin, shown};
use crate::files::{self, Bytes, Input};
use crate::options::{IgnoredFileType, SourceOptions};
use crate::parallel;
use crate::project::{File, Project, Role, Unit};
use crate::toolchain::Disassembler;
use crate::view::folded::Folded;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kdasm check kernels/ -mcpu=gfx900          Check the AMDGPU sources and binaries in a folder
  kdasm check kernel.s --fix                 Apply the fixes that are certain
  kdasm check librocrand.so                  Check the kernels in a library
  kdasm check k.hsaco --toolchain llvm/bin   Disassemble it too, for the rules that read code
  kdasm check . --emit sarif > kdasm.sarif   Write a report for code scanning

A file that another source includes is checked through that source. The nearest kdasm.toml gives each
file its options. `kdasm explain CODE` gives a rule's reason, with examples.")]
pub struct Check {
    /// Source files, binaries and folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Apply the fixes that are certain to source files, and report what is left
    #[arg(long)]
    fix: bool,
    /// Do not report this rule
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    allow: Vec<String>,
    /// Exit 1 on warnings too
    #[arg(long)]
    deny_warnings: bool,
    /// Show each of the warnings that repeat across kernels
    #[arg(long)]
    no_fold: bool,
    /// How to report; json and sarif go to standard output
    #[arg(long, value_name = "KIND", default_value = "human")]
    emit: Emit,
    #[command(flatten)]
    filetype: IgnoredFileType,
    #[command(flatten)]
    options: SourceOptions,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Emit {
    Human,
    Json,
    Sarif,
}

/// What the parallel pass makes of a file. A binary is spread over the cores by itself.
enum Checked<'a> {
    Source(&'a Path, Report),
    Binary {
        path: &'a Path,
        bytes: Bytes,
    },
    /// A file in a folder that has no code object, or is checked through another.
    Nothing,
}

struct Checker {
    project: Project,
    allowed_everywhere: Vec<String>,
    disassembler: OnceLock<Result<Disassembler, String>>,
}

impl Check {
    pub fn run(self, console: &mut Console) -> Outcome {
        if self.fix {
            for path in &self.paths {
                files::require_file(path, "--fix")?;
            }
        }
        let mut rules = CheckOptions::default();
        rules.allow = self.allow.clone();
        rules.validate().map_err(Failure::usage)?;
        let checker = Checker {
            project: Project::new(&self.options)?,
            allowed_everywhere: rules.allow,
            disassembler: OnceLock::new(),
        };
        let files = checker.project.discover(&self.paths, console)?;
        if self.fix {
            let sources = files
                .iter()
                .filter(|file| matches!(file.role, Role::Named | Role::Source));
            let paths = sources.map(|file| file.path.as_path());
            Fixer::new(&checker, paths.collect()).fix_all(console)?;
        }
        let mut reports = Vec::new();
        let mut folded = Folded::default();
        let mut noted = HashSet::new();
        let mut tally = Tally::default();
        let file_count = checker.check_all(&files, console, |console, mut report| {
            report
                .diagnostics
                .retain(|diagnostic| !is_note_of_rule(diagnostic) || noted.insert(diagnostic.code));
            tally.add(&report);
            match self.emit {
                Emit::Human if self.no_fold => {
                    let origin = origin(&report.file, report.entry.as_deref());
                    console.diagnostics(&origin, &report.diagnostics);
                }
                Emit::Human => folded.add(&report, console),
                Emit::Json | Emit::Sarif => reports.push(report),
            }
        });
        folded.show(console);
        let file_count = file_count?;
        if file_count == 0 {
            console.error(self.lack_of_files());
        }
        let is_complete = !console.has_failed();
        if tally.errors > 0 || (self.deny_warnings && tally.warnings > 0) {
            console.fail();
        }
        match self.emit {
            Emit::Human => tally.summarize(file_count, console),
            Emit::Json => console.print(json::diagnostics(&reports))?,
            Emit::Sarif => console.print(json::sarif(&reports, is_complete))?,
        }
        Ok(())
    }

    fn lack_of_files(&self) -> String {
        let folders: Vec<String> = self.paths.iter().map(|path| shown(path)).collect();
        format!(
            "nothing was checked: there is no AMDGPU source or code object in {}, \
             unless it is hidden, ignored or excluded; a file that is named is always checked",
            folders.join(", ")
        )
    }
}

/// A host file whose bundles are all lost has no code object, but does have a finding.
fn is_worth_checking(binary: &Bytes) -> bool {
    binary::has_code_object(binary)
        || kdasm::check_host(binary, &CheckOptions::default())
            .worst()
            .is_some()
}

fn is_of_rule(diagnostic: &Diagnostic) -> bool {
    kdasm::rules().any(|rule| rule.name == diagnostic.code)
}

/// Such a note is given once for a run.
fn is_note_of_rule(diagnostic: &Diagnostic) -> bool {
    diagnostic.severity == Severity::Note && is_of_rule(diagnostic)
}

impl Checker {
    fn rules_for(&self, path: &Path) -> Outcome<CheckOptions> {
        let mut rules = self.project.rules_for(path)?;
        rules.allow.extend_from_slice(&self.allowed_everywhere);
        Ok(rules)
    }

    fn missing_folders(&self, source: &Path) -> Option<Report> {
        let mut found = self.project.missing_folders(source);
        found.retain(|it| !self.allowed_everywhere.iter().any(|name| name == it.code));
        let config = found.iter().next()?.labels.first()?.source.clone();
        Some(Report::new(config.path(), found))
    }

    /// Disassembly takes long, so a toolchain that only the environment names is not used for it.
    fn disassembler(&self) -> Outcome<Option<&dyn Decoder>> {
        let options = &self.project.toolchain_options;
        if !options.is_given() {
            return Ok(None);
        }
        match self
            .disassembler
            .get_or_init(|| options.find_disassembler())
        {
            Ok(disassembler) => Ok(Some(disassembler)),
            Err(lack) => Err(Failure::Input(lack.clone())),
        }
    }

    /// Returns the number of files that there was something to check in.
    fn check_all(
        &self,
        files: &[File],
        console: &mut Console,
        mut take: impl FnMut(&mut Console, Report),
    ) -> Outcome<usize> {
        let (mut done, mut skipped) = (0, 0);
        let finish = |checked: Outcome<Checked>| {
            let reported = checked.and_then(|checked| {
                match checked {
                    Checked::Source(path, report) => {
                        if let Some(report) = self.missing_folders(path) {
                            take(console, report);
                        }
                        take(console, report)
                    }
                    Checked::Binary { path, bytes } => {
                        let share = |done: usize| done as f64 / files.len() as f64;
                        console.in_part(share(done)..share(done + 1), |console| {
                            self.check_binary(path, bytes, console, &mut take)
                        })?
                    }
                    Checked::Nothing => skipped += 1,
                }
                Ok(())
            });
            done += 1;
            console.progress(done, files.len());
            console.survive(reported).map(drop)
        };
        parallel::in_order(files, |file| self.check_file(file), finish)?;
        let mut count = files.len() - skipped;
        for file in files.iter().filter(|file| file.is_included_source()) {
            if self.project.inputs.was_included(&file.path) {
                continue;
            }
            let checked = self.check_passed_over(&file.path, console);
            if let Some(report) = console.survive(checked)?.flatten() {
                take(console, report);
                count += 1;
            }
        }
        Ok(count)
    }

    /// For a source that only lines which never ran include. It may be whole, or a fragment.
    fn check_passed_over(&self, path: &Path, console: &Console) -> Outcome<Option<Report>> {
        let report = self.check_source(path, &self.project.inputs.source(path)?)?;
        let is_refusal = |diagnostic: &Diagnostic| {
            diagnostic.severity == Severity::Error && !is_of_rule(diagnostic)
        };
        if !report.diagnostics.iter().any(is_refusal) {
            return Ok(Some(report));
        }
        let message = format!(
            "{} is not checked: the lines that include it never ran, and it does not assemble alone; \
             define the symbols that lead to it, or exclude it",
            shown(path)
        );
        console.say(Severity::Warning, message);
        Ok(None)
    }

    fn check_file<'a>(&self, file: &'a File) -> Outcome<Checked<'a>> {
        let (path, inputs) = (&*file.path, &self.project.inputs);
        if !matches!(file.role, Role::Named | Role::Source) {
            return Ok(match inputs.binary_if(path, kdasm::bundle::is_binary)? {
                Some(bytes) if is_worth_checking(&bytes) => Checked::Binary { path, bytes },
                _ => Checked::Nothing,
            });
        }
        match inputs.source_or_binary(path)? {
            Input::Source(source) => Ok(Checked::Source(path, self.check_source(path, &source)?)),
            Input::Binary(bytes) => Ok(Checked::Binary { path, bytes }),
        }
    }

    fn check_source(&self, path: &Path, source: &Source) -> Outcome<Report> {
        let rules = self.rules_for(path)?;
        let check = |unit: Unit| {
            let includes = self.project.inputs.includes_of(&unit.source);
            (
                unit.label,
                kdasm::check(&unit.source, &unit.options, &includes, &rules),
            )
        };
        let runs = parallel::map(self.project.units_of(path, source)?, check);
        Ok(Report::new(source.path(), Diagnostics::merge(runs)))
    }

    fn check_binary(
        &self,
        path: &Path,
        bytes: Bytes,
        console: &mut Console,
        mut take: impl FnMut(&mut Console, Report),
    ) -> Outcome {
        let rules = self.rules_for(path)?;
        let decoder = self.disassembler()?;
        let binaries = Binaries::in_file(&self.project.inputs, path, bytes, Selection::default());
        binaries.visit_files_and_objects(
            console,
            |binary| {
                let found = kdasm::check_host(&binary.bytes, &rules);
                found.worst().map(|_| Report::new(binary.name, found))
            },
            |binary, entry, object| {
                let mut report = Report::new(
                    binary.name,
                    kdasm::check_entry(entry, object, decoder, &rules),
                );
                report.entry = entry.place();
                report
            },
            |console, report| {
                take(console, report);
                Ok(())
            },
        )
    }
}
