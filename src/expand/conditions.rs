//! The stack of open `.if`s.

use crate::source::Extent;

#[derive(Default)]
pub(crate) struct Conditions {
    open: Vec<Condition>,
}

struct Condition {
    place: Extent,
    state: State,
    has_else: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Assembling,
    /// No branch has been taken yet.
    Searching,
    /// A branch was taken, the test was faulty, or an outer condition is false.
    Done,
}

impl State {
    fn after(test: Option<bool>) -> Self {
        test.map_or(Self::Done, |holds| {
            if holds {
                Self::Assembling
            } else {
                Self::Searching
            }
        })
    }
}

impl Conditions {
    pub fn is_skipping(&self) -> bool {
        self.open
            .last()
            .is_some_and(|condition| condition.state != State::Assembling)
    }

    /// Whether an `.elseif` here has to be evaluated.
    pub fn is_searching(&self) -> bool {
        self.open
            .last()
            .is_some_and(|condition| condition.state == State::Searching)
    }

    /// With no answer to the test, every branch is skipped.
    pub fn open(&mut self, place: Extent, test: Option<bool>) {
        self.open.push(Condition {
            place,
            state: State::after(test),
            has_else: false,
        });
    }

    /// Starts an `.elseif` or `.else` branch, and returns whether one may come here.
    pub fn branch(&mut self, test: Option<bool>, is_else: bool) -> bool {
        let Some(condition) = self.open.last_mut().filter(|condition| !condition.has_else) else {
            return false;
        };
        condition.state = if condition.state == State::Searching {
            State::after(test)
        } else {
            State::Done
        };
        condition.has_else = is_else;
        true
    }

    pub fn close(&mut self) -> Option<Extent> {
        self.open.pop().map(|condition| condition.place)
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// Forgets the conditions inside a body that is left early.
    pub fn unwind_to(&mut self, depth: usize) {
        self.open.truncate(depth);
    }
}
