use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::model::view::KernelView;
use crate::spec::descriptor;
use crate::spec::launch::SECOND_ENTRY;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "preload-entry",
        severity: Severity::Error,
        summary: "A kernel preloads arguments, but has no second entry 256 bytes past its first.",
    },
    reason: "On gfx90a to gfx950, firmware that preloads arguments starts the kernel 256 bytes in. The bytes \
             before that are for older firmware: they load the arguments and jump, or trap, and are padded. \
             A kernel without them is entered in its middle, or past its end.",
    bad: with_descriptor!(
        cpu: "gfx942",
        [".amdhsa_accum_offset 4", ".amdhsa_user_sgpr_kernarg_preload_length 1"]
    ),
    good: with_descriptor!(
        cpu: "gfx942",
        code: "s_trap 2\n  .p2align 8",
        [".amdhsa_accum_offset 4", ".amdhsa_user_sgpr_kernarg_preload_length 1"]
    ),
    check: Check::Kernel(check),
};

fn check(kernel: &KernelView) -> Option<Box<Finding>> {
    let field = descriptor::USER_SGPR_KERNARG_PRELOAD_LENGTH;
    if !kernel.launch.preloads() || !SECOND_ENTRY.is_on(kernel.processor()) {
        return None;
    }
    if kernel.entry()?.may_have_second_entry {
        return None;
    }
    let offset = SECOND_ENTRY.offset;
    let message = format!(
        "{kernel} preloads arguments, but has no second entry {offset} bytes past its first"
    );
    let help = format!(
        "start with code that loads those arguments and jumps, then `.p2align {}`, then the kernel",
        offset.ilog2()
    );
    let finding = RULE
        .code
        .about(message)
        .also(kernel.place(field), "preloads arguments")
        .also(
            kernel.origin.and_then(|origin| origin.label),
            "the first entry",
        )
        .help(help);
    Some(finding)
}
