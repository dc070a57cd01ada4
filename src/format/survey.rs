//! The first reading of a file, which gathers what no single line shows.

use super::FormatOptions;
use super::habits::{Habits, Tally};
use super::indentation::{Indentation, Reader};
use super::macros::Macros;
use super::protected::Protected;
use super::tables::Tables;
use crate::source::Source;
use crate::syntax::outline::Outline;

pub(super) struct Survey<'a> {
    pub macros: Macros<'a>,
    pub habits: Habits,
    pub indentation: Indentation,
    /// For each line of the outline.
    pub is_in_table: Vec<bool>,
}

impl<'a> Survey<'a> {
    pub fn of(source: &'a Source, options: &FormatOptions) -> Self {
        let text = source.text();
        let mut macros = Macros::default();
        let mut protected = Protected::default();
        let mut indentation = Reader::default();
        let mut tally = Tally::default();
        let mut tables = Tables::default();
        for item in Outline::new(text, source.text_start()) {
            macros.read(text, &item);
            if protected.covers(text, &item) {
                indentation.read_protected(text, &item);
                tables.skip();
            } else {
                indentation.read(text, &item);
                tables.read(text, &item);
                tally.read(text, &item);
            }
        }
        Self {
            macros,
            habits: tally.habits(),
            indentation: indentation.finish(options),
            is_in_table: tables.finish(),
        }
    }
}
