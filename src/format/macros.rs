//! What the formatter can know about macros without expanding or including anything.

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use crate::source::Source;
use crate::spec::{Action, Directive, is_mnemonic};
use crate::syntax::line::lines;
use crate::syntax::statement::{Statement, name_length};

/// The macros of one file, each with whether any of its definitions has a `:vararg` parameter.
pub(super) struct Macros<'a>(FxHashMap<&'a [u8], bool>);

impl<'a> Macros<'a> {
    pub fn defined_in(source: &'a Source) -> Self {
        let text = source.text();
        let mut macros = FxHashMap::default();
        for line in
            lines(text, source.text_start()).filter(|line| text[line.code].starts_with(b"."))
        {
            if let Statement::Command { word, operands } = Statement::read(text, line.code)
                && let Some(Directive {
                    action: Action::Macro,
                    ..
                }) = Directive::find(&text[word])
            {
                let (name, parameters) = text[operands].split_at(name_length(&text[operands]));
                *macros.entry(name).or_default() |= parameters.contains_str("vararg");
            }
        }
        Self(macros)
    }

    pub fn has(&self, word: &[u8]) -> bool {
        self.0.contains_key(word)
    }

    /// Whether the last argument may take the blanks after it. A macro from another file might.
    pub fn may_take_blanks(&self, word: &[u8]) -> bool {
        self.0
            .get(word)
            .copied()
            .unwrap_or_else(|| !is_mnemonic(word))
    }
}
