//! The rows of `spellings.toml`.

use super::processor::ProcessorSet;
pub(crate) use super::words::{Class, Later};
use super::{Processor, Release, Releases};

include!(concat!(env!("OUT_DIR"), "/spellings.rs"));

/// One change in how LLVM spells some instructions. The spec describes each column.
#[derive(Debug)]
pub(crate) struct Spelling {
    pub name: &'static str,
    pub doc: &'static str,
    processors: ProcessorSet,
    /// The releases that read the old spelling.
    pub releases: Releases,
    pub later: Later,
    pub old: Form,
    /// `None` if later releases have no counterpart.
    pub new: Option<Form>,
    /// A modifier that the old releases passed over.
    pub ignores: Option<&'static str>,
    /// A modifier with its value, which the old releases assumed where it was left out.
    pub implies: Option<&'static str>,
    /// Whether the old releases read a number such as `0xffff` as a negative inline constant.
    pub sign_extends: bool,
    pub example: &'static str,
}

/// The instructions on one side of a change. Both sides list their mnemonics in the same order.
#[derive(Debug)]
pub(crate) struct Form {
    pub mnemonics: &'static [&'static str],
    /// `None` matches any operands.
    pub operands: Option<Pattern>,
}

#[derive(Debug)]
pub(crate) struct Pattern {
    pub slots: &'static [Slot],
    /// Modifiers that must be present.
    pub flags: &'static [&'static str],
}

/// An operand. It has the same name on both sides of a change.
#[derive(Debug)]
pub(crate) struct Slot {
    pub name: &'static str,
    pub class: Class,
}

impl Spelling {
    pub fn is_on(&self, processor: &Processor) -> bool {
        self.processors.contains(processor)
    }

    /// Whether the old releases read the new spelling too.
    pub fn is_new_form_timeless(&self) -> bool {
        self.ignores.is_some() || self.implies.is_some() || self.sign_extends
    }

    /// The releases on the other side of the change from `release`.
    pub fn releases_unlike(&self, release: Release) -> String {
        if self.is_outdated_in(release) {
            self.releases.to_string()
        } else {
            format!("the releases after LLVM {}", self.releases.last)
        }
    }

    /// Whether `release` came after the change.
    pub fn is_outdated_in(&self, release: Release) -> bool {
        release > self.releases.last
    }
}

impl Pattern {
    pub fn slot(&self, name: &str) -> Option<&Slot> {
        self.slots.iter().find(|slot| slot.name == name)
    }
}

/// Whether a name is a modifier that takes no value, such as `glc` or its opposite `noglc`.
pub(crate) fn is_flag(name: &[u8]) -> bool {
    let positive = name.strip_prefix(b"no").unwrap_or(name);
    FLAGS.iter().any(|flag| flag.as_bytes() == positive)
}

/// The endings of a mnemonic that name an encoding, the longest first.
pub(crate) fn suffixes() -> impl Iterator<Item = &'static str> {
    SUFFIXES.iter().copied()
}
