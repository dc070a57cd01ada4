//! The output of `check --emit sarif`: SARIF 2.1.0, which code scanning services read.

use std::path::Path;

use serde_json::{Value, json};

use super::{Report, escape};
use crate::bundle::percent_encoded;
use crate::diagnostic::{Diagnostic, Label};
use crate::lint;

/// The reports as one SARIF 2.1.0 document. `is_complete` says whether every input could be read.
pub fn sarif(reports: &[Report], is_complete: bool) -> String {
    let rules = lint::rules()
        .map(|rule| json!({ "id": rule.name, "shortDescription": { "text": rule.summary } }));
    let results = reports
        .iter()
        .flat_map(|report| report.diagnostics.iter().map(|one| result(report, one)));
    escape::indented(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "kdasm", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Value>() } },
            "invocations": [{ "executionSuccessful": is_complete }],
            "columnKind": "unicodeCodePoints",
            "results": results.collect::<Value>(),
        }],
    }))
}

fn result(report: &Report, diagnostic: &Diagnostic) -> Value {
    let mut text = match &report.entry {
        Some(entry) => format!("{entry}: {}", diagnostic.full_message()),
        None => diagnostic.full_message(),
    };
    if let Some(help) = &diagnostic.help {
        text += &format!("\nhelp: {help}");
    }
    let whole_file =
        || json!({ "physicalLocation": { "artifactLocation": artifact(&report.file) } });
    let related = diagnostic
        .labels
        .iter()
        .skip(1)
        .chain(&diagnostic.trail)
        .enumerate()
        .map(|(id, label)| {
            let mut related = location(label);
            related["id"] = id.into();
            related
        });
    json!({
        "ruleId": diagnostic.code,
        "level": diagnostic.severity.to_string(),
        "message": { "text": text },
        "locations": [diagnostic.labels.first().map_or_else(whole_file, location)],
        "relatedLocations": related.collect::<Value>(),
    })
}

fn location(label: &Label) -> Value {
    let (line, column) = label.position();
    let (end_line, end_column) = label.end_position();
    let mut location = json!({
        "physicalLocation": {
            "artifactLocation": artifact(label.source.path()),
            "region": { "startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column },
        },
    });
    if !label.text.is_empty() {
        location["message"] = json!({ "text": label.text });
    }
    location
}

fn artifact(path: &Path) -> Value {
    let scheme = if path.is_absolute() { "file://" } else { "" };
    json!({ "uri": format!("{scheme}{}", percent_encoded(path.strip_prefix(".").unwrap_or(path))) })
}
