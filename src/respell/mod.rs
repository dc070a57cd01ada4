//! Rewrites an instruction from the spelling of one LLVM release to that of another, by the rows
//! of `grammar/spellings.toml`. It reads text only, expanded or as written in a macro.

mod conversion;
mod range;
#[cfg(test)]
mod tests;

use std::fmt;

use rustc_hash::FxHashMap;

use self::conversion::{Conversion, Match};
use crate::edit::Edit;
use crate::source::Extent;
use crate::spec::spelling::{self, Form, Later, SPELLINGS, Spelling};
use crate::spec::{Processor, Release};
use crate::syntax::instruction::Operands;

/// Gives the value of the expression at a range of the operands, if it is known.
pub(crate) type Evaluate<'a> = &'a mut dyn FnMut(Extent) -> Option<i64>;

/// What an instruction needs so that the reading release gives it its meaning.
#[derive(Debug)]
pub(crate) enum Respelling {
    Unchanged,
    Changed(Change),
    /// The reading release has no way to write it.
    NoCounterpart(&'static Spelling),
    /// The row may apply, and the text does not allow a rewrite.
    Blocked(&'static Spelling, Obstacle),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Obstacle {
    /// Whether the row applies depends on a macro's argument.
    CannotTell,
    /// What has to change is inside a macro's argument.
    Parameter,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::CannotTell => "whether it has to change depends on a macro's argument",
            Self::Parameter => "the part that has to change comes from a macro's argument",
        })
    }
}

#[derive(Debug)]
pub(crate) struct Change {
    pub row: &'static Spelling,
    /// The whole new mnemonic, with the suffix and the case of the old one.
    pub mnemonic: Option<Vec<u8>>,
    /// In order and apart. Their ranges count from the start of the operands.
    pub edits: Vec<Edit>,
    conversion: Conversion,
}

impl Change {
    fn new(
        conversion: Conversion,
        mnemonic: &[u8],
        operands: &Operands<'_>,
    ) -> Result<Self, Obstacle> {
        let mnemonic = match conversion.new_mnemonic() {
            Some(new) => Some(rename(mnemonic, conversion.mnemonic(), new)?),
            None => None,
        };
        Ok(Self {
            row: conversion.row,
            mnemonic,
            edits: conversion.edits(operands)?,
            conversion,
        })
    }

    /// The same change for the text in a macro's body that this instruction was expanded from.
    pub fn for_written(&self, mnemonic: &[u8], operands: &[u8]) -> Result<Self, Obstacle> {
        Self::new(self.conversion, mnemonic, &Operands::read(operands))
    }

    /// The new instruction, given the text that the change was made for.
    pub fn apply(&self, mnemonic: &[u8], operands: &[u8]) -> Vec<u8> {
        let mut line = self.mnemonic.as_deref().unwrap_or(mnemonic).to_vec();
        line.push(b' ');
        let mut copied = 0;
        for edit in &self.edits {
            line.extend(&operands[copied..edit.written.start()]);
            line.extend(&edit.replacement);
            copied = edit.written.end();
        }
        line.extend(&operands[copied..]);
        line
    }
}

/// Puts `new` for the `old` that `written` starts with.
fn rename(written: &[u8], old: &str, new: &str) -> Result<Vec<u8>, Obstacle> {
    let (start, suffix) = written.split_at(old.len().min(written.len()));
    if !start.eq_ignore_ascii_case(old.as_bytes()) {
        return Err(Obstacle::Parameter);
    }
    let mut renamed = new.as_bytes().to_vec();
    if !start.iter().any(u8::is_ascii_lowercase) {
        renamed.make_ascii_uppercase();
    }
    renamed.extend(suffix);
    Ok(renamed)
}

pub(crate) struct Respeller {
    /// By mnemonic in lower case, with and without each suffix.
    conversions: FxHashMap<Vec<u8>, Vec<Conversion>>,
}

impl Respeller {
    /// `written_for` is the release that the source is meant for, if the user said so.
    pub fn new(
        processor: &'static Processor,
        written_for: Option<Release>,
        read_by: Release,
    ) -> Self {
        let mut respeller = Self {
            conversions: FxHashMap::default(),
        };
        for row in SPELLINGS.iter().filter(|row| row.is_on(processor)) {
            let is_source_old = written_for.map(|release| !row.is_outdated_in(release));
            if row.is_outdated_in(read_by) {
                if row.later == Later::Refuse || is_source_old == Some(true) {
                    respeller.add(row, &row.old, row.new.as_ref());
                }
            } else if row.releases.contains(read_by) && !row.is_new_form_timeless() {
                if let Some(new) = &row.new {
                    respeller.add(row, new, Some(&row.old));
                }
                if row.later == Later::Misread && is_source_old == Some(false) {
                    respeller.add(row, &row.old, None);
                }
            }
        }
        respeller
    }

    fn add(&mut self, row: &'static Spelling, from: &'static Form, to: Option<&'static Form>) {
        for (index, mnemonic) in from.mnemonics.iter().enumerate() {
            for suffix in spelling::suffixes().chain([""]) {
                let word = [mnemonic.as_bytes(), suffix.as_bytes()].concat();
                self.conversions.entry(word).or_default().push(Conversion {
                    row,
                    from,
                    to,
                    index,
                });
            }
        }
    }

    /// For a caller that knows no symbol's value.
    pub fn respell(&self, mnemonic: &[u8], operands: &[u8]) -> Respelling {
        self.respell_with(mnemonic, operands, &mut |_| None)
    }

    /// `evaluate` is asked only about what the text leaves open, such as the width of `v[a:b]`.
    pub fn respell_with(
        &self,
        mnemonic: &[u8],
        operands: &[u8],
        evaluate: Evaluate<'_>,
    ) -> Respelling {
        let conversions = if mnemonic.iter().any(u8::is_ascii_uppercase) {
            self.conversions.get(&mnemonic.to_ascii_lowercase())
        } else {
            self.conversions.get(mnemonic)
        };
        let Some(conversions) = conversions else {
            return Respelling::Unchanged;
        };
        let operands = Operands::read(operands);
        let mut respelling = Respelling::Unchanged;
        for &conversion in conversions {
            let row = conversion.row;
            match conversion.matches(&operands, evaluate) {
                Match::No => {}
                Match::CannotTell => respelling = Respelling::Blocked(row, Obstacle::CannotTell),
                Match::Yes if conversion.to.is_none() => return Respelling::NoCounterpart(row),
                Match::Yes => {
                    return match Change::new(conversion, mnemonic, &operands) {
                        Ok(change) => Respelling::Changed(change),
                        Err(obstacle) => Respelling::Blocked(row, obstacle),
                    };
                }
            }
        }
        respelling
    }
}
