//! What an assembly did besides making its object, for `check` and `migrate`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::sections::Location;
use super::symbols::SymbolId;
use crate::model::origin::RegisterUse;
use crate::source::{Extent, Span};
use crate::spec::Directive;

#[derive(Default)]
pub(crate) struct Trace {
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

/// The instructions from one label to the next.
pub(super) struct Region {
    pub label: SymbolId,
    pub location: Location,
    pub usage: RegisterUse,
}
