//! The statements that no run has assembled, and that depend on a label which the port moves.

use rustc_hash::FxHashSet;

use crate::assemble::split_specifier;
use crate::diagnostic::Findings;
use crate::migrate::plan::survey::Survey;
use crate::migrate::plan::symbols::Symbols;
use crate::migrate::program::Item;
use crate::migrate::verify::moved_label;
use crate::source::Extent;
use crate::spec::{Action, Data, Repeat, Test};

pub(super) fn report(survey: &Survey<'_>, symbols: &Symbols<'_>, findings: &mut Findings) {
    let program = survey.program;
    let kernels: FxHashSet<Vec<u8>> = symbols.marked_names().map(|name| name.0).collect();
    let is_moved = |names: &[&[u8]]| {
        names.iter().any(|name| kernels.contains(*name))
            || survey
                .originals
                .iter()
                .any(|it| it.run.trace.code.is_moved(names))
    };
    for item in &program.items {
        let is_unseen = item.parent.is_some() && !survey.is_assembled(item);
        if is_unseen && item.action() == Some(Action::Data(Data::Origin)) {
            findings.push(moved_label(item.code.into()));
        } else if item.parent.is_some() && program.is_call(item) {
            let is_measured =
                |user: &Item| operands_of(user).is_some() || program.assignment(user).is_some();
            for at in program.names_in(item.operands()) {
                if is_moved(&[program.bytes(at)]) && program.is_passed_to(item, at, &is_measured) {
                    findings.push(moved_label(item.code.into()));
                }
            }
        } else if is_unseen || steers(item) {
            let assigned = program.assignment(item).map(|(_, value)| value);
            let Some(operands) = operands_of(item).or(assigned) else {
                continue;
            };
            if !program.is_call(item) && is_moved(&symbols_in(survey, operands)) {
                findings.push(moved_label(item.code.into()));
            }
        }
    }
}

/// Whether its value decides something without being in the code, so that no run shows it.
fn steers(item: &Item) -> bool {
    matches!(
        item.action(),
        Some(
            Action::If(Test::Sign(_))
                | Action::ElseIf
                | Action::Repeat(Repeat::Count)
                | Action::Header
        )
    )
}

/// The operands whose values end up in the object, or decide what does.
fn operands_of(item: &Item) -> Option<Extent> {
    match item.action() {
        Some(Action::Header) => Some(item.contents()),
        Some(Action::Data(_)) => Some(item.operands()),
        _ => (steers(item) || item.is_command()).then(|| item.operands()),
    }
}

/// Not the names of fields, modifiers and register files.
fn symbols_in<'a>(survey: &Survey<'a>, operands: Extent) -> Vec<&'a [u8]> {
    let program = survey.program;
    let is_keyword = |at: &Extent| match program.text[at.end()..].trim_ascii_start() {
        [b'=', b'=', ..] => false,
        next => matches!(next, [b':' | b'(' | b'[' | b'=', ..]),
    };
    let names = program
        .names_in(operands)
        .into_iter()
        .filter(|at| !is_keyword(at));
    names
        .map(|at| split_specifier(program.bytes(at)).0)
        .collect()
}
