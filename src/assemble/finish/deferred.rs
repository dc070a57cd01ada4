//! Values that have waited for the end of the file.

use super::image::Reference;
use crate::assemble::builder::{Builder, truncation};
use crate::assemble::contents::{
    Deferred, Definition, Destination, Location, Symbols, Unresolved, Value, is_temporary,
};
use crate::assemble::observer::Event;
use crate::binary::elf;
use crate::diagnostic::Severity;
use crate::source::Span;

/// Reports the symbols that can never have a value, whether or not anything uses them.
pub(crate) fn settle_symbols(builder: &mut Builder<'_>) {
    // In order, so that a chain of symbols is remembered link by link.
    for id in builder.symbols.ids() {
        if let Err(
            reason @ (Unresolved::DivisionByZero | Unresolved::Circular(_) | Unresolved::LongChain),
        ) = builder.symbols.value(id)
        {
            builder
                .log
                .record(builder.never_known(builder.symbols[id].span, reason));
            builder.symbols.define(id, Definition::Poisoned);
        }
        builder.log.check_limits();
        if builder.log.is_past_limit() {
            return;
        }
    }
}

/// Stores the data and sizes that are numbers by now, and returns those that the linker must fill in.
pub(crate) fn settle_deferred(builder: &mut Builder<'_>) -> Vec<Reference> {
    let mut references = Vec::new();
    for deferred in std::mem::take(&mut builder.deferred) {
        if builder.log.is_past_limit() {
            break;
        }
        references.extend(settle(builder, &deferred));
        builder.log.check_limits();
    }
    references
}

fn settle(builder: &mut Builder<'_>, deferred: &Deferred) -> Option<Reference> {
    let Deferred {
        span, destination, ..
    } = *deferred;
    let value = builder.symbols.evaluate(&deferred.formula);
    let number = value.and_then(|value| number_of(&builder.symbols, value, destination));
    match (number, destination) {
        (Ok(size), Destination::SizeOf(id)) => builder.symbols[id].set_size(size as u64),
        (Ok(number), Destination::Data { at, size, .. }) => {
            builder
                .sections
                .overwrite(at, &number.to_le_bytes()[..size]);
            builder.tell(Event::Settled(at));
            if let Some(warning) = truncation(number, size, span) {
                builder.log.record(warning);
            }
        }
        (Err(Unresolved::CodeSize), Destination::SizeOf(_)) => {}
        (Err(Unresolved::CodeSize), Destination::Data { at, .. }) => leave_zero(builder, at, span),
        (Err(reason), _) => {
            let reference = value
                .ok()
                .and_then(|value| reference(&builder.symbols, value, destination));
            if reference.is_none() {
                builder.log.record(builder.never_known(span, reason));
            }
            return reference;
        }
    }
    None
}

/// A relocation can count only from its own place, so the way there must be free of instructions.
fn number_of(
    symbols: &Symbols<'_>,
    value: Value,
    destination: Destination,
) -> Result<i64, Unresolved> {
    if let Destination::Data { at, .. } = destination
        && value.plus.is_some()
        && let Some(from) = value.minus.and_then(|label| symbols.location(label))
        && from.section == at.section
        && from.distance_to(at).is_none()
    {
        return symbols.number(value).or(Err(Unresolved::CodeSize));
    }
    symbols.number(value)
}

/// An object without its instructions cannot hold their size. Only a note must not be wrong.
fn leave_zero(builder: &mut Builder<'_>, at: Location, span: Span) {
    let finding = builder.never_known(span, Unresolved::CodeSize);
    let section = builder.sections.get(at.section);
    if section.kind == elf::SHT_NOTE {
        builder.log.record(finding);
    } else if section.flags & elf::SHF_ALLOC != 0 {
        builder
            .log
            .record(finding.severity(Severity::Warning).help("it is left at 0"));
    }
}

/// The relocation that gives `value`, if ELF has one.
fn reference(symbols: &Symbols<'_>, value: Value, destination: Destination) -> Option<Reference> {
    let Destination::Data {
        at,
        size,
        relocation,
    } = destination
    else {
        return None;
    };
    let symbol = value.plus?;
    if symbols.location(symbol).is_none() && is_temporary(symbols.name(symbol)) {
        return None;
    }
    let usual = match (value.minus, size) {
        (None, 4) => elf::R_AMDGPU_ABS32,
        (None, 8) => elf::R_AMDGPU_ABS64,
        (Some(_), 4) => elf::R_AMDGPU_REL32,
        (Some(_), 8) => elf::R_AMDGPU_REL64,
        _ => return None,
    };
    let mut addend = value.constant;
    if let Some(from) = value.minus {
        addend = addend.wrapping_add(symbols.location(from)?.distance_to(at)?);
    }
    Some(Reference {
        at,
        kind: relocation.unwrap_or(usual),
        symbol,
        addend,
    })
}
