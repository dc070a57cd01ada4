//! Ports the directives that are not blocks, and the predefined symbols.

use bstr::ByteSlice;

use super::Plan;
use super::processors::Processors;
use super::survey::Survey;
use crate::binary::elf;
use crate::diagnostic::{Findings, codes};
use crate::edit::Edit;
use crate::migrate::expression::Expression;
use crate::migrate::names::GENERATION;
use crate::migrate::print::{self, Line};
use crate::migrate::program::Item;
use crate::migrate::run::Original;
use crate::migrate::target;
use crate::source::Extent;
use crate::spec::{Action, Binding, Predefined};
use crate::syntax::literal;
use crate::syntax::token::{Token, tokens};
use crate::target::{Setup, TargetId, Triple};

/// The version whose target strings differ from today's.
const OLD_SPELLING_VERSION: u8 = 3;

/// Runs last, since a source that needs nothing else gets no version either.
pub(super) fn port(survey: &Survey<'_>, plan: &mut Plan) {
    let program = survey.program;
    let renames_symbols = survey.has_legacy_part();
    for item in &program.items {
        match edit_for(survey, item) {
            Some(edit) => plan.edits.push(edit),
            None if renames_symbols && item.body.is_none() => {
                plan.edits.extend(new_names(survey, item))
            }
            None => {}
        }
    }
    for item in &survey.naming {
        report_other_processor(survey, item, &mut plan.findings);
        stop_unplanned_processor(survey, item, plan);
    }
    for (start, file) in program.map.files() {
        if file.text_start() > 0 {
            plan.edits.push(Edit::replace(
                Extent::new(0, file.text_start()).shifted(*start),
                "",
            ));
        }
    }
    plan.edits
        .retain(|edit| edit.replacement != program.bytes(edit.written));
    guard_unnamed_processor(survey, plan);
    state_version(survey, plan);
}

/// For a v2 source that does not even have a bare `.hsa_code_object_isa` to take the guard's place.
fn guard_unnamed_processor(survey: &Survey<'_>, plan: &mut Plan) {
    let program = survey.program;
    let is_isa = |action| matches!(action, Action::IsaNote | Action::IsaNameNote);
    let is_unnamed = |original: &Original| {
        let trace = &original.run.trace;
        trace.has_run(|action| action == Action::Header) && !trace.has_run(is_isa)
    };
    let guard = generation_guard(survey);
    let is_in_ported_include = |line: &Line| program.text.contains_str(line.trim_ascii());
    if !survey.originals.iter().any(is_unnamed) || guard.iter().all(is_in_ported_include) {
        return;
    }
    // Beside the version, it stays out of any branch that is for a later one.
    let versions = program.with_action(|action| action == Action::VersionNote);
    let mut places = versions.chain(program.items.first());
    if let Some(place) = places.find(|item| item.is_in_source_file()) {
        plan.edits.insert(0, program.insert_before(place, &guard));
    }
}

fn version_directive(survey: &Survey<'_>) -> String {
    format!(".amdhsa_code_object_version {}", survey.version())
}

/// Without it, llvm-mc would write its own default version, with other hidden arguments.
fn state_version(survey: &Survey<'_>, plan: &mut Plan) {
    let is_version = |action| matches!(action, Action::VersionNote | Action::CodeObjectVersion);
    let is_unstated = survey
        .originals
        .iter()
        .any(|it| !it.run.trace.has_run(is_version));
    let is_raised = survey
        .originals
        .iter()
        .any(|it| it.run.setup().target.version < survey.version());
    let first = survey
        .program
        .items
        .first()
        .filter(|item| item.is_in_source_file());
    if let Some(first) = first
        && is_unstated
        && (is_raised || !plan.edits.is_empty())
    {
        let directive = survey
            .program
            .insert_before(first, &[version_directive(survey)]);
        plan.edits.insert(0, directive);
    }
}

fn edit_for(survey: &Survey<'_>, item: &Item) -> Option<Edit> {
    let program = survey.program;
    let operands = program.spelling(item.operands());
    let lines: Vec<String> = match item.action()? {
        Action::CodeObjectVersion => {
            let (old, new) = survey.setups_at(item);
            (old.target.version < new.target.version).then(|| vec![version_directive(survey)])?
        }
        Action::VersionNote => vec![version_directive(survey)],
        Action::Target => {
            let target = target_of(survey, item)?;
            return Some(Edit::replace(item.operands(), format!("\"{target}\"")));
        }
        Action::IsaNote if is_open(survey, item) => {
            return Some(program.replace(item, &generation_guard(survey)));
        }
        Action::IsaNote | Action::IsaNameNote => {
            let is_repeat = survey
                .naming
                .iter()
                .any(|other| program.always_precedes(other, item));
            let target = target_of(survey, item).filter(|_| !is_repeat);
            Vec::from_iter(target.map(|target| format!(".amdgcn_target \"{target}\"")))
        }
        Action::NamedSection(flags) => vec![standard_section(flags).to_owned()],
        Action::HsaVariable(Binding::Global) => vec![
            format!(".globl {operands}"),
            format!(".type {operands},@object"),
        ],
        Action::HsaVariable(_) => vec![format!(".type {operands},@object")],
        _ => return None,
    };
    Some(program.replace(item, &lines))
}

/// Whether a directive leaves the processor to the options, and no other is sure to name it.
fn is_open(survey: &Survey<'_>, item: &Item) -> bool {
    target_of(survey, item).is_none() && survey.naming.iter().all(|other| other.parent.is_some())
}

/// A branch may name a processor that the descriptors, planned for others, would not suit.
fn stop_unplanned_processor(survey: &Survey<'_>, item: &Item, plan: &mut Plan) {
    let Some(TargetId { processor, .. }) = id_named_by(survey, item) else {
        return;
    };
    let is_for_v3 = item.action() == Some(Action::Target);
    let is_planned = Processors::of(&survey.ported, false)
        .iter()
        .any(|it| it == processor);
    if is_for_v3 || is_planned || survey.is_assembled(item) {
        return;
    }
    let name = processor.name;
    let stop = print::error(&format!("the descriptors here are not ported for {name}"));
    plan.edits
        .push(survey.program.insert_before(item, &[stop.trim_ascii()]));
    let message = format!("the port is not made for {name}, so it stops with an error here");
    let finding = codes::NOT_COMPARED.at(item.code.into(), message);
    plan.findings
        .push(finding.help("port a copy of the source with the values that select it"));
}

/// Later generations count their registers in other granules, and would take the port silently.
fn generation_guard(survey: &Survey<'_>) -> Vec<Line> {
    let is_usual = |setup: &Setup| target::is_usual(setup.target.processor);
    let generations = target::usual_processors().map(|processor| processor.isa[0]);
    let (Some(last), true) = (generations.max(), survey.ported.iter().all(is_usual)) else {
        return Vec::new();
    };
    print::stop(
        &format!(".if {GENERATION} > {last}"),
        &format!("the register counts here are for gfx{last} and earlier"),
    )
}

/// The operand of `.amdgcn_target` for a directive that names one processor.
pub(super) fn target_of(survey: &Survey<'_>, item: &Item) -> Option<String> {
    let named = id_named_by(survey, item)?;
    let mut ids = survey
        .reaching(item)
        .iter()
        .map(|index| survey.ported[*index].target.id());
    let id = ids.next().unwrap_or(named);
    let (_, new) = survey.setups_at(item);
    ids.all(|other| other == id)
        .then(|| new.triple.join(&id.to_string()))
}

/// As the loader takes it. `None` where the operands are left out or are not plain.
pub(super) fn id_named_by(survey: &Survey<'_>, item: &Item) -> Option<TargetId> {
    let program = survey.program;
    if item.action()? == Action::IsaNote {
        let number =
            |operand| u32::try_from(survey.constant(&Expression::read(operand), item)?).ok();
        let mut numbers = program.listed_names(item).map(number);
        return TargetId::of_isa([numbers.next()??, numbers.next()??, numbers.next()??]);
    }
    let text = str::from_utf8(literal::contents(program.bytes(item.operands()))).ok()?;
    let (triple, spelling) = Triple::split(text).ok()?;
    let (old, _) = survey.setups_at(item);
    let version = if item.action()? == Action::IsaNameNote {
        2
    } else {
        old.target.version
    };
    let id = TargetId::parse_stated(spelling, triple.os, Some(version)).ok()?;
    if version > OLD_SPELLING_VERSION || spelling.contains(':') {
        return Some(id);
    }
    let is_on = |setting: Option<bool>| setting != Some(false);
    Some(match version {
        OLD_SPELLING_VERSION => TargetId::pinned(id.processor, is_on(id.xnack), is_on(id.sramecc)),
        _ => TargetId::in_v2(id.processor, is_on(id.xnack)),
    })
}

fn report_other_processor(survey: &Survey<'_>, item: &Item, findings: &mut Findings) {
    let actual = survey.setups_at(item).1.target;
    if let Some(named) = id_named_by(survey, item)
        && named.processor != actual.processor
        && survey.is_assembled(item)
    {
        let message = format!(
            "this names {}, but the options say {actual}, and so does the port",
            named.processor.name
        );
        findings.push(codes::VALUE_CHANGED.at(item.code.into(), message));
    }
}

/// A source that assigns one of v2's symbols does so for the sake of v3. That line stays, and so
/// does an `.ifdef` that guards it.
fn new_names(survey: &Survey<'_>, item: &Item) -> Vec<Edit> {
    let program = survey.program;
    let assigned = program.assignment(item).map(|(name, _)| name);
    let is_guard = item.is_definition_test();
    let mut edits = Vec::new();
    for (token, at) in tokens(&program.text, item.code) {
        let name = program.bytes(at);
        if token == Token::Name
            && name.starts_with(b".")
            && let Some(new) = Predefined::current_name(name)
            && Some(at) != assigned
            && !(is_guard && survey.assignments.has(name))
        {
            edits.push(Edit::replace(at, new));
        }
    }
    edits
}

pub(super) fn standard_section(flags: u64) -> &'static str {
    match (flags & elf::SHF_EXECINSTR, flags & elf::SHF_WRITE) {
        (0, 0) => ".rodata",
        (0, _) => ".data",
        _ => ".text",
    }
}
