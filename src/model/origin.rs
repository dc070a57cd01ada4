//! Where in the source a kernel and its metadata come from. The assembler fills these in when it
//! is asked to, and a binary has none.

use super::Note;
use super::code_use::CodeUse;
use crate::metadata::Node;
use crate::source::Span;
use crate::spec::{Field, Schema};

/// What the source says of one kernel, beyond the bytes of its block.
#[derive(Clone, Debug, Default)]
pub(crate) struct KernelOrigin {
    /// The directive that opens the block; for a block written as data, its label.
    pub opening: Span,
    /// In source order, repeats included. Empty for a block written as data.
    pub settings: Vec<Setting>,
    /// The label that the kernel is named by.
    pub label: Option<Span>,
    /// Whether a `.local` names that label.
    pub is_declared_local: bool,
    pub block_address: Address,
    /// Of the label that a descriptor refers to, if it is defined.
    pub code_address: Option<Address>,
    pub code: CodeUse,
    /// The step of the assembly at which the block ended.
    pub step: usize,
}

/// One `field = value` or `.amdhsa_field value`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Setting {
    pub field: &'static Field,
    pub name: Span,
    pub expression: Span,
    /// As evaluated, before any truncation.
    pub value: i64,
}

/// A block of metadata, one time that it was assembled.
#[derive(Clone, Debug)]
pub(crate) struct MetadataOrigin {
    /// The directive that opens it.
    pub opening: Span,
    /// With the key names of v3. Its extents are in the source map, on the trail of `opening`.
    pub tree: Node<'static>,
    /// What it assembled to. `None` if it has mistakes.
    pub note: Option<Note<'static>>,
    pub schema: Schema,
    /// The step of the assembly at which it ended.
    pub step: usize,
}

/// What is known of an address without encoding instructions: `offset` modulo `modulus`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Address {
    pub offset: u64,
    /// A power of two. The section's alignment bounds it, as does each instruction before it.
    pub modulus: u64,
}

impl KernelOrigin {
    /// The setting that decides a field's value.
    pub fn setting(&self, field: &Field) -> Option<&Setting> {
        self.settings
            .iter()
            .rfind(|setting| setting.field.name == field.name)
    }

    /// The setting of a field, or else the start of the block.
    pub fn place(&self, field: &Field) -> Span {
        self.setting(field).map_or(self.opening, Setting::span)
    }
}

impl Setting {
    pub fn span(&self) -> Span {
        Span {
            written: self.name.written.through(self.expression.written),
            ..self.name
        }
    }
}

impl MetadataOrigin {
    pub fn span_of(&self, node: &Node<'_>) -> Span {
        Span {
            written: node.at,
            ..self.opening
        }
    }
}

impl Address {
    /// `None` if that depends on instructions or on the linker.
    pub fn is_aligned_to(self, bytes: u64) -> Option<bool> {
        let known = bytes.min(self.modulus).max(1);
        if !self.offset.is_multiple_of(known) {
            return Some(false);
        }
        (self.modulus >= bytes).then_some(true)
    }
}
