use super::{Check, Rule, check_each};
use crate::diagnostic::{Code, Finding, Severity};
use crate::lint::arguments::Slot;
use crate::model::KernelMetadata;
use crate::spec::Key;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "argument-size",
        severity: Severity::Error,
        summary: "An argument is smaller than the value that the runtime puts in it.",
    },
    reason: "HIP and OpenCL write a hidden argument at its full width, whatever its `.size`, and so \
             overwrite what follows it. Of a pointer to a buffer they copy only `.size` bytes.",
    bad: with_metadata!(
        with_arguments!("8"),
        kernarg: 8,
        arguments: [".offset: 0, .size: 4, .value_kind: global_buffer"]
    ),
    good: with_metadata!(
        with_arguments!("8"),
        kernarg: 8,
        arguments: [".offset: 0, .size: 8, .value_kind: global_buffer"]
    ),
    check: Check::Metadata(|kernel| check_each(kernel, too_small)),
};

fn too_small(kernel: KernelMetadata, slot: Slot) -> Option<Box<Finding>> {
    let width = slot.argument.width()?;
    if slot.size >= width {
        return None;
    }
    let message = format!(
        "{slot} of {} has {} bytes, but a `{}` takes {width}",
        kernel.title(),
        slot.size,
        slot.argument.value_kind()?.name()
    );
    let place = slot.argument.map.place(Key::ARG_SIZE);
    Some(RULE.code.about(message).also(place, ""))
}
