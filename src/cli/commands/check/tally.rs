//! Counts what `check` has found, for its exit status and its last line.

use kdasm::Severity;
use kdasm::json::Report;

use crate::console::{Console, counted};

#[derive(Default)]
pub(super) struct Tally {
    pub errors: usize,
    pub warnings: usize,
}

impl Tally {
    pub fn add(&mut self, report: &Report) {
        for diagnostic in &report.diagnostics {
            match diagnostic.severity {
                Severity::Error => self.errors += 1,
                Severity::Warning => self.warnings += 1,
                _ => {}
            }
        }
    }

    pub fn summarize(&self, files: usize, console: &Console) {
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
