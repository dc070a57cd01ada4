use super::{Check, Found, Rule};
use crate::diagnostic::{Code, Severity};
use crate::lint::subject::{Argument, Entry, Subject};
use crate::spec::Dialect;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "argument-past-segment",
        severity: Severity::Error,
        summary: "An argument ends past the metadata's own kernarg size.",
    },
    reason: "The runtime allocates `.kernarg_segment_size` bytes for a launch, so what lies past them is lost \
             or overwrites the arguments of another launch. It is a warning if the size is 0, and for the \
             hidden arguments of v2, which early compilers left out of it.",
    bad: with_metadata!(with_descriptor!([".amdhsa_kernarg_size 8"]), kernarg: 8, arguments: [".offset: 0, .size: 8, .value_kind: global_buffer", ".offset: 8, .size: 4, .value_kind: by_value"]),
    good: with_metadata!(with_descriptor!([".amdhsa_kernarg_size 12"]), kernarg: 12, arguments: [".offset: 0, .size: 8, .value_kind: global_buffer", ".offset: 8, .size: 4, .value_kind: by_value"]),
    check: Check::Whole(check),
};

fn check(subject: &Subject) -> Vec<Found> {
    subject
        .entries
        .iter()
        .filter_map(|kernel| past_segment(kernel, subject.setup.target.dialect()))
        .collect()
}

fn past_segment(kernel: &Entry, dialect: Dialect) -> Option<Found> {
    let size = kernel.property(".kernarg_segment_size")?;
    let is_hidden = |argument: &Argument| {
        argument
            .entry
            .text(".value_kind")
            .is_some_and(|kind| kind.starts_with(b"hidden_"))
    };
    let matters = |argument: &Argument| {
        size.value > 0 && (dialect == Dialect::Modern || !is_hidden(argument))
    };
    let outside = kernel
        .arguments()
        .filter(|argument| argument.end() > size.value);
    let worst = outside.max_by_key(|argument| (matters(argument), argument.end()))?;
    let message = format!(
        "{worst} of {kernel} ends at {}, past the {} bytes of the segment",
        worst.end(),
        size.value
    );
    let finding = RULE
        .code
        .about(message)
        .also(worst.offset.at, worst.bytes())
        .also(size.at, "the size of the segment");
    let finding = finding.help(format!(
        "make the segment at least {} bytes, or move the argument",
        worst.end()
    ));
    Some(if matters(&worst) {
        finding
    } else {
        finding.severity(Severity::Warning)
    })
}
