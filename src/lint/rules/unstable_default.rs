use super::{Check, Found, Rule};
use crate::diagnostic::{Code, Severity};
use crate::lint::subject::{Kernel, Subject};
use crate::spec::{Field, Release, Releases, descriptor};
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

fn check(subject: &Subject) -> Vec<Found> {
    let target = &subject.setup.target;
    let unstable: Vec<(&Field, String)> = descriptor::FIELDS
        .iter()
        .filter_map(|field| Some((field, history(field, target)?)))
        .collect();
    let written = subject.kernels.iter().filter(|kernel| {
        !kernel.launch.is_header()
            && kernel
                .trace()
                .is_some_and(|trace| !trace.entries.is_empty())
    });
    let left = written.flat_map(|kernel| {
        unstable
            .iter()
            .map(move |(field, history)| (kernel, *field, history))
    });
    left.filter(|(kernel, field, _)| !kernel.sets(field))
        .map(|(kernel, field, history)| report(kernel, field, history))
        .collect()
}

/// The default in words, if it differs among the releases that have this processor.
fn history(field: &Field, target: &Target) -> Option<String> {
    let Releases { first, last } = target.processor.releases;
    let default = |release: Release| target.default_of(field, release);
    let (change, _) = field
        .defaults
        .iter()
        .find(|(since, _)| (first..=last).contains(since) && default(*since) != default(first))?;
    Some(format!(
        "is {} before LLVM {change} and {} from then on",
        default(first),
        default(*change)
    ))
}

fn report(kernel: &Kernel, field: &'static Field, history: &str) -> Found {
    let value = kernel.launch.value(field);
    let message = format!(
        "{kernel} leaves `{}` to its default, which {history}",
        kernel.spell(field)
    );
    let finding = RULE.code.about(message).also(
        kernel.opening(),
        format!("{value} in LLVM {}", kernel.setup.release),
    );
    // Which default the author had in mind is certain only if the metadata confirms it.
    let lanes = kernel
        .said(".wavefront_size")
        .filter(|_| field == descriptor::WAVEFRONT_SIZE32);
    let is_confirmed = lanes.is_some_and(|lanes| lanes.value == kernel.launch.unit().wave_size());
    finding
        .help("give it a value")
        .fix(kernel.set(field, value).filter(|_| is_confirmed))
}
