use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::lint::subject::Subject;
use crate::model::note::Isa;
use crate::model::view::KernelView;
use crate::spec::{Field, Processor, header};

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
    check: Check::Whole(check),
};

const FIELDS: [&Field; 3] = [
    header::AMD_MACHINE_VERSION_MAJOR,
    header::AMD_MACHINE_VERSION_MINOR,
    header::AMD_MACHINE_VERSION_STEPPING,
];

fn check(subject: &Subject) -> Vec<Box<Finding>> {
    let note = subject.view.object.notes.iter().find_map(Isa::decode);
    let isa = note.map_or(subject.target().processor.isa, |note| note.version);
    let kernels = subject.kernels.iter();
    kernels.filter_map(|kernel| mismatch(kernel, isa)).collect()
}

fn mismatch(kernel: &KernelView, isa: [u32; 3]) -> Option<Box<Finding>> {
    if !kernel.launch.is_header() {
        return None;
    }
    let version = FIELDS.map(|field| kernel.launch.value(field) as u32);
    // The finalizers of v1 filled in none of it.
    if version == [0; 3] && kernel.origin.is_none() {
        return None;
    }
    // A note shows XNACK in its stepping, and a header need not.
    let plain = |isa| Processor::from_v2_isa(isa).map_or(isa, |(processor, _)| processor.isa);
    let differing = (0..FIELDS.len()).find(|&part| plain(version)[part] != plain(isa)[part])?;
    let field = FIELDS[differing];
    let dotted = |[major, minor, stepping]: [u32; 3]| format!("{major}.{minor}.{stepping}");
    let message = format!(
        "the header of {kernel} is for ISA {}, but the code object is for {}",
        dotted(version),
        dotted(isa)
    );
    let finding = RULE.code.about(message).also(kernel.place(field), "");
    if kernel.origin.is_none() {
        return Some(finding);
    }
    let help = if kernel.sets(field) {
        "leave the machine version out, and it follows the processor"
    } else {
        "assemble for the processor that `.hsa_code_object_isa` names"
    };
    Some(finding.help(help))
}
