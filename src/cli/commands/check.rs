//! `kdasm check`.

use std::path::{Path, PathBuf};

use kdasm::json::{self, Report};
use kdasm::query::Selection;
use kdasm::{CheckOptions, Options, Severity};

use crate::binary::Binary;
use crate::console::{Console, Failure, Outcome, counted, origin, shown};
use crate::files::{self, Batch, Bytes, Input, Inputs};
use crate::options::{IgnoredFileType, SourceOptions};
use crate::parallel;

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
    Source { report: Report, fixed: Vec<PathBuf> },
    Binary { path: &'a Path, bytes: Bytes },
}

struct Checker {
    inputs: Inputs,
    options: Options,
    rules: CheckOptions,
    fix: bool,
}

impl Check {
    pub fn run(self, console: &mut Console) -> Outcome {
        if self.fix {
            for path in &self.paths {
                files::require_file(path, "--fix")?;
            }
        }
        let checker = Checker {
            inputs: Inputs::default(),
            options: self.options.validated()?,
            rules: rules(self.allow)?,
            fix: self.fix,
        };
        let paths = files::walk(&self.paths, &EXTENSIONS, console);
        let mut reports = Vec::new();
        let mut tally = Tally::default();
        checker.check_all(&paths, console, |console, report| {
            tally.add(&report);
            match self.emit {
                Emit::Human => {
                    let origin = origin(&report.file, report.entry.as_deref());
                    console.diagnostics(&origin, &report.diagnostics);
                }
                Emit::Json | Emit::Sarif => reports.push(report),
            }
        })?;
        let is_complete = !console.has_failed();
        if tally.errors > 0 || (self.deny_warnings && tally.warnings > 0) {
            console.fail();
        }
        match self.emit {
            Emit::Human => tally.summarize(paths.len(), console),
            Emit::Json => console.print(json::diagnostics(&reports))?,
            Emit::Sarif => console.print(json::sarif(&reports, is_complete))?,
        }
        Ok(())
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
        paths: &[PathBuf],
        console: &mut Console,
        mut take: impl FnMut(&mut Console, Report),
    ) -> Outcome {
        let mut done = 0;
        let mut finish = |checked: Outcome<Checked>| {
            let reported = checked.and_then(|checked| self.report(checked, console, &mut take));
            done += 1;
            console.progress(done, paths.len());
            console.survive(reported).map(drop)
        };
        if !self.fix {
            return parallel::in_order(paths, |path| self.check_file(path), finish);
        }
        // Files can share an include, so each must see the fixes of those before it.
        let checked: Vec<_> = paths.iter().map(|path| self.check_file(path)).collect();
        self.save_fixes()?;
        checked.into_iter().try_for_each(&mut finish)
    }

    fn check_file<'a>(&self, path: &'a Path) -> Outcome<Checked<'a>> {
        let source = match self.inputs.source_or_binary(path)? {
            Input::Source(source) => source,
            Input::Binary(bytes) => return Ok(Checked::Binary { path, bytes }),
        };
        let includes = self.inputs.includes_of(&source);
        let mut fixed = Vec::new();
        let diagnostics = if self.fix {
            let result = kdasm::fix(&source, &self.options, &includes, &self.rules);
            for rewrite in &result.rewrites {
                self.inputs.keep_unsaved(&rewrite.after);
                fixed.push(rewrite.after.path().to_owned());
            }
            result.diagnostics
        } else {
            kdasm::check(&source, &self.options, &includes, &self.rules)
        };
        let report = Report::new(source.path(), diagnostics);
        Ok(Checked::Source { report, fixed })
    }

    fn save_fixes(&self) -> Outcome {
        let mut batch = Batch::new(&self.inputs);
        for source in self.inputs.unsaved() {
            batch.edit(source.path(), &[source.text()])?;
        }
        batch.commit()
    }

    fn report(
        &self,
        checked: Checked,
        console: &mut Console,
        mut take: impl FnMut(&mut Console, Report),
    ) -> Outcome {
        match checked {
            Checked::Source { report, fixed } => {
                for path in fixed {
                    console.say(Severity::Note, format!("fixed {}", shown(&path)));
                }
                take(console, report);
                Ok(())
            }
            Checked::Binary { path, bytes } => self.check_binary(path, bytes, console, take),
        }
    }

    fn check_binary(
        &self,
        path: &Path,
        bytes: Bytes,
        console: &mut Console,
        mut take: impl FnMut(&mut Console, Report),
    ) -> Outcome {
        let binary = Binary {
            name: files::name_of(path),
            bytes,
            selection: Selection::default(),
        };
        binary.visit_objects(
            console,
            |entry, object| {
                let mut report = Report::new(binary.name, kdasm::check_object(object, &self.rules));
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

#[derive(Default)]
struct Tally {
    errors: usize,
    warnings: usize,
}

impl Tally {
    fn add(&mut self, report: &Report) {
        for diagnostic in &report.diagnostics {
            match diagnostic.severity {
                Severity::Error => self.errors += 1,
                Severity::Warning => self.warnings += 1,
                _ => {}
            }
        }
    }

    fn summarize(&self, files: usize, console: &Console) {
        if self.errors + self.warnings == 0 {
            return;
        }
        let errors = counted(self.errors, "error");
        let warnings = counted(self.warnings, "warning");
        let files = counted(files, "file");
        console.say(
            Severity::Note,
            format!("{errors} and {warnings} in {files}"),
        );
    }
}
