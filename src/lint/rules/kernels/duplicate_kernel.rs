use rustc_hash::{FxHashMap, FxHashSet};

use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::lint::subject::Subject;
use crate::spec::Key;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "duplicate-kernel",
        severity: Severity::Error,
        summary: "Two kernels have one name.",
    },
    reason: "HIP and OpenCL file the metadata under `.name`, so the last entry replaces the others. ROCr \
             refuses a code object in which two v2 kernels have one symbol, which the linker allows if they \
             are local.",
    bad: with_metadata!(with_metadata!(with_descriptor!([]))),
    good: with_metadata!(with_descriptor!([])),
    check: Check::Whole(check),
};

fn check(subject: &Subject) -> Vec<Box<Finding>> {
    let mut findings = repeated_symbols(subject);
    findings.extend(repeated_descriptions(subject));
    findings
}

fn repeated_symbols(subject: &Subject) -> Vec<Box<Finding>> {
    let mut names = FxHashSet::default();
    let mut findings = Vec::new();
    for kernel in &subject.kernels {
        if kernel.launch.is_header() && kernel.kernel.has_symbol && !names.insert(kernel.name()) {
            let message = format!("{kernel} has two headers, so ROCr refuses the code object");
            findings.push(RULE.code.about(message).help("rename one of them"));
        }
    }
    findings
}

fn repeated_descriptions(subject: &Subject) -> Vec<Box<Finding>> {
    let mut places = FxHashMap::default();
    let mut findings = Vec::new();
    for kernel in subject.view.metadata.kernels() {
        let place = kernel.map.place(Key::NAME);
        if let Some(name) = kernel.name()
            && let Some(earlier) = places.insert(name, place)
        {
            let finding = RULE
                .code
                .about(format!("the metadata has {} twice", kernel.title()))
                .also(place, "")
                .also(earlier.filter(|_| earlier != place), "and here")
                .help("HIP and OpenCL use only one of the two; remove or rename the other");
            findings.push(finding);
        }
    }
    findings
}
