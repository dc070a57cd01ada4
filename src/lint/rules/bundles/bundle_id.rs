use super::{Check, Rule};
use crate::bundle::Entry;
use crate::diagnostic::{Code, Finding, Severity};
use crate::model::CodeObject;
use crate::spec::{Os, first_version_with};
use crate::target::{Target, TargetId};
use crate::text::shown;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "bundle-id",
        severity: Severity::Error,
        summary: "An entry's id promises a target that its code object is not for, or is spelled so that HIP passes it over.",
    },
    reason: "HIP picks an entry by its id, and ROCr then refuses the code object if its ELF header does not \
             suit the GPU. HIP's own unbundler reads `sramecc` only before `xnack`. Before v4, ids have no \
             features.",
    bad: "$ kdasm bundle create hipv4-amdgcn-amd-amdhsa--gfx90a=gfx906.hsaco -o k.hipfb\n",
    good: "$ kdasm bundle create hipv4-amdgcn-amd-amdhsa--gfx906=gfx906.hsaco -o k.hipfb\n",
    check: Check::Entry(check),
};

fn check(entry: &Entry, object: &CodeObject) -> Option<Box<Finding>> {
    let target = object.target();
    if !entry.is_for_hip() {
        return None;
    }
    if target.os != Os::Amdhsa {
        let message = format!(
            "the entry is for HIP, but its code object is for {}",
            object.triple()
        );
        return Some(RULE.code.about(message));
    }
    let written = entry.target();
    let promised = TargetId::parse(written).ok()?;
    if !runs_on_all(&target, promised) {
        let message = format!("the entry is for {promised}, but its code object is for {target}");
        return Some(
            RULE.code
                .about(message)
                .help(format!("end its id in `{target}`")),
        );
    }
    if written == promised.to_string() {
        return None;
    }
    let message = format!("HIP does not recognise the target `{}`", shown(written));
    Some(RULE.code.about(message).help(format!("write `{promised}`")))
}

/// Whether the code suits every GPU for which HIP would pick the id.
fn runs_on_all(code: &Target, promised: TargetId) -> bool {
    let keeps = |needed: Option<bool>, promised: Option<bool>| {
        let is_unsaid = promised.is_none() && code.version < first_version_with::OPEN_FEATURES;
        needed.is_none() || needed == promised || is_unsaid
    };
    let id = code.id();
    code.matches(promised.processor.name)
        && keeps(id.xnack, promised.xnack)
        && keeps(id.sramecc, promised.sramecc)
}
