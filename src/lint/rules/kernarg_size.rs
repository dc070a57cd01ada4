use super::{Check, Found, Rule};
use crate::diagnostic::{Code, Severity};
use crate::lint::subject::Kernel;
use crate::spec::header;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "kernarg-size",
        severity: Severity::Error,
        summary: "The header or descriptor and the metadata disagree on the size of the arguments.",
    },
    reason: "A runtime may copy or prefetch only as many bytes as the header or descriptor says. It is an \
             error if that size is not 0 and ends before the arguments do, and a warning otherwise.",
    bad: with_metadata!(with_descriptor!([".amdhsa_kernarg_size 8"]), kernarg: 16),
    good: with_metadata!(with_descriptor!([".amdhsa_kernarg_size 16"]), kernarg: 16),
    check: Check::Kernel(check),
};

fn check(kernel: &Kernel) -> Option<Found> {
    let row = kernel.launch.row_for(header::KERNARG_SEGMENT_BYTE_SIZE);
    let (size, said) = (
        kernel.launch.value(row),
        kernel.said(".kernarg_segment_size"),
    );
    let arguments_end = kernel
        .entry?
        .arguments()
        .map(|argument| argument.end())
        .max();
    let (end, stated) = (
        arguments_end.or(said.map(|said| said.value))?,
        said.map(|said| said.value),
    );
    // The descriptors of v3 had no such field.
    let cannot_say = size == 0 && kernel.setup.target.version == 3;
    if stated.map_or(size >= end, |stated| stated == size) || cannot_say {
        return None;
    }
    let (kind, wanted) = (kernel.block_kind(), stated.unwrap_or(end));
    let finding = if (1..end).contains(&size) {
        RULE.code.about(format!(
            "the {kind} of {kernel} gives {size} bytes of arguments, but they end at {end}"
        ))
    } else {
        let message = format!(
            "the {kind} of {kernel} gives {size} bytes of arguments, and the metadata {wanted}"
        );
        RULE.code.about(message).severity(Severity::Warning)
    };
    let finding = finding.also(
        kernel.place(row),
        kernel.remark(row, format!("{size} here")),
    );
    let finding = finding.also(said.and_then(|said| said.at), format!("{wanted} here"));
    // The metadata is the one to believe if it agrees with itself.
    Some(match size < wanted && end <= wanted {
        true => finding
            .help(kernel.advice(row, wanted))
            .fix(kernel.set(row, wanted)),
        false => finding,
    })
}
