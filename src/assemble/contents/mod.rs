//! What a run has laid down so far: sections, symbols and blocks. Nothing here reads source.

mod functions;
mod sections;
mod symbols;
mod value;

pub(crate) use functions::compute;
pub(crate) use sections::{Location, SectionKey, Sections};
pub(crate) use symbols::{
    Definition, Formula, Symbol, SymbolId, Symbols, Value, is_temporary, label_number,
};
pub(crate) use value::Unresolved;

use crate::model::Launch;
use crate::source::Span;

/// A header or descriptor.
pub(crate) struct Block {
    pub launch: Launch,
    pub location: Location,
    /// The kernel that a descriptor names. A header gets the label before it when the run ends.
    pub symbol: Option<SymbolId>,
    /// False if a mistake kept it from having the bytes that were meant.
    pub is_sound: bool,
}

/// An expression that waits for the end of the file.
pub(crate) struct Deferred {
    pub formula: Formula,
    pub span: Span,
    pub destination: Destination,
}

#[derive(Clone, Copy)]
pub(crate) enum Destination {
    Data {
        at: Location,
        size: usize,
        relocation: Option<u32>,
    },
    SizeOf(SymbolId),
}
