use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::lint::subject::Subject;
use crate::model::view::KernelView;
use crate::spec::header;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "field-set-twice",
        severity: Severity::Warning,
        summary: "A header sets a field twice, perhaps under two names.",
    },
    reason: "From LLVM 8 on the last value wins. Before, the fields of RSRC1 and RSRC2 were ORed together.",
    bad: with_header!(
        "compute_pgm_rsrc1_vgprs = 1",
        "granulated_workitem_vgpr_count = 2"
    ),
    good: with_header!("granulated_workitem_vgpr_count = 2"),
    check: Check::Whole(check),
};

fn check(subject: &Subject) -> Vec<Box<Finding>> {
    let kernels = subject.kernels.iter();
    let with_header = kernels.filter(|kernel| kernel.launch.is_header());
    with_header.flat_map(repeats).collect()
}

/// The first repeat of each field.
fn repeats(kernel: &KernelView) -> Vec<Box<Finding>> {
    let Some(origin) = kernel.origin else {
        return Vec::new();
    };
    let mut firsts = [None; header::COUNT];
    let mut times_set = [0_usize; header::COUNT];
    let mut findings = Vec::new();
    for setting in &origin.settings {
        let field = setting.field;
        let first = *firsts[field.index].get_or_insert(setting);
        times_set[field.index] += 1;
        if times_set[field.index] == 2 {
            let message = format!("{kernel} sets `{}` twice", field.name);
            let finding = RULE
                .code
                .at(setting.span(), message)
                .label(format!("to {} here", setting.value))
                .also(first.span(), format!("to {} here", first.value))
                .help("remove one of the two");
            findings.push(finding);
        }
    }
    findings
}
