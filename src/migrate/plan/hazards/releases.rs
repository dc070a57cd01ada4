//! What today's LLVM reads differently from the original's own release, without a message.

use bstr::ByteSlice;

use crate::diagnostic::{Finding, Findings, codes};
use crate::migrate::expression::Expression;
use crate::migrate::plan::header::Header;
use crate::migrate::plan::survey::Survey;
use crate::migrate::program::Item;
use crate::spec::{Action, Behaviour, Release, Repeat, Test};
use crate::syntax::token::tokens;

/// A behaviour that has changed, and how to find a statement that depends on it.
struct Change {
    behaviour: Behaviour,
    shows_in: fn(&Survey<'_>, &Item) -> bool,
    help: &'static str,
}

const CHANGES: [Change; 4] = [
    Change {
        behaviour: Behaviour::TrueIsOne,
        shows_in: shows_truth,
        help: "write `!!(a < b)`, which is 1 in every release",
    },
    Change {
        behaviour: Behaviour::ExtendedMacros,
        shows_in: |survey, item| {
            let program = survey.program;
            program.bytes(item.code).contains_str("\\+") && program.template_around(item).is_some()
        },
        help: "write the backslash as `\\134`",
    },
    Change {
        behaviour: Behaviour::IrpcUnquotes,
        shows_in: |survey, item| {
            item.action() == Some(Action::Repeat(Repeat::Characters))
                && survey.program.bytes(item.operands()).ends_with(b"\"")
        },
        help: "leave the quotes out",
    },
    Change {
        behaviour: Behaviour::NextDefinitionBinds,
        shows_in: uses_later_values,
        help: "define the symbol before this line",
    },
];

pub(super) fn report(survey: &Survey<'_>, findings: &mut Findings) {
    for Change {
        behaviour,
        shows_in,
        help,
    } in CHANGES
    {
        if survey
            .releases()
            .all(|release| release.has(behaviour) == Release::USUAL.has(behaviour))
        {
            continue;
        }
        for item in survey
            .program
            .items
            .iter()
            .filter(|item| shows_in(survey, item))
        {
            let message = format!(
                "LLVM {} reads this differently than the original's release",
                Release::USUAL
            );
            let help = format!("{help}. In {}: {}", behaviour.releases(), behaviour.doc());
            findings.push(
                codes::CANNOT_MIGRATE
                    .at(item.code.into(), message)
                    .help(help),
            );
        }
    }
    if !survey
        .releases()
        .all(|release| release.has(Behaviour::ConstantsAreFixed))
    {
        findings.extend(
            survey
                .program
                .items
                .iter()
                .filter_map(|item| assigned_option(survey, item)),
        );
    }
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
        // The lowest bit of 1 and of -1 is the same.
        (Some(Action::Header), _) => Header::read(survey, item).is_ok_and(|header| {
            header
                .entries()
                .any(|entry| entry.value.shows_truth(entry.field.width == 1))
        }),
        (Some(Action::Data(_) | Action::Repeat(Repeat::Count)), _) => {
            has_comparison(item.operands())
        }
        (None, _) => item.is_command() && !program.is_call(item) && has_comparison(item.operands()),
        _ => false,
    }
}

/// A run does not settle this for data or a symbol, since its several values may happen to be equal.
fn uses_later_values(survey: &Survey<'_>, item: &Item) -> bool {
    let program = survey.program;
    let is_unseen_instruction = item.is_command()
        && !program.is_call(item)
        && item.parent.is_some()
        && !survey.is_assembled(item);
    let value = match program.assignment(item) {
        Some((_, value)) => value,
        None if matches!(item.action(), Some(Action::Data(_))) => item.operands(),
        None if is_unseen_instruction => item.operands(),
        None => return false,
    };
    if program.template_around(item).is_some() {
        return false;
    }
    let is_tested = |name: &[u8]| {
        let mut tests = program.tests_around(item);
        tests.any(|test| test.is_definition_test() && program.bytes(test.operands()) == name)
    };
    let mut names = program
        .names_in(value)
        .into_iter()
        .map(|at| program.bytes(at));
    names.any(|name| {
        survey.assignments.are_several_after(name, item)
            && !survey.is_given(name)
            && !is_tested(name)
    })
}

/// Where a run comes to such a line, the port is refused.
fn assigned_option(survey: &Survey<'_>, item: &Item) -> Option<Box<Finding>> {
    let program = survey.program;
    let (name, _) = program.assignment(item)?;
    let is_guarded = program.tests_around(item).any(Item::is_definition_test);
    if !survey.is_given(program.bytes(name)) || item.parent.is_none() || is_guarded {
        return None;
    }
    let releases = Behaviour::ConstantsAreFixed.releases();
    let message = format!(
        "{releases} refuse to assign a symbol from `--defsym`, under any values that lead here"
    );
    Some(
        codes::NOT_COMPARED
            .at(item.code.into(), message)
            .help("assign another symbol"),
    )
}
