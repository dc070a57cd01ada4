//! The directives that emit bytes.

use crate::assemble::builder::{Builder, Evaluated, split_specifier, truncation};
use crate::assemble::contents::{Destination, Formula, Unresolved};
use crate::assemble::interrupt::Handled;
use crate::assemble::observer::Event;
use crate::diagnostic::{Mistake, codes};
use crate::expand::{Effect, Operand, Parsed};
use crate::source::{Extent, Source};
use crate::syntax::expression::{Binary, Term};
use crate::syntax::literal;
use crate::text::shown;

/// Runs `emit` for each operand.
pub(crate) fn each(
    builder: &mut Builder<'_>,
    operands: Parsed<'_>,
    emit: impl Fn(&mut Builder<'_>, Operand<'_>) -> Handled,
) -> Handled {
    builder.log.budget.spend_steps(operands.iter().len());
    operands
        .iter()
        .try_for_each(|operand| emit(builder, operand))
}

pub(crate) fn integer(builder: &mut Builder<'_>, operand: Operand<'_>, size: usize) -> Handled {
    let value = match builder.evaluate(operand)? {
        Evaluated::Now(value) if truncation(value, size, operand.at).is_some() => {
            let message = format!("{value} does not fit in {} bits", 8 * size);
            return Err(codes::OUT_OF_RANGE.at(operand.at, message).into());
        }
        Evaluated::Now(value) => value,
        Evaluated::Later(..) if builder.sections.stores_nothing() => {
            return Err(builder.holds_only_zeros(operand.at).into());
        }
        Evaluated::Later(formula, _) => {
            let at = builder.sections.here();
            let relocation = requested_relocation(operand);
            builder.defer(
                operand,
                formula,
                Destination::Data {
                    at,
                    size,
                    relocation,
                },
            );
            0
        }
    };
    Ok(builder.emit(&value.to_le_bytes()[..size], 1, operand.at)?)
}

fn requested_relocation(operand: Operand<'_>) -> Option<u32> {
    operand.terms.iter().find_map(|term| match *term {
        Term::Symbol(name) => split_specifier(&operand.text[name]).1,
        _ => None,
    })
}

pub(crate) fn float(builder: &mut Builder<'_>, operand: Operand<'_>, size: usize) -> Handled {
    let mut spelling = operand.spelling().to_vec();
    spelling.retain(|byte| !byte.is_ascii_whitespace());
    let Some(double) = literal::float(&spelling) else {
        let message = format!("`{}` is not a number", shown(operand.spelling()));
        return Err(codes::SYNTAX.at(operand.at, message).into());
    };
    let mut bits = double.to_bits();
    if size == size_of::<f32>() {
        // Going through a double would round twice.
        let single: f32 = String::from_utf8_lossy(&spelling)
            .parse()
            .unwrap_or(double as f32);
        bits = single.to_bits().into();
    }
    if double.is_nan() {
        // llvm-mc's NaN has every bit but the sign set.
        bits |= u64::MAX >> (65 - 8 * size);
    }
    Ok(builder.emit(&bits.to_le_bytes()[..size], 1, operand.at)?)
}

pub(crate) fn leb128(builder: &mut Builder<'_>, operand: Operand<'_>, is_signed: bool) -> Handled {
    let mut value = match builder.evaluate(operand)? {
        Evaluated::Now(value) if is_signed => i128::from(value),
        Evaluated::Now(value) => i128::from(value as u64),
        // Debug information measures code this way. Its length is as unknown as an instruction's.
        Evaluated::Later(_, Unresolved::CodeSize | Unresolved::Undefined(_))
            if builder.sections.is_in_remarks() =>
        {
            builder.tell(Event::UnknownLeb128 {
                value: operand,
                is_signed,
            });
            builder.has_instructions = true;
            builder.sections.skip_unknown(1);
            return Ok(());
        }
        Evaluated::Later(_, reason) => return Err(builder.needed_now(operand, reason).into()),
    };
    let fits_last_byte = if is_signed { -64..64 } else { 0..128 };
    while !fits_last_byte.contains(&value) {
        builder.emit(&[value as u8 | 0x80], 1, operand.at)?;
        value >>= 7;
    }
    Ok(builder.emit(&[value as u8 & 0x7f], 1, operand.at)?)
}

pub(crate) fn string(
    builder: &mut Builder<'_>,
    operand: Operand<'_>,
    is_terminated: bool,
    at: Extent,
) -> Handled {
    let mut bytes = operand.string()?;
    if is_terminated {
        bytes.push(0);
    }
    Ok(builder.emit(&bytes, 1, at)?)
}

/// `.zero SIZE, FILL`
pub(crate) fn space(builder: &mut Builder<'_>, operands: Parsed<'_>) -> Handled {
    let Some(size) = builder.number_if_known(operands.get(0))? else {
        return builder.pass_over(Effect::Bytes(1));
    };
    let Ok(size) = u64::try_from(size) else {
        let message = format!("the size is {size}, which is negative");
        return Err(codes::OUT_OF_RANGE.at(operands.get(0).at, message).into());
    };
    let fill = builder.fill(operands.optional(1), 1)?;
    Ok(builder.emit(&[fill as u8], size, operands.call.extent())?)
}

/// `.fill COUNT, SIZE, VALUE`
pub(crate) fn fill(builder: &mut Builder<'_>, operands: Parsed<'_>) -> Handled {
    let count = builder.number_if_known(operands.get(0))?;
    let size = builder
        .optional_number(operands.optional(1))?
        .unwrap_or(1)
        .clamp(0, 8) as usize;
    // llvm-mc takes only the low 32 bits of the value, whatever the size.
    let value = builder.fill(operands.optional(2), size.clamp(1, 4))? as u32;
    let Some(count) = count.map(|count| count.max(0) as u64) else {
        return builder.pass_over(Effect::Bytes(1 << size.max(1).trailing_zeros()));
    };
    let pattern = &u64::from(value).to_le_bytes()[..size];
    Ok(builder.emit(pattern, count, operands.call.extent())?)
}

/// `.incbin "FILE", SKIP, COUNT`
pub(crate) fn embed(builder: &mut Builder<'_>, operands: Parsed<'_>, file: &Source) -> Handled {
    let skip = builder.optional_number(operands.optional(1))?.unwrap_or(0) as usize;
    let count = builder.optional_number(operands.optional(2))?;
    let Some(mut bytes) = file.text().get(skip..) else {
        let message = "the bytes to skip are not all in the file";
        return Err(codes::OUT_OF_RANGE
            .at(operands.call.operands, message)
            .into());
    };
    if let Some(count) = count {
        bytes = &bytes[..bytes.len().min(count.max(0) as usize)];
    }
    Ok(builder.emit(bytes, 1, operands.call.extent())?)
}

/// `.org OFFSET, FILL`, or `. = OFFSET`. The offset is from the section's start, or from a label in it.
pub(crate) fn pad_to(
    builder: &mut Builder<'_>,
    offset: Operand<'_>,
    fill: Option<Operand<'_>>,
    at: Extent,
) -> Handled {
    let here = builder.sections.here();
    let evaluated = builder.evaluate(offset)?;
    let stated = evaluated.number();
    let distance = match evaluated {
        Evaluated::Now(offset) if here.gaps_before == 0 => {
            Ok(offset.wrapping_sub(here.offset as i64))
        }
        Evaluated::Now(_) => Err(Unresolved::CodeSize),
        Evaluated::Later(formula, _) => distance_from_here(builder, formula),
    };
    let distance = match distance {
        Ok(distance) => distance,
        Err(reason) => {
            builder.go_on_without(offset, reason)?;
            builder.sections.skip_to(stated);
            return Ok(());
        }
    };
    let distance = u64::try_from(distance).map_err(|_| behind(at))?;
    let fill = builder.fill(fill, 1)?;
    Ok(builder.emit(&[fill as u8], distance, at)?)
}

fn distance_from_here(builder: &mut Builder<'_>, address: Formula) -> Result<i64, Unresolved> {
    let here = builder.symbols.anonymous_label(builder.sections.here());
    let mut terms = address.into_vec();
    terms.extend([Term::Symbol(here), Term::Binary(Binary::Subtract)]);
    builder.symbols.evaluate_number(&terms.into())
}

fn behind(at: Extent) -> Mistake {
    codes::OUT_OF_RANGE.at(at, "this offset is behind the current one")
}
