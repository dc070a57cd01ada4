use super::{Check, Found, Rule};
use crate::diagnostic::{Code, Severity};
use crate::lint::subject::Entry;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "argument-past-segment",
        severity: Severity::Error,
        summary: "An argument ends past the metadata's own kernarg size.",
    },
    reason: "The runtime allocates `.kernarg_segment_size` bytes for a launch, so what lies past them is \
             lost or overwrites the arguments of another launch. A size of 0 is a warning.",
    bad: with_metadata!(with_descriptor!([".amdhsa_kernarg_size 8"]), kernarg: 8, arguments: [".offset: 0, .size: 8, .value_kind: global_buffer", ".offset: 8, .size: 4, .value_kind: by_value"]),
    good: with_metadata!(with_descriptor!([".amdhsa_kernarg_size 12"]), kernarg: 12, arguments: [".offset: 0, .size: 8, .value_kind: global_buffer", ".offset: 8, .size: 4, .value_kind: by_value"]),
    check: Check::Entry(check),
};

fn check(kernel: &Entry) -> Vec<Found> {
    Vec::from_iter(past_segment(kernel))
}

fn past_segment(kernel: &Entry) -> Option<Found> {
    let size = kernel.property(".kernarg_segment_size")?;
    let last =
        kernel.arguments().max_by_key(|argument| argument.end()).filter(|last| last.end() > size.value)?;
    let message =
        format!("{last} of {kernel} ends at {}, past the {} bytes of the segment", last.end(), size.value);
    let finding =
        RULE.code.about(message).also(last.offset.at, last.bytes()).also(size.at, "the size of the segment");
    let severity = if size.value == 0 { Severity::Warning } else { Severity::Error };
    Some(
        finding
            .severity(severity)
            .help(format!("make the segment at least {} bytes, or move the argument", last.end())),
    )
}
