use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::model::descriptor::max_user_sgprs;
use crate::model::view::KernelView;
use crate::spec::{Os, header};

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "unused-user-sgprs",
        severity: Severity::Warning,
        summary: "The user SGPR count is above what is enabled.",
    },
    reason: "Nothing defined is loaded into the extra registers, and the work-group ids come after them. \
             Either an enable is missing, or the code expects the ids in the wrong place. The padding that \
             compilers add on gfx11 is not reported.",
    bad: with_header!("enable_sgpr_kernarg_segment_ptr = 1", "user_sgpr_count = 4"),
    good: with_header!("enable_sgpr_kernarg_segment_ptr = 1", "user_sgpr_count = 2"),
    check: Check::Kernel(check),
};

fn check(kernel: &KernelView) -> Option<Box<Finding>> {
    // Mesa and PAL load registers in their own ways.
    if kernel.target().os != Os::Amdhsa {
        return None;
    }
    let field = kernel.launch.row_for(header::USER_SGPR_COUNT);
    let count = kernel.launch.value(field);
    let enabled = kernel.launch.enabled_user_sgprs();
    let most = max_user_sgprs(kernel.target());
    let is_padding = kernel.processor().generation.pads_user_sgprs
        && count + kernel.launch.enabled_system_sgprs() >= most;
    if count <= enabled || count > most || is_padding {
        return None;
    }
    let message = format!("{kernel} declares {count} user SGPRs, but enables {enabled}");
    let help = format!(
        "the system SGPRs start at s{count}; if the code expects s{enabled}, lower the count"
    );
    let finding = RULE.code.about(message).also(kernel.place(field), "");
    Some(finding.help(help))
}
