//! Leads from a name to the places that define it.

use super::cursor::Cursor;
use super::{Analysis, KernelPlace, MacroDefinition, SymbolDefinition};
use crate::diagnostic::Label;
use crate::source::Source;

impl Analysis {
    /// Where the symbol, macro or included file at an offset of `source` is defined.
    ///
    /// A symbol that is set many times gives the last setting above, or else all of them.
    pub fn definitions(&self, source: &Source, offset: usize) -> Vec<Label> {
        let Some(cursor) = Cursor::at(source, offset) else {
            return Vec::new();
        };
        let is_here = |place: &Label| is_in(place, source) && place.range.contains(&offset);
        if let Some(include) = self.includes.iter().find(|include| is_here(&include.place)) {
            return vec![Label::at_start(&include.file)];
        }
        if let Some(called) = self.macro_at(&cursor) {
            return vec![called.place.clone()];
        }
        let symbols = self.symbols_named(cursor.name(), &cursor);
        symbols.iter().map(|symbol| symbol.place.clone()).collect()
    }

    pub(super) fn macro_at(&self, cursor: &Cursor<'_>) -> Option<&MacroDefinition> {
        if !cursor.starts_statement() {
            return None;
        }
        let named = self
            .macros
            .iter()
            .filter(|known| known.name == cursor.name());
        in_force(named.collect(), |known| &known.place, cursor).pop()
    }

    pub(super) fn symbols_named(&self, name: &[u8], cursor: &Cursor<'_>) -> Vec<&SymbolDefinition> {
        let named: Vec<_> = self
            .symbols
            .iter()
            .filter(|known| known.name == name)
            .collect();
        in_force(named, |known| &known.place, cursor)
    }

    /// The value of a symbol at the cursor, unless it may have several.
    pub(super) fn value_of(&self, name: &[u8], cursor: &Cursor<'_>) -> Option<i64> {
        let symbols = self.symbols_named(name, cursor);
        let Some(first) = symbols.first() else {
            let given = self
                .defsyms
                .iter()
                .rfind(|(given, _)| given.as_bytes() == name);
            return given.map(|(_, value)| *value);
        };
        let agrees = |symbol: &&SymbolDefinition| symbol.value == first.value && !symbol.varies;
        first.value.filter(|_| symbols.iter().all(agrees))
    }

    /// The kernel whose label is the last above the cursor, or the only one that there is.
    pub(super) fn kernel_at(&self, cursor: &Cursor<'_>) -> Option<&KernelPlace> {
        match in_force(
            self.kernels.iter().collect(),
            |kernel| &kernel.place,
            cursor,
        )[..]
        {
            [only] => Some(only),
            _ => None,
        }
    }
}

fn is_in(place: &Label, source: &Source) -> bool {
    place.source.path() == source.path()
}

/// The last definition that starts at or before the cursor in its file, or else all of them.
fn in_force<'a, T>(
    all: Vec<&'a T>,
    place: impl Fn(&T) -> &Label,
    cursor: &Cursor<'_>,
) -> Vec<&'a T> {
    let start = |definition: &T| place(definition).range.start;
    let above = all.iter().filter(|definition| {
        is_in(place(definition), cursor.source) && start(definition) <= cursor.word.start()
    });
    match above.map(|definition| start(definition)).max() {
        Some(last) => {
            let is_last = |definition: &&T| {
                is_in(place(definition), cursor.source) && start(definition) == last
            };
            all.into_iter().filter(is_last).collect()
        }
        None => all,
    }
}
