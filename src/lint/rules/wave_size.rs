use super::{Check, Found, Rule};
use crate::diagnostic::{Code, Severity};
use crate::lint::subject::Kernel;
use crate::spec::header;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "wave-size",
        severity: Severity::Error,
        summary: "The header or descriptor and the metadata disagree on the wave size.",
    },
    reason: "Code for one wave size handles the wrong lanes of EXEC and VCC in the other. Before gfx10 there \
             is only one size and the code cannot be meant for another, so it is a warning.",
    bad: with_metadata!(with_descriptor!(cpu: "gfx1030", [".amdhsa_wavefront_size32 1"]), lanes: 64),
    good: with_metadata!(with_descriptor!(cpu: "gfx1030", [".amdhsa_wavefront_size32 1"]), lanes: 32),
    check: Check::Kernel(check),
};

fn check(kernel: &Kernel) -> Option<Found> {
    let lanes = kernel.launch.unit().wave_size();
    let said = kernel
        .said(".wavefront_size")
        .filter(|said| said.value != lanes)?;
    let message = format!(
        "{kernel} runs in waves of {lanes} lanes, but its metadata says {}",
        said.value
    );
    let finding = RULE.code.about(message).also(said.at, "");
    if !kernel.processor().is_rdna() {
        return Some(
            finding
                .severity(Severity::Warning)
                .help(format!("{} has no other size", kernel.processor().name)),
        );
    }
    let row = kernel.launch.row_for(header::ENABLE_WAVEFRONT_SIZE32);
    let finding = finding.also(
        kernel.place(row),
        kernel.remark(row, format!("selects {lanes} lanes")),
    );
    Some(finding.help("make both say the size that the code was written for"))
}
