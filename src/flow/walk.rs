//! Goes down a kernel's code from its entry, and keeps track of the registers that it has set.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Instruction;
use super::operands::{Names, Operand, Operation};
use super::second_entry::SecondEntry;
use crate::model::code_use::{EntryUse, Input, Load, Purpose, Run};
use crate::spec::instruction::InstructionKind;
use crate::spec::{Flow, RegisterFile, Role};

pub(super) struct Walk {
    progress: Progress,
    written: Registers,
    /// The written SGPRs that hold a value of the launch, and the SGPR that it came in.
    copies: FxHashMap<u32, u32>,
    /// The operands that are among the inputs already.
    read: FxHashSet<(Run, Purpose)>,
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
            copies: FxHashMap::default(),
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
            if self.progress == Progress::Straight && !operation.is_constant {
                self.note_reads(instruction, kind, operation.sources());
            }
        }
        self.progress = match kind.flow {
            Flow::Continues => self.progress,
            Flow::Branches => Progress::PastBranch,
            Flow::Leaves | Flow::Unknown => Progress::Stopped,
        };
        for operation in operations {
            self.note_writes(kind, operation);
        }
    }

    fn note_writes(&mut self, kind: &InstructionKind, operation: &Operation) {
        let copied = match operation.sources() {
            [source] if kind.role == Some(Role::Copy) => self.launch_sgprs(source),
            _ => Vec::new(),
        };
        for operand in operation.destinations() {
            match &operand.names {
                Names::Registers(run) => self.write(run, &copied),
                Names::Unknown => self.stop(),
                Names::Other => {}
            }
        }
    }

    fn write(&mut self, run: &Run, copied: &[Option<u32>]) {
        self.written.add(run);
        if run.file != RegisterFile::Scalar {
            return;
        }
        for (index, number) in run.numbers.clone().enumerate() {
            match copied.get(index).copied().flatten() {
                Some(original) => self.copies.insert(number, original),
                None => self.copies.remove(&number),
            };
        }
    }

    /// For each SGPR of an operand, the one in which the launch put its value, if it did.
    fn launch_sgprs(&self, operand: &Operand) -> Vec<Option<u32>> {
        let run = operand.registers();
        let Some(run) = run.filter(|run| run.file == RegisterFile::Scalar) else {
            return Vec::new();
        };
        let original = |number| {
            if self.written.has(run.file, number) {
                self.copies.get(&number).copied()
            } else {
                Some(number)
            }
        };
        run.numbers.clone().map(original).collect()
    }

    fn purpose(&self, kind: &InstructionKind, sources: &[Operand], index: usize) -> Purpose {
        match (kind.role, index) {
            (Some(Role::ScalarLoad), 0) => Purpose::Address,
            (Some(Role::Copy), _) => Purpose::Copied,
            (Some(Role::WordStore), 0) => match sources.get(1).and_then(Operand::registers) {
                Some(_) => Purpose::Other,
                None => Purpose::Spilled,
            },
            (Some(Role::Sum), 1) => match self.launch_sgprs(&sources[0])[..] {
                [Some(base)] => Purpose::AddedTo(base),
                _ => Purpose::Other,
            },
            _ => Purpose::Other,
        }
    }

    fn note_reads(
        &mut self,
        instruction: Instruction,
        kind: &InstructionKind,
        sources: &[Operand],
    ) {
        for (index, source) in sources.iter().enumerate() {
            let Some(run) = source.registers() else {
                continue;
            };
            let purpose = self.purpose(kind, sources, index);
            let is_unset = if purpose == Purpose::Address {
                !self.written.has_all(run)
            } else {
                !self.written.has_any(run)
            };
            if is_unset && self.read.insert((run.clone(), purpose)) {
                self.inputs.push(Input {
                    registers: self.written.lacking(run),
                    purpose,
                    at: (instruction.place)(source.at),
                });
            }
        }
    }

    fn note_load(&mut self, instruction: Instruction, operation: &Operation) {
        let (Some(address), Some(bytes)) = (operation.sources().first(), &operation.loaded) else {
            return;
        };
        let base = match self.launch_sgprs(address)[..] {
            [Some(low), Some(high)] if high == low + 1 => low,
            _ => return,
        };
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
