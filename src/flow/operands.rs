//! Which registers an instruction reads and writes.

use std::ops::Range;

use bstr::ByteSlice;

use super::Instruction;
use crate::model::code_use::Run;
use crate::source::Extent;
use crate::spec::instruction::{InstructionKind, RETURNING};
use crate::spec::{RegisterFile, Role, Writes};
use crate::syntax::expression::fold;
use crate::syntax::instruction::Operands;
use crate::syntax::registers::{Register, mentions};
use crate::syntax::statement::leading_name;
use crate::syntax::token::tokens;

/// No file has more registers.
pub(super) const MOST_REGISTERS: u32 = 1024;

/// `s_set_vgpr_msb` has two bits for each of three sources, and then for the destination.
const DESTINATION_SLOT: usize = 3;
const VGPRS_IN_A_BANK: u32 = 256;

/// One instruction, or one half of a dual one.
pub(super) struct Operation {
    pub operands: Vec<Operand>,
    /// How many of them are written. The rest are read.
    written: usize,
    /// For a scalar load, the bytes that it takes, counted from its base, if they are constant.
    pub loaded: Option<Range<i64>>,
    /// Whether the result is the same whatever the registers hold.
    pub is_constant: bool,
}

pub(super) struct Operand {
    pub at: Extent,
    pub names: Names,
}

#[derive(PartialEq)]
pub(super) enum Names {
    Registers(Run),
    /// Registers whose numbers are not known, or not consecutive.
    Unknown,
    /// A value, or a register that has no number.
    Other,
}

impl Operand {
    pub fn registers(&self) -> Option<&Run> {
        match &self.names {
            Names::Registers(run) => Some(run),
            _ => None,
        }
    }
}

impl Operation {
    pub fn read(
        instruction: Instruction,
        kind: &InstructionKind,
        high_bits: u8,
        evaluator: &mut Evaluator,
    ) -> Self {
        let parts = Operands::read(&instruction.text[instruction.operands]);
        let in_text = |at: Extent| at.shifted(instruction.operands.start());
        let mut operands = Vec::new();
        for part in &parts.positional {
            let at = in_text(part.at);
            let names = evaluator.names(instruction, at);
            operands.push(Operand { at, names });
        }
        let mut operation = Self {
            written: count_written(kind.writes, &operands, parts.text).min(operands.len()),
            operands,
            loaded: None,
            is_constant: false,
        };
        if kind.writes != Writes::Unknown {
            operation.apply_high_bits(high_bits, kind.data_first);
        }
        if kind.role == Some(Role::ScalarLoad) {
            let modifier = parts.modifier("offset").map(in_text);
            let offset = operation.offset(instruction, modifier, evaluator);
            operation.loaded = offset.and_then(|offset| operation.bytes_at(offset, kind));
        }
        let is_zero = |source: &Operand| evaluator.number(instruction, source.at) == Some(0);
        operation.is_constant = match operation.sources() {
            // Such as `v_xor_b32 v1, v1, v1`.
            [first, second] if first.names == second.names => true,
            sources => kind.role == Some(Role::Product) && sources.iter().any(is_zero),
        };
        operation
    }

    pub fn destinations(&self) -> &[Operand] {
        &self.operands[..self.written]
    }

    pub fn sources(&self) -> &[Operand] {
        &self.operands[self.written..]
    }

    fn apply_high_bits(&mut self, high_bits: u8, is_data_first: bool) {
        let first_source = self.written.max(is_data_first.into());
        for (index, operand) in self.operands.iter_mut().enumerate() {
            let slot = match index.checked_sub(first_source) {
                None => DESTINATION_SLOT,
                Some(source) if source < DESTINATION_SLOT => source,
                Some(_) => continue,
            };
            if let Names::Registers(Run { file, numbers }) = &mut operand.names
                && *file == RegisterFile::Vector
            {
                let base = u32::from(high_bits >> (2 * slot) & 3) * VGPRS_IN_A_BANK;
                *numbers = numbers.start + base..numbers.end + base;
            }
        }
    }

    /// The sum of a scalar load's third operand and its `offset:`. Either may be left out.
    fn offset(
        &self,
        instruction: Instruction,
        modifier: Option<Extent>,
        evaluator: &mut Evaluator,
    ) -> Option<i64> {
        let operand = match self.operands.get(2) {
            Some(operand) if &instruction.text[operand.at] == b"null" => 0,
            Some(operand) if operand.names == Names::Other => {
                evaluator.number(instruction, operand.at)?
            }
            Some(_) => return None,
            None => 0,
        };
        let Some(modifier) = modifier else {
            return Some(operand);
        };
        let value = modifier.start() + instruction.text[modifier].find_byte(b':')? + 1;
        let added = evaluator.number(instruction, Extent::new(value, modifier.end()))?;
        operand.checked_add(added)
    }

    fn bytes_at(&self, offset: i64, kind: &InstructionKind) -> Option<Range<i64>> {
        let registers = self.destinations().first()?.registers()?.numbers.len() as i64;
        let start = offset.checked_mul(kind.offset_unit)?;
        Some(start..start.checked_add(kind.load_size * registers)?)
    }
}

fn count_written(writes: Writes, operands: &[Operand], text: &[u8]) -> usize {
    let is_vector = |operand: &Operand| {
        let run = operand.registers();
        run.is_some_and(|run| run.file == RegisterFile::Vector)
    };
    match (writes, operands) {
        (Writes::Nothing, _) => 0,
        (Writes::FirstAndCarry, [_, carry, _, _, ..]) if !is_vector(carry) => 2,
        (Writes::First | Writes::FirstAndCarry, _) => 1,
        (Writes::FirstIfReturned, _) => RETURNING.iter().any(|word| text.contains_str(word)).into(),
        (Writes::Unknown, _) => operands.len(),
    }
}

/// The instruction itself, or the two that `::` joins.
pub(super) fn halves(whole: Instruction<'_>) -> impl Iterator<Item = Instruction<'_>> {
    let (start, end) = (whole.operands.start(), whole.operands.end());
    let Some(joint) = whole.text[whole.operands].find("::") else {
        return [Some(whole), None].into_iter().flatten();
    };
    let first = Instruction {
        operands: Extent::new(start, start + joint),
        ..whole
    };
    let rest = Extent::new(start + joint + "::".len(), end);
    let second = tokens(whole.text, rest).next().map(|(_, word)| {
        let mnemonic = leading_name(whole.text, word);
        Instruction {
            mnemonic,
            operands: Extent::new(mnemonic.end(), end),
            ..whole
        }
    });
    [Some(first), second].into_iter().flatten()
}

/// Gives the values that are known when an instruction is read, and reports nothing.
#[derive(Default)]
pub(super) struct Evaluator {
    parsed: crate::syntax::operands::Operands,
    stack: Vec<i64>,
}

impl Evaluator {
    pub fn number(&mut self, instruction: Instruction, at: Extent) -> Option<i64> {
        let text = instruction.text;
        let terms = self.parsed.expression(text, at)?;
        fold(terms, &mut self.stack, |name| {
            (instruction.value_of)(&text[name])
        })
    }

    fn names(&mut self, instruction: Instruction, operand: Extent) -> Names {
        let mut names = Names::Other;
        for mention in mentions(instruction.text, operand) {
            let (file, numbers) = match mention.register {
                Register::Special(_) => continue,
                Register::Numbered(file, number) => (file, Some((number.into(), number.into()))),
                Register::Range { file, first, last } => {
                    let first = self.number(instruction, first);
                    (file, first.zip(self.number(instruction, last)))
                }
            };
            let Some(numbers) = numbers.and_then(|(first, last)| existing(first, last)) else {
                return Names::Unknown;
            };
            match &mut names {
                // A list such as `[s4, s5]`.
                Names::Registers(run) if run.file == file && run.numbers.end == numbers.start => {
                    run.numbers.end = numbers.end;
                }
                Names::Other => names = Names::Registers(Run { file, numbers }),
                _ => return Names::Unknown,
            }
        }
        names
    }
}

/// The registers from `first` to `last`, if a file can have them.
fn existing(first: i64, last: i64) -> Option<Range<u32>> {
    let is_possible = 0 <= first && first <= last && last < MOST_REGISTERS.into();
    is_possible.then(|| first as u32..last as u32 + 1)
}
