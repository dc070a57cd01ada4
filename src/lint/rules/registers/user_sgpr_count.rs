use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::model::descriptor::max_user_sgprs;
use crate::model::view::KernelView;
use crate::spec::header;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "user-sgpr-count",
        severity: Severity::Error,
        summary: "The user SGPR count is below what is enabled, or above what the hardware loads.",
    },
    reason: "The hardware loads only as many user SGPRs as the count says, and puts the work-group ids right \
             after them. With too low a count, the kernel takes an id for half of a pointer.",
    bad: with_header!(
        "enable_sgpr_private_segment_buffer = 1",
        "enable_sgpr_kernarg_segment_ptr = 1"
    ),
    good: with_header!(
        "enable_sgpr_private_segment_buffer = 1",
        "enable_sgpr_kernarg_segment_ptr = 1",
        "user_sgpr_count = 6"
    ),
    check: Check::Kernel(check),
};

fn check(kernel: &KernelView) -> Option<Box<Finding>> {
    let field = kernel.launch.row_for(header::USER_SGPR_COUNT);
    let count = kernel.launch.value(field);
    let enabled = kernel.launch.enabled_user_sgprs();
    let asked = count.max(enabled);
    let most = max_user_sgprs(kernel.target());
    if asked > most {
        let message =
            format!("{kernel} asks for {asked} user SGPRs, but the hardware loads at most {most}");
        let finding = RULE.code.about(message).also(kernel.place(field), "");
        return Some(finding.help("enable fewer of them"));
    }
    if count >= enabled {
        return None;
    }
    let message = format!("{kernel} enables {enabled} user SGPRs, but its count is {count}");
    let remark = kernel.remark(field, format!("the enables need {enabled}"));
    let finding = RULE
        .code
        .about(message)
        .also(kernel.place(field), remark)
        .help(kernel.advice(field, enabled))
        .fix(kernel.set(field, enabled));
    Some(finding)
}
