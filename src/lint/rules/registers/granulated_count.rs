use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::model::view::KernelView;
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

fn check(kernel: &KernelView) -> Option<Box<Finding>> {
    if !kernel.launch.is_header() {
        return None;
    }
    vgprs(kernel).or_else(|| sgprs(kernel))
}

fn vgprs(kernel: &KernelView) -> Option<Box<Finding>> {
    let plain = header::WORKITEM_VGPR_COUNT;
    let field = kernel.vgpr_field();
    let count = kernel.launch.value(plain);
    let finding = shortfall(
        kernel,
        plain,
        field,
        kernel.launch.allocated_vgprs(),
        "VGPRs",
    )?
    .help(kernel.advice(field, kernel.vgpr_value(count)))
    .fix(kernel.allocate_vgprs(count));
    Some(finding)
}

fn sgprs(kernel: &KernelView) -> Option<Box<Finding>> {
    let plain = header::WAVEFRONT_SGPR_COUNT;
    let field = kernel.sgpr_field();
    let count = kernel.launch.value(plain);
    let finding = shortfall(kernel, plain, field, kernel.available_sgprs()?, "SGPRs")?
        .help(kernel.advice(field, kernel.sgpr_value(count, 0)))
        .fix(kernel.allocate_sgprs(count, 0));
    Some(finding)
}

fn shortfall(
    kernel: &KernelView,
    plain: &'static Field,
    granulated: &'static Field,
    allocated: u64,
    file: &str,
) -> Option<Box<Finding>> {
    let count = kernel.launch.value(plain);
    if count <= allocated {
        return None;
    }
    let message = format!(
        "{kernel} allocates {allocated} {file}, but `{}` is {count}",
        plain.name
    );
    let remark = kernel.remark(granulated, format!("allocates {allocated}"));
    let finding = RULE
        .code
        .about(message)
        .also(kernel.place(granulated), remark)
        .also(kernel.place(plain), format!("says that {count} are used"));
    Some(finding)
}
