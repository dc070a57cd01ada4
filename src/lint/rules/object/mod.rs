//! Whether the code object as a whole can be built and loaded.

mod bad_relocation;
mod bad_segment;
mod elf_header;
mod isa_note;
mod obsolete_version;
mod stripped_symbols;
mod version_note;

use super::{Check, Rule};

pub(super) static RULES: &[&Rule] = &[
    &elf_header::RULE,
    &bad_segment::RULE,
    &bad_relocation::RULE,
    &stripped_symbols::RULE,
    &version_note::RULE,
    &isa_note::RULE,
    &obsolete_version::RULE,
];
