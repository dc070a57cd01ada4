use super::{Check, Found, Rule};
use crate::diagnostic::{Code, Severity};
use crate::limits;
use crate::lint::subject::{Argument, Entry};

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
    bad: with_metadata!(with_descriptor!([".amdhsa_kernarg_size 24"]), kernarg: 24, arguments: [".offset: 0, .size: 8, .value_kind: global_buffer", ".offset: 10, .size: 8, .value_kind: global_buffer"]),
    good: with_metadata!(with_descriptor!([".amdhsa_kernarg_size 24"]), kernarg: 24, arguments: [".offset: 0, .size: 8, .value_kind: global_buffer", ".offset: 16, .size: 8, .value_kind: global_buffer"]),
    check: Check::Entry(check),
};

fn check(kernel: &Entry) -> Vec<Found> {
    let misaligned = |argument: Argument| {
        let offset = argument.offset.value;
        let alignment =
            alignment(&argument).filter(|alignment| !offset.is_multiple_of(*alignment))?;
        let message = format!(
            "{argument} of {kernel} is at offset {offset}, but needs an alignment of {alignment}"
        );
        let severity = if offset.is_multiple_of(4) {
            Severity::Warning
        } else {
            Severity::Error
        };
        Some(
            RULE.code
                .about(message)
                .also(argument.offset.at, "")
                .severity(severity),
        )
    };
    kernel
        .arguments()
        .filter_map(misaligned)
        .take(limits::DIAGNOSTICS.most)
        .collect()
}

/// The alignment of a pointer or number. Padding and structs may have any.
fn alignment(argument: &Argument) -> Option<u64> {
    let bytes = match argument.entry.text(".value_kind")? {
        b"hidden_none" => return None,
        b"by_value" => {
            let bits = argument.entry.text(".value_type")?.get(1..)?;
            (str::from_utf8(bits).ok()?.parse::<u64>().ok()? / 8).min(argument.size)
        }
        _ => argument.size,
    };
    matches!(bytes, 2 | 4 | 8).then_some(bytes)
}
