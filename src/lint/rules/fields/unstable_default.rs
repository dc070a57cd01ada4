use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::lint::subject::Subject;
use crate::model::view::KernelView;
use crate::spec::{Field, Key, Release, descriptor};
use crate::target::Target;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "unstable-default",
        severity: Severity::Warning,
        summary: "A descriptor leaves a field to a default that differs between LLVM releases.",
    },
    reason: "The same source then gives different kernels. On gfx10, LLVM up to 18 selects waves of 64 lanes \
             even for a wave32 target, and later releases follow the target.",
    bad: with_descriptor!(cpu: "gfx1030", []),
    good: with_descriptor!(cpu: "gfx1030", [".amdhsa_wavefront_size32 1", ".amdhsa_forward_progress 1"]),
    check: Check::Whole(check),
};

fn check(subject: &Subject) -> Vec<Box<Finding>> {
    let unstable: Vec<(&Field, String)> = descriptor::FIELDS
        .iter()
        .filter_map(|field| Some((field, history(field, subject.target())?)))
        .collect();
    let mut findings = Vec::new();
    for kernel in &subject.kernels {
        let has_settings = kernel
            .origin
            .is_some_and(|origin| !origin.settings.is_empty());
        if kernel.launch.is_header() || !has_settings {
            continue;
        }
        for (field, history) in &unstable {
            if !kernel.sets(field) {
                findings.push(report(kernel, field, history));
            }
        }
    }
    findings
}

/// The default in words, if it differs among the releases that have this processor.
fn history(field: &Field, target: &Target) -> Option<String> {
    let releases = target.processor.releases;
    let default = |release: Release| target.default_of(field, release);
    let first = default(releases.first);
    let mut changes = field.defaults.iter().map(|(since, _)| *since);
    let change = changes.find(|since| releases.contains(*since) && default(*since) != first)?;
    let later = default(change);
    Some(format!(
        "is {first} before LLVM {change} and {later} from then on"
    ))
}

fn report(kernel: &KernelView, field: &'static Field, history: &str) -> Box<Finding> {
    let value = kernel.launch.value(field);
    let message = format!(
        "{kernel} leaves `{}` to its default, which {history}",
        kernel.spell(field)
    );
    let remark = format!("{value} in LLVM {}", kernel.setup.release);
    let finding = RULE
        .code
        .about(message)
        .also(kernel.opening(), remark)
        .help("give it a value");
    // Which default the author had in mind is certain only if the metadata confirms it.
    let lanes = kernel.stated(Key::WAVEFRONT_SIZE).map(|lanes| lanes.value);
    if field == descriptor::WAVEFRONT_SIZE32 && lanes == Some(kernel.launch.unit().wave_size()) {
        return finding.fix(kernel.set(field, value));
    }
    finding
}
