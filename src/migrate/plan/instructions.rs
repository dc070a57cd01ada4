//! Rewrites the instructions that today's LLVM spells differently, where they are written.

use std::collections::BTreeMap;

use super::Plan;
use super::survey::Survey;
use crate::diagnostic::{Finding, Findings, codes};
use crate::edit::Edit;
use crate::migrate::program::Item;
use crate::respell::{Change, Obstacle, Respeller, Respelling};
use crate::spec::spelling::{Later, Spelling};
use crate::spec::{Processor, Release};

pub(super) fn port(survey: &Survey<'_>, plan: &mut Plan) {
    let mut changes: BTreeMap<usize, Vec<(&Processor, Change)>> = BTreeMap::new();
    for original in survey.originals {
        let processor = original.run.setup().target.processor;
        for (at, respelling) in &original.run.trace.respellings {
            let Some(item) = survey.item_at(original, *at) else {
                continue;
            };
            match as_written(survey, item, respelling) {
                Ok(change) => changes
                    .entry(item.index)
                    .or_default()
                    .push((processor, change)),
                Err(refusal) => plan.findings.push(refusal),
            }
        }
    }
    report_ambiguous(survey, &mut plan.findings);
    for (index, changes) in &changes {
        plan.edits
            .extend(edits_for(survey, &survey.program.items[*index], changes));
    }
    port_unassembled(survey, plan);
}

/// The change that an expanded instruction needs, for the text that it came from.
fn as_written(
    survey: &Survey<'_>,
    item: &Item,
    respelling: &Respelling,
) -> Result<Change, Box<Finding>> {
    let program = survey.program;
    match respelling {
        Respelling::Changed(change) => change
            .for_written(program.bytes(item.word()), program.bytes(item.operands()))
            .map_err(|obstacle| blocked(item, change.row, obstacle)),
        Respelling::Blocked(row, obstacle) => Err(blocked(item, row, *obstacle)),
        Respelling::NoCounterpart(row) => Err(gone(item, row)),
        Respelling::Unchanged => Err(codes::CONSEQUENCE.about("")),
    }
}

fn blocked(item: &Item, row: &Spelling, obstacle: Obstacle) -> Box<Finding> {
    let message = format!(
        "this instruction is spelled as in {}, and {obstacle}",
        row.releases
    );
    let finding = codes::CANNOT_MIGRATE.at(item.code.into(), message);
    finding.help(format!("rewrite it by hand. {}", row.doc))
}

fn gone(item: &Item, row: &Spelling) -> Box<Finding> {
    let message = format!("only {} can assemble this instruction", row.releases);
    codes::CANNOT_MIGRATE
        .at(item.code.into(), message)
        .help(row.doc)
}

/// A new mnemonic suits one generation, so each of several gets its own line.
fn edits_for(survey: &Survey<'_>, item: &Item, changes: &[(&Processor, Change)]) -> Vec<Edit> {
    let program = survey.program;
    let (mnemonic, operands) = (program.bytes(item.word()), program.bytes(item.operands()));
    let by_generation: BTreeMap<u32, Vec<u8>> = changes
        .iter()
        .map(|(processor, change)| (processor.isa[0], change.apply(mnemonic, operands)))
        .collect();
    let mut texts = by_generation.values();
    let first = texts.next();
    if texts.all(|text| Some(text) == first) {
        return edits_of(item, &changes[0].1);
    }
    let mut lines: Vec<Vec<u8>> = Vec::new();
    for (generation, text) in &by_generation {
        lines.push(match lines.len() {
            0 => format!(".if .amdgcn.gfx_generation_number == {generation}").into(),
            done if done / 2 + 1 == by_generation.len() => ".else".into(),
            _ => format!(".elseif .amdgcn.gfx_generation_number == {generation}").into(),
        });
        lines.push([b"    ", &text[..]].concat());
    }
    lines.push(".endif".into());
    vec![program.replace(item, &lines)]
}

fn edits_of(item: &Item, change: &Change) -> Vec<Edit> {
    let shifted = |edit: &Edit| {
        Edit::replace(
            edit.written.shifted(item.operands().start()),
            edit.replacement.clone(),
        )
    };
    let mnemonic = change
        .mnemonic
        .clone()
        .map(|new| Edit::replace(item.word(), new));
    mnemonic
        .into_iter()
        .chain(change.edits.iter().map(shifted))
        .collect()
}

/// A branch that no run has taken may be meant for another processor, if the source allows one.
/// An instruction there keeps its mnemonic unless the processor is certain.
fn port_unassembled(survey: &Survey<'_>, plan: &mut Plan) {
    let program = survey.program;
    let original = &survey.originals[0];
    let processor = original.run.setup().target.processor;
    let respeller = Respeller::new(processor, original.options.llvm, Release::LATEST);
    let is_unassembled =
        |item: &&Item| item.is_command() && item.parent.is_some() && !survey.is_assembled(item);
    for item in program.items.iter().filter(is_unassembled) {
        let mnemonic = program.bytes(item.word());
        let Respelling::Changed(change) =
            respeller.respell(mnemonic, program.bytes(item.operands()))
        else {
            continue;
        };
        if program.is_macro(mnemonic) {
            continue;
        }
        let is_certain = survey
            .processors_at(item)
            .iter()
            .all(|other| change.row.is_on(other));
        let is_misread = change.row.later == Later::Misread;
        if change.mnemonic.is_none() || is_certain || is_misread {
            plan.edits.extend(edits_of(item, &change));
        } else if !is_chosen_by_processor(survey, item) {
            let message = "this instruction may have an old spelling, but is not assembled under these options";
            let finding = codes::NOT_COMPARED.at(item.code.into(), message);
            plan.findings
                .push(finding.help(format!("it is left as it is. {}", change.row.doc)));
        }
    }
}

/// Whether a condition around an item tests one of the predefined symbols.
fn is_chosen_by_processor(survey: &Survey<'_>, item: &Item) -> bool {
    let program = survey.program;
    let mut tests = program
        .branches_around(item)
        .flat_map(|branch| [Some(branch), program.partner(branch)])
        .flatten();
    tests.any(|test| {
        program
            .names_in(test.operands())
            .any(|name| crate::spec::Predefined::named(name).is_some())
    })
}

/// Without `--llvm`, nothing says which of two instructions such a spelling means.
fn report_ambiguous(survey: &Survey<'_>, findings: &mut Findings) {
    for original in survey.originals {
        let trace = &original.run.trace;
        for (at, row) in &trace.ambiguous {
            let is_as_old = |(_, other): &(_, Respelling)| matches!(other, Respelling::Changed(change) if change.row.releases.last <= row.releases.last);
            let code = match trace.respellings.iter().any(is_as_old) {
                true => codes::CANNOT_MIGRATE,
                false if original.run.setup().target.version == 2 => codes::NOT_COMPARED,
                false => continue,
            };
            let message = format!(
                "this is another instruction in {} than in later releases",
                row.releases
            );
            let finding = code
                .about(message)
                .also(survey.place(original, *at).map(Into::into), "");
            findings.push(finding.help(format!(
                "say with `--llvm` which release the source is for. {}",
                row.doc
            )));
        }
    }
}
