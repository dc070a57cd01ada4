use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::model::view::KernelView;
use crate::spec::header;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "no-kernarg-pointer",
        severity: Severity::Error,
        summary: "A kernel has arguments, but no register points at them.",
    },
    reason: "The arguments are in memory, and a wave gets their address only if it asks. Preloaded arguments \
             and the dispatch packet, which has the address too, count as other ways. It is an error if the \
             code loads through SGPRs that nothing has set, and otherwise a warning.",
    bad: with_descriptor!(code: "s_load_dword s2, s[0:1], 0", [".amdhsa_kernarg_size 4"]),
    good: with_descriptor!(
        code: "s_load_dword s2, s[0:1], 0",
        [".amdhsa_kernarg_size 4", ".amdhsa_user_sgpr_kernarg_segment_ptr 1"]
    ),
    check: Check::Kernel(check),
};

fn check(kernel: &KernelView) -> Option<Box<Finding>> {
    if !is_lacking(kernel) {
        return None;
    }
    let field = kernel
        .launch
        .row_for(header::ENABLE_SGPR_KERNARG_SEGMENT_PTR);
    let unset = kernel.unset_inputs();
    let load = unset.iter().find(|input| input.is_address());
    let severity = match load {
        Some(_) => Severity::Error,
        None => Severity::Warning,
    };
    let message = format!("{kernel} has arguments, but does not ask for the kernarg pointer");
    let finding = RULE
        .code
        .about(message)
        .severity(severity)
        .also(kernel.place(field), kernel.remark(field, "off here".into()))
        .also(load.map(|load| load.at), "nothing has set this address")
        .help(kernel.advice(field, 1));
    Some(finding)
}

pub(super) fn is_lacking(kernel: &KernelView) -> bool {
    let launch = kernel.launch;
    let has_arguments = match kernel.metadata {
        Some(metadata) if metadata.arguments().len() > 0 => {
            metadata.arguments().any(|argument| !argument.is_hidden())
        }
        _ => kernel.largest_size(header::KERNARG_SEGMENT_BYTE_SIZE) > 0,
    };
    let can_reach_them = launch.preloads()
        || launch.shared(header::ENABLE_SGPR_KERNARG_SEGMENT_PTR) != 0
        || launch.shared(header::ENABLE_SGPR_DISPATCH_PTR) != 0;
    has_arguments && !can_reach_them
}
