//! Where in the source each value of an assembly came from, for `check` and `migrate`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::sections::Location;
use super::symbols::SymbolId;
use crate::metadata::Node;
use crate::source::{Extent, Span};
use crate::spec::{Directive, Field};

#[derive(Default)]
pub(crate) struct Trace {
    /// One for each of the object's kernels, in the same order.
    pub kernels: Vec<KernelTrace>,
    pub metadata: Vec<MetadataTrace>,
    /// Each AMDGPU directive that ran, at its name.
    pub directives: Vec<(&'static Directive, Span)>,
    /// Each use of a predefined symbol, as written.
    pub predefined_uses: Vec<Span>,
    /// The `.end` that stopped the assembly.
    pub end: Option<Span>,
    /// Whether `.altmacro` was on at the end.
    pub ends_alternate: bool,
    /// For `migrate`: where each macro that was called under `.altmacro` has its name.
    pub alternate_macros: FxHashSet<usize>,
    /// For `migrate`: the step at which each symbol got its last value.
    pub last_assigned: FxHashMap<Box<[u8]>, usize>,
    /// For `migrate`: a hash of each instruction and each line of data among them, and its place.
    pub code: Vec<(u64, Extent)>,
}

#[derive(Clone, Default)]
pub(crate) struct KernelTrace {
    /// The directive that opens the block; for a block written as data, its label.
    pub opening: Span,
    /// In source order, repeats included. Empty for a block written as data.
    pub entries: Vec<Entry>,
    /// The label that the kernel is named by.
    pub label: Option<Span>,
    pub block_address: Address,
    /// Of the label that a descriptor refers to, if it is defined.
    pub code_address: Option<Address>,
    pub usage: Usage,
    /// What the label was given before the block.
    pub was_bound: bool,
    pub is_function: bool,
    /// The step of the evaluation at which the block ended.
    pub step: usize,
}

/// One `field = value` or `.amdhsa_field value`.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub field: &'static Field,
    pub name: Span,
    pub expression: Span,
    /// As evaluated, before any truncation.
    pub value: i64,
}

pub(crate) struct MetadataTrace {
    pub opening: Span,
    /// With the key names of v3. Its extents are in the source map, on the trail of `opening`.
    pub tree: Node<'static>,
    pub is_alternate: bool,
    pub step: usize,
}

/// What is known of an address without encoding instructions: `offset` modulo `modulus`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Address {
    pub offset: u64,
    /// A power of two. The section's alignment bounds it, as does each instruction before it.
    pub modulus: u64,
}

/// The registers that a stretch of instructions names.
#[derive(Clone, Copy, Default)]
pub(crate) struct Usage {
    pub vgprs: Option<Highest>,
    pub agprs: Option<Highest>,
    pub sgprs: Option<Highest>,
    /// The first operand that names each.
    pub vcc: Option<Span>,
    pub flat_scratch: Option<Span>,
    pub xnack_mask: Option<Span>,
}

/// The first operand that reaches furthest into a register file.
#[derive(Clone, Copy)]
pub(crate) struct Highest {
    /// Its last register, plus one.
    pub count: u64,
    pub at: Span,
}

/// The instructions from one label to the next.
pub(super) struct Region {
    pub label: SymbolId,
    pub location: Location,
    pub usage: Usage,
}

impl KernelTrace {
    /// The entry that decides a field's value.
    pub fn entry(&self, field: &Field) -> Option<&Entry> {
        self.entries
            .iter()
            .rfind(|entry| entry.field.name == field.name)
    }
}

impl Entry {
    pub fn span(&self) -> Span {
        Span {
            written: self.name.written.through(self.expression.written),
            ..self.name
        }
    }
}

impl MetadataTrace {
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
        let is_possible = self.offset.is_multiple_of(bytes.min(self.modulus).max(1));
        (!is_possible || self.modulus >= bytes).then_some(is_possible)
    }
}

impl Usage {
    pub(super) fn followed_by(self, later: Self) -> Self {
        let higher = |first: Option<Highest>, second: Option<Highest>| {
            second
                .into_iter()
                .chain(first)
                .max_by_key(|highest| highest.count)
        };
        Self {
            vgprs: higher(self.vgprs, later.vgprs),
            agprs: higher(self.agprs, later.agprs),
            sgprs: higher(self.sgprs, later.sgprs),
            vcc: self.vcc.or(later.vcc),
            flat_scratch: self.flat_scratch.or(later.flat_scratch),
            xnack_mask: self.xnack_mask.or(later.xnack_mask),
        }
    }
}
