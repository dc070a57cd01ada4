use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::model::view::KernelView;
use crate::spec::{Field, descriptor, header};

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "scratch-not-enabled",
        severity: Severity::Error,
        summary: "A kernel has or uses scratch memory that its launch does not set up.",
    },
    reason: "A wave gets its own part of scratch memory only if the kernel gives a size and sets the enable \
             bit. Without them, waves overwrite each other or fault. It is an error if the code has a \
             `scratch_` instruction, and otherwise a warning.",
    bad: with_descriptor!(
        code: "scratch_store_dword off, v0, s0",
        [".amdhsa_private_segment_fixed_size 4"]
    ),
    good: with_descriptor!(
        code: "scratch_store_dword off, v0, s0",
        [
            ".amdhsa_private_segment_fixed_size 4",
            ".amdhsa_system_sgpr_private_segment_wavefront_offset 1"
        ]
    ),
    check: Check::Kernel(check),
};

fn check(kernel: &KernelView) -> Option<Box<Finding>> {
    let instruction = kernel.registers().scratch;
    let has_scratch = kernel.asks_for_scratch();
    let enable = enable_bit(kernel);
    let (field, message, help) = match (kernel.launch.value(enable), has_scratch, instruction) {
        (0, true, _) => (
            enable,
            format!("{kernel} asks for scratch memory, but does not enable it"),
            kernel.advice(enable, 1),
        ),
        (_, false, Some(_)) => (
            kernel
                .launch
                .row_for(header::WORKITEM_PRIVATE_SEGMENT_BYTE_SIZE),
            format!("{kernel} uses scratch memory, but asks for none"),
            format!("give its size, with `{}`", kernel.spell_setting(enable, 1)),
        ),
        _ => return None,
    };
    let severity = match instruction {
        Some(_) => Severity::Error,
        None => Severity::Warning,
    };
    let finding = RULE
        .code
        .about(message)
        .severity(severity)
        .also(kernel.place(field), kernel.remark(field, "0 here".into()))
        .also(instruction, "uses scratch memory")
        .help(help);
    Some(finding)
}

/// One bit, which has another name where the hardware sets up flat scratch.
fn enable_bit(kernel: &KernelView) -> &'static Field {
    let launch = kernel.launch;
    if !launch.is_header() && launch.has(descriptor::ENABLE_PRIVATE_SEGMENT) {
        return descriptor::ENABLE_PRIVATE_SEGMENT;
    }
    launch.row_for(header::ENABLE_SGPR_PRIVATE_SEGMENT_WAVE_BYTE_OFFSET)
}
