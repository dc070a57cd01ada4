use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::model::view::KernelView;
use crate::spec::descriptor;
use crate::text::listed;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "sgpr-overflow",
        severity: Severity::Error,
        summary: "The SGPRs that the code names, with VCC and the other extras, are more than the kernel allocates.",
    },
    reason: "Up to gfx9, VCC, the XNACK mask and flat scratch take the top of a wave's SGPRs, so a register \
             that reaches them is overwritten. Only the extras that the kernel uses are counted. In v2 it is \
             a warning if only the XNACK mask does not fit, as clang leaves that out. From gfx10 on, every \
             wave has all SGPRs.",
    bad: with_descriptor!(code: "s_and_b64 s[30:31], vcc, exec", sgprs: 16, []),
    good: with_descriptor!(code: "s_and_b64 s[30:31], vcc, exec", sgprs: 32, []),
    check: Check::Kernel(check),
};

fn check(kernel: &KernelView) -> Option<Box<Finding>> {
    let highest = kernel.registers().sgprs?;
    let available = kernel.available_sgprs()?;
    let named = highest.count;
    let extras = kernel.extra_sgprs();
    let needed = named + extras;
    if needed <= available {
        return None;
    }
    let share = if extras > 0 {
        format!(
            " ({extras} of them for {})",
            listed(kernel.extras().names())
        )
    } else {
        String::new()
    };
    let fits_without_replay = named + kernel.certain_extras().count(kernel) <= available;
    let severity = if kernel.launch.is_header() && fits_without_replay {
        Severity::Warning
    } else {
        Severity::Error
    };
    let field = kernel.sgpr_field();
    let message = format!("{kernel} needs {needed} SGPRs{share}, but has {available}");
    let remark = kernel.remark(field, format!("allocates {available}"));
    let finding = RULE
        .code
        .at(highest.at, message)
        .severity(severity)
        .label(format!("names s{}", named - 1))
        .also(kernel.place(field), remark)
        .help(advice(kernel, named, extras))
        .fix(kernel.allocate_sgprs(named, extras));
    Some(finding)
}

/// If the count covers the named registers, what is missing is a reservation.
fn advice(kernel: &KernelView, named: u64, extras: u64) -> String {
    let declared = kernel.launch.declared_registers();
    let Some(declared) = declared.filter(|declared| declared.next_free_sgpr >= named) else {
        return kernel.advice(kernel.sgpr_field(), kernel.sgpr_value(named, extras));
    };
    if declared.reserve_vcc || kernel.registers().flat_scratch.is_some() {
        kernel.advice(descriptor::RESERVE_FLAT_SCRATCH, 1)
    } else {
        kernel.advice(descriptor::RESERVE_VCC, 1)
    }
}
