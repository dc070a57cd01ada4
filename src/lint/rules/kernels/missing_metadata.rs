use rustc_hash::FxHashSet;

use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::lint::subject::Subject;
use crate::model::view::KernelView;
use crate::spec::Os;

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

fn check(subject: &Subject) -> Vec<Box<Finding>> {
    if subject.target().os != Os::Amdhsa || !subject.is_whole {
        return Vec::new();
    }
    // The right name with the wrong symbol is one mistake, which `unknown-symbol` reports.
    let described = subject.view.metadata.kernels();
    let named: FxHashSet<&[u8]> = described.filter_map(|kernel| kernel.name()).collect();
    let is_missing =
        |kernel: &&KernelView| kernel.metadata.is_none() && !named.contains(kernel.name());
    let undescribed = subject.kernels.iter().filter(is_missing);
    undescribed.map(report).collect()
}

fn report(kernel: &KernelView) -> Box<Finding> {
    RULE.code
        .about(format!("no metadata describes {kernel}"))
        .also(kernel.opening(), "")
        .help("HIP and OpenCL cannot launch it")
}
