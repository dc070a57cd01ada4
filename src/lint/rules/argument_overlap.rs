use super::{Check, Found, Rule};
use crate::diagnostic::{Code, Severity};
use crate::limits;
use crate::lint::subject::{Argument, Entry};

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "argument-overlap",
        severity: Severity::Error,
        summary: "Two arguments share bytes.",
    },
    reason: "The runtime writes each argument at its offset, so the later one overwrites part of the \
             earlier.",
    bad: with_metadata!(with_descriptor!([".amdhsa_kernarg_size 12"]), kernarg: 12, arguments: [".offset: 0, .size: 8, .value_kind: global_buffer", ".offset: 4, .size: 4, .value_kind: by_value"]),
    good: with_metadata!(with_descriptor!([".amdhsa_kernarg_size 12"]), kernarg: 12, arguments: [".offset: 0, .size: 8, .value_kind: global_buffer", ".offset: 8, .size: 4, .value_kind: by_value"]),
    check: Check::Entry(check),
};

fn check(kernel: &Entry) -> Vec<Found> {
    let mut arguments: Vec<Argument> = kernel
        .arguments()
        .filter(|argument| argument.size > 0)
        .collect();
    arguments.sort_by_key(|argument| argument.offset.value);
    let mut found = Vec::new();
    let mut furthest: Option<Argument> = None;
    for argument in arguments {
        if let Some(earlier) = furthest.filter(|earlier| argument.offset.value < earlier.end()) {
            let finding = RULE
                .code
                .about(format!("{argument} of {kernel} overlaps {earlier}"));
            let finding = finding
                .also(argument.offset.at, argument.bytes())
                .also(earlier.offset.at, earlier.bytes());
            found.push(finding.help(format!("the next free offset is {}", earlier.end())));
        }
        if found.len() == limits::DIAGNOSTICS.most {
            break;
        }
        furthest = furthest
            .filter(|earlier| earlier.end() >= argument.end())
            .or(Some(argument));
    }
    found
}
