//! The fixes of `check`, as code actions.

use std::collections::HashMap;
use std::path::Path;

use kdasm::Diagnostic;
use lsp_types::{CodeAction, CodeActionKind, Location, Range, TextEdit, Url, WorkspaceEdit};

use super::diagnostics::converted;
use super::workspace::Workspace;

type Changes = HashMap<Url, Vec<TextEdit>>;

/// Those of the findings that show any of the lines of `wanted`, whichever source they come from.
pub fn at(workspace: &Workspace, wanted: &Location) -> Vec<CodeAction> {
    let mut actions = Vec::new();
    for (root, analysed) in workspace.roots() {
        let Ok(analysed) = analysed else {
            continue;
        };
        let fixable = analysed.diagnostics.iter().filter(|it| !it.fix.is_empty());
        let mut here = fixable.filter_map(|it| Some((it, place_in(workspace, it, wanted)?)));
        if analysed.combination_count == 1 {
            actions.extend(here.filter_map(|(found, place)| fix_one(workspace, found, place)));
        } else if here.next().is_some() {
            actions.extend(fix_all(workspace, root));
        }
    }
    // Several sources can include one file.
    actions.dedup();
    actions
}

fn place_in(workspace: &Workspace, found: &Diagnostic, wanted: &Location) -> Option<Range> {
    let touches = |place: &Location| {
        place.uri == wanted.uri
            && place.range.start.line <= wanted.range.end.line
            && wanted.range.start.line <= place.range.end.line
    };
    let labels = found.labels.iter().chain(&found.trail);
    let mut places = labels.filter_map(|label| workspace.location_of(label));
    places.find(touches).map(|place| place.range)
}

fn fix_one(workspace: &Workspace, found: &Diagnostic, place: Range) -> Option<CodeAction> {
    let mut changes = Changes::new();
    for edit in &found.fix {
        let uri = workspace.uri_of(edit.source.path())?;
        let range = workspace.range_of(&edit.source, &edit.range);
        let text = String::from_utf8(edit.replacement.clone()).ok()?;
        changes
            .entry(uri)
            .or_default()
            .push(TextEdit::new(range, text));
    }
    Some(CodeAction {
        diagnostics: Some(vec![converted(workspace, found, place)]),
        ..quick_fix(format!("Fix {}: {}", found.code, found.message), changes)
    })
}

/// The fix of one finding suits the combination that it was found in, and may harm another.
fn fix_all(workspace: &Workspace, root: &Path) -> Option<CodeAction> {
    let mut changes = Changes::new();
    for rewrite in workspace.fixed(root).ok()? {
        let edit = workspace.edit_of_all(&rewrite.before, rewrite.after.text())?;
        changes.insert(workspace.uri_of(rewrite.before.path())?, vec![edit]);
    }
    let title = "Apply the fixes that suit every combination";
    (!changes.is_empty()).then(|| quick_fix(title.to_owned(), changes))
}

fn quick_fix(title: String, changes: Changes) -> CodeAction {
    CodeAction {
        title,
        kind: Some(CodeActionKind::QUICKFIX),
        edit: Some(WorkspaceEdit::new(changes)),
        is_preferred: Some(true),
        ..CodeAction::default()
    }
}
