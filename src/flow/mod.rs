//! Follows instructions, from source or from a disassembler, to learn what they ask of a launch.
//!
//! It goes through the text in order and takes no branch. Where it cannot tell what an instruction
//! does, it stops, so what it has recorded is true of some run of the kernel.

mod operands;
mod second_entry;
mod walk;

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use operands::{Evaluator, Operation};
use walk::Walk;

use crate::model::code_use::{EntryUse, RegisterUse};
use crate::source::{Extent, Span};
use crate::spec::instruction::InstructionKind;
use crate::spec::{Flow, Processor, RegisterFile, Role};

/// The least and the most bytes that something may take.
pub(crate) type Size = RangeInclusive<u64>;

/// One instruction as text.
#[derive(Clone, Copy)]
pub(crate) struct Instruction<'a> {
    pub text: &'a [u8],
    pub mnemonic: Extent,
    pub operands: Extent,
    pub size: Option<u8>,
    pub processor: &'static Processor,
    /// The value of a symbol.
    pub value_of: &'a dyn Fn(&[u8]) -> Option<i64>,
    pub place: &'a dyn Fn(Extent) -> Span,
}

impl<'a> Instruction<'a> {
    /// The operand that says where it jumps to, if it does.
    pub fn target(&self, flow: Flow) -> Option<&'a [u8]> {
        let operand = self.text[self.operands].trim_ascii();
        let jumps = matches!(flow, Flow::Branches | Flow::Leaves) && !operand.is_empty();
        jumps.then_some(operand)
    }
}

/// What is kept from one instruction of a section to the next.
#[derive(Default)]
pub(crate) struct Stream {
    /// The operand of the `s_set_vgpr_msb` that is in force.
    high_bits: u8,
    walk: Option<Walk>,
}

impl Stream {
    /// One that starts at an entry.
    pub fn walking() -> Self {
        Self {
            high_bits: 0,
            walk: Some(Walk::new()),
        }
    }

    /// Whether a wave that starts at the entry, and takes no branch, is known to get this far.
    pub fn is_running(&self) -> bool {
        self.walk.as_ref().is_some_and(Walk::is_running)
    }

    /// Passes over bytes that may be any instructions.
    pub fn data(&mut self, size: Size) {
        if let Some(walk) = &mut self.walk {
            walk.stop();
            walk.second_entry.data(size);
        }
    }

    /// Passes over the `s_nop`s that align what follows.
    pub fn padding(&mut self, size: Size) {
        if let Some(walk) = &mut self.walk {
            walk.second_entry.padding(size);
        }
    }

    /// Says that more of the kernel may start here, although the stream is not shown it.
    pub fn more_code(&mut self) {
        if let Some(walk) = &mut self.walk {
            walk.second_entry.code_starts();
        }
    }

    /// `None` if it did not start at an entry.
    pub fn finish(self) -> Option<EntryUse> {
        self.walk.map(Walk::finish)
    }
}

/// Reads the instructions of one processor.
#[derive(Default)]
pub(crate) struct Reader {
    kinds: FxHashMap<Box<[u8]>, &'static InstructionKind>,
    evaluator: Evaluator,
}

impl Reader {
    /// Moves the stream on, and adds to `used` what the operands alone do not show.
    /// Returns what runs next.
    pub fn read(
        &mut self,
        instruction: Instruction,
        stream: &mut Stream,
        used: &mut RegisterUse,
    ) -> Flow {
        let kind = self.kind_of(instruction);
        let mut operations = Vec::new();
        if stream.is_running() || stream.high_bits != 0 {
            operations = self.operations(instruction, stream.high_bits);
        }
        let operands = operations.iter().flat_map(|operation| &operation.operands);
        for operand in operands {
            if let Some(run) = operand.registers()
                && run.file == RegisterFile::Vector
            {
                let count = run.numbers.end.into();
                used.add(run.file, count, || (instruction.place)(operand.at));
            }
        }
        if let Some(walk) = &mut stream.walk {
            walk.step(instruction, kind, &operations);
        }
        // A jump takes the high bits along to code that is read without them.
        let carries_high_bits = stream.high_bits != 0 && instruction.target(kind.flow).is_some();
        used.is_partial |= kind.flow == Flow::Unknown || carries_high_bits;
        match kind.role {
            Some(Role::Scratch) if used.scratch.is_none() => {
                used.scratch = Some((instruction.place)(instruction.mnemonic));
            }
            Some(Role::SetVgprMsb) => {
                let bits = self.evaluator.number(instruction, instruction.operands);
                stream.high_bits = bits.unwrap_or(0) as u8;
            }
            // What follows is reached from elsewhere, with any bits.
            _ if kind.flow == Flow::Leaves => stream.high_bits = 0,
            _ => {}
        }
        kind.flow
    }

    fn kind_of(&mut self, instruction: Instruction) -> &'static InstructionKind {
        let mnemonic = &instruction.text[instruction.mnemonic];
        if let Some(kind) = self.kinds.get(mnemonic) {
            return kind;
        }
        let kind = InstructionKind::of(mnemonic, instruction.processor);
        self.kinds.insert(mnemonic.into(), kind);
        kind
    }

    /// The instruction, or both halves of one that is written `a :: b`.
    fn operations(&mut self, instruction: Instruction, high_bits: u8) -> Vec<Operation> {
        let mut operations = Vec::new();
        for half in operands::halves(instruction) {
            let kind = self.kind_of(half);
            operations.push(Operation::read(half, kind, high_bits, &mut self.evaluator));
        }
        operations
    }
}
