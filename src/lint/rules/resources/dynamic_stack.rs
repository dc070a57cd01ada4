use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::model::view::KernelView;
use crate::spec::{Key, descriptor, first_version_with};

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "dynamic-stack",
        severity: Severity::Error,
        summary: "A kernel with a dynamic stack does not get one.",
    },
    reason: "HIP and OpenCL add a stack only if the descriptor asks for it, whatever the metadata \
             says. They then cut the scratch size to 16 KiB, which is a warning if the fixed size is larger.",
    bad: with_metadata!(with_descriptor!([]), version: "[1, 2]", extra: ".uses_dynamic_stack: true"),
    good: with_metadata!(with_descriptor!([".amdhsa_uses_dynamic_stack 1"]), version: "[1, 2]", extra: ".uses_dynamic_stack: true"),
    check: Check::Kernel(check),
};

/// The most scratch memory that HIP gives a work-item with a dynamic stack.
const MOST_BYTES: u64 = 16 * 1024;

fn check(kernel: &KernelView) -> Option<Box<Finding>> {
    // Before v5, compilers allow for the stack in the fixed size.
    if kernel.launch.is_header() || kernel.target().version < first_version_with::DYNAMIC_STACK {
        return None;
    }
    let field = descriptor::USES_DYNAMIC_STACK;
    if kernel.launch.value(field) != 0 {
        return cut_short(kernel);
    }
    let map = kernel.metadata?.map;
    if !map.is_true(Key::USES_DYNAMIC_STACK) {
        return None;
    }
    let message = format!("{kernel} has a dynamic stack only in its metadata, so it gets none");
    let finding = RULE
        .code
        .about(message)
        .also(
            kernel.place(field),
            kernel.remark(field, "0 here".to_owned()),
        )
        .also(map.place(Key::USES_DYNAMIC_STACK), "")
        .help(kernel.advice(field, 1));
    Some(finding)
}

fn cut_short(kernel: &KernelView) -> Option<Box<Finding>> {
    let size = kernel.stated(Key::PRIVATE_SEGMENT_FIXED_SIZE)?;
    if size.value <= MOST_BYTES {
        return None;
    }
    let message = format!(
        "{kernel} needs {} bytes of scratch memory, but with a dynamic stack HIP gives it {MOST_BYTES}",
        size.value
    );
    let finding = RULE.code.about(message).also(size.at, "");
    Some(finding.severity(Severity::Warning))
}
