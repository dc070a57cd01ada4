use rustc_hash::FxHashSet;

use super::{Check, Rule};
use crate::bundle;
use crate::bundle::wrappers::{Pointer, Wrapper, Wrappers, starts_device_code};
use crate::diagnostic::{Code, Finding, Severity};

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "stale-wrapper",
        severity: Severity::Error,
        summary: "A wrapper in a linked host file leads to no bundle, or none leads to a bundle.",
    },
    reason: "HIP follows the pointers in `.hipFatBinSegment`, and does not scan `.hip_fatbin` as tools do. \
             If that section is replaced after linking, each bundle must start where it did. A bundle that \
             is only left over is a warning.",
    bad: "$ objcopy --update-section .hip_fatbin=smaller.hipfb libk.so\n",
    good: "$ clang++ -shared -fPIC --offload-arch=gfx906 a.hip b.hip -o libk.so\n",
    check: Check::Host(check),
};

const HELP: &str = "link the file again, or keep each bundle at the address that it was linked at";

fn check(file: &[u8]) -> Vec<Box<Finding>> {
    let Some(wrappers) = Wrappers::of(file) else {
        return Vec::new();
    };
    let mut findings = Vec::new();
    let mut reached = FxHashSet::default();
    let mut is_all_known = true;
    for (index, wrapper) in wrappers.all.iter().enumerate() {
        match destination(wrapper, file) {
            Ok(Some(offset)) => _ = reached.insert(offset),
            Ok(None) => is_all_known = false,
            Err(fault) => findings.push(
                RULE.code
                    .about(format!("wrapper {index} {fault}"))
                    .help(HELP),
            ),
        }
    }
    if findings.is_empty() && is_all_known {
        return unreached(file, &wrappers, &reached);
    }
    findings
}

/// Where a wrapper leads in the file, if the file says so, or what is wrong with it.
fn destination(wrapper: &Wrapper, file: &[u8]) -> Result<Option<usize>, String> {
    let Wrapper { magic, version, .. } = *wrapper;
    if magic == Wrapper::KPACK_MAGIC {
        return Ok(None);
    }
    if (magic, version) != (Wrapper::MAGIC, Wrapper::VERSION) {
        return Err(format!(
            "has the magic {magic:#x} and version {version}, which HIP refuses"
        ));
    }
    match wrapper.pointer {
        Pointer::Symbolic => Ok(None),
        Pointer::Known {
            leads_to: Some(offset),
            ..
        } if starts_device_code(&file[offset..]) => Ok(Some(offset)),
        Pointer::Known {
            address, stored_at, ..
        } => Err(format!(
            "leads to address {address:#x}, where no bundle starts (the pointer is at offset {stored_at:#x})"
        )),
    }
}

fn unreached(file: &[u8], wrappers: &Wrappers, reached: &FxHashSet<usize>) -> Vec<Box<Finding>> {
    let loads_old_copy = reached
        .iter()
        .any(|offset| !wrappers.section.contains(offset));
    let (severity, consequence) = if loads_old_copy {
        (
            Severity::Error,
            "loads a copy outside `.hip_fatbin` in its place",
        )
    } else {
        (Severity::Warning, "never loads it")
    };
    let is_unreached = |bundle: &bundle::Bundle| {
        let start = bundle.range().start;
        wrappers.section.contains(&start) && !reached.contains(&start)
    };
    let report = |bundle: bundle::Bundle| {
        let message = format!(
            "no wrapper leads to bundle {}, so HIP {consequence}",
            bundle.index()
        );
        RULE.code.about(message).severity(severity).help(HELP)
    };
    bundle::read(file)
        .flatten()
        .filter(is_unreached)
        .map(report)
        .collect()
}
