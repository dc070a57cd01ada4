//! The output of `check --emit json`.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{SCHEMA, escape};
use crate::diagnostic::{Diagnostic, Diagnostics, Label};

/// The diagnostics of one source file or code object.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The file that was checked.
    pub file: PathBuf,
    /// Which code object of the file: see [`Entry::place`](crate::bundle::Entry::place).
    pub entry: Option<String>,
    /// What was found.
    pub diagnostics: Diagnostics,
}

impl Report {
    /// A report about a whole file.
    pub fn new(file: impl Into<PathBuf>, diagnostics: Diagnostics) -> Self {
        Self {
            file: file.into(),
            entry: None,
            diagnostics,
        }
    }
}

/// The reports as one document.
pub fn diagnostics(reports: &[Report]) -> String {
    escape::indented(&document(reports))
}

/// One report as such a document, on one line with its line break.
pub fn diagnostics_line(report: &Report) -> String {
    escape::one_line(&document(std::slice::from_ref(report))) + "\n"
}

fn document(reports: &[Report]) -> Value {
    let diagnostics = reports
        .iter()
        .flat_map(|report| report.diagnostics.iter().map(|one| diagnostic(report, one)));
    json!({
        "schema": SCHEMA,
        "diagnostics": diagnostics.collect::<Value>(),
        "omitted": reports.iter().map(|report| report.diagnostics.omitted()).sum::<usize>(),
    })
}

fn diagnostic(report: &Report, diagnostic: &Diagnostic) -> Value {
    json!({
        "file": report.file.to_string_lossy(),
        "entry": report.entry,
        "severity": diagnostic.severity.to_string(),
        "code": diagnostic.code,
        "message": diagnostic.message,
        "help": diagnostic.help,
        "labels": diagnostic.labels.iter().map(label).collect::<Value>(),
        "trail": diagnostic.trail.iter().map(label).collect::<Value>(),
        "combinations": diagnostic.combinations,
    })
}

fn label(label: &Label) -> Value {
    let (line, column) = label.position();
    let (end_line, end_column) = label.end_position();
    json!({
        "file": label.source.path().to_string_lossy(),
        "line": line,
        "column": column,
        "end_line": end_line,
        "end_column": end_column,
        "offset": label.range.start,
        "length": label.range.len(),
        "text": label.text,
    })
}
