use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::lint::fix::edits::replace_string;
use crate::lint::subject::Subject;
use crate::model::{DESCRIPTOR_SUFFIX, KernelMetadata};
use crate::spec::{Dialect, Key, Os};
use crate::text::{closest, shown};

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "unknown-symbol",
        severity: Severity::Error,
        summary: "The metadata describes a kernel that does not exist.",
    },
    reason: "HIP and OpenCL find a kernel through `.symbol`, which must be the descriptor's name, `NAME.kd`, \
             and in v2 through `Name`. If one is not found, they refuse the whole code object. If the \
             descriptor is in another file of the same link, allow this rule.",
    bad: with_metadata!(with_descriptor!([]), symbol: "k@kd"),
    good: with_metadata!(with_descriptor!([]), symbol: "k.kd"),
    check: Check::Whole(check),
};

/// How many kernels a misspelt name is compared with.
const CANDIDATES: usize = 32;

fn check(subject: &Subject) -> Vec<Box<Finding>> {
    if subject.target().os != Os::Amdhsa || !subject.is_whole {
        return Vec::new();
    }
    let view = subject.view;
    let undescribed: Vec<&str> = subject
        .kernels
        .iter()
        .filter(|kernel| kernel.metadata.is_none())
        .take(CANDIDATES)
        .filter_map(|kernel| str::from_utf8(kernel.name()).ok())
        .collect();
    let report = |metadata| match subject.target().dialect() {
        Dialect::Legacy => no_header(metadata, &undescribed),
        Dialect::Modern => no_descriptor(subject, metadata, &undescribed),
    };
    let described = view.metadata.kernels();
    let orphans = described.filter(|metadata| view.kernel_for(*metadata).is_none());
    orphans.filter_map(report).collect()
}

fn no_header(metadata: KernelMetadata, undescribed: &[&str]) -> Option<Box<Finding>> {
    let likely = closest(metadata.name()?, undescribed.iter().copied());
    let message = format!(
        "the metadata describes {}, but no header has that name",
        metadata.title()
    );
    let finding = RULE
        .code
        .about(message)
        .also(metadata.map.place(Key::NAME), "")
        .suggest(likely);
    Some(finding)
}

fn no_descriptor(
    subject: &Subject,
    metadata: KernelMetadata,
    undescribed: &[&str],
) -> Option<Box<Finding>> {
    let symbol = metadata.map.text(Key::SYMBOL)?;
    let place = metadata.map.place(Key::SYMBOL);
    let message = format!(
        "the `{}` of {} is `{}`, which names no descriptor",
        Key::SYMBOL,
        metadata.title(),
        shown(symbol)
    );
    let finding = RULE.code.about(message).also(place, "");

    let exists = |name: &[u8]| subject.view.kernel_named(name).is_some();
    let descriptor_of = |name: &[u8]| [name, DESCRIPTOR_SUFFIX].concat();
    let stem = metadata
        .kernel_name()
        .or(symbol.strip_suffix(b"@kd"))
        .unwrap_or(symbol);
    // If only the suffix is wrong, the fix is certain.
    if exists(stem) {
        let meant = descriptor_of(stem);
        let source = subject.view.map.zip(place);
        let fix = source.and_then(|(map, place)| replace_string(map, place, &meant));
        return Some(finding.suggest(Some(shown(&meant))).fix(fix));
    }
    let likely = match metadata.name() {
        Some(name) if exists(name) => Some(name),
        _ => closest(stem, undescribed.iter().copied()).map(str::as_bytes),
    };
    Some(finding.suggest(likely.map(descriptor_of).map(shown)))
}
