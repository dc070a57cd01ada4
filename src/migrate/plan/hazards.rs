//! Finds in the text what would make the port differ under values that no run has tried.

use rustc_hash::FxHashSet;

use super::survey::Survey;
use super::symbols::Symbols;
use crate::diagnostic::{Finding, Findings, codes};
use crate::migrate::expression::Expression;
use crate::migrate::program::Item;
use crate::migrate::verify::moved_label;
use crate::spec::{Action, Behaviour, Predefined, Repeat, Schema, Test};
use crate::syntax::token::tokens;

pub(super) fn report(survey: &Survey<'_>, symbols: &Symbols<'_>, findings: &mut Findings) {
    let kernels: FxHashSet<Vec<u8>> = symbols.marked_names().map(|name| name.0).collect();
    let is_legacy = survey.has_legacy_part();
    let has_other_truth = survey
        .releases()
        .any(|release| release.has(Behaviour::TrueIsOne));
    for item in &survey.program.items {
        if is_legacy {
            findings.extend(dialect_test(survey, item));
            findings.extend(label_use(survey, item, &kernels));
        }
        if has_other_truth && shows_truth(survey, item) {
            findings.push(other_truth(item));
        }
        findings.extend(unverified_block(survey, item));
    }
    if is_legacy {
        let unread = survey.program.unread_includes();
        findings.extend(
            unread
                .filter(|item| item.parent.is_some())
                .map(unread_include),
        );
    }
}

fn unread_include(item: &Item) -> Box<Finding> {
    let message = "this can name a file that the port has not read, and so leaves as it is";
    let finding = codes::NOT_COMPARED.at(item.code.into(), message);
    finding.help("pass its folder with `-I`, or list the values that select it in kdasm.toml")
}

/// An `.ifdef` of a symbol that only v3 and later predefine would go the other way.
fn dialect_test(survey: &Survey<'_>, item: &Item) -> Option<Box<Finding>> {
    if !matches!(item.action()?, Action::If(Test::Defined(_)))
        || survey.is_ported_already(item.file)
    {
        return None;
    }
    let name = survey.program.bytes(item.operands());
    let row = Predefined::named(name)?;
    let has_counterpart =
        row.legacy.is_some_and(|it| it.as_bytes() == name) && row.modern.is_some();
    if has_counterpart {
        return None;
    }
    let message = "this tests for a symbol that only some code object versions have, so the port would take the other branch";
    let finding = codes::CANNOT_MIGRATE.at(item.code.into(), message);
    Some(finding.help("keep the branch that v2 takes, remove the test, and port again"))
}

/// The runs show exactly what depends on a label. Elsewhere, any use of a kernel's label counts.
fn label_use(
    survey: &Survey<'_>,
    item: &Item,
    kernels: &FxHashSet<Vec<u8>>,
) -> Option<Box<Finding>> {
    let program = survey.program;
    let is_unseen = || item.parent.is_some() && !survey.is_assembled(item);
    let operands = match item.action() {
        Some(Action::If(Test::Sign(_)) | Action::ElseIf | Action::Repeat(Repeat::Count)) => {
            item.operands()
        }
        Some(Action::Header) => item.contents(),
        Some(Action::Data(_)) if is_unseen() => item.operands(),
        None if item.is_command()
            && is_unseen()
            && !program.is_macro(program.bytes(item.word())) =>
        {
            item.operands()
        }
        _ if is_unseen() => program.assignment(item)?.1,
        _ => return None,
    };
    let code = crate::syntax::line::lines(&program.text[..operands.end()], operands.start());
    let mut names = code
        .flat_map(|line| tokens(&program.text, line.code))
        .map(|(_, at)| at);
    let is_keyword = |end: usize| {
        matches!(
            program.text[end..].trim_ascii_start(),
            [b':' | b'(' | b'[', ..] | [b'=', b' ', ..]
        )
    };
    let at = names.find(|at| {
        kernels.contains(crate::assemble::split_specifier(program.bytes(*at)).0)
            && !is_keyword(at.end())
    })?;
    Some(moved_label(at.into()))
}

fn shows_truth(survey: &Survey<'_>, item: &Item) -> bool {
    let program = survey.program;
    let has_comparison = |at| tokens(&program.text, at).any(|(token, _)| token.is_comparison());
    let read = |at| Expression::read(program.bytes(at).trim_ascii());
    match (item.action(), program.assignment(item)) {
        (_, Some((_, value))) => read(value).shows_truth(false),
        (Some(Action::If(Test::Sign(sign))), _) => {
            let is_tested = sign.holds_for(1) == sign.holds_for(-1);
            read(item.operands()).shows_truth(is_tested)
        }
        (Some(Action::ElseIf), _) => read(item.operands()).shows_truth(true),
        (Some(Action::Header), _) => super::header::Header::read(survey, item).is_ok_and(|block| {
            // The lowest bit of 1 and of -1 is the same.
            block
                .entries()
                .any(|entry| entry.value.shows_truth(entry.field.width == 1))
        }),
        (Some(Action::Data(_) | Action::Repeat(Repeat::Count)), _) => {
            has_comparison(item.operands())
        }
        (None, _) => {
            item.is_command()
                && !program.is_macro(program.bytes(item.word()))
                && has_comparison(item.operands())
        }
        _ => false,
    }
}

fn other_truth(item: &Item) -> Box<Finding> {
    let releases = Behaviour::TrueIsOne.releases();
    let message = format!("a comparison that holds is 1 in {releases}, and -1 in the port");
    let finding = codes::CANNOT_MIGRATE.at(item.code.into(), message);
    finding.help("write `!!(a < b)`, which is 1 in every release")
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
