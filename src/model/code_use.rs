//! What a kernel's instructions ask of its launch.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::InitialRegister;
use crate::source::Span;
use crate::spec::RegisterFile;
use crate::syntax::registers::Special;

/// What is known of one kernel's instructions. The places are in its source, or in its disassembly.
#[derive(Clone, Debug, Default)]
pub(crate) struct CodeUse {
    pub registers: RegisterUse,
    /// `None` if the code was not followed from its entry, which kernels can share.
    pub entry: Option<Arc<EntryUse>>,
}

/// The registers that a stretch of instructions names.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RegisterUse {
    pub vgprs: Option<Highest>,
    pub agprs: Option<Highest>,
    pub sgprs: Option<Highest>,
    /// The first operand that names each.
    pub vcc: Option<Span>,
    pub flat_scratch: Option<Span>,
    pub xnack_mask: Option<Span>,
    /// The first instruction that reaches scratch memory by name.
    pub scratch: Option<Span>,
    /// Whether it may reach other registers too: by a call, a jump, an index or an instruction written as data.
    pub is_partial: bool,
}

/// The first operand that reaches furthest into a register file.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Highest {
    /// Its last register, plus one.
    pub count: u64,
    pub at: Span,
}

/// What the code does from its entry on, if no branch is taken.
#[derive(Clone, Debug, Default)]
pub(crate) struct EntryUse {
    /// In order, up to the first branch.
    pub inputs: Vec<Input>,
    /// For each pair of SGPRs, the load through it that reaches furthest.
    pub loads: Vec<Load>,
    /// Whether the code may have been laid out for a launch that skips its first bytes.
    pub may_have_second_entry: bool,
}

/// An operand that needs a value from the launch.
#[derive(Clone, Debug)]
pub(crate) struct Input {
    pub registers: Run,
    pub purpose: Purpose,
    pub at: Span,
}

/// What an instruction does with an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Purpose {
    /// It is the address of a scalar load.
    Address,
    /// It is moved to another SGPR.
    Copied,
    /// It is added to the value that the launch put in this SGPR.
    AddedTo(u32),
    /// It is stored at a fixed place of a buffer, as a spill is.
    Spilled,
    Other,
}

/// A scalar load through an address that the launch gave, or a copy of it.
#[derive(Clone, Debug)]
pub(crate) struct Load {
    /// The first SGPR of the address, at launch.
    pub base: u32,
    /// Counted from that address.
    pub bytes: Range<i64>,
    pub at: Span,
}

/// Consecutive registers. It displays as an operand.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Run {
    pub file: RegisterFile,
    pub numbers: Range<u32>,
}

impl Input {
    pub fn is_address(&self) -> bool {
        self.purpose == Purpose::Address
    }

    /// Compilers name a pair of which they use one half, so only an address needs every register.
    pub fn is_among(&self, initial: &[InitialRegister]) -> bool {
        let Run { file, numbers } = &self.registers;
        let is_set = |number| {
            initial
                .iter()
                .any(|set| set.numbers_in(*file).contains(&number))
        };
        if self.is_address() {
            numbers.clone().all(is_set)
        } else {
            numbers.clone().any(is_set)
        }
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = match self.file {
            RegisterFile::Vector => 'v',
            RegisterFile::Scalar => 's',
            RegisterFile::Accumulation => 'a',
        };
        let Range { start, end } = self.numbers;
        match self.numbers.len() {
            0 | 1 => write!(f, "{letter}{start}"),
            _ => write!(f, "{letter}[{start}:{}]", end - 1),
        }
    }
}

impl RegisterUse {
    /// Notes an operand that needs `count` registers of a file.
    pub fn add(&mut self, file: RegisterFile, count: u64, place: impl FnOnce() -> Span) {
        let highest = match file {
            RegisterFile::Vector => &mut self.vgprs,
            RegisterFile::Scalar => &mut self.sgprs,
            RegisterFile::Accumulation => &mut self.agprs,
        };
        if highest.is_none_or(|highest| count > highest.count) {
            *highest = Some(Highest { count, at: place() });
        }
    }

    pub fn add_special(&mut self, register: Special, place: impl FnOnce() -> Span) {
        let first = match register {
            Special::Vcc => &mut self.vcc,
            Special::FlatScratch => &mut self.flat_scratch,
            Special::XnackMask => &mut self.xnack_mask,
        };
        first.get_or_insert_with(place);
    }

    /// The use of this stretch and the next together.
    pub fn followed_by(self, later: Self) -> Self {
        Self {
            vgprs: higher(self.vgprs, later.vgprs),
            agprs: higher(self.agprs, later.agprs),
            sgprs: higher(self.sgprs, later.sgprs),
            vcc: self.vcc.or(later.vcc),
            flat_scratch: self.flat_scratch.or(later.flat_scratch),
            xnack_mask: self.xnack_mask.or(later.xnack_mask),
            scratch: self.scratch.or(later.scratch),
            is_partial: self.is_partial || later.is_partial,
        }
    }
}

fn higher(earlier: Option<Highest>, later: Option<Highest>) -> Option<Highest> {
    match (earlier, later) {
        (Some(earlier), Some(later)) if later.count > earlier.count => Some(later),
        _ => earlier.or(later),
    }
}
