//! Goes down a kernel's code from its entry, and keeps track of the registers that it has set.

use rustc_hash::FxHashSet;

use super::Instruction;
use super::operands::{Names, Operand, Operation};
use super::second_entry::SecondEntry;
use crate::model::code_use::{EntryUse, Input, Load, Run};
use crate::spec::instruction::InstructionKind;
use crate::spec::{Flow, RegisterFile, Role};

pub(super) struct Walk {
    progress: Progress,
    written: Registers,
    /// The operands that are among the inputs already.
    read: FxHashSet<(Run, bool)>,
    inputs: Vec<Input>,
    loads: Vec<Load>,
    pub second_entry: SecondEntry,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    /// Every wave runs the next instruction.
    Straight,
    PastBranch,
    Stopped,
}

#[derive(Default)]
struct Registers(FxHashSet<(RegisterFile, u32)>);

impl Walk {
    pub fn new() -> Self {
        Self {
            progress: Progress::Straight,
            written: Registers::default(),
            read: FxHashSet::default(),
            inputs: Vec::new(),
            loads: Vec::new(),
            second_entry: SecondEntry::default(),
        }
    }

    pub fn is_running(&self) -> bool {
        self.progress != Progress::Stopped
    }

    pub fn stop(&mut self) {
        self.progress = Progress::Stopped;
    }

    pub fn finish(self) -> EntryUse {
        EntryUse {
            inputs: self.inputs,
            loads: self.loads,
            may_have_second_entry: self.second_entry.is_possible(),
        }
    }

    pub fn step(
        &mut self,
        instruction: Instruction,
        kind: &InstructionKind,
        operations: &[Operation],
    ) {
        self.second_entry.instruction(instruction.size, kind);
        if !self.is_running() {
            return;
        }
        // The halves of a dual instruction both read before either writes.
        for operation in operations {
            self.note_load(instruction, operation);
            if self.progress == Progress::Straight {
                self.note_reads(instruction, kind, operation.sources());
            }
        }
        self.progress = match kind.flow {
            Flow::Continues => self.progress,
            Flow::Branches => Progress::PastBranch,
            Flow::Leaves | Flow::Unknown => Progress::Stopped,
        };
        for operand in operations.iter().flat_map(Operation::destinations) {
            match &operand.names {
                Names::Registers(run) => self.written.add(run),
                Names::Unknown => self.stop(),
                Names::Other => {}
            }
        }
    }

    fn note_reads(
        &mut self,
        instruction: Instruction,
        kind: &InstructionKind,
        sources: &[Operand],
    ) {
        // `v_xor_b32 v1, v1, v1` gives the same whatever v1 holds.
        if matches!(sources, [first, second] if first.names == second.names) {
            return;
        }
        for (index, source) in sources.iter().enumerate() {
            let Some(run) = source.registers() else {
                continue;
            };
            let is_address = kind.role == Some(Role::ScalarLoad) && index == 0;
            let is_unset = if is_address {
                !self.written.has_all(run)
            } else {
                !self.written.has_any(run)
            };
            if is_unset && self.read.insert((run.clone(), is_address)) {
                self.inputs.push(Input {
                    registers: self.written.lacking(run),
                    is_address,
                    is_copied: kind.role == Some(Role::Copy),
                    at: (instruction.place)(source.at),
                });
            }
        }
    }

    fn note_load(&mut self, instruction: Instruction, operation: &Operation) {
        let base = operation.sources().first().and_then(Operand::registers);
        let (Some(base), Some(bytes)) = (base, &operation.loaded) else {
            return;
        };
        if base.file != RegisterFile::Scalar || self.written.has_any(base) {
            return;
        }
        let base = base.numbers.start;
        let reaches_as_far = |load: &Load| load.base == base && load.bytes.end >= bytes.end;
        if self.loads.iter().any(reaches_as_far) {
            return;
        }
        self.loads.retain(|load| load.base != base);
        self.loads.push(Load {
            base,
            bytes: bytes.clone(),
            at: (instruction.place)(instruction.mnemonic.through(instruction.operands)),
        });
    }
}

impl Registers {
    fn has(&self, file: RegisterFile, number: u32) -> bool {
        self.0.contains(&(file, number))
    }

    fn has_any(&self, run: &Run) -> bool {
        run.numbers.clone().any(|number| self.has(run.file, number))
    }

    fn has_all(&self, run: &Run) -> bool {
        run.numbers.clone().all(|number| self.has(run.file, number))
    }

    /// `run` without those at its ends that are in the set.
    fn lacking(&self, run: &Run) -> Run {
        let numbers = run.numbers.clone();
        let mut lacking = numbers.filter(|number| !self.has(run.file, *number));
        let first = lacking.next().unwrap_or(run.numbers.start);
        let last = lacking.next_back().unwrap_or(first);
        Run {
            file: run.file,
            numbers: first..last + 1,
        }
    }

    fn add(&mut self, run: &Run) {
        let numbers = run.numbers.clone();
        self.0.extend(numbers.map(|number| (run.file, number)));
    }
}
