//! The directives that emit bytes.

use super::Evaluator;
use super::dispatch::Call;
use super::expressions::Eventually;
use super::pending::Use;
use super::symbols::Definition;
use super::value::Unresolved;
use crate::diagnostic::{Fault, Finding, codes};
use crate::source::Extent;
use crate::spec::Data;
use crate::syntax::expression::Term;
use crate::syntax::literal;
use crate::text::shown;

/// What can follow a symbol's name, and the relocation that it asks for.
const SPECIFIERS: [(&str, u32); 10] = [
    ("@abs32@lo", 1),
    ("@abs32@hi", 2),
    ("@abs64", 3),
    ("@rel32", 4),
    ("@rel64", 5),
    ("@gotpcrel", 7),
    ("@gotpcrel32@lo", 8),
    ("@gotpcrel32@hi", 9),
    ("@rel32@lo", 10),
    ("@rel32@hi", 11),
];

pub(super) fn without_specifier(name: &[u8]) -> (&[u8], Option<u32>) {
    let (symbol, suffix) = name.split_at(memchr::memchr(b'@', name).unwrap_or(name.len()));
    let known = SPECIFIERS
        .iter()
        .find(|(specifier, _)| specifier.as_bytes().eq_ignore_ascii_case(suffix));
    known.map_or((name, None), |(_, relocation)| (symbol, Some(*relocation)))
}

/// A value fits if it does as a signed or as an unsigned number.
fn fits(value: i64, size: usize) -> bool {
    size >= 8 || matches!(value >> (8 * size - 1), -1..=1)
}

/// The warning for a value of which only the low `size` bytes are stored.
pub(super) fn truncation<Place>(
    value: i64,
    size: usize,
    place: Place,
) -> Option<Box<Finding<Place>>> {
    (!fits(value, size)).then(|| {
        let (bits, stored) = (8 * size, value as u64 & u64::MAX >> (64 - 8 * size));
        codes::TRUNCATED_VALUE.at(
            place,
            format!("{value} does not fit in {bits} bits, so {stored} is stored"),
        )
    })
}

impl Evaluator<'_> {
    pub(super) fn data(&mut self, call: Call<'_>, data: Data) -> Result<(), Fault> {
        let text = call.text;
        if self.sections.is_in_code() {
            self.fingerprint(text, call.extent());
        }
        let mut operands = 0..self.operands.list.len();
        self.usage.steps += operands.len();
        match data {
            Data::Integers(size) => operands.try_for_each(|index| self.integer(text, index, size)),
            Data::Floats(size) => operands.try_for_each(|index| self.float(text, index, size)),
            Data::Leb128 { signed } => {
                operands.try_for_each(|index| self.leb128(text, index, signed))
            }
            Data::Strings { terminated } => operands.try_for_each(|index| {
                let mut bytes = self.string(text, index)?;
                bytes.extend(terminated.then_some(0));
                self.emit_repeated(&bytes, 1, call.word)
            }),
            Data::Space => {
                let (count, fill) = (
                    self.count(text, 0)?,
                    self.low_bytes(text, 1, 1)?.unwrap_or(0),
                );
                self.emit_repeated(&[fill as u8], count, call.extent())
            }
            Data::Fill => {
                let count = self.number(text, 0)?.max(0) as u64;
                let size = self.optional_number(text, 1)?.unwrap_or(1).clamp(0, 8) as usize;
                // llvm-mc takes only the low 32 bits of the value, whatever the size.
                let value =
                    u64::from(self.low_bytes(text, 2, size.clamp(1, 4))?.unwrap_or(0) as u32);
                self.emit_repeated(&value.to_le_bytes()[..size], count, call.extent())
            }
            Data::Origin => self.pad_to_origin(text, call.operands),
            Data::File => {
                let file = self.load(call)?;
                let skip = self.optional_number(text, 1)?.unwrap_or(0) as usize;
                let count = self
                    .optional_number(text, 2)?
                    .map_or(usize::MAX, |count| count.max(0) as usize);
                let rest = file.text().get(skip..).ok_or_else(|| {
                    codes::OUT_OF_RANGE
                        .at(call.operands, "the bytes to skip are not all in the file")
                })?;
                self.emit_repeated(&rest[..count.min(rest.len())], 1, call.extent())
            }
        }
    }

    pub(super) fn emit_repeated(
        &mut self,
        bytes: &[u8],
        count: u64,
        at: Extent,
    ) -> Result<(), Fault> {
        if self.sections.stores_nothing() && bytes.iter().any(|byte| *byte != 0) {
            return Err(self.only_zeros(at));
        }
        self.sections
            .emit(bytes, count)
            .map_err(|limit| limit.exceeded_at(at))
    }

    fn only_zeros(&self, at: Extent) -> Fault {
        let name = shown(&self.sections.get(self.sections.current).name);
        codes::CONFLICT
            .at(
                at,
                format!("`{name}` has no bytes in the file, so it can hold only zeros"),
            )
            .help("put this in `.data` or `.rodata`")
    }

    /// An operand that may be left out, of which only the low `size` bytes are stored.
    pub(super) fn low_bytes(
        &mut self,
        text: &[u8],
        index: usize,
        size: usize,
    ) -> Result<Option<i64>, Fault> {
        let value = self.optional_number(text, index)?;
        if let Some(warning) =
            value.and_then(|value| truncation(value, size, self.operands.list[index].at))
        {
            self.report(warning);
        }
        Ok(value)
    }

    fn count(&mut self, text: &[u8], index: usize) -> Result<u64, Fault> {
        let count = self.number(text, index)?;
        u64::try_from(count).map_err(|_| {
            codes::OUT_OF_RANGE.at(
                self.operands.list[index].at,
                format!("the size is {count}, which is negative"),
            )
        })
    }

    fn integer(&mut self, text: &[u8], index: usize, size: usize) -> Result<(), Fault> {
        let operand = self.operands.list[index];
        let value = match self.eventually(text, index)? {
            Eventually::Now(value) if fits(value, size) => value,
            Eventually::Now(value) => {
                let message = format!("{value} does not fit in {} bits", 8 * size);
                return Err(codes::OUT_OF_RANGE.at(operand.at, message));
            }
            Eventually::Later(..) if self.sections.stores_nothing() => {
                return Err(self.only_zeros(operand.at));
            }
            Eventually::Later(formula, _) => {
                let relocation = self
                    .operands
                    .terms(operand)
                    .iter()
                    .find_map(|term| match term {
                        Term::Symbol(name) => without_specifier(&text[*name]).1,
                        _ => None,
                    });
                self.defer(
                    formula,
                    operand.at,
                    Use::Data {
                        at: self.sections.here(),
                        size,
                        relocation,
                    },
                );
                0
            }
        };
        self.emit_repeated(&value.to_le_bytes()[..size], 1, operand.at)
    }

    fn float(&mut self, text: &[u8], index: usize, size: usize) -> Result<(), Fault> {
        let at = self.operands.list[index].at;
        let spelling: Vec<u8> = text[at]
            .iter()
            .copied()
            .filter(|byte| !byte.is_ascii_whitespace())
            .collect();
        let double = literal::float(&spelling).ok_or_else(|| {
            codes::SYNTAX.at(at, format!("`{}` is not a number", shown(&text[at])))
        })?;
        // Going through a double would round twice.
        let single: f32 = String::from_utf8_lossy(&spelling)
            .parse()
            .unwrap_or(double as f32);
        let bits = if size == 4 {
            single.to_bits().into()
        } else {
            double.to_bits()
        };
        // llvm-mc's NaN has every bit of the mantissa set.
        let bits = if double.is_nan() {
            bits | u64::MAX >> (65 - 8 * size)
        } else {
            bits
        };
        self.emit_repeated(&bits.to_le_bytes()[..size], 1, at)
    }

    fn leb128(&mut self, text: &[u8], index: usize, signed: bool) -> Result<(), Fault> {
        let mut value = match self.eventually(text, index)? {
            Eventually::Now(value) if signed => i128::from(value),
            Eventually::Now(value) => i128::from(value as u64),
            // Debug information measures code this way. Its length is as unknown as an instruction's.
            Eventually::Later(_, Unresolved::CodeSize | Unresolved::Undefined(_))
                if self.sections.is_in_remarks() =>
            {
                self.has_instructions = true;
                self.sections.skip_unknown(1);
                return Ok(());
            }
            Eventually::Later(_, reason) => return Err(self.needed_now(text, index, reason)),
        };
        loop {
            let is_last = if signed {
                (-64..64).contains(&value)
            } else {
                value < 128
            };
            self.emit_repeated(
                &[value as u8 & 0x7f | u8::from(!is_last) << 7],
                1,
                self.operands.list[index].at,
            )?;
            if is_last {
                return Ok(());
            }
            value >>= 7;
        }
    }

    /// The offset is a number, from the section's start, or is relative to a label in the section.
    pub(super) fn pad_to_origin(&mut self, text: &[u8], at: Extent) -> Result<(), Fault> {
        let here = self.sections.here();
        let distance = match self.eventually(text, 0)? {
            Eventually::Now(offset) if here.run == 0 => Ok(offset.wrapping_sub(here.offset as i64)),
            Eventually::Now(_) => Err(Unresolved::CodeSize),
            Eventually::Later(formula, _) => {
                let from_here = [
                    Term::Symbol(self.symbols.anonymous(Definition::Label(here))),
                    Term::Binary(crate::syntax::expression::Binary::Subtract),
                ];
                let value = self.symbols.evaluate(
                    &[&formula[..], &from_here].concat().into(),
                    self.setup.target.processor,
                );
                value.and_then(|value| self.symbols.number(value))
            }
        };
        let distance = distance.map_err(|reason| self.needed_now(text, 0, reason))?;
        let distance = u64::try_from(distance)
            .map_err(|_| codes::OUT_OF_RANGE.at(at, "this offset is behind the current one"))?;
        let fill = self.low_bytes(text, 1, 1)?.unwrap_or(0);
        self.emit_repeated(&[fill as u8], distance, at)
    }
}
