//! Leads from a name to the places that define it.

use super::cursor::Cursor;
use super::timeline::{Period, Setting};
use super::{Analysis, KernelPlace, MacroDefinition};
use crate::diagnostic::Label;
use crate::source::Source;

impl Analysis {
    /// Where the symbol, macro or included file at an offset of `source` is defined.
    ///
    /// A symbol that is set many times gives the settings that are in force when that line runs.
    pub fn definitions(&self, source: &Source, offset: usize) -> Vec<Label> {
        let Some(cursor) = Cursor::at(source, offset) else {
            return Vec::new();
        };
        if let Some(include) = self.includes.iter().find(|it| cursor.is_at(&it.place)) {
            return vec![Label::at_start(&include.file)];
        }
        let macros: Vec<Label> = self.macros_at(&cursor).map(|it| it.place.clone()).collect();
        if !macros.is_empty() || !cursor.is_on_symbol() {
            return macros;
        }
        let settings = self.settings_seen(cursor.name(), &cursor);
        let mut definitions: Vec<usize> = settings.iter().map(|it| it.definition).collect();
        definitions.sort_unstable();
        definitions.dedup();
        let symbols = definitions
            .into_iter()
            .filter_map(|index| self.symbols.get(index));
        symbols.map(|symbol| symbol.place.clone()).collect()
    }

    pub(super) fn macros_at(&self, cursor: &Cursor<'_>) -> impl Iterator<Item = &MacroDefinition> {
        let is_called =
            |known: &&MacroDefinition| known.name == cursor.name() && cursor.starts_statement();
        self.macros.iter().filter(is_called)
    }

    /// The settings of a symbol that the cursor's line may see. On a definition, those that it makes.
    pub(super) fn settings_seen(&self, name: &[u8], cursor: &Cursor<'_>) -> Vec<Setting> {
        let all = self.timeline.settings_of(name);
        let is_made_here = |setting: &&Setting| {
            let symbol = self.symbols.get(setting.definition);
            symbol.is_some_and(|symbol| cursor.is_at(&symbol.place))
        };
        let made_here: Vec<Setting> = all.iter().filter(is_made_here).copied().collect();
        if !made_here.is_empty() {
            return made_here;
        }
        match self
            .period_at(cursor)
            .map(|period| period.in_force(all, |it| it.time))
        {
            Some(seen @ [_, ..]) => seen.to_vec(),
            // The line never ran, or it refers to a definition further on.
            _ => all.to_vec(),
        }
    }

    /// The value of a symbol at the cursor, unless it may have several.
    pub(super) fn value_of(&self, name: &[u8], cursor: &Cursor<'_>) -> Option<i64> {
        let settings = self.settings_seen(name, cursor);
        let Some(first) = settings.first() else {
            let mut given = self.defsyms.iter();
            let given = given.rfind(|(given, _)| given.as_bytes() == name);
            return given.map(|(_, value)| *value);
        };
        let is_constant = settings.iter().all(|setting| setting.value == first.value);
        first.value.filter(|_| is_constant)
    }

    /// The kernel that the cursor's line is part of, if it is part of just one.
    pub(super) fn kernel_at(&self, cursor: &Cursor<'_>) -> Option<&KernelPlace> {
        let period = self.period_at(cursor)?;
        let [(_, name)] = period.in_force(&self.functions, |(time, _)| *time) else {
            return None;
        };
        self.kernels.iter().find(|kernel| kernel.name == *name)
    }

    fn period_at(&self, cursor: &Cursor<'_>) -> Option<Period> {
        let (_, line) = cursor.source.line_at(cursor.offset);
        self.timeline.period_of(|written| {
            let (file, extent) = self.map.resolve(written);
            let (file, range) = file.as_written(extent);
            line.contains(&range.start) && file.path() == cursor.source.path()
        })
    }
}
