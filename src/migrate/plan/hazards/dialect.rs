//! What depends on the symbols that v2 has and later versions lack, or the other way round.

use crate::diagnostic::{Finding, Findings, codes};
use crate::migrate::names::KernelName;
use crate::migrate::plan::survey::Survey;
use crate::migrate::plan::symbols::Symbols;
use crate::migrate::program::Item;
use crate::model::DESCRIPTOR_SUFFIX;
use crate::spec::{Dialect, PREDEFINED, Predefined};

pub(super) fn report(survey: &Survey<'_>, symbols: &Symbols<'_>, findings: &mut Findings) {
    for item in &survey.program.items {
        if survey.is_ported_already(item.file) {
            continue;
        }
        if tests_for_dialect(survey, symbols, item) {
            let message = "this tests for a symbol that only one of the original and the port has, \
                so the port would take the other branch";
            let finding = codes::CANNOT_MIGRATE.at(item.code.into(), message);
            findings.push(
                finding.help("keep the branch that v2 takes, remove the test, and port again"),
            );
        }
        findings.extend(own_value(survey, item));
        findings.extend(built_name(survey, item));
    }
}

fn tests_for_dialect(survey: &Survey<'_>, symbols: &Symbols<'_>, item: &Item) -> bool {
    let program = survey.program;
    let is_one_sided = |name: &[u8]| match (
        Predefined::named(name),
        name.strip_suffix(DESCRIPTOR_SUFFIX),
    ) {
        // The port renames the others.
        (Some(row), _) => {
            let is_renamed = Predefined::current_name(name).is_some();
            let is_in_both =
                row.legacy == row.modern && survey.releases().all(|it| row.releases.contains(it));
            !(is_renamed || is_in_both)
        }
        (None, Some(kernel)) => symbols
            .marked_names()
            .any(|name| name == KernelName(kernel.to_vec())),
        (None, None) => false,
    };
    if item.is_definition_test() {
        return is_one_sided(program.bytes(item.operands()));
    }
    program.is_call(item)
        && program.names_in(item.operands()).into_iter().any(|at| {
            is_one_sided(program.bytes(at))
                && program.is_passed_to(item, at, &Item::is_definition_test)
        })
}

/// A source may define one of v2's symbols as its counterpart, for the sake of v3.
fn own_value(survey: &Survey<'_>, item: &Item) -> Option<Box<Finding>> {
    let program = survey.program;
    let (name, value) = program.assignment(item)?;
    let name = program.bytes(name);
    Predefined::named(name)?;
    let conflicts = match Predefined::current_name(name) {
        Some(counterpart) => program.bytes(value).trim_ascii() != counterpart.as_bytes(),
        None => survey.originals.iter().any(|original| {
            let run = &original.run;
            run.setup().target.dialect() == Dialect::Legacy
                && run.trace.own_predefined.contains(name)
        }),
    };
    let message = "the port reads the assembler's own symbol where the original reads this value";
    conflicts.then(|| {
        codes::CANNOT_MIGRATE
            .at(item.code.into(), message)
            .help("give the symbol another name")
    })
}

/// Such as `.option.machine_version_\part`.
fn built_name(survey: &Survey<'_>, item: &Item) -> Option<Box<Finding>> {
    let program = survey.program;
    let operands = if item.body.is_some() {
        item.contents()
    } else {
        item.operands()
    };
    if !program.bytes(operands).contains(&b'\\') {
        return None;
    }
    let may_be_old_name = |name: &[u8]| {
        let Some(start) = memchr::memchr(b'\\', name).map(|at| &name[..at]) else {
            return false;
        };
        let mut old_names = PREDEFINED.iter().filter_map(|row| row.legacy);
        start.iter().filter(|byte| **byte == b'.').count() > 1
            && old_names.any(|old| old.as_bytes().starts_with(start))
    };
    let at = program
        .names_in(operands)
        .into_iter()
        .find(|at| may_be_old_name(program.bytes(*at)))?;
    let message = "a macro's argument completes the name of a symbol that only v2 has";
    Some(
        codes::CANNOT_MIGRATE
            .at(at.into(), message)
            .help("write the whole name out, and port again"),
    )
}
