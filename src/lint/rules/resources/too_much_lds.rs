use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::model::view::KernelView;
use crate::spec::header;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "too-much-lds",
        severity: Severity::Error,
        summary: "A kernel asks for more LDS than a work-group can have.",
    },
    reason: "HIP and OpenCL refuse the launch. llvm-mc takes any 32-bit size.",
    bad: with_descriptor!([".amdhsa_group_segment_fixed_size 81920"]),
    good: with_descriptor!([".amdhsa_group_segment_fixed_size 65536"]),
    check: Check::Kernel(check),
};

fn check(kernel: &KernelView) -> Option<Box<Finding>> {
    let field = kernel
        .launch
        .row_for(header::WORKGROUP_GROUP_SEGMENT_BYTE_SIZE);
    let size = kernel.launch.value(field);
    let processor = kernel.processor();
    if size <= processor.lds_bytes.into() {
        return None;
    }
    let message = format!(
        "{kernel} asks for {size} bytes of LDS, but a work-group on {} has {}",
        processor.name, processor.lds_bytes
    );
    Some(RULE.code.about(message).also(kernel.place(field), ""))
}
