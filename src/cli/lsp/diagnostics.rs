//! kdasm's diagnostics, in the protocol's terms.

use std::path::Path;

use indexmap::IndexMap;
use kdasm::Severity;
use lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, NumberOrString, Range,
    Url,
};

use super::workspace::Workspace;
use crate::console::Failure;

/// Every open document is among the keys.
pub fn by_file(workspace: &Workspace) -> IndexMap<Url, Vec<Diagnostic>> {
    let open = workspace.documents();
    let mut files: IndexMap<Url, Vec<Diagnostic>> =
        open.map(|open| (open.uri.clone(), Vec::new())).collect();
    for (root, analysed) in workspace.roots() {
        for (place, diagnostic) in of_root(workspace, root, analysed.map(|it| &it.diagnostics)) {
            let known = files.entry(place).or_default();
            // Several sources can include one file.
            if !known.contains(&diagnostic) {
                known.push(diagnostic);
            }
        }
    }
    files
}

fn of_root(
    workspace: &Workspace,
    root: &Path,
    found: Result<&kdasm::Diagnostics, &Failure>,
) -> Vec<(Url, Diagnostic)> {
    let at_top = |message: String| {
        let mut diagnostic = Diagnostic::new_simple(Range::default(), message);
        diagnostic.severity = Some(DiagnosticSeverity::ERROR);
        diagnostic.source = Some("kdasm".into());
        workspace.uri_of(root).map(|uri| (uri, diagnostic))
    };
    let placed = |found: &kdasm::Diagnostics| -> Vec<_> {
        found
            .iter()
            .flat_map(|found| placed(workspace, root, found))
            .collect()
    };
    match found {
        Ok(found) => placed(found),
        Err(Failure::Config(mistakes)) => {
            let message = format!(
                "not checked, because of its {}: {mistakes}",
                kdasm::config::FILE_NAME
            );
            placed(mistakes)
                .into_iter()
                .chain(at_top(message))
                .collect()
        }
        Err(Failure::Input(cause) | Failure::NoMatch(cause) | Failure::Usage(cause)) => {
            at_top(cause.clone()).into_iter().collect()
        }
        Err(Failure::OptionValue(_, cause)) => at_top(cause.to_string()).into_iter().collect(),
        Err(Failure::ClosedPipe) => Vec::new(),
    }
}

/// At its own place, and if that is in another file, also at the line that leads there.
fn placed(workspace: &Workspace, root: &Path, found: &kdasm::Diagnostic) -> Vec<(Url, Diagnostic)> {
    let own = match found.labels.first() {
        Some(label) => workspace.location_of(label),
        None => workspace
            .uri_of(root)
            .map(|uri| Location::new(uri, Range::default())),
    };
    let outermost = found
        .trail
        .last()
        .and_then(|label| workspace.location_of(label));
    let elsewhere = outermost.filter(|outer| own.as_ref().is_none_or(|own| own.uri != outer.uri));
    let at = |location: Location| (location.uri, converted(workspace, found, location.range));
    own.into_iter().chain(elsewhere).map(at).collect()
}

pub fn converted(workspace: &Workspace, found: &kdasm::Diagnostic, range: Range) -> Diagnostic {
    let mut message = found.full_message();
    if let Some(help) = &found.help {
        message += &format!("\nhelp: {help}");
    }
    let related = found.labels.iter().chain(&found.trail).filter_map(|label| {
        let location = workspace
            .location_of(label)
            .filter(|other| other.range != range)?;
        let text = Some(label.text.as_str()).filter(|text| !text.is_empty());
        let message = text.unwrap_or("here").to_owned();
        Some(DiagnosticRelatedInformation { location, message })
    });
    Diagnostic {
        range,
        severity: Some(match found.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            _ => DiagnosticSeverity::INFORMATION,
        }),
        code: Some(NumberOrString::String(found.code.into())),
        source: Some("kdasm".into()),
        message,
        related_information: Some(related.collect()),
        ..Diagnostic::default()
    }
}
