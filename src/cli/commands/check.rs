//! `kdasm check`.

use std::path::{Path, PathBuf};

use kdasm::{CheckOptions, Options, Severity};

use crate::console::{Console, Failure, Outcome, counted, shown};
use crate::input::{self, Includes, Input};
use crate::mapping::Binary;
use crate::objects::place_of;
use crate::options::SourceOptions;
use crate::report::{Report, json, sarif};
use crate::selection::{ArchFilter, Selection};
use crate::{output, parallel};

/// A `.inc` file is checked where it is included.
const EXTENSIONS: [&str; 5] = ["s", "S", "asm", "hsaco", "co"];

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kdasm check kernels/ -mcpu=gfx900          Check every .s, .S, .asm, .hsaco and .co file
  kdasm check kernel.s --fix                 Apply the fixes that are certain
  kdasm check librocrand.so                  Check the kernels in a library
  kdasm check . --emit sarif > kdasm.sarif   Write a report for code scanning

`kdasm explain CODE` gives a rule's reason, with examples.")]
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
    /// How to report; json and sarif go to standard output
    #[arg(long, value_name = "KIND", default_value = "human")]
    emit: Emit,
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
enum Checked {
    Source(Report, Vec<kdasm::Rewrite>),
    Binary(PathBuf, Binary),
}

struct Checker {
    options: Options,
    rules: CheckOptions,
    fix: bool,
}

impl Check {
    pub fn run(self, console: &mut Console) -> Outcome {
        if self.fix {
            self.paths
                .iter()
                .try_for_each(|path| output::require_file(path, "--fix"))?;
        }
        let checker = Checker {
            options: self.options.validated()?,
            rules: rules(self.allow)?,
            fix: self.fix,
        };
        let files = input::files(&self.paths, &EXTENSIONS, console);
        let mut reports = Vec::new();
        let mut tally = Tally::default();
        checker.check_all(&files, console, |console, report| {
            tally.add(&report);
            match self.emit {
                Emit::Human => console.diagnostics(&report.origin(), &report.diagnostics),
                Emit::Json | Emit::Sarif => reports.push(report),
            }
        })?;
        let is_complete = !console.has_failed();
        if tally.errors > 0 || (self.deny_warnings && tally.warnings > 0) {
            console.fail();
        }
        match self.emit {
            Emit::Human if tally.errors + tally.warnings == 0 => Ok(()),
            Emit::Human => {
                let (errors, warnings) = (
                    counted(tally.errors, "error"),
                    counted(tally.warnings, "warning"),
                );
                console.say(
                    Severity::Note,
                    format!(
                        "{errors} and {warnings} in {}",
                        counted(files.len(), "file")
                    ),
                );
                Ok(())
            }
            Emit::Json => console.print(format!("{:#}\n", json::document(&reports))),
            Emit::Sarif => console.print(format!("{:#}\n", sarif::document(&reports, is_complete))),
        }
    }
}

fn rules(allow: Vec<String>) -> Outcome<CheckOptions> {
    let mut rules = CheckOptions::default();
    rules.allow = allow;
    rules.validate().map_err(Failure::usage)?;
    Ok(rules)
}

impl Checker {
    fn check_all(
        &self,
        files: &[PathBuf],
        console: &mut Console,
        mut take: impl FnMut(&mut Console, Report),
    ) -> Outcome {
        let mut done = 0;
        let mut finish = |checked: Outcome<Checked>| {
            let finished = checked.and_then(|checked| match checked {
                Checked::Source(report, rewrites) => {
                    output::save(&rewrites)?;
                    for rewrite in rewrites {
                        console.say(
                            Severity::Note,
                            format!("fixed {}", shown(rewrite.after.path())),
                        );
                    }
                    take(console, report);
                    Ok(())
                }
                Checked::Binary(path, bytes) => self.check_binary(&path, bytes, console, &mut take),
            });
            done += 1;
            console.progress(done, files.len());
            console.survive(finished).map(drop)
        };
        // Files can share an include, so each must see the fixes of those before it.
        match self.fix {
            true => files
                .iter()
                .try_for_each(|path| finish(self.check_file(path))),
            false => parallel::in_order(files, |path| self.check_file(path), finish),
        }
    }

    fn check_file(&self, path: &Path) -> Outcome<Checked> {
        let source = match input::source_or_binary(path)? {
            Input::Source(source) => source,
            Input::Binary(bytes) => return Ok(Checked::Binary(path.to_owned(), bytes)),
        };
        let includes = Includes::of(&source);
        let (diagnostics, rewrites) = if self.fix {
            let fixed = kdasm::fix(&source, &self.options, &includes, &self.rules);
            (fixed.diagnostics, fixed.rewrites)
        } else {
            (
                kdasm::check(&source, &self.options, &includes, &self.rules),
                Vec::new(),
            )
        };
        Ok(Checked::Source(
            Report {
                file: source.path().to_owned(),
                entry: None,
                diagnostics,
            },
            rewrites,
        ))
    }

    fn check_binary(
        &self,
        path: &Path,
        bytes: Binary,
        console: &mut Console,
        mut take: impl FnMut(&mut Console, Report),
    ) -> Outcome {
        let every_entry = ArchFilter::default();
        let selection = Selection::new(path, bytes, &every_entry);
        selection.visit_objects(
            console,
            |entry, object| Report {
                file: selection.path.to_owned(),
                entry: place_of(entry),
                diagnostics: kdasm::check_object(&object, &self.rules),
            },
            |console, report| {
                take(console, report);
                Ok(())
            },
        )
    }
}

#[derive(Default)]
struct Tally {
    errors: usize,
    warnings: usize,
}

impl Tally {
    fn add(&mut self, report: &Report) {
        let count = |severity| {
            report
                .diagnostics
                .iter()
                .filter(|found| found.severity == severity)
                .count()
        };
        self.errors += count(Severity::Error);
        self.warnings += count(Severity::Warning);
    }
}
