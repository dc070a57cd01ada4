//! The statements of any branch that depend on a label which the port moves.

use std::borrow::Cow;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::{Layout, statements};
use crate::assemble::split_specifier;
use crate::diagnostic::{Finding, Findings, codes};
use crate::migrate::plan::survey::Survey;
use crate::migrate::program::{ANY_NUMBER, Item, Step, Unfolded};
use crate::migrate::run::Dependence;
use crate::migrate::verify::moved_label;
use crate::spec::{Action, Data, Repeat, Test};
use crate::syntax::line::lines;
use crate::syntax::literal::{is_label_reference, without_leading_zeros};
use crate::syntax::statement::symbol_name;
use crate::syntax::token::{Token, tokens};

pub(super) fn report(survey: &Survey<'_>, findings: &mut Findings) {
    let steps = match survey.program.unfold() {
        Ok(steps) => steps,
        Err(item) => return findings.push(too_much(item)),
    };
    let mut layout = Layout::of(survey, &steps);
    let mut refusals = std::mem::take(&mut layout.refusals);
    let labels = Labels::of(survey, &layout, &steps);
    let found = statements(&steps).filter_map(|(step, it)| labels.refusal(step, it));
    refusals.extend(found.map(|finding| *finding));
    let mut places = FxHashSet::default();
    refusals.retain(|it| places.insert(it.labels.first().map(|(span, _)| span.written)));
    findings.extend(refusals.into_iter().map(Box::new));
}

struct Labels<'a> {
    survey: &'a Survey<'a>,
    layout: &'a Layout,
    /// The steps that define each label, in order.
    by_name: FxHashMap<Cow<'a, [u8]>, Vec<usize>>,
    /// The same by their [`outline`], and of those only the ones with an unknown number.
    by_outline: FxHashMap<Vec<u8>, Vec<usize>>,
    unknown_by_outline: FxHashMap<Vec<u8>, Vec<usize>>,
    /// The symbols that are assigned from labels.
    derived: FxHashMap<Cow<'a, [u8]>, Dependence>,
    any_number: String,
}

/// A name in an expression.
struct Reference<'a> {
    name: Cow<'a, [u8]>,
    /// Whether it has something like `@rel32@lo`, which leaves its value to the linker.
    is_relocated: bool,
}

impl<'a> Labels<'a> {
    fn of(survey: &'a Survey<'a>, layout: &'a Layout, steps: &'a [Step<'a>]) -> Self {
        let mut labels = Self {
            survey,
            layout,
            by_name: FxHashMap::default(),
            by_outline: FxHashMap::default(),
            unknown_by_outline: FxHashMap::default(),
            derived: FxHashMap::default(),
            any_number: ANY_NUMBER.to_string(),
        };
        for (step, label) in statements(steps).filter(|(_, it)| it.item.is_label()) {
            labels.define(step, &label.word);
        }
        let is_assignment = |it: &Unfolded<'_>| survey.program.assignment(it.item).is_some();
        let assignments: Vec<_> = statements(steps)
            .filter(|(_, it)| is_assignment(it))
            .collect();
        // Backwards too, for the symbols that are used before they are assigned.
        let (there, back) = (assignments.iter(), assignments.iter().rev());
        for (step, assignment) in there.clone() {
            labels.derive(*step, assignment);
        }
        if !labels.derived.is_empty() {
            for (step, assignment) in back.chain(there) {
                labels.derive(*step, assignment);
            }
        }
        labels
    }

    fn define(&mut self, step: usize, spelling: &'a [u8]) {
        let name = symbol_name(without_leading_zeros(spelling));
        if name.contains_str(&self.any_number) {
            let unknown = self.unknown_by_outline.entry(outline(&name));
            unknown.or_default().push(step);
        }
        self.by_outline
            .entry(outline(&name))
            .or_default()
            .push(step);
        self.by_name.entry(name).or_default().push(step);
    }

    fn derive(&mut self, step: usize, assignment: &'a Unfolded<'a>) {
        let dependence = self.dependence(step, &references(&assignment.operands));
        if dependence != Dependence::None {
            let known = self
                .derived
                .entry(symbol_name(&assignment.word))
                .or_default();
            *known = known.and(dependence);
        }
    }

    fn refusal(&self, step: usize, statement: &Unfolded<'_>) -> Option<Box<Finding>> {
        let (item, at) = (statement.item, statement.origin.code.into());
        let here = self.layout.places[step];
        if item.action() == Some(Action::Data(Data::Origin)) && is_after_header(here) {
            return Some(moved_label(at));
        }
        // A run follows an assignment to where it is used, and knows if it is exported.
        let is_unseen = || self.layout.is_conditional(step) && !self.survey.is_assembled(item);
        let is_assignment = self.survey.program.assignment(item).is_some();
        if !(has_values(item) || is_assignment && is_unseen()) {
            return None;
        }
        let references = references(&statement.operands);
        let finding = if self.dependence(step, &references) == Dependence::Moved {
            moved_label(at)
        } else if item.is_command() && self.reaches_across(step, &references) {
            across_header(statement.origin)
        } else {
            return None;
        };
        let is_elsewhere = statement.origin.index != item.index;
        Some(finding.also(is_elsewhere.then(|| item.code.into()), "used here"))
    }

    /// An instruction with one label holds the distance from itself to that label.
    fn reaches_across(&self, step: usize, references: &[Reference<'_>]) -> bool {
        let direct = references.iter().filter(|it| !it.is_relocated);
        let places = direct.map(|it| self.place_of_label(step, &it.name));
        let mut places = places.filter(|place| *place != Dependence::None);
        match (places.next(), places.next()) {
            (Some(only), None) => only.and(self.layout.places[step]) == Dependence::Moved,
            _ => false,
        }
    }

    fn dependence(&self, step: usize, references: &[Reference<'_>]) -> Dependence {
        // A run also knows the labels whose names it has computed.
        let names: Vec<&[u8]> = references.iter().map(|it| &*it.name).collect();
        let mut runs = self.survey.originals.iter();
        if runs.any(|original| original.run.trace.code.is_moved(&names)) {
            return Dependence::Moved;
        }
        let of_name = |name: &[u8]| {
            let derived = self.derived.get(name).copied().unwrap_or_default();
            derived.and(self.place_of_label(step, name))
        };
        names
            .into_iter()
            .map(of_name)
            .fold(Dependence::None, Dependence::and)
    }

    /// Where the labels lie that a name may mean at `step`.
    fn place_of_label(&self, step: usize, name: &[u8]) -> Dependence {
        let layout = self.layout;
        let here = layout.places[step];
        if name == b"." {
            return here;
        }
        if layout.moved_names.contains(name) {
            return Dependence::Moved;
        }
        if is_label_reference(name) {
            return self.place_of_numbered(step, name);
        }
        let definitions = or_empty(self.by_name.get(name));
        let is_unknown = name.contains_str(&self.any_number);
        if !is_unknown && !definitions.is_empty() {
            // Where one definition is certain, any other would be an error.
            let certain = definitions.iter().find(|it| layout.comes_with(**it, step));
            return match certain {
                Some(definition) if layout.places[*definition] == here => here,
                _ => self.place_of_all(definitions.iter()),
            };
        }
        let similar = if is_unknown {
            &self.by_outline
        } else {
            &self.unknown_by_outline
        };
        if similar.is_empty() {
            return Dependence::None;
        }
        // A macro that numbers its labels has some in each kernel, and means the nearby ones.
        let definitions = or_empty(similar.get(&outline(name)));
        if definitions.iter().any(|it| layout.places[*it] == here) {
            return here;
        }
        self.place_of_all(definitions.iter())
    }

    /// `1b` or `1f` means any `1:` up to the first that is certain to be there.
    fn place_of_numbered(&self, step: usize, reference: &[u8]) -> Dependence {
        let (digits, direction) = reference.split_at(reference.len() - 1);
        let all = or_empty(self.by_name.get(without_leading_zeros(digits)));
        let (before, after) = all.split_at(all.partition_point(|it| *it < step));
        let is_certain = |definition: &usize| self.layout.comes_with(*definition, step);
        let candidates = if direction == b"b" {
            &before[before.iter().rposition(is_certain).unwrap_or(0)..]
        } else {
            &after[..after
                .iter()
                .position(is_certain)
                .map_or(after.len(), |last| last + 1)]
        };
        self.place_of_all(candidates.iter())
    }

    fn place_of_all<'s>(&self, steps: impl Iterator<Item = &'s usize>) -> Dependence {
        let places = steps.map(|step| self.layout.places[*step]);
        places.fold(Dependence::None, Dependence::and)
    }
}

fn or_empty(steps: Option<&Vec<usize>>) -> &[usize] {
    steps.map_or(&[], Vec::as_slice)
}

fn is_after_header(place: Dependence) -> bool {
    matches!(place, Dependence::Within { stretch: 1.., .. })
}

/// A name with one `0` for each of its numbers.
fn outline(name: &[u8]) -> Vec<u8> {
    let parts = name.chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    parts
        .map(|part| {
            if part[0].is_ascii_digit() {
                b'0'
            } else {
                part[0]
            }
        })
        .collect()
}

/// Whether its operands end up in the object, or decide what does.
fn has_values(item: &Item) -> bool {
    match item.action() {
        Some(Action::Data(Data::Strings { .. } | Data::File)) => false,
        Some(Action::Data(_) | Action::Header | Action::Align(..)) => true,
        Some(Action::If(Test::Sign(_)) | Action::ElseIf | Action::Repeat(Repeat::Count)) => true,
        _ => item.is_command(),
    }
}

/// Not the names of fields, modifiers and register files.
fn references(text: &[u8]) -> Vec<Reference<'_>> {
    let mut references = Vec::new();
    for (token, at) in lines(text, 0).flat_map(|line| tokens(text, line.code)) {
        let (spelling, next) = (&text[at], text[at.end()..].trim_ascii_start());
        let is_keyword =
            matches!(next, [b':' | b'(' | b'[' | b'=', ..]) && !next.starts_with(b"==");
        let (name, specifier) = match token {
            Token::Name if !is_keyword => split_specifier(spelling),
            Token::Number if is_label_reference(spelling) => (spelling, None),
            Token::String => (spelling, None),
            _ => continue,
        };
        references.push(Reference {
            name: symbol_name(name),
            is_relocated: specifier.is_some() || next.starts_with(b"@"),
        });
    }
    references
}

fn across_header(item: &Item) -> Box<Finding> {
    let message = "this reaches a label across a header or a wide alignment, \
        so the port would change the distance";
    let finding = codes::CANNOT_MIGRATE.at(item.code.into(), message);
    finding.help("move the code that it reaches into this kernel, and port again")
}

fn too_much(item: &Item) -> Box<Finding> {
    let message = "with every branch taken, this expands too far to follow the labels in it";
    let finding = codes::CANNOT_MIGRATE.at(item.code.into(), message);
    finding.help("port the kernel without these macros, and then put them back")
}
