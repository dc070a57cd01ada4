use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::model::view::KernelView;
use crate::spec::{Key, header};

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "no-arguments",
        severity: Severity::Warning,
        summary: "A kernel has a kernarg segment, but its metadata lists no arguments.",
    },
    reason: "HIP and OpenCL copy only the bytes that `.args` describes, even from a buffer that the caller \
             has laid out. A program that uses HSA directly fills the segment itself.",
    bad: with_metadata!(with_arguments!("8"), kernarg: 8),
    good: with_metadata!(
        with_arguments!("8"),
        kernarg: 8,
        arguments: [".offset: 0, .size: 8, .value_kind: global_buffer"]
    ),
    check: Check::Kernel(check),
};

fn check(kernel: &KernelView) -> Option<Box<Finding>> {
    if kernel.metadata?.arguments().len() > 0 {
        return None;
    }
    let field = kernel.launch.row_for(header::KERNARG_SEGMENT_BYTE_SIZE);
    let (size, place) = match kernel.stated_for(field) {
        Some(stated) if stated.value > 0 => (stated.value, stated.at),
        _ => (kernel.launch.value(field), kernel.place(field)),
    };
    if size == 0 {
        return None;
    }
    let message = format!("{kernel} takes {size} bytes of arguments, but its metadata lists none");
    let help = format!(
        "HIP and OpenCL pass it nothing; describe them in `{}`",
        Key::ARGS
    );
    Some(RULE.code.about(message).also(place, "").help(help))
}
