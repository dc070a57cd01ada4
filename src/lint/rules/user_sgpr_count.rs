use super::{Check, Found, Rule};
use crate::diagnostic::{Code, Severity};
use crate::lint::subject::Kernel;
use crate::model::descriptor::max_user_sgprs;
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

fn check(kernel: &Kernel) -> Option<Found> {
    let row = kernel.launch.row_for(header::USER_SGPR_COUNT);
    let (count, enabled) = (kernel.launch.value(row), kernel.launch.enabled_user_sgprs());
    let most = max_user_sgprs(&kernel.setup.target);
    if count.max(enabled) > most {
        let message = format!(
            "{kernel} asks for {} user SGPRs, but the hardware loads at most {most}",
            count.max(enabled)
        );
        return Some(
            RULE.code
                .about(message)
                .also(kernel.place(row), "")
                .help("enable fewer of them"),
        );
    }
    (count < enabled).then(|| {
        let finding = RULE.code.about(format!(
            "{kernel} enables {enabled} user SGPRs, but its count is {count}"
        ));
        let finding = finding.also(
            kernel.place(row),
            kernel.remark(row, format!("the enables need {enabled}")),
        );
        finding
            .help(kernel.advice(row, enabled))
            .fix(kernel.set(row, enabled))
    })
}
