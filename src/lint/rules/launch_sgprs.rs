use super::{Check, Found, Rule};
use crate::diagnostic::{Code, Severity};
use crate::lint::subject::Kernel;
use crate::spec::header;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "launch-sgprs",
        severity: Severity::Error,
        summary: "The SGPRs that are loaded at launch are more than the kernel allocates.",
    },
    reason: "The user and system SGPRs are written whether or not the code names them, so the allocation \
             must hold them all.",
    bad: with_header!("user_sgpr_count = 8", "enable_sgpr_workgroup_id_x = 1"),
    good: with_header!(
        "user_sgpr_count = 8",
        "enable_sgpr_workgroup_id_x = 1",
        "granulated_wavefront_sgpr_count = 1"
    ),
    check: Check::Kernel(check),
};

fn check(kernel: &Kernel) -> Option<Found> {
    let (user, system) = (
        kernel.launch.shared(header::USER_SGPR_COUNT),
        kernel.launch.enabled_system_sgprs(),
    );
    let loaded = user + system;
    let available = kernel
        .available_sgprs()
        .filter(|available| loaded > *available)?;
    let (row, extras) = (kernel.sgpr_row(), kernel.extra_sgprs().0);
    let message = format!(
        "{kernel} has {available} SGPRs, but its launch loads {loaded}: {user} user and {system} system"
    );
    let finding = RULE.code.about(message).also(
        kernel.place(row),
        kernel.remark(row, format!("allocates {available}")),
    );
    Some(
        finding
            .help(kernel.advice(row, kernel.sgpr_setting(loaded, extras)))
            .fix(kernel.allocate_sgprs(loaded, extras)),
    )
}
