use super::{Check, Found, Rule};
use crate::diagnostic::{Code, Severity};
use crate::lint::subject::{Kernel, Subject};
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

fn check(subject: &Subject) -> Vec<Found> {
    subject
        .kernels
        .iter()
        .filter(|kernel| kernel.launch.is_header())
        .flat_map(repeats)
        .collect()
}

/// The first repeat of each field.
fn repeats(kernel: &Kernel) -> Vec<Found> {
    let mut seen = [(None, false); header::COUNT];
    let mut found = Vec::new();
    for entry in kernel.trace().iter().flat_map(|trace| &trace.entries) {
        match &mut seen[entry.field.index] {
            (first @ None, _) => *first = Some(entry),
            (Some(first), is_reported @ false) => {
                *is_reported = true;
                let finding = RULE.code.at(
                    entry.span(),
                    format!("{kernel} sets `{}` twice", entry.field.name),
                );
                let finding = finding
                    .label(format!("to {} here", entry.value))
                    .also(first.span(), format!("to {} here", first.value));
                found.push(finding.help("remove one of the two"));
            }
            (Some(_), true) => {}
        }
    }
    found
}
