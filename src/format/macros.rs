//! What the formatter can know about macros without expanding or including anything.

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use crate::source::Source;
use crate::spec::{Directive, is_mnemonic};
use crate::syntax::outline::{Block, dotted_lines};
use crate::syntax::statement::{Statement, name_length};

/// The macros of one file, each with whether any of its definitions has a `:vararg` parameter.
pub(super) struct Macros<'a>(FxHashMap<&'a [u8], bool>);

impl<'a> Macros<'a> {
    pub fn defined_in(source: &'a Source) -> Self {
        let text = source.text();
        let mut macros = FxHashMap::default();
        for (line, word) in dotted_lines(text, source.text_start()) {
            if Directive::find(word).and_then(Block::opened_by) == Some(Block::Macro)
                && let Statement::Command { operands, .. } = Statement::read(text, line.code)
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
