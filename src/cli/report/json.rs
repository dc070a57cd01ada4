//! The output of `check --emit json`.

use kdasm::{Diagnostic, Label};
use serde_json::{Value, json};

use super::Report;
use crate::view::SCHEMA;

pub fn document(reports: &[Report]) -> Value {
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
    })
}

fn label(label: &Label) -> Value {
    let ((line, column), (end_line, end_column)) = (label.position(), label.end_position());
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
