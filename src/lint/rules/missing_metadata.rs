use rustc_hash::FxHashSet;

use super::{Check, Found, Rule};
use crate::diagnostic::{Code, Severity};
use crate::lint::subject::{Kernel, Subject};

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "missing-metadata",
        severity: Severity::Warning,
        summary: "No metadata describes a kernel.",
    },
    reason: "HIP and OpenCL find kernels and their arguments through the metadata, and cannot launch one \
             that it lacks. A program that uses HSA directly needs none.",
    bad: with_descriptor!([]),
    good: with_metadata!(with_descriptor!([])),
    check: Check::Whole(check),
};

fn check(subject: &Subject) -> Vec<Found> {
    // An entry with the right name and the wrong symbol is one mistake, which `unknown-symbol` reports.
    let named: FxHashSet<&[u8]> = subject
        .entries
        .iter()
        .filter_map(|entry| entry.text(".name"))
        .collect();
    let lacks_entry = |kernel: &&Kernel| {
        kernel.is_hsa() && kernel.entry.is_none() && !named.contains(kernel.model.name())
    };
    let report = |kernel: &Kernel| {
        let finding = RULE
            .code
            .about(format!("no metadata describes {kernel}"))
            .also(kernel.opening(), "");
        finding.help("HIP and OpenCL cannot launch it")
    };
    subject
        .kernels
        .iter()
        .filter(lacks_entry)
        .map(report)
        .collect()
}
