//! Rewrites the instructions that today's LLVM spells differently, where they are written.

use std::collections::BTreeMap;

use super::processors::Processors;
use super::survey::Survey;
use super::{Plan, substitution};
use crate::diagnostic::{Finding, Findings, codes};
use crate::edit::Edit;
use crate::migrate::print;
use crate::migrate::program::Item;
use crate::migrate::run::Original;
use crate::respell::{Change, Obstacle, Respeller, Respelling};
use crate::spec::spelling::{Later, SPELLINGS, Spelling};
use crate::spec::{Action, Predefined, Release, Repeat};
use crate::text::shown;

const LIST_PROCESSORS: &str =
    "list every processor that you build for in kdasm.toml, and port again";

/// What an instruction needs on each generation that it is known for. `None` is no change.
type Needs = BTreeMap<u32, Option<Change>>;

pub(super) fn port(survey: &Survey<'_>, plan: &mut Plan) {
    let mut seen = seen_in_runs(survey, &mut plan.findings);
    report_ambiguous(survey, &mut plan.findings);
    let text = TextRespeller::new(survey);
    let (mut narrowed, mut unrenamed) = (None, None);
    for item in survey.program.items.iter().filter(|item| item.is_command()) {
        if survey.program.is_call(item) {
            plan.findings.extend(text.passed_mnemonic(item));
            continue;
        }
        plan.findings.extend(text.built_mnemonic(item));
        plan.findings.extend(text.completed_mnemonics(item));
        let mut needs = seen.remove(&item.index).unwrap_or_default();
        text.add_needs(item, &mut needs, &mut plan.findings);
        plan.edits.extend(edits_for(survey, item, &needs));
        let is_renamed = needs.values().flatten().any(|it| it.mnemonic.is_some());
        if unrenamed.is_none() && !is_renamed && text.is_renamed_elsewhere(item) {
            unrenamed = Some(item);
        }
        if narrowed.is_none() && is_renamed && !is_chosen_by_processor(survey, item) {
            let has_others = survey
                .processors_at(item)
                .iter()
                .any(|it| !needs.contains_key(&it.isa[0]));
            narrowed = has_others.then_some(item);
        }
    }
    for repetition in survey
        .program
        .with_action(|action| action == Action::Repeat(Repeat::Values))
    {
        plan.findings.extend(text.passed_mnemonic(repetition));
    }
    if let Some(item) = unrenamed.filter(|_| narrowed.is_none()) {
        let message =
            "this mnemonic, and any like it, keeps a name that other generations refuse today";
        let finding = codes::NOT_COMPARED.at(item.word().into(), message);
        plan.findings.push(finding.help(LIST_PROCESSORS));
    }
    if let Some(item) = narrowed {
        let message =
            "this mnemonic, and any like it, gets a name that other generations may refuse";
        let finding = codes::VALUE_CHANGED.at(item.word().into(), message);
        plan.findings.push(finding.help(LIST_PROCESSORS));
    }
}

/// By item.
fn seen_in_runs(survey: &Survey<'_>, findings: &mut Findings) -> BTreeMap<usize, Needs> {
    let generation_of = |original: &Original| original.run.setup().target.processor.isa[0];
    let mut seen: BTreeMap<usize, Needs> = BTreeMap::new();
    for original in survey.originals {
        for (at, respelling) in &original.run.trace.respellings {
            let Some(item) = survey.item_at(original, *at) else {
                continue;
            };
            match as_written(survey, item, respelling) {
                Ok(change) => {
                    _ = seen
                        .entry(item.index)
                        .or_default()
                        .insert(generation_of(original), Some(change))
                }
                Err(refusal) => findings.push(refusal),
            }
        }
    }
    for (index, needs) in &mut seen {
        for original in survey.assembling(&survey.program.items[*index]) {
            needs.entry(generation_of(original)).or_insert(None);
        }
    }
    seen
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
fn edits_for(survey: &Survey<'_>, item: &Item, needs: &Needs) -> Vec<Edit> {
    let program = survey.program;
    let Some(any_change) = needs.values().flatten().next() else {
        return Vec::new();
    };
    let (mnemonic, operands) = (program.bytes(item.word()), program.bytes(item.operands()));
    let text_for = |need: &Option<Change>| match need {
        Some(change) => change.apply(mnemonic, operands),
        None => program.bytes(item.code).to_vec(),
    };
    let mut by_generation: Vec<(u32, Vec<u8>)> = needs
        .iter()
        .map(|(generation, need)| (*generation, text_for(need)))
        .collect();
    // Each line serves the generations up to the next.
    by_generation.dedup_by(|later, earlier| later.1 == earlier.1);
    if by_generation.len() == 1 {
        return edits_of(item, any_change);
    }
    let mut lines: Vec<Vec<u8>> = Vec::new();
    for (index, (_, text)) in by_generation.iter().enumerate() {
        let next = by_generation.get(index + 1).map(|(next, _)| *next);
        lines.push(print::generation_branch(index, next));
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

/// Judges an instruction by its text, for the branches and the processors that no run has had.
struct TextRespeller<'a> {
    survey: &'a Survey<'a>,
    /// For each generation that the source allows. That of the first run is the first.
    respellers: Vec<(u32, Respeller)>,
}

impl<'a> TextRespeller<'a> {
    fn new(survey: &'a Survey<'a>) -> Self {
        let written_for = survey.originals[0].options.llvm;
        let processors = survey
            .program
            .items
            .first()
            .map(|item| survey.processors_at(item));
        let mut respellers: Vec<(u32, Respeller)> = Vec::new();
        for processor in processors.iter().flat_map(Processors::iter) {
            if respellers
                .iter()
                .all(|(known, _)| *known != processor.isa[0])
            {
                respellers.push((
                    processor.isa[0],
                    Respeller::new(processor, written_for, Release::USUAL),
                ));
            }
        }
        Self { survey, respellers }
    }

    fn needs_of(&self, mnemonic: &[u8], operands: &[u8]) -> Needs {
        let need = |(generation, respeller): &(u32, Respeller)| match respeller
            .respell(mnemonic, operands)
        {
            Respelling::Changed(change) => (*generation, Some(change)),
            _ => (*generation, None),
        };
        self.respellers.iter().map(need).collect()
    }

    /// A spelling that is misread is mended for every generation. A mnemonic that is refused gets
    /// its new name only where the generation is certain, since a branch may be meant for another.
    fn add_needs(&self, item: &Item, needs: &mut Needs, findings: &mut Findings) {
        let (survey, program) = (self.survey, self.survey.program);
        let mut by_text = self.needs_of(program.bytes(item.word()), program.bytes(item.operands()));
        // New operands suit every generation that has the instruction.
        if by_text.values().flatten().all(|it| it.mnemonic.is_none()) {
            by_text.retain(|_, need| need.is_some());
        }
        if is_misread(&by_text) {
            by_text.append(needs);
            *needs = by_text;
            return;
        }
        let Some(change) = by_text.values().flatten().next() else {
            return;
        };
        if survey.is_assembled(item) || item.parent.is_none() {
            return;
        }
        if change.mnemonic.is_none() || self.respellers.len() == 1 {
            *needs = by_text;
        } else if !is_chosen_by_processor(survey, item) && by_text[&self.respellers[0].0].is_some()
        {
            let message = "this instruction may have an old spelling, \
                but is not assembled under these options";
            let finding = codes::NOT_COMPARED.at(item.code.into(), message);
            findings.push(finding.help(format!("it is left as it is. {}", change.row.doc)));
        }
    }

    /// Whether the original's release took this mnemonic on a generation where today's does not.
    fn is_renamed_elsewhere(&self, item: &Item) -> bool {
        let (survey, program) = (self.survey, self.survey.program);
        if self.respellers.len() == 1 || !survey.is_assembled(item) {
            return false;
        }
        let needs = self.needs_of(program.bytes(item.word()), program.bytes(item.operands()));
        let is_listed = |generation: u32| {
            survey
                .ported
                .iter()
                .any(|it| it.target.processor.isa[0] == generation)
        };
        let was_taken = |change: &Change| {
            change.mnemonic.is_some()
                && survey.releases().any(|it| change.row.releases.contains(it))
        };
        needs.iter().any(|(generation, need)| {
            !is_listed(*generation) && need.as_ref().is_some_and(was_taken)
        }) && !is_chosen_by_processor(survey, item)
    }

    /// The old instructions that arguments make of this one, in calls that the runs may pass by.
    fn completed_mnemonics(&self, item: &Item) -> Option<Box<Finding>> {
        let (survey, program) = (self.survey, self.survey.program);
        let (word, operands) = (program.bytes(item.word()), program.bytes(item.operands()));
        if !word.contains(&b'\\') || is_chosen_by_processor(survey, item) {
            return None;
        }
        let refusal = |(call, mnemonic): (&Item, Vec<u8>)| {
            let is_certain = call.parent.is_none() && survey.is_assembled(item);
            if is_certain || program.is_macro(&mnemonic) || is_chosen_by_processor(survey, call) {
                return None;
            }
            match self.respellers.first()?.1.respell(&mnemonic, operands) {
                // A run has the operands rewritten, for every call.
                Respelling::Changed(change)
                    if change.mnemonic.is_some() || !survey.is_assembled(item) =>
                {
                    Some(blocked(call, change.row, Obstacle::Parameter))
                }
                Respelling::NoCounterpart(row) => Some(gone(call, row)),
                _ => None,
            }
        };
        let all = substitution::completions(program, item, word);
        all.into_iter().find_map(refusal)
    }

    /// Such as `v_mad_\type`, which some argument would make a mnemonic that is misread.
    fn built_mnemonic(&self, item: &Item) -> Option<Box<Finding>> {
        let word = self.survey.program.bytes(item.word());
        let start = &word[..memchr::memchr(b'\\', word)?];
        let mut mnemonics = SPELLINGS
            .iter()
            .flat_map(|row| row.old.mnemonics)
            .map(|it| it.as_bytes());
        let old = mnemonics.find(|it| {
            !start.is_empty() && it.starts_with(start) && is_misread(&self.needs_of(it, b""))
        })?;
        let message = format!(
            "an argument can make this `{}`, which today's LLVM reads as another instruction",
            shown(old)
        );
        let finding = codes::NOT_COMPARED.at(item.word().into(), message);
        Some(finding.help("none does under these options; check the others"))
    }

    /// A mnemonic that is misread, as the argument of a macro.
    fn passed_mnemonic(&self, call: &Item) -> Option<Box<Finding>> {
        let program = self.survey.program;
        program
            .names_in(call.operands())
            .into_iter()
            .find_map(|at| {
                let needs = self.needs_of(program.bytes(at), b"");
                let change = needs.values().flatten().next()?;
                is_misread(&needs).then(|| blocked(call, change.row, Obstacle::Parameter))
            })
    }
}

fn is_misread(needs: &Needs) -> bool {
    needs
        .values()
        .flatten()
        .any(|change| change.row.later == Later::Misread)
}

/// Whether a condition around an item tests one of the predefined symbols.
fn is_chosen_by_processor(survey: &Survey<'_>, item: &Item) -> bool {
    let program = survey.program;
    let mut tests = program.tests_around(item);
    let is_predefined = |at| Predefined::named(program.bytes(at)).is_some();
    tests.any(|test| {
        program
            .names_in(test.operands())
            .into_iter()
            .any(is_predefined)
    })
}

/// Without `--llvm`, nothing says which of two instructions such a spelling means.
fn report_ambiguous(survey: &Survey<'_>, findings: &mut Findings) {
    for original in survey.originals {
        let trace = &original.run.trace;
        for (at, row) in &trace.ambiguous {
            let is_as_old = |(_, other): &(_, Respelling)| match other {
                Respelling::Changed(change) => change.row.releases.last <= row.releases.last,
                _ => false,
            };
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
