//! Finds in the text what would make the port differ under values that no run has tried.

mod dialect;
mod labels;
mod layout;
mod releases;

use bstr::ByteSlice;

use super::Plan;
use super::survey::Survey;
use super::symbols::Symbols;
use crate::diagnostic::{Finding, Findings, codes};
use crate::migrate::program::Item;
use crate::spec::{Action, Schema};

pub(super) fn report(survey: &Survey<'_>, symbols: &Symbols<'_>, findings: &mut Findings) {
    releases::report(survey, findings);
    if !survey.has_legacy_part() {
        return;
    }
    dialect::report(survey, symbols, findings);
    labels::report(survey, findings);
    findings.extend(
        survey
            .program
            .items
            .iter()
            .filter_map(|item| unverified_block(survey, item)),
    );
    let unread = survey.program.unread_includes();
    findings.extend(
        unread
            .filter(|item| item.parent.is_some())
            .map(unread_include),
    );
}

/// `\@` counts the macro calls so far. That does no harm in a name, but it does in a number.
pub(super) fn report_call_numbers(survey: &Survey<'_>, plan: &mut Plan) {
    let program = survey.program;
    if !plan
        .edits
        .iter()
        .any(|edit| edit.replacement.contains_str(".macro "))
    {
        return;
    }
    for item in program
        .items
        .iter()
        .filter(|it| program.bytes(it.code).contains_str("\\@"))
    {
        let mut names = program.names_in(item.operands()).into_iter();
        if let Some(at) = names.find(|at| program.bytes(*at) == b"\\@") {
            let message = "the port calls macros of its own, which changes this count of calls";
            let finding = codes::CANNOT_MIGRATE.at(at.into(), message);
            plan.findings
                .push(finding.help("count with a symbol instead, and port again"));
        }
    }
}

fn unverified_block(survey: &Survey<'_>, item: &Item) -> Option<Box<Finding>> {
    let what = match item.action()? {
        Action::Header => "header",
        Action::Metadata(Schema::Runtime | Schema::CodeObject | Schema::V2) => "metadata",
        _ => return None,
    };
    if survey.is_assembled(item) || item.body.is_none() {
        return None;
    }
    let message = format!(
        "this {what} is not assembled under these options, so it is ported but not verified"
    );
    let finding = codes::NOT_COMPARED.at(item.word().into(), message);
    Some(finding.help("list the `--defsym` values that select it in kdasm.toml, and port again"))
}

fn unread_include(item: &Item) -> Box<Finding> {
    let message = "this can name a file that the port has not read, and so leaves as it is";
    let finding = codes::NOT_COMPARED.at(item.code.into(), message);
    finding.help("pass its folder with `-I`, or list the values that select it in kdasm.toml")
}
