use rustc_hash::FxHashSet;

use super::{Check, Found, Rule};
use crate::diagnostic::{Code, Severity};
use crate::lint::subject::{Entry, Subject};
use crate::model::DESCRIPTOR_SUFFIX;
use crate::spec::Dialect;
use crate::text::{closest, shown};

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "unknown-symbol",
        severity: Severity::Error,
        summary: "The metadata describes a kernel that does not exist.",
    },
    reason: "The runtime finds a kernel through `.symbol`, which must be the descriptor's name, `NAME.kd`. \
             In v2 it goes by `Name`. If the descriptor is in another file of the same link, allow this \
             rule.",
    bad: with_metadata!(with_descriptor!([]), symbol: "k@kd"),
    good: with_metadata!(with_descriptor!([]), symbol: "k.kd"),
    check: Check::Whole(check),
};

/// How many kernels a misspelt name is compared with.
const CANDIDATES: usize = 32;

fn check(subject: &Subject) -> Vec<Found> {
    let names: FxHashSet<&[u8]> = subject
        .kernels
        .iter()
        .map(|kernel| kernel.model.name())
        .collect();
    let undescribed = subject
        .kernels
        .iter()
        .filter(|kernel| kernel.entry.is_none())
        .take(CANDIDATES);
    let undescribed: Vec<&str> = undescribed
        .filter_map(|kernel| str::from_utf8(kernel.model.name()).ok())
        .collect();
    let orphans = subject
        .entries
        .iter()
        .filter(|entry| entry.kernel_name().is_none_or(|name| !names.contains(name)));
    let report = |entry: &Entry| match subject.setup.target.dialect() {
        Dialect::Legacy => {
            let finding = RULE.code.about(format!(
                "the metadata describes {entry}, but no header has that name"
            ));
            Some(
                finding
                    .also(entry.place(".name"), "")
                    .suggest(closest(entry.text(".name")?, undescribed.iter().copied())),
            )
        }
        Dialect::Modern => no_descriptor(entry, &names, &undescribed),
    };
    orphans.filter_map(report).collect()
}

fn no_descriptor(entry: &Entry, names: &FxHashSet<&[u8]>, undescribed: &[&str]) -> Option<Found> {
    let symbol = entry.text(".symbol")?;
    let stem = entry
        .kernel_name()
        .or(symbol.strip_suffix(b"@kd"))
        .unwrap_or(symbol);
    let descriptor_of = |name: &[u8]| [name, DESCRIPTOR_SUFFIX].concat();
    let certain = names.contains(stem).then(|| descriptor_of(stem));
    let likely = certain.clone().or_else(|| {
        let name = entry.text(".name").filter(|name| names.contains(name));
        name.or_else(|| closest(stem, undescribed.iter().copied()).map(str::as_bytes))
            .map(descriptor_of)
    });
    let message = format!(
        "the `.symbol` of {entry} is `{}`, which names no descriptor",
        shown(symbol)
    );
    let finding = RULE
        .code
        .about(message)
        .also(entry.place(".symbol"), "")
        .suggest(likely.map(shown));
    Some(finding.fix(certain.and_then(|symbol| entry.set_text(".symbol", &symbol))))
}
