use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::model::view::KernelView;
use crate::spec::{Key, header};

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "wave-size",
        severity: Severity::Error,
        summary: "The header or descriptor and the metadata disagree on the wave size.",
    },
    reason: "The hardware goes by the header or descriptor, and HIP ignores the metadata's size. Code that is \
             written for one size handles the wrong lanes of EXEC and VCC in the other. Before gfx10 there is \
             only one size and the code cannot be meant for another, so it is a warning.",
    bad: with_metadata!(with_descriptor!(cpu: "gfx1030", [".amdhsa_wavefront_size32 1"]), lanes: 64),
    good: with_metadata!(with_descriptor!(cpu: "gfx1030", [".amdhsa_wavefront_size32 1"]), lanes: 32),
    check: Check::Kernel(check),
};

fn check(kernel: &KernelView) -> Option<Box<Finding>> {
    let lanes = kernel.launch.unit().wave_size();
    let stated = kernel.stated(Key::WAVEFRONT_SIZE)?;
    if stated.value == lanes {
        return None;
    }
    let message = format!(
        "{kernel} runs in waves of {lanes} lanes, but its metadata says {}",
        stated.value
    );
    let finding = RULE.code.about(message).also(stated.at, "");
    if !kernel.processor().is_rdna() {
        let help = format!("{} has no other size", kernel.processor().name);
        return Some(finding.severity(Severity::Warning).help(help));
    }
    let field = kernel.launch.row_for(header::ENABLE_WAVEFRONT_SIZE32);
    let remark = kernel.remark(field, format!("selects {lanes} lanes"));
    let finding = finding
        .also(kernel.place(field), remark)
        .help("make both say the size that the code was written for");
    Some(finding)
}
