//! The order in which a source ran, which macros and includes make unlike that of its text.

use rustc_hash::FxHashMap;

use crate::source::Extent;

/// A symbol that changes more often than this has no known value from then on.
const MOST_SETTINGS: usize = 4096;

/// Time is the number of definitions that have run.
#[derive(Clone, Debug, Default)]
pub(super) struct Timeline {
    now: usize,
    /// By a place in each statement that ran.
    statements: FxHashMap<Extent, Period>,
    settings: FxHashMap<Vec<u8>, Vec<Setting>>,
}

/// From the first time that a line ran to the last.
#[derive(Clone, Copy, Debug)]
pub(super) struct Period {
    first: usize,
    last: usize,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Setting {
    pub time: usize,
    /// Its place among the analysis's symbols.
    pub definition: usize,
    pub value: Option<i64>,
}

impl Period {
    pub fn and(self, other: Self) -> Self {
        Self {
            first: self.first.min(other.first),
            last: self.last.max(other.last),
        }
    }

    /// The events that are in force at some time of it: the last before it, and those during it.
    pub fn in_force<T>(self, events: &[T], time_of: impl Fn(&T) -> usize) -> &[T] {
        let before = events.partition_point(|event| time_of(event) <= self.first);
        let end = events.partition_point(|event| time_of(event) <= self.last);
        &events[before.saturating_sub(1)..end]
    }
}

impl Timeline {
    pub fn now(&self) -> usize {
        self.now
    }

    pub fn run_statement(&mut self, place: Extent) {
        let (first, last) = (self.now, self.now);
        self.statements
            .entry(place)
            .or_insert(Period { first, last })
            .last = last;
    }

    pub fn define(&mut self, name: &[u8], definition: usize, mut value: Option<i64>) {
        self.now += 1;
        let settings = self.settings.entry(name.to_vec()).or_default();
        let is_repeat = |last: &Setting| (last.definition, last.value) == (definition, value);
        if settings.len() > MOST_SETTINGS || settings.last().is_some_and(is_repeat) {
            return;
        }
        if settings.len() == MOST_SETTINGS {
            value = None;
        }
        let time = self.now;
        settings.push(Setting {
            time,
            definition,
            value,
        });
    }

    /// When the statements at some places ran. `None` if none did.
    pub fn period_of(&self, is_wanted: impl Fn(Extent) -> bool) -> Option<Period> {
        let wanted = self
            .statements
            .iter()
            .filter(|(place, _)| is_wanted(**place));
        wanted.map(|(_, period)| *period).reduce(Period::and)
    }

    pub fn settings_of(&self, name: &[u8]) -> &[Setting] {
        self.settings.get(name).map_or(&[], Vec::as_slice)
    }
}
