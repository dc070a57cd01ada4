//! Where each statement of any branch lies among the headers, and what must not lie beside one.

use std::ops::Range;

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use crate::binary::elf;
use crate::diagnostic::{Finding, codes};
use crate::migrate::expression::Expression;
use crate::migrate::plan::survey::Survey;
use crate::migrate::program::{ANY_NUMBER, Item, Step, Unfolded};
use crate::migrate::run::Dependence;
use crate::spec::launch::CODE_ALIGNMENT;
use crate::spec::{Action, Alignment};
use crate::syntax::statement::symbol_name;

/// How the names of the sections start that hold no code, unless their flags say so.
const DATA_SECTIONS: [&str; 7] = [
    ".data", ".rodata", ".bss", ".note", ".debug", ".AMDGPU", ".comment",
];

#[derive(Default)]
pub(super) struct Layout {
    /// Of each step. All code counts as one section, and data lies in no stretch.
    pub places: Vec<Dependence>,
    /// The kernels, and the sections of code, whose names stand for their starts.
    pub moved_names: FxHashSet<Vec<u8>>,
    pub refusals: Vec<Finding>,
    /// The number of the innermost branch around each step.
    branch_of: Vec<Option<usize>>,
    /// The steps of each branch.
    branches: Vec<Range<usize>>,
}

/// What may hold at a step, on any path to it.
#[derive(Clone, Default)]
struct State<'a> {
    is_in_data: bool,
    was_in_data: bool,
    /// `is_in_data` as each `.pushsection` found it.
    pushed: Vec<bool>,
    headers: usize,
    stretch: usize,
    /// The labels and assignments that nothing has been emitted after.
    fresh: Vec<usize>,
    /// Whether a kernel's label waits for its header.
    awaits_header: bool,
    /// The first thing that is emitted after that label.
    intruder: Option<&'a Item>,
    /// An alignment since the last header that is wider than a header.
    wide_alignment: Option<&'a Item>,
}

struct Fork<'a> {
    before: State<'a>,
    /// After any of the branches so far.
    after: Option<State<'a>>,
    branch: usize,
}

impl<'a> State<'a> {
    /// A header in either branch ends the wait, since the other one is for a later version.
    fn or(mut self, mut other: Self) -> Self {
        if other.headers > self.headers {
            std::mem::swap(&mut self, &mut other);
        }
        if other.headers == self.headers {
            self.awaits_header |= other.awaits_header;
            self.intruder = self.intruder.or(other.intruder);
            self.wide_alignment = self.wide_alignment.or(other.wide_alignment);
        }
        self.is_in_data &= other.is_in_data;
        self.was_in_data &= other.was_in_data;
        self.stretch = self.stretch.max(other.stretch);
        self.fresh.extend(other.fresh);
        self.fresh.sort_unstable();
        self.fresh.dedup();
        self
    }

    fn switch_section(&mut self, is_data: bool) {
        self.was_in_data = std::mem::replace(&mut self.is_in_data, is_data);
    }

    fn place(&self) -> Dependence {
        if self.is_in_data {
            return Dependence::None;
        }
        Dependence::Within {
            section: 0,
            stretch: self.stretch,
        }
    }
}

impl Layout {
    pub fn of(survey: &Survey<'_>, steps: &[Step<'_>]) -> Self {
        let mut layout = Self::default();
        let with_action =
            |action| statements(steps).filter(move |(_, it)| it.item.action() == Some(action));
        let marks = with_action(Action::KernelSymbol);
        let names = marks.map(|(_, mark)| symbol_name(mark.operands.trim_ascii()).into_owned());
        layout.moved_names = names.chain([b".text".to_vec()]).collect();
        let last_header = with_action(Action::Header).last().map(|(index, _)| index);
        let (mut state, mut forks) = (State::default(), Vec::<Fork<'_>>::new());
        for (index, step) in steps.iter().enumerate() {
            layout.places.push(state.place());
            layout.branch_of.push(forks.last().map(|fork| fork.branch));
            // No header can follow these any more, and each fork would copy them.
            if Some(index) > last_header {
                state.fresh.clear();
            }
            match step {
                Step::Statement(statement) => layout.pass(survey, index, statement, &mut state),
                Step::Fork => forks.push(Fork {
                    before: state.clone(),
                    after: None,
                    branch: layout.start_branch(index),
                }),
                Step::NextBranch | Step::Join { .. } => {
                    let Some(mut fork) = forks.pop() else {
                        continue;
                    };
                    layout.branches[fork.branch].end = index;
                    let after = fork.after.take().into_iter().fold(state, State::or);
                    state = match step {
                        Step::Join {
                            is_exhaustive: true,
                        } => after,
                        Step::Join { .. } => after.or(fork.before),
                        _ => {
                            let before = fork.before.clone();
                            fork.after = Some(after);
                            fork.branch = layout.start_branch(index);
                            forks.push(fork);
                            before
                        }
                    };
                }
            }
        }
        layout
    }

    pub fn is_conditional(&self, step: usize) -> bool {
        self.branch_of[step].is_some()
    }

    /// Whether `step` is assembled whenever `other` is.
    pub fn comes_with(&self, step: usize, other: usize) -> bool {
        self.branch_of[step].is_none_or(|branch| self.branches[branch].contains(&other))
    }

    fn start_branch(&mut self, step: usize) -> usize {
        self.branches.push(step..usize::MAX);
        self.branches.len() - 1
    }

    fn pass<'a>(
        &mut self,
        survey: &Survey<'_>,
        index: usize,
        statement: &Unfolded<'a>,
        state: &mut State<'a>,
    ) {
        let item = statement.item;
        match item.action() {
            Some(Action::StandardSection) => self.open_section(&statement.word, state),
            Some(Action::Section) => self.open_section(&statement.operands, state),
            Some(Action::PushSection) => {
                state.pushed.push(state.is_in_data);
                self.open_section(&statement.operands, state);
            }
            Some(Action::PopSection) => state.is_in_data = state.pushed.pop().unwrap_or(false),
            Some(Action::PreviousSection) => state.switch_section(state.was_in_data),
            Some(Action::NamedSection(flags)) => {
                state.switch_section(flags & elf::SHF_EXECINSTR == 0)
            }
            Some(Action::Header) => self.header(state),
            _ if state.is_in_data => {}
            Some(Action::Align(form, _)) => {
                state.fresh.clear();
                if state.headers > 0 && is_wide(survey, statement, form) {
                    state.stretch += 1;
                    state.wide_alignment = Some(statement.origin);
                }
            }
            Some(Action::Data(_)) => emit(item, state),
            None if item.is_command() => {
                emit(item, state);
                self.refusals
                    .extend(state.wide_alignment.take().map(wide_alignment));
            }
            _ if item.is_label() => {
                state.fresh.push(index);
                if self.moved_names.contains(&*symbol_name(&statement.word)) {
                    state.awaits_header = true;
                    (state.intruder, state.wide_alignment) = (None, None);
                }
            }
            _ if survey.program.assignment(item).is_some()
                && statement.operands.contains(&b'.') =>
            {
                state.fresh.push(index)
            }
            _ => {}
        }
    }

    fn header(&mut self, state: &mut State<'_>) {
        for step in state.fresh.drain(..) {
            self.places[step] = Dependence::Moved;
        }
        self.refusals.extend(state.intruder.take().map(intruder));
        state.headers += 1;
        state.stretch += 1;
        state.is_in_data = false;
        state.awaits_header = false;
        state.wide_alignment = None;
    }

    fn open_section(&mut self, operands: &[u8], state: &mut State<'_>) {
        let mut parts = operands.split_str(",").map(<[u8]>::trim_ascii);
        let name = symbol_name(parts.next().unwrap_or_default());
        // Both `"ax"` and `#execinstr` have the letter.
        let is_data = DATA_SECTIONS
            .iter()
            .any(|start| name.starts_with_str(start))
            && !parts.any(|flags| flags.contains(&b'x'))
            && !self.moved_names.contains(&*name);
        if !is_data {
            self.moved_names.insert(name.into_owned());
        }
        state.switch_section(is_data);
    }
}

/// Each with the number of its step.
pub(super) fn statements<'s, 'a>(
    steps: &'s [Step<'a>],
) -> impl Iterator<Item = (usize, &'s Unfolded<'a>)> {
    steps
        .iter()
        .enumerate()
        .filter_map(|(index, step)| match step {
            Step::Statement(statement) => Some((index, statement)),
            _ => None,
        })
}

fn emit<'a>(item: &'a Item, state: &mut State<'a>) {
    state.fresh.clear();
    if state.awaits_header {
        state.intruder = state.intruder.or(Some(item));
    }
}

/// Whether its padding changes when a header before it goes.
fn is_wide(survey: &Survey<'_>, directive: &Unfolded<'_>, form: Alignment) -> bool {
    let operand = directive.operands.split_str(",").next().unwrap_or_default();
    let widest = form.operand_for(CODE_ALIGNMENT);
    let value = survey
        .assignments
        .constant(&Expression::read(operand.trim_ascii()));
    value.is_some_and(|value| value > widest && value != ANY_NUMBER)
}

fn intruder(item: &Item) -> Finding {
    let message = "this can come between a kernel's label and its header";
    let finding = codes::CANNOT_MIGRATE.at(item.code.into(), message);
    *finding.help("put the header directly after the label, and port again")
}

fn wide_alignment(item: &Item) -> Finding {
    let message = "this pads the code by another amount once the header before it is gone";
    let finding = codes::CANNOT_MIGRATE.at(item.code.into(), message);
    *finding.help("align to 256 bytes at most, port again, and then put it back")
}
