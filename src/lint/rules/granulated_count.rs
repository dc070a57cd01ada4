use super::{Check, Found, Rule};
use crate::diagnostic::{Code, Severity};
use crate::lint::subject::Kernel;
use crate::spec::{Field, header};

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "granulated-count",
        severity: Severity::Error,
        summary: "A header's granulated register count allocates less than its plain count says is used.",
    },
    reason: "The hardware reads only the granulated count, and llvm-mc does not derive one count from the \
             other.",
    bad: with_header!("workitem_vgpr_count = 24"),
    good: with_header!(
        "workitem_vgpr_count = 24",
        "granulated_workitem_vgpr_count = (24 - 1) / 4"
    ),
    check: Check::Kernel(check),
};

fn check(kernel: &Kernel) -> Option<Found> {
    if !kernel.launch.is_header() {
        return None;
    }
    let short = |plain: &'static Field, row: &'static Field, allocated: u64, file: &str| {
        let count = Some(kernel.launch.value(plain)).filter(|count| *count > allocated)?;
        let finding = RULE.code.about(format!(
            "{kernel} allocates {allocated} {file}, but `{}` is {count}",
            plain.name
        ));
        let finding = finding.also(
            kernel.place(row),
            kernel.remark(row, format!("allocates {allocated}")),
        );
        Some((
            count,
            finding.also(kernel.place(plain), format!("says that {count} are used")),
        ))
    };
    let row = kernel.vgpr_row();
    if let Some((count, finding)) = short(
        header::WORKITEM_VGPR_COUNT,
        row,
        kernel.launch.allocated_vgprs(),
        "VGPRs",
    ) {
        return Some(
            finding
                .help(kernel.advice(row, kernel.vgpr_setting(count)))
                .fix(kernel.allocate_vgprs(count)),
        );
    }
    let row = kernel.sgpr_row();
    let (count, finding) = short(
        header::WAVEFRONT_SGPR_COUNT,
        row,
        kernel.available_sgprs()?,
        "SGPRs",
    )?;
    Some(
        finding
            .help(kernel.advice(row, kernel.sgpr_setting(count, 0)))
            .fix(kernel.allocate_sgprs(count, 0)),
    )
}
