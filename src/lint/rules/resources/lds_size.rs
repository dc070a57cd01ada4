use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::model::view::KernelView;
use crate::spec::header;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "lds-size",
        severity: Severity::Error,
        summary: "The header or descriptor and the metadata disagree on the size of LDS.",
    },
    reason: "HIP and OpenCL allocate the metadata's size, and a program that uses HSA directly gets the \
             header's or descriptor's from ROCr. So whichever is smaller breaks some launch: reads past it give \
             0, and writes are dropped.",
    bad: with_metadata!(with_descriptor!([]), lds: 2048),
    good: with_metadata!(with_descriptor!([".amdhsa_group_segment_fixed_size 2048"]), lds: 2048),
    check: Check::Kernel(check),
};

fn check(kernel: &KernelView) -> Option<Box<Finding>> {
    RULE.sizes_disagree(kernel, header::WORKGROUP_GROUP_SEGMENT_BYTE_SIZE, "LDS")
}
