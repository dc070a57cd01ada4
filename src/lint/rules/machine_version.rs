use super::{Check, Found, Rule};
use crate::diagnostic::{Code, Severity};
use crate::lint::subject::Kernel;
use crate::spec::{Processor, header};

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "machine-version",
        severity: Severity::Warning,
        summary: "A header's machine version is not the ISA's.",
    },
    reason: "The header says which processor its code is for, and so does the ISA note. When they differ, \
             one was copied from another kernel, or `--mcpu` is not the processor that the file names.",
    bad: with_header!("amd_machine_version_major = 7"),
    good: with_header!("amd_machine_version_major = 8"),
    check: Check::Kernel(check),
};

fn check(kernel: &Kernel) -> Option<Found> {
    let rows = [
        header::AMD_MACHINE_VERSION_MAJOR,
        header::AMD_MACHINE_VERSION_MINOR,
        header::AMD_MACHINE_VERSION_STEPPING,
    ];
    let version = kernel
        .launch
        .is_header()
        .then(|| rows.map(|row| kernel.launch.value(row) as u32))?;
    let isa = kernel.isa.unwrap_or(kernel.processor().isa);
    // A note shows XNACK in its stepping, and a header need not.
    let plain = |isa| Processor::from_v2_isa(isa).map_or(isa, |(processor, _)| processor.isa);
    let differing = (0..rows.len()).find(|&part| plain(version)[part] != plain(isa)[part])?;
    let dotted = |[major, minor, stepping]: [u32; 3]| format!("{major}.{minor}.{stepping}");
    let message = format!(
        "the header of {kernel} is for ISA {}, but the code object is for {}",
        dotted(version),
        dotted(isa)
    );
    let help = match kernel.sets(rows[differing]) {
        true => "leave the machine version out, and it follows the processor",
        false => "assemble for the processor that `.hsa_code_object_isa` names",
    };
    let finding = RULE
        .code
        .about(message)
        .also(kernel.place(rows[differing]), "");
    Some(if kernel.source.is_some() {
        finding.help(help)
    } else {
        finding
    })
}
