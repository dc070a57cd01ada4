use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::lint::arguments::{Slot, slots};
use crate::lint::subject::Subject;
use crate::model::KernelMetadata;
use crate::spec::{Dialect, Key};

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "argument-past-segment",
        severity: Severity::Error,
        summary: "An argument ends past the metadata's own kernarg size.",
    },
    reason: "HIP and OpenCL allocate and copy only `.kernarg_segment_size` bytes, so the kernel never gets what \
             lies past them. It is a warning for the hidden arguments of v2, which early compilers left out of \
             the size.",
    bad: with_metadata!(
        with_arguments!("8"),
        kernarg: 8,
        arguments: [
            ".offset: 0, .size: 8, .value_kind: global_buffer",
            ".offset: 8, .size: 4, .value_kind: by_value"
        ]
    ),
    good: with_metadata!(
        with_arguments!("12"),
        kernarg: 12,
        arguments: [
            ".offset: 0, .size: 8, .value_kind: global_buffer",
            ".offset: 8, .size: 4, .value_kind: by_value"
        ]
    ),
    check: Check::Whole(check),
};

fn check(subject: &Subject) -> Vec<Box<Finding>> {
    let dialect = subject.target().dialect();
    let described = subject.view.metadata.kernels();
    described
        .filter_map(|kernel| past_segment(kernel, dialect))
        .collect()
}

fn past_segment(kernel: KernelMetadata, dialect: Dialect) -> Option<Box<Finding>> {
    let size = kernel.property(Key::KERNARG_SEGMENT_SIZE)?;
    let severity = |slot: &Slot| {
        let was_never_counted = dialect == Dialect::Legacy && slot.argument.is_hidden();
        if was_never_counted {
            Severity::Warning
        } else {
            Severity::Error
        }
    };
    let outside = slots(kernel).filter(|slot| slot.end() > size.value);
    let worst = outside.max_by_key(|slot| (severity(slot), slot.end()))?;
    let end = worst.end();
    let message = format!(
        "{worst} of {} ends at {end}, past the {} bytes of the segment",
        kernel.title(),
        size.value
    );
    let help = format!("make the segment at least {end} bytes, or move the argument");
    let finding = RULE
        .code
        .about(message)
        .severity(severity(&worst))
        .also(worst.place(), worst.bytes())
        .also(size.at, "the size of the segment")
        .help(help);
    Some(finding)
}
