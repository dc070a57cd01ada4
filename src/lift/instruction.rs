//! One decoded instruction.

use std::ops::Range;

use crate::spec::instruction::InstructionKind;
use crate::syntax::instruction::Operands;
use crate::syntax::literal;

/// How a disassembler marks a literal that would also fit in the instruction's first word.
const LITERAL_MARKS: [&str; 2] = ["lit(", "lit64("];

#[derive(Clone)]
pub(super) struct Instruction {
    pub text: String,
    pub kind: &'static InstructionKind,
    pub is_wave32: bool,
    /// For one that addresses count from. It stands on the same line, where no edit parts the two.
    pub label: Option<String>,
    /// Whether a name has taken the place of a number.
    pub is_symbolic: bool,
    /// Whether the assembler makes the same bytes of the text.
    pub is_confirmed: bool,
}

impl Instruction {
    /// Whether it neither has a name nor uses one.
    pub fn is_plain(&self) -> bool {
        !self.is_symbolic && self.label.is_none()
    }

    pub fn operands(&self) -> Vec<&str> {
        let places = self.operand_places().into_iter();
        places.filter_map(|place| self.text.get(place)).collect()
    }

    fn operand_places(&self) -> Vec<Range<usize>> {
        let start = self.text.find(' ').unwrap_or(self.text.len());
        let operands = Operands::read(&self.text.as_bytes()[start..]).positional;
        let places = operands.iter().map(|operand| operand.at);
        places
            .map(|at| start + at.start()..start + at.end())
            .collect()
    }

    /// Which operand a literal, or a branch's distance, is printed as.
    pub fn literal_operand(&self) -> Option<usize> {
        let operands = self.operands();
        let is_marked = |operand: &&str| LITERAL_MARKS.iter().any(|mark| operand.starts_with(mark));
        let marked = operands.iter().position(is_marked);
        let hexadecimal = || {
            operands
                .iter()
                .position(|operand| operand.starts_with("0x"))
        };
        let last = || {
            operands
                .iter()
                .rposition(|operand| number(operand).is_some())
        };
        marked.or_else(hexadecimal).or_else(last)
    }

    /// Writes `expression` for the literal. False if no operand is a number.
    pub fn name_literal(&mut self, expression: &str) -> bool {
        let Some(operand) = self.literal_operand() else {
            return false;
        };
        let place = self.operand_places().swap_remove(operand);
        self.text.replace_range(place, expression);
        (self.is_symbolic, self.is_confirmed) = (true, false);
        true
    }
}

/// The value of an operand such as `-1` or `0x40`.
pub(super) fn number(operand: &str) -> Option<i64> {
    let digits = operand.trim_start_matches('-');
    if !digits.starts_with(|first: char| first.is_ascii_digit()) {
        return None;
    }
    let value = literal::integer(digits.as_bytes()).ok()?;
    Some(if digits == operand {
        value
    } else {
        value.wrapping_neg()
    })
}

/// A pair of scalar registers, as a disassembler spells it and its halves.
pub(super) struct Pair {
    pub whole: String,
    pub low: String,
    pub high: String,
}

impl Pair {
    pub fn of(operand: &str) -> Self {
        let (low, high) = halves(operand);
        let whole = operand.to_owned();
        Self { whole, low, high }
    }

    pub fn is_used_by(&self, instruction: &Instruction) -> bool {
        let names_half = |operand: &&str| self.has_low_in(operand) || covers(operand, &self.high);
        instruction.operands().iter().any(names_half)
    }

    pub fn has_low_in(&self, operand: &str) -> bool {
        operand == self.whole || covers(operand, &self.low)
    }
}

/// Whether an operand is a register, or a range around it.
fn covers(operand: &str, register: &str) -> bool {
    let Some((file, first, last)) = range(operand) else {
        return operand == register;
    };
    let number = register
        .strip_prefix(file)
        .and_then(|digits| digits.parse().ok());
    number.is_some_and(|number| (first..=last).contains(&number))
}

fn halves(pair: &str) -> (String, String) {
    match range(pair) {
        Some((file, first, last)) => (format!("{file}{first}"), format!("{file}{last}")),
        None => (format!("{pair}_lo"), format!("{pair}_hi")),
    }
}

/// The parts of `s[4:7]`.
fn range(operand: &str) -> Option<(&str, u32, u32)> {
    let (file, numbers) = operand.strip_suffix(']')?.split_once('[')?;
    let (first, last) = numbers.split_once(':')?;
    Some((file, first.parse().ok()?, last.parse().ok()?))
}
