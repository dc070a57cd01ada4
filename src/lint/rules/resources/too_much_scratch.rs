use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::model::view::KernelView;
use crate::spec::header;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "too-much-scratch",
        severity: Severity::Error,
        summary: "A kernel asks for more scratch memory than a wave can have.",
    },
    reason: "ROCr allocates at most 8191 KiB for a wave, and fails the queue of a launch that needs more. \
             llvm-mc takes any 32-bit size.",
    bad: with_descriptor!([".amdhsa_private_segment_fixed_size 131072"]),
    good: with_descriptor!([".amdhsa_private_segment_fixed_size 131056"]),
    check: Check::Kernel(check),
};

fn check(kernel: &KernelView) -> Option<Box<Finding>> {
    let field = kernel
        .launch
        .row_for(header::WORKITEM_PRIVATE_SEGMENT_BYTE_SIZE);
    let size = kernel.launch.value(field);
    let most = kernel.launch.scratch_limit()?;
    if size <= most {
        return None;
    }
    let message = format!(
        "{kernel} asks for {size} bytes of scratch memory, but a work-item can have {most}"
    );
    Some(RULE.code.about(message).also(kernel.place(field), ""))
}
