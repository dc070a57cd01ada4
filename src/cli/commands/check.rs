//! `kdasm check`.

use std::path::{Path, PathBuf};

use kdasm::json::{self, Report};
use kdasm::query::Selection;
use kdasm::{CheckOptions, Severity};

use crate::binary::Binary;
use crate::console::{Console, Failure, Outcome, counted, origin, shown};
use crate::files::{self, Batch, Bytes, Input};
use crate::options::{IgnoredFileType, SourceOptions};
use crate::parallel;
use crate::project::{Project, Unit};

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
    Source {
        reports: Vec<Report>,
        fixed: Vec<PathBuf>,
    },
    Binary {
        path: &'a Path,
        bytes: Bytes,
    },
}

struct Checker {
    project: Project,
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
            project: Project::new(&self.options)?,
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
        let source = match self.project.inputs.source_or_binary(path)? {
            Input::Source(source) => source,
            Input::Binary(bytes) => return Ok(Checked::Binary { path, bytes }),
        };
        let mut rules = self.rules.clone();
        rules.allow.extend(self.project.settings(path)?.allow);
        let mut fixed = Vec::new();
        let mut reports = Vec::new();
        for Unit {
            source, options, ..
        } in self.project.units_of(path, &source)?
        {
            let includes = self.project.inputs.includes_of(&source);
            let diagnostics = if self.fix {
                let result = kdasm::fix(&source, &options, &includes, &rules);
                for rewrite in &result.rewrites {
                    self.project.inputs.keep_unsaved(&rewrite.after);
                    fixed.push(rewrite.after.path().to_owned());
                }
                result.diagnostics
            } else {
                kdasm::check(&source, &options, &includes, &rules)
            };
            reports.push(Report::new(source.path(), diagnostics));
        }
        Ok(Checked::Source { reports, fixed })
    }

    fn save_fixes(&self) -> Outcome {
        let mut batch = Batch::new(&self.project.inputs);
        for source in self.project.inputs.unsaved() {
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
            Checked::Source { reports, fixed } => {
                for path in fixed {
                    console.say(Severity::Note, format!("fixed {}", shown(&path)));
                }
                for report in reports {
                    take(console, report);
                }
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
