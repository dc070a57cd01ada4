use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::model::view::KernelView;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "agpr-overflow",
        severity: Severity::Error,
        summary: "An instruction names an AGPR that the kernel does not allocate.",
    },
    reason: "The VGPR count allocates the AGPRs too. On gfx908 a wave gets as many of each. In a unified \
             register file the AGPRs are what is left after `.amdhsa_accum_offset`. `.amdgcn.next_free_vgpr` \
             does not count them.",
    bad: with_descriptor!(
        cpu: "gfx90a",
        code: "v_accvgpr_write_b32 a15, v0",
        vgprs: 16,
        [".amdhsa_accum_offset 4"]
    ),
    good: with_descriptor!(
        cpu: "gfx90a",
        code: "v_accvgpr_write_b32 a15, v0",
        vgprs: 20,
        [".amdhsa_accum_offset 4"]
    ),
    check: Check::Kernel(check),
};

fn check(kernel: &KernelView) -> Option<Box<Finding>> {
    let has = kernel.allocated_agprs()?;
    let highest = kernel.registers().agprs?;
    let needed = highest.count;
    let allocated = kernel.launch.allocated_vgprs();
    let first = kernel.first_agpr().unwrap_or(0);
    if needed <= has {
        return None;
    }
    let field = kernel.vgpr_field();
    let remark = if first > 0 {
        format!("allocates {allocated}, of which {first} are VGPRs")
    } else {
        format!("allocates {has}")
    };
    let message = format!("{kernel} needs {needed} AGPRs, but has {has}");
    let finding = RULE
        .code
        .at(highest.at, message)
        .label(format!("names a{}", needed - 1))
        .also(kernel.place(field), kernel.remark(field, remark))
        .help(kernel.advice(field, kernel.vgpr_value(first + needed)))
        .fix(kernel.allocate_named_vectors());
    Some(finding)
}
