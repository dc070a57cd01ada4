use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::model::view::KernelView;
use crate::spec::header;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "launch-sgprs",
        severity: Severity::Error,
        summary: "The SGPRs that are loaded at launch are more than the kernel allocates.",
    },
    reason: "The user and system SGPRs are written whether or not the code names them, so the allocation \
             must hold them all. The work-group id X may be left over if it is the last, as compilers \
             always ask for it and count it only if they read it.",
    bad: with_header!("user_sgpr_count = 8", "enable_sgpr_workgroup_id_y = 1"),
    good: with_header!(
        "user_sgpr_count = 8",
        "enable_sgpr_workgroup_id_y = 1",
        "granulated_wavefront_sgpr_count = 1"
    ),
    check: Check::Kernel(check),
};

fn check(kernel: &KernelView) -> Option<Box<Finding>> {
    let user = kernel.launch.shared(header::USER_SGPR_COUNT);
    let system = kernel.launch.enabled_system_sgprs();
    let loaded = user + system;
    let available = kernel.available_sgprs()?;
    let ends_with_id_x =
        system == 1 && kernel.launch.shared(header::ENABLE_SGPR_WORKGROUP_ID_X) != 0;
    let needed = if ends_with_id_x { user } else { loaded };
    if needed <= available {
        return None;
    }
    let field = kernel.sgpr_field();
    let extras = kernel.extra_sgprs();
    let message = format!(
        "{kernel} has {available} SGPRs, but its launch loads {loaded}: {user} user and {system} system"
    );
    let remark = kernel.remark(field, format!("allocates {available}"));
    let finding = RULE
        .code
        .about(message)
        .also(kernel.place(field), remark)
        .help(kernel.advice(field, kernel.sgpr_value(loaded, extras)))
        .fix(kernel.allocate_sgprs(loaded, extras));
    Some(finding)
}
