use super::{Check, Found, Rule};
use crate::diagnostic::{Code, Severity};
use crate::lint::subject::Kernel;
use crate::spec::Feature;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "agpr-overflow",
        severity: Severity::Error,
        summary: "An instruction names an AGPR that the kernel does not allocate.",
    },
    reason: "The VGPR count allocates the AGPRs too. On gfx908 a wave gets as many of each. In a unified \
             register file the AGPRs are what is left after `.amdhsa_accum_offset`. `.amdgcn.next_free_vgpr` \
             does not count them.",
    bad: with_descriptor!(cpu: "gfx90a", code: "v_accvgpr_write_b32 a15, v0", vgprs: 16, [".amdhsa_accum_offset 4"]),
    good: with_descriptor!(cpu: "gfx90a", code: "v_accvgpr_write_b32 a15, v0", vgprs: 20, [".amdhsa_accum_offset 4"]),
    check: Check::Kernel(check),
};

fn check(kernel: &Kernel) -> Option<Found> {
    let highest = kernel
        .usage()
        .agprs
        .filter(|_| kernel.processor().has(Feature::Agprs))?;
    let (first, allocated) = (
        kernel.first_agpr().unwrap_or(0),
        kernel.launch.allocated_vgprs(),
    );
    let (needed, has) = (highest.count, allocated.saturating_sub(first));
    if needed <= has {
        return None;
    }
    let row = kernel.vgpr_row();
    let remark = if first > 0 {
        format!("allocates {allocated}, of which {first} are VGPRs")
    } else {
        format!("allocates {has}")
    };
    let finding = RULE.code.at(
        highest.at,
        format!("{kernel} needs {needed} AGPRs, but has {has}"),
    );
    let finding = finding
        .label(format!("names a{}", needed - 1))
        .also(kernel.place(row), kernel.remark(row, remark));
    Some(
        finding
            .help(kernel.advice(row, kernel.vgpr_setting(first + needed)))
            .fix(kernel.allocate_vgprs(first + needed)),
    )
}
