use super::{Check, Found, Rule};
use crate::diagnostic::{Code, Severity};
use crate::lint::subject::Kernel;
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

fn check(kernel: &Kernel) -> Option<Found> {
    let highest = kernel.usage().vgprs?;
    let (needed, allocated) = (highest.count, kernel.assured_vgprs());
    let overflow = |has: u64| {
        let message = format!("{kernel} needs {needed} VGPRs, but asks for {has}");
        RULE.code
            .at(highest.at, message)
            .label(format!("names v{}", needed - 1))
    };
    if needed > allocated {
        let row = kernel.vgpr_row();
        let finding = overflow(allocated).also(
            kernel.place(row),
            kernel.remark(row, format!("covers {allocated}")),
        );
        return Some(
            finding
                .help(kernel.advice(row, kernel.vgpr_setting(needed)))
                .fix(kernel.allocate_vgprs(needed)),
        );
    }
    let first_agpr = kernel
        .first_agpr()
        .filter(|first| needed > *first && kernel.usage().agprs.is_some())?;
    let (row, offset) = (descriptor::ACCUM_OFFSET, needed.next_multiple_of(4));
    let finding = overflow(first_agpr).also(kernel.place(row), "the AGPRs start here");
    Some(
        finding
            .help(kernel.advice(row, offset))
            .fix(kernel.set(row, offset)),
    )
}
