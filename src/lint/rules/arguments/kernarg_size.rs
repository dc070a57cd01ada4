use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::lint::arguments::{Slot, slots};
use crate::model::view::KernelView;
use crate::spec::{first_version_with, header};

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "kernarg-size",
        severity: Severity::Error,
        summary: "The header or descriptor and the metadata disagree on the size of the arguments.",
    },
    reason: "HIP and OpenCL allocate the metadata's size, and a program that uses HSA directly gets the \
             header's or descriptor's from ROCr. It is an error if that size is not 0 and ends before the \
             arguments do, and a warning otherwise. In a descriptor 0 means that no size is given, which is one \
             note for a whole run.",
    bad: with_metadata!(with_arguments!("8"), kernarg: 16),
    good: with_metadata!(with_arguments!("16"), kernarg: 16),
    check: Check::Kernel(check),
};

fn check(kernel: &KernelView) -> Option<Box<Finding>> {
    let field = kernel.launch.row_for(header::KERNARG_SEGMENT_BYTE_SIZE);
    let size = kernel.launch.value(field);
    // The descriptors of v3 had no such field.
    if size == 0 && kernel.target().version == 3 {
        return None;
    }
    let stated = kernel.stated_for(field);
    let last_end = slots(kernel.metadata?).map(|slot| slot.end()).max();
    let wanted = stated.map(|stated| stated.value).or(last_end)?;
    let end = last_end.unwrap_or(wanted);
    // Where the metadata gives no size, any that holds the arguments will do.
    if size == wanted || (stated.is_none() && size > wanted) {
        return None;
    }
    let gives = format!(
        "the {} of {kernel} gives {size} bytes of arguments",
        kernel.launch.kind()
    );
    // v2 did not count its hidden arguments, and a port to v4 keeps them and that size.
    let counts_hidden = kernel.target().version >= first_version_with::PLACED_HIDDEN_ARGUMENTS;
    let is_counted = |slot: &Slot| counts_hidden || !slot.argument.is_hidden();
    let counted_end = slots(kernel.metadata?)
        .filter(is_counted)
        .map(|slot| slot.end())
        .max();
    let finding = if (1..counted_end.unwrap_or(end)).contains(&size) {
        RULE.code.about(format!("{gives}, but they end at {end}"))
    } else if size == 0 && !kernel.launch.is_header() {
        let message = format!(
            "the descriptor of {kernel} gives no kernarg size; \
             only a program that uses HSA directly sees its 0"
        );
        RULE.code.about(message).severity(Severity::Note)
    } else {
        let message = format!("{gives}, and the metadata {wanted}");
        RULE.code.about(message).severity(Severity::Warning)
    };
    let remark = kernel.remark(field, format!("{size} here"));
    let mut finding = finding.also(kernel.place(field), remark).also(
        stated.and_then(|stated| stated.at),
        format!("{wanted} here"),
    );
    // The metadata is the one to believe if it agrees with itself.
    if size < wanted && end <= wanted {
        finding = finding
            .help(kernel.advice(field, wanted))
            .fix(kernel.set(field, wanted));
    }
    Some(finding)
}
