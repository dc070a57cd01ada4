use super::{Check, Rule};
use crate::binary::{Layout, elf};
use crate::diagnostic::{Code, Finding, Severity};
use crate::lint::subject::Subject;
use crate::spec::{Os, Schema};

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "elf-header",
        severity: Severity::Error,
        summary: "The ELF header has a value that a runtime refuses.",
    },
    reason: "ROCr needs ELF version 1 and the OS ABI of HSA, and has no target for a feature that is set on \
             a processor without it. HIP and OpenCL load only shared objects and executables.",
    bad: "$ printf '\\0' | dd of=k.hsaco bs=1 seek=7 conv=notrunc  # the OS ABI\n",
    good: "$ printf '\\100' | dd of=k.hsaco bs=1 seek=7 conv=notrunc\n",
    check: Check::Binary(check),
};

fn check(subject: &Subject, layout: &Layout) -> Vec<Box<Finding>> {
    let problems = if subject.target().os == Os::Amdhsa {
        vec![version(layout), kind(layout), feature(subject, layout)]
    } else {
        vec![os_abi(subject, layout)]
    };
    let messages = problems.into_iter().flatten();
    messages.map(|message| RULE.code.about(message)).collect()
}

/// Mesa and PAL have their own OS ABIs, but no use for HSA's metadata.
fn os_abi(subject: &Subject, layout: &Layout) -> Option<String> {
    let mut notes = subject.view.object.notes.iter();
    notes.find(|note| note.schema() == Some(Schema::Modern))?;
    Some(format!(
        "the metadata is for HSA, but the OS ABI is {}, not {}",
        layout.identity.os_abi,
        Os::Amdhsa as u8
    ))
}

fn version(layout: &Layout) -> Option<String> {
    let version = layout.elf_version;
    (version != elf::EV_CURRENT).then(|| format!("`e_version` is {version}, not 1"))
}

fn kind(layout: &Layout) -> Option<String> {
    let is_known = matches!(layout.kind, elf::ET_REL | elf::ET_EXEC | elf::ET_DYN);
    (!is_known).then(|| format!("`e_type` is {}, so this is no shared object", layout.kind))
}

fn feature(subject: &Subject, layout: &Layout) -> Option<String> {
    let processor = subject.target().processor;
    let feature = layout.identity.foreign_setting(processor)?;
    Some(format!(
        "`e_flags` has a setting for {feature}, which {} lacks",
        processor.name
    ))
}
