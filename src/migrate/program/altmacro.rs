//! Where `.altmacro` is on, by any path through the branches, includes and macro calls.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Item, Program};
use crate::spec::Action;

/// Calls and includes that are followed inside one another.
const DEEPEST: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::migrate) enum AltMacro {
    Off,
    On,
    /// It depends on the path.
    Either,
}

impl AltMacro {
    fn or(self, other: Self) -> Self {
        if self == other { self } else { Self::Either }
    }
}

pub(in crate::migrate) struct Modes {
    /// Empty if nothing turns it on.
    by_item: Vec<Option<AltMacro>>,
    pub at_end: AltMacro,
}

impl Modes {
    pub fn of(program: &Program) -> Self {
        let mut switches = program.with_action(|action| matches!(action, Action::AltMacro(true)));
        if switches.next().is_none() {
            return Self {
                by_item: Vec::new(),
                at_end: AltMacro::Off,
            };
        }
        let mut walk = Walk {
            program,
            modes: vec![None; program.items.len()],
            outcomes: FxHashMap::default(),
            depth: 0,
        };
        let at_end = walk.enter(program.files[0].clone(), AltMacro::Off);
        Self {
            by_item: walk.modes,
            at_end,
        }
    }

    /// The mode in which an item is assembled, or a `.macro` called. `None` if no path leads there.
    pub fn at(&self, item: &Item) -> Option<AltMacro> {
        *self.by_item.get(item.index).unwrap_or(&Some(AltMacro::Off))
    }
}

struct Walk<'a> {
    program: &'a Program,
    modes: Vec<Option<AltMacro>>,
    /// The mode that each body leaves, by the mode that it is entered in.
    outcomes: FxHashMap<(Range<usize>, AltMacro), AltMacro>,
    depth: usize,
}

/// A conditional that the walk is in.
struct Branches {
    before: AltMacro,
    /// What the branches so far leave.
    after: Option<AltMacro>,
    has_else: bool,
}

impl Walk<'_> {
    fn enter(&mut self, body: Range<usize>, mode: AltMacro) -> AltMacro {
        let key = (body.clone(), mode);
        if let Some(known) = self.outcomes.get(&key) {
            return *known;
        }
        if self.depth == DEEPEST {
            return AltMacro::Either;
        }
        // A recursive call finds this.
        self.outcomes.insert(key.clone(), mode);
        self.depth += 1;
        let outcome = self.walk(body, mode);
        self.depth -= 1;
        self.outcomes.insert(key, outcome);
        outcome
    }

    fn walk(&mut self, mut body: Range<usize>, mut mode: AltMacro) -> AltMacro {
        let program = self.program;
        let mut open: Vec<Branches> = Vec::new();
        while let Some(index) = body.next() {
            let item = &program.items[index];
            if matches!(item.action(), Some(Action::Macro)) {
                body.start = item.partner.unwrap_or(index) + 1;
                continue;
            }
            self.note(item, mode);
            mode = match item.action() {
                Some(Action::AltMacro(true)) => AltMacro::On,
                Some(Action::AltMacro(false)) => AltMacro::Off,
                Some(Action::Include) => match program.included.get(&index) {
                    Some(file) => self.enter(program.files[*file].clone(), mode),
                    None => mode,
                },
                Some(action) => follow_branches(&mut open, action, mode),
                None if item.is_command() => self.call(item, mode),
                None => mode,
            };
        }
        mode
    }

    fn note(&mut self, item: &Item, mode: AltMacro) {
        let known = &mut self.modes[item.index];
        *known = Some(known.unwrap_or(mode).or(mode));
    }

    /// A word with a parameter in it may call any macro that fits, or none.
    fn call(&mut self, call: &Item, mode: AltMacro) -> AltMacro {
        let program = self.program;
        let word = program.bytes(call.word());
        let mut outcome = (!program.is_macro(word)).then_some(mode);
        for definition in program
            .definitions(word)
            .chain(program.possible_definitions(word))
        {
            self.note(definition, mode);
            let body = definition.index + 1..definition.partner.unwrap_or(0);
            let left = self.enter(body, mode);
            outcome = Some(outcome.unwrap_or(left).or(left));
        }
        outcome.unwrap_or(mode)
    }
}

/// The mode after a directive that may open, continue or close a conditional.
fn follow_branches(open: &mut Vec<Branches>, action: Action, mode: AltMacro) -> AltMacro {
    match (action, open.last_mut()) {
        (Action::If(_), _) => {
            open.push(Branches {
                before: mode,
                after: None,
                has_else: false,
            });
            mode
        }
        (Action::Else | Action::ElseIf, Some(branches)) => {
            branches.after = Some(branches.after.unwrap_or(mode).or(mode));
            branches.has_else = matches!(action, Action::Else);
            branches.before
        }
        (Action::EndIf, Some(branches)) => {
            let mut after = branches.after.unwrap_or(mode).or(mode);
            if !branches.has_else {
                after = after.or(branches.before);
            }
            open.pop();
            after
        }
        _ => mode,
    }
}
