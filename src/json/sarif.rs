//! The output of `check --emit sarif`: SARIF 2.1.0, which code scanning services read.

use std::path::Path;

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::{Report, escape};
use crate::bundle::percent_encoded;
use crate::diagnostic::{Code, Diagnostic, Label, codes};
use crate::lint::all_rules;

/// The reports as one SARIF 2.1.0 document. `is_complete` says whether every input could be read.
pub fn sarif(reports: &[Report], is_complete: bool) -> String {
    let diagnostics = reports.iter().flat_map(|report| &report.diagnostics);
    let reported: FxHashSet<&str> = diagnostics.map(|diagnostic| diagnostic.code).collect();
    let is_rule = |name: &str| all_rules().any(|rule| rule.code.name == name);
    let of_assembler = codes::ALL
        .iter()
        .filter(|code| reported.contains(code.name) && !is_rule(code.name))
        .map(|code| rule(code, code.summary, &[]));
    let rules = all_rules()
        .map(|one| {
            rule(
                &one.code,
                one.reason,
                &[("Reported", one.bad), ("Mended", one.good)],
            )
        })
        .chain(of_assembler);
    let results = reports
        .iter()
        .flat_map(|report| report.diagnostics.iter().map(|one| result(report, one)));
    let driver = json!({
        "name": "kdasm",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": rules.collect::<Value>(),
    });
    escape::indented(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": driver },
            "invocations": [{ "executionSuccessful": is_complete }],
            "columnKind": "unicodeCodePoints",
            "results": results.collect::<Value>(),
        }],
    }))
}

fn rule(code: &Code, reason: &str, examples: &[(&str, &str)]) -> Value {
    let mut text = reason.to_owned();
    let mut markdown = reason.to_owned();
    for (heading, example) in examples {
        text += &format!("\n\n{heading}:\n\n{}", example.trim_end());
        markdown += &format!("\n\n{heading}:\n\n```\n{example}```");
    }
    json!({
        "id": code.name,
        "shortDescription": message(code.summary),
        "fullDescription": message(reason),
        "help": { "text": literal(&text), "markdown": literal(&markdown) },
        "defaultConfiguration": { "level": code.severity.to_string() },
    })
}

fn message(text: &str) -> Value {
    json!({ "text": literal(text) })
}

/// In SARIF, braces stand for placeholders, and `[text](target)` is a link.
fn literal(text: &str) -> String {
    text.replace('{', "{{")
        .replace('}', "}}")
        .replace("](", "\\](")
}

fn result(report: &Report, diagnostic: &Diagnostic) -> Value {
    let mut text = match &report.entry {
        Some(entry) => format!("{entry}: {}", diagnostic.full_message()),
        None => diagnostic.full_message(),
    };
    if let Some(help) = &diagnostic.help {
        text += &format!("\nhelp: {help}");
    }
    // GitHub requires a region, so a binary gets the start of its first line.
    let whole_file = || physical_location(&report.file, (1, 1), (1, 1));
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
        "message": message(&text),
        "locations": [diagnostic.labels.first().map_or_else(whole_file, location)],
        "relatedLocations": related.collect::<Value>(),
    })
}

fn location(label: &Label) -> Value {
    let mut location =
        physical_location(label.source.path(), label.position(), label.end_position());
    if !label.text.is_empty() {
        location["message"] = message(&label.text);
    }
    location
}

fn physical_location(
    file: &Path,
    (line, column): (usize, usize),
    (end_line, end_column): (usize, usize),
) -> Value {
    json!({
        "physicalLocation": {
            "artifactLocation": artifact(file),
            "region": {
                "startLine": line,
                "startColumn": column,
                "endLine": end_line,
                "endColumn": end_column,
            },
        },
    })
}

fn artifact(path: &Path) -> Value {
    let scheme = if path.is_absolute() { "file://" } else { "" };
    json!({ "uri": format!("{scheme}{}", percent_encoded(path.strip_prefix(".").unwrap_or(path))) })
}
