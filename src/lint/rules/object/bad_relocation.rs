use std::ops::Range;

use super::{Check, Rule};
use crate::binary::{DynamicRelocation, Layout, Linked, Reference, elf};
use crate::diagnostic::{Code, Finding, Severity};
use crate::limits;
use crate::lint::subject::Subject;
use crate::model::note::VersionNote;
use crate::spec::Os;
use crate::text::shown;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "bad-relocation",
        severity: Severity::Error,
        summary: "A linked code object has a dynamic relocation that ROCr cannot apply.",
    },
    reason: "ROCr applies absolute and relative relocations only, and none in code object v2.0. It looks up \
             a symbol without a type among the variables that the program has defined, even if the code \
             object defines it, and HIP and OpenCL define none. An undefined symbol with a type gets the \
             address of the code object.",
    bad: "$ printf '.data\\n.globl table\\ntable: .quad table\\n' >> k.s\n$ kdasm build k.s -o k.hsaco\n",
    good: "$ printf '.type table, @object\\n' >> k.s\n$ kdasm build k.s -o k.hsaco\n",
    check: Check::Binary(check),
};

const APPLIED: [u32; 5] = [
    elf::R_AMDGPU_ABS32_LO,
    elf::R_AMDGPU_ABS32_HI,
    elf::R_AMDGPU_ABS32,
    elf::R_AMDGPU_ABS64,
    elf::R_AMDGPU_RELATIVE64,
];

fn check(subject: &Subject, layout: &Layout) -> Vec<Box<Finding>> {
    let Some(linked) = &layout.linked else {
        return Vec::new();
    };
    let Some(relocations) = &linked.relocations else {
        return Vec::new();
    };
    if subject.target().os != Os::Amdhsa {
        return Vec::new();
    }
    if is_before_relocations(layout) {
        let message = "the code object has dynamic relocations, which need version 2.1";
        return vec![
            RULE.code
                .about(message)
                .help("write `.hsa_code_object_version 2, 1`"),
        ];
    }
    let memory = memory(linked);
    let findings = relocations
        .iter()
        .filter_map(|relocation| refusal(relocation, &memory));
    findings.take(limits::DIAGNOSTICS.most).collect()
}

fn is_before_relocations(layout: &Layout) -> bool {
    let note = layout
        .loader_notes()
        .find_map(|note| VersionNote::decode(&note));
    layout.identity.abi_version == 0 && note.is_some_and(|note| (note.major, note.minor) < (2, 1))
}

fn memory(linked: &Linked) -> Range<u64> {
    let ends = linked
        .loaded_segments()
        .map(|segment| segment.address.saturating_add(segment.memory_size));
    let starts = linked.loaded_segments().map(|segment| segment.address);
    starts.min().unwrap_or(0)..ends.max().unwrap_or(u64::MAX)
}

fn refusal(relocation: &DynamicRelocation, memory: &Range<u64>) -> Option<Box<Finding>> {
    let DynamicRelocation { address, kind, .. } = *relocation;
    if !APPLIED.contains(&kind) {
        let message = format!("the relocation at {address:#x} has type {kind}, which ROCr refuses");
        return Some(RULE.code.about(message));
    }
    if !memory.contains(&address) {
        let message = format!("the relocation at {address:#x} is outside the loaded segments");
        return Some(RULE.code.about(message));
    }
    unresolved(relocation.symbol?)
}

fn unresolved(symbol: Reference) -> Option<Box<Finding>> {
    let has_address = matches!(
        symbol.kind(),
        elf::STT_OBJECT | elf::STT_FUNC | elf::STT_AMDGPU_HSA_KERNEL
    );
    if symbol.is_defined() && has_address {
        return None;
    }
    let name = shown(symbol.name());
    let (fault, help) = if symbol.is_defined() {
        (
            "no object or function",
            format!("write `.type {name}, @object`"),
        )
    } else {
        let help = "link the file that defines it; \
            if the program does so through HSA, allow this rule";
        ("undefined", help.to_owned())
    };
    let message = format!("a relocation needs `{name}`, which is {fault}");
    Some(RULE.code.about(message).help(help))
}
