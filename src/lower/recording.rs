//! What is left of a source once kdasm has done its part.

use std::collections::BTreeMap;
use std::ops::Range;

use indexmap::IndexMap;

use super::declaration::Declaration;
use super::passages::{PassageId, Passages};
use crate::source::Extent;
use crate::spec::Releases;

#[derive(Default)]
pub(super) struct Recording {
    pub pieces: Vec<Piece>,
    pub passages: Passages,
    /// By section and offset.
    pub holes: BTreeMap<(usize, usize), Hole>,
    /// By name, for the symbols that have more to them than a value.
    pub declarations: IndexMap<Box<[u8]>, Declaration>,
    /// The last values of the assembler's own symbols, where the source has assigned them.
    pub assigned_predefined: Vec<(Box<[u8]>, i64)>,
}

pub(super) enum Piece {
    /// Data, headers, descriptors or notes. The finished sections have the bytes.
    Bytes {
        section: usize,
        range: Range<usize>,
    },
    Label(Name),
    /// A symbol gets a number that every release computes alike.
    Constant {
        name: Name,
        value: i64,
    },
    /// A symbol gets an expression with labels or later symbols in it. It is not folded, since a
    /// number could make an instruction shorter than the expression does.
    Formula {
        name: Name,
        expression: PassageId,
        /// The releases that have all the functions that it calls.
        releases: Releases,
        /// What it comes to, if kdasm knows.
        value: Option<i64>,
    },
    Instruction {
        text: PassageId,
        mnemonic_length: usize,
        /// The size that kdasm counted it with, if any.
        size: Option<u8>,
    },
    /// A statement that the toolchain takes as it is.
    Verbatim(PassageId),
    /// `.uleb128` or `.sleb128` with one operand.
    Leb128 {
        expression: PassageId,
        is_signed: bool,
    },
    Align(Padding),
    Section {
        index: usize,
        is_pushed: bool,
    },
    PopSection,
}

/// A symbol's name, kept with the passages.
#[derive(Clone, Copy)]
pub(super) struct Name(pub Extent);

pub(super) struct Padding {
    pub alignment: u64,
    pub fill: Fill,
    pub most: Option<u64>,
}

pub(super) enum Fill {
    Nop,
    /// Some releases would take a zero here for `s_nop 0`.
    ZerosInCode,
    Value {
        value: u32,
        size: usize,
    },
}

/// Bytes whose value only the toolchain or the linker knows.
pub(super) enum Hole {
    Data {
        size: usize,
        expression: PassageId,
    },
    /// The distance from a descriptor to this kernel.
    Entry(Name),
}
