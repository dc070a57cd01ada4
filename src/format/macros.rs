//! What the formatter can know about macros without expanding or including anything.

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use crate::spec::{Directive, is_mnemonic};
use crate::syntax::outline::{Block, Item, Role};
use crate::syntax::statement::{Statement, name_length};

/// The macros of one file, each with whether any of its definitions has a `:vararg` parameter.
#[derive(Default)]
pub(super) struct Macros<'a>(FxHashMap<&'a [u8], bool>);

impl<'a> Macros<'a> {
    /// Notes the macro that the line defines, if it starts with `.macro`.
    #[inline]
    pub fn read(&mut self, text: &'a [u8], item: &Item) {
        let Statement::Command { word, operands } = item.statement else {
            return;
        };
        let directive = match item.role {
            Role::Directive(directive) if !item.has_labels() => Some(directive),
            // An expansion can end metadata, or skip `.end`, where the outline cannot see it.
            Role::Metadata | Role::AfterEnd => Directive::find(&text[word]),
            _ => None,
        };
        if directive.and_then(Block::opened_by) == Some(Block::Macro) {
            let (name, parameters) = text[operands].split_at(name_length(&text[operands]));
            *self.0.entry(name).or_default() |= parameters.contains_str("vararg");
        }
    }

    pub fn has(&self, word: &[u8]) -> bool {
        self.0.contains_key(word)
    }

    /// Whether the last argument may take the blanks after it. A macro from another file might.
    pub fn may_take_blanks(&self, word: &[u8]) -> bool {
        match self.0.get(word) {
            Some(&has_vararg) => has_vararg,
            None => !is_mnemonic(word),
        }
    }
}
