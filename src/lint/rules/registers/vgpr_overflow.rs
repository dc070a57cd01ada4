use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::model::view::KernelView;
use crate::spec::descriptor;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "vgpr-overflow",
        severity: Severity::Error,
        summary: "An instruction names a VGPR that the kernel does not allocate.",
    },
    reason: "The hardware drops a write to such a register and reads v0 in its place, so the kernel computes \
             with wrong values. `.amdhsa_next_free_vgpr` counts as rounded up to 4, as a larger granule \
             depends on the wave size. In a unified register file, the VGPRs past `.amdhsa_accum_offset` \
             are the AGPRs, so a kernel that names both overwrites one with the other.",
    bad: with_descriptor!(code: "v_mov_b32 v21, 1", vgprs: 4, []),
    good: with_descriptor!(code: "v_mov_b32 v21, 1", vgprs: 22, []),
    check: Check::Kernel(check),
};

fn check(kernel: &KernelView) -> Option<Box<Finding>> {
    let highest = kernel.registers().vgprs?;
    let needed = highest.count;
    let overflow = |has: u64| {
        let message = format!("{kernel} needs {needed} VGPRs, but asks for {has}");
        let finding = RULE.code.at(highest.at, message);
        finding.label(format!("names v{}", needed - 1))
    };
    let allocated = kernel.assured_vgprs();
    if needed > allocated {
        let field = kernel.vgpr_field();
        let remark = kernel.remark(field, format!("covers {allocated}"));
        let finding = overflow(allocated)
            .also(kernel.place(field), remark)
            .help(kernel.advice(field, kernel.vgpr_value(needed)))
            .fix(kernel.allocate_named_vectors());
        return Some(finding);
    }
    let first_agpr = kernel.first_agpr()?;
    if needed <= first_agpr || kernel.registers().agprs.is_none() {
        return None;
    }
    let field = descriptor::ACCUM_OFFSET;
    let offset = needed.next_multiple_of(4);
    let finding = overflow(first_agpr)
        .also(kernel.place(field), "the AGPRs start here")
        .help(kernel.advice(field, offset))
        .fix(kernel.allocate_named_vectors());
    Some(finding)
}
