use super::{Check, Found, Rule};
use crate::diagnostic::{Code, Severity};
use crate::lint::subject::Kernel;
use crate::model::registers::extra_sgprs;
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

fn check(kernel: &Kernel) -> Option<Found> {
    let (highest, available) = (kernel.usage().sgprs?, kernel.available_sgprs()?);
    let (named, (extras, names)) = (highest.count, kernel.extra_sgprs());
    let needed = named + extras;
    if needed <= available {
        return None;
    }
    let share = if extras > 0 {
        format!(" ({extras} of them for {})", listed(names))
    } else {
        String::new()
    };
    let row = kernel.sgpr_row();
    let help = match kernel.launch.declared_registers() {
        Some(declared) if declared.next_free_sgpr >= named => {
            let field = if declared.reserve_vcc || kernel.usage().flat_scratch.is_some() {
                descriptor::RESERVE_FLAT_SCRATCH
            } else {
                descriptor::RESERVE_VCC
            };
            kernel.advice(field, 1)
        }
        _ => kernel.advice(row, kernel.sgpr_setting(named, extras)),
    };
    let finding = RULE.code.at(
        highest.at,
        format!("{kernel} needs {needed} SGPRs{share}, but has {available}"),
    );
    let finding = finding.label(format!("names s{}", named - 1));
    let finding = finding.also(
        kernel.place(row),
        kernel.remark(row, format!("allocates {available}")),
    );
    let usage = kernel.usage();
    let certain = extra_sgprs(
        kernel.processor(),
        usage.vcc.is_some(),
        usage.flat_scratch.is_some(),
        usage.xnack_mask.is_some(),
    );
    let is_only_on_replay = kernel.launch.is_header() && named + certain <= available;
    let finding = if is_only_on_replay {
        finding.severity(Severity::Warning)
    } else {
        finding
    };
    Some(finding.help(help).fix(kernel.allocate_sgprs(named, extras)))
}
