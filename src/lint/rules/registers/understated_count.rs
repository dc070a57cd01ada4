use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::model::code_use::Highest;
use crate::model::view::KernelView;
use crate::spec::{Field, header};

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "understated-count",
        severity: Severity::Warning,
        summary: "The code names more registers than a count says, though the allocation still holds them.",
    },
    reason: "Registers are allocated in granules, so the kernel works. It stops working on a processor with \
             other granules, or when the count is used to port it.",
    bad: with_descriptor!(code: "v_mov_b32 v7, 1", vgprs: 5, []),
    good: with_descriptor!(code: "v_mov_b32 v7, 1", vgprs: 8, []),
    check: Check::Kernel(check),
};

fn check(kernel: &KernelView) -> Option<Box<Finding>> {
    vgprs(kernel).or_else(|| sgprs(kernel))
}

fn vgprs(kernel: &KernelView) -> Option<Box<Finding>> {
    let highest = kernel.registers().vgprs?;
    if highest.count > kernel.assured_vgprs() {
        return None;
    }
    understated(kernel, header::WORKITEM_VGPR_COUNT, highest, 0, 'v')
}

fn sgprs(kernel: &KernelView) -> Option<Box<Finding>> {
    let highest = kernel.registers().sgprs?;
    // Where the hardware ignores the count, so does this rule.
    let available = kernel.available_sgprs()?;
    let extras = kernel.extra_sgprs();
    if highest.count + extras > available {
        return None;
    }
    // Only a header's count includes the extras.
    let included = if kernel.launch.is_header() { extras } else { 0 };
    understated(kernel, header::WAVEFRONT_SGPR_COUNT, highest, included, 's')
}

fn understated(
    kernel: &KernelView,
    count: &'static Field,
    highest: Highest,
    extras: u64,
    file: char,
) -> Option<Box<Finding>> {
    let field = kernel.launch.row_for(count);
    let declared = kernel.launch.value(field);
    if !kernel.sets(field) || declared >= highest.count {
        return None;
    }
    let message = format!(
        "{kernel} names {file}{}, but `{}` is {declared}",
        highest.count - 1,
        kernel.spell(field)
    );
    let finding = RULE
        .code
        .at(highest.at, message)
        .also(kernel.place(field), "too low")
        .help(kernel.advice(field, highest.count + extras))
        .fix(kernel.set(field, highest.count + extras));
    Some(finding)
}
