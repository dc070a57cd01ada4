//! Text of the source that the toolchain has to read, and what in it the toolchain would misread.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::recording::Name;
use crate::assemble::contents::{Definition, SymbolId, Symbols};
use crate::assemble::{Scene, split_specifier};
use crate::expand::Text;
use crate::source::{Extent, Span};
use crate::spec::{Behaviour, Predefined};
use crate::syntax::statement::symbol_name;
use crate::syntax::token::{Token, tokens};

/// A passage takes about the memory of a symbol for each this many bytes.
const BYTES_PER_RECORD: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct PassageId(u32);

#[derive(Default)]
pub(super) struct Passages {
    /// All passages and names, end to end.
    text: Vec<u8>,
    all: Vec<Passage>,
    /// In the order of `text`.
    substitutions: Vec<Substitution>,
    /// The first passage that uses each name before it is defined.
    pub early_uses: FxHashMap<Box<[u8]>, PassageId>,
    /// The passages with a comparison, if the source's release makes a true one 1.
    pub old_comparisons: Vec<PassageId>,
    /// Whether one names a register count that this run does not have.
    pub lacks_counts: bool,
}

struct Passage {
    text: Extent,
    span: Span,
}

/// A symbol that is written as its value, because the toolchain would give it another or none.
struct Substitution {
    at: Extent,
    symbol: SymbolId,
    value: i64,
    /// Whether the symbol is an expression, which the toolchain works out from final values.
    is_formula: bool,
}

impl Passages {
    pub fn keep_name(&mut self, name: &[u8], scene: Scene<'_>) -> Name {
        Name(self.append(name, scene))
    }

    /// Keeps text that has no expression in it.
    pub fn keep(&mut self, text: &Text<'_>, at: Extent, scene: Scene<'_>) -> PassageId {
        let passage = Passage {
            text: self.append(&text[at], scene),
            span: text.span(at),
        };
        self.all.push(passage);
        PassageId(self.all.len() as u32 - 1)
    }

    /// Keeps `at`, whose last part, `operands`, can use symbols.
    pub fn keep_with_operands(
        &mut self,
        text: &Text<'_>,
        at: Extent,
        operands: Extent,
        scene: Scene<'_>,
    ) -> PassageId {
        let id = self.keep(text, at, scene);
        let start_of_copy = self.text.len() - at.len();
        let true_is_one = scene.setup.release.has(Behaviour::TrueIsOne);
        for (token, place) in tokens(text.bytes, operands) {
            if true_is_one && token.is_comparison() {
                self.old_comparisons.push(id);
            }
            if matches!(token, Token::Name | Token::String) {
                let start = start_of_copy + place.start() - at.start();
                self.note_use(Extent::new(start, start + place.len()), id, scene.symbols);
            }
        }
        id
    }

    fn append(&mut self, bytes: &[u8], scene: Scene<'_>) -> Extent {
        let start = self.text.len();
        self.text.extend_from_slice(bytes);
        let end = self.text.len();
        let new_records = end / BYTES_PER_RECORD - start / BYTES_PER_RECORD;
        scene.budget.keep_records(new_records);
        Extent::new(start, end)
    }

    fn note_use(&mut self, at: Extent, passage: PassageId, symbols: &Symbols<'_>) {
        let (spelling, _) = split_specifier(&self.text[..][at]);
        let name = symbol_name(spelling);
        let defined = symbols
            .find(&name)
            .filter(|id| !symbols[*id].is_undefined());
        let Some(id) = defined else {
            let is_keyword = matches!(self.text.get(at.end()), Some(b':' | b'[' | b'('));
            if !is_keyword && !self.early_uses.contains_key(&*name) {
                self.early_uses.insert(name.into(), passage);
            }
            return;
        };
        let (value, is_formula) = match symbols[id].definition {
            Definition::Constant(value) if Predefined::named(&name).is_some() => {
                (Some(value), false)
            }
            Definition::Waiting(_) => (symbols.current_number(id), true),
            Definition::Uncounted => {
                self.lacks_counts = true;
                return;
            }
            _ => return,
        };
        if let Some(value) = value {
            self.substitutions.push(Substitution {
                at,
                symbol: id,
                value,
                is_formula,
            });
        }
    }

    /// The last passage has named a register, which counts for the symbols in its last `rest` bytes.
    pub fn recount(&mut self, rest: usize, symbols: &Symbols<'_>) {
        let from = self.text.len().saturating_sub(rest);
        let latest_first = self.substitutions.iter_mut().rev();
        for substitution in latest_first.take_while(|later| later.at.start() >= from) {
            if let Some(value) = symbols[substitution.symbol].constant() {
                substitution.value = value;
            }
        }
    }

    /// An expression that has kept its value to the end can stay a name.
    pub fn finish(&mut self, symbols: &Symbols<'_>) {
        self.substitutions.retain(|substitution| {
            let final_value = symbols.current_number(substitution.symbol);
            !substitution.is_formula || final_value != Some(substitution.value)
        });
    }

    pub fn name(&self, name: Name) -> &[u8] {
        &self.text[..][name.0]
    }

    pub fn span(&self, id: PassageId) -> Span {
        self.all[id.0 as usize].span
    }

    /// As macros left it.
    pub fn expanded(&self, id: PassageId) -> &[u8] {
        &self.text[..][self.all[id.0 as usize].text]
    }

    /// As the toolchain is to read it.
    pub fn lowered(&self, id: PassageId) -> Cow<'_, [u8]> {
        let whole = self.all[id.0 as usize].text;
        let substitutions = &self.substitutions[self.substitutions_in(whole)];
        if substitutions.is_empty() {
            return self.expanded(id).into();
        }
        let mut lowered = Vec::new();
        let mut copied = whole.start();
        for Substitution { at, value, .. } in substitutions {
            lowered.extend(&self.text[copied..at.start()]);
            lowered.extend(match value {
                ..0 => format!("({value})").into_bytes(),
                _ => value.to_string().into_bytes(),
            });
            copied = at.end();
        }
        lowered.extend(&self.text[copied..whole.end()]);
        lowered.into()
    }

    fn substitutions_in(&self, text: Extent) -> Range<usize> {
        let before = |offset: usize| {
            self.substitutions
                .partition_point(|substitution| substitution.at.start() < offset)
        };
        before(text.start())..before(text.end())
    }
}
