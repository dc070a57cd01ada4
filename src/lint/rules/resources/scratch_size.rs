use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::model::view::KernelView;
use crate::spec::header;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "scratch-size",
        severity: Severity::Error,
        summary: "The header or descriptor and the metadata disagree on the size of scratch memory.",
    },
    reason: "HIP and OpenCL allocate the metadata's size, and a program that uses HSA directly gets the \
             header's or descriptor's from ROCr. So whichever is smaller breaks some launch: a work-item \
             overwrites another's memory.",
    bad: with_metadata!(with_descriptor!([]), scratch: 64),
    good: with_metadata!(with_descriptor!([".amdhsa_private_segment_fixed_size 64"]), scratch: 64),
    check: Check::Kernel(check),
};

fn check(kernel: &KernelView) -> Option<Box<Finding>> {
    RULE.sizes_disagree(
        kernel,
        header::WORKITEM_PRIVATE_SEGMENT_BYTE_SIZE,
        "scratch memory",
    )
}
