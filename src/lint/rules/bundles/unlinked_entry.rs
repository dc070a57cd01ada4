use super::{Check, Rule};
use crate::binary::is_relocatable;
use crate::bundle::Entry;
use crate::diagnostic::{Code, Finding, Severity};
use crate::model::CodeObject;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "unlinked-entry",
        severity: Severity::Warning,
        summary: "A bundle for HIP holds a relocatable object.",
    },
    reason: "A relocatable object has no segments, so ROCr refuses it. That does no harm if the bundle is \
             only on its way to a linker.",
    bad: "$ kdasm build -c k.s -o k.o\n$ kdasm bundle create hipv4-amdgcn-amd-amdhsa--gfx906=k.o -o k.hipfb\n",
    good: "$ kdasm build k.s -o k.hsaco\n$ kdasm bundle create hipv4-amdgcn-amd-amdhsa--gfx906=k.hsaco -o k.hipfb\n",
    check: Check::Entry(check),
};

fn check(entry: &Entry, _: &CodeObject) -> Option<Box<Finding>> {
    if !entry.is_for_hip() || !is_relocatable(entry.bytes()) {
        return None;
    }
    let finding = RULE
        .code
        .about("the code object is not linked, so HIP cannot load it");
    Some(finding.help("link it with `ld.lld -shared` before it is bundled"))
}
