use super::{Check, Rule, check_each};
use crate::diagnostic::{Code, Finding, Severity};
use crate::lint::arguments::Slot;
use crate::model::KernelMetadata;
use crate::spec::{Key, ValueKind};

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "misaligned-argument",
        severity: Severity::Error,
        summary: "An argument's offset is not a multiple of its size.",
    },
    reason: "Scalar loads ignore the low two bits of an address, so an argument that is off a 4-byte \
             boundary is an error. An 8-byte one on a 4-byte boundary loads, but is not where a C struct \
             would have it, and is a warning. Values are checked only if `.value_type` says that they are \
             not structs.",
    bad: with_metadata!(
        with_arguments!("24"),
        kernarg: 24,
        arguments: [
            ".offset: 0, .size: 8, .value_kind: global_buffer",
            ".offset: 10, .size: 8, .value_kind: global_buffer"
        ]
    ),
    good: with_metadata!(
        with_arguments!("24"),
        kernarg: 24,
        arguments: [
            ".offset: 0, .size: 8, .value_kind: global_buffer",
            ".offset: 16, .size: 8, .value_kind: global_buffer"
        ]
    ),
    check: Check::Metadata(|kernel| check_each(kernel, misaligned)),
};

fn misaligned(kernel: KernelMetadata, slot: Slot) -> Option<Box<Finding>> {
    let offset = slot.offset;
    let alignment = alignment(slot)?;
    if offset.is_multiple_of(alignment) {
        return None;
    }
    let message = format!(
        "{slot} of {} is at offset {offset}, but needs an alignment of {alignment}",
        kernel.title()
    );
    let severity = if offset.is_multiple_of(4) {
        Severity::Warning
    } else {
        Severity::Error
    };
    let finding = RULE.code.about(message).severity(severity);
    Some(finding.also(slot.place(), ""))
}

/// The alignment of a pointer or number. Padding and structs may have any.
fn alignment(slot: Slot) -> Option<u64> {
    let map = slot.argument.map;
    let bytes = match ValueKind::from_name(slot.argument.value_kind_name()?) {
        Some(ValueKind::HiddenNone) => return None,
        Some(ValueKind::ByValue) => number_size(map.text(Key::ARG_VALUE_TYPE)?)?.min(slot.size),
        _ => slot.size,
    };
    matches!(bytes, 2 | 4 | 8).then_some(bytes)
}

/// The bytes of a type such as `f32`.
fn number_size(value_type: &[u8]) -> Option<u64> {
    let digits = str::from_utf8(value_type.get(1..)?).ok()?;
    let bits: u64 = digits.parse().ok()?;
    Some(bits / 8)
}
