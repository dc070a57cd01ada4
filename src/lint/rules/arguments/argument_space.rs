use super::{Check, Rule, check_each};
use crate::diagnostic::{Code, Finding, Severity};
use crate::lint::arguments::Slot;
use crate::model::KernelMetadata;
use crate::spec::{AddressSpace, Key, ValueKind};

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "argument-space",
        severity: Severity::Error,
        summary: "A pointer's address space and its kind disagree on whether it points into LDS.",
    },
    reason: "HIP and OpenCL go by the address space alone. With `local` they take the caller's value for a \
             size, and put an LDS address in its place. With any other, or none, they take it for a buffer.",
    bad: with_metadata!(
        with_arguments!("8"),
        kernarg: 8,
        arguments: [".offset: 0, .size: 8, .value_kind: global_buffer, .address_space: local"]
    ),
    good: with_metadata!(
        with_arguments!("8"),
        kernarg: 8,
        arguments: [".offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global"]
    ),
    check: Check::Metadata(|kernel| check_each(kernel, mismatch)),
};

fn mismatch(kernel: KernelMetadata, slot: Slot) -> Option<Box<Finding>> {
    let kind = slot.argument.value_kind()?;
    let is_local = slot.argument.address_space() == Some(AddressSpace::Local);
    let verb = match (kind, is_local) {
        (ValueKind::GlobalBuffer, true) => "is",
        (ValueKind::DynamicSharedPointer, false) => "is not",
        _ => return None,
    };
    let message = format!(
        "{slot} of {} is a `{}`, but its address space {verb} `local`",
        kernel.title(),
        kind.name()
    );
    let map = slot.argument.map;
    let finding = RULE
        .code
        .about(message)
        .also(map.place(Key::ARG_VALUE_KIND), "");
    Some(finding.also(map.place(Key::ARG_ADDRESS_SPACE), ""))
}
