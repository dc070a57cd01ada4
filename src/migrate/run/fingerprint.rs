//! A hash of one statement that is the same wherever the statement means the same.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::assemble::contents::Symbols;
use crate::assemble::{Scene, split_specifier};
use crate::source::Extent;
use crate::spec::Behaviour;
use crate::syntax::expression::fold;
use crate::syntax::literal::is_label_reference;
use crate::syntax::operands::Operands;
use crate::syntax::registers::file_and_number;
use crate::syntax::statement::symbol_name;
use crate::syntax::token::{Token, tokens};

pub(super) struct Fingerprint<'a> {
    /// It leaves out the `unknown` names, which have no meaning yet.
    pub hash: u64,
    /// The labels, modifiers and later symbols, in order.
    pub unknown: Vec<Cow<'a, [u8]>>,
    /// The symbols that went in by their values.
    pub known: Vec<Cow<'a, [u8]>>,
}

/// The value of an expression whose symbols are numbers by now. `buffer` is scratch.
pub(super) fn value_of(text: &[u8], symbols: &Symbols<'_>, buffer: &mut Operands) -> Option<i64> {
    let whole = Extent::new(0, text.len());
    let terms = buffer.expression(text, whole)?;
    fold(terms, &mut Vec::new(), |name| {
        symbols.get(&symbol_name(&text[name]))?.constant()
    })
}

impl<'a> Fingerprint<'a> {
    /// The hash of a statement whose strings are text, and not the names of symbols.
    pub fn of_strings(text: &[u8], scene: Scene<'_>) -> u64 {
        let mut hasher = DefaultHasher::new();
        scene.sections.is_in_code().hash(&mut hasher);
        for (_, at) in tokens(text, Extent::new(0, text.len())) {
            text[at].hash(&mut hasher);
        }
        hasher.finish()
    }

    /// `word` is taken as it is spelled, and `operands` by their values.
    pub fn of(word: &[u8], operands: &'a [u8], scene: Scene<'_>, buffer: &mut Operands) -> Self {
        let mut hasher = DefaultHasher::new();
        (word, scene.sections.is_in_code()).hash(&mut hasher);
        let (mut unknown, mut known) = (Vec::new(), Vec::new());
        let mut rest = tokens(operands, Extent::new(0, operands.len()));
        while let Some((token, at)) = rest.next() {
            let spelling = &operands[at];
            if token.is_comparison() {
                let release = scene.setup.release;
                release.has(Behaviour::TrueIsOne).hash(&mut hasher);
            }
            let is_keyword = matches!(operands.get(at.end()), Some(b':' | b'('));
            if token == Token::Number && is_label_reference(spelling) {
                let (digits, direction) = spelling.split_at(spelling.len() - 1);
                unknown.push(
                    scene
                        .symbols
                        .numbered_name(digits, direction == b"f")
                        .into(),
                );
            } else if token == Token::String {
                let name = symbol_name(spelling);
                match scene.symbols.get(&name).and_then(|it| it.constant()) {
                    Some(value) => {
                        value.hash(&mut hasher);
                        known.push(name);
                    }
                    None => unknown.push(name),
                }
            } else if token != Token::Name {
                spelling.hash(&mut hasher);
            } else if let Some((range, end)) = registers_at(operands, at, scene.symbols, buffer) {
                range.hash(&mut hasher);
                rest = tokens(operands, Extent::new(end, operands.len()));
            } else if let Some(value) = scene.symbols.get(spelling).and_then(|it| it.constant()) {
                (value, is_keyword.then_some(spelling)).hash(&mut hasher);
                known.push(spelling.into());
            } else if is_keyword {
                spelling.hash(&mut hasher);
            } else {
                let (name, relocation) = split_specifier(spelling);
                relocation.hash(&mut hasher);
                unknown.push(name.into());
            }
        }
        Self {
            hash: hasher.finish(),
            unknown,
            known,
        }
    }
}

/// The file, the first and the last of `v2`, `v[2]` or `v[n:n+1]`, and where that text ends.
fn registers_at(
    text: &[u8],
    name: Extent,
    symbols: &Symbols<'_>,
    buffer: &mut Operands,
) -> Option<((u8, i64, i64), usize)> {
    let is_half = text[name].contains(&b'.');
    let (file, number) = file_and_number(&text[name])?;
    if let Some(number) = number {
        let range = (file as u8, number.into(), number.into());
        return (!is_half).then_some((range, name.end()));
    }
    let inside = text[name.end()..].strip_prefix(b"[")?;
    let inside = &inside[..memchr::memchr(b']', inside)?];
    let mut bounds = inside.splitn(2, |byte| *byte == b':');
    let first = value_of(bounds.next()?.trim_ascii(), symbols, buffer)?;
    let last = match bounds.next() {
        Some(last) => value_of(last.trim_ascii(), symbols, buffer)?,
        None => first,
    };
    Some(((file as u8, first, last), name.end() + inside.len() + 2))
}
