//! The rules, in a folder for each subject.
//!
//! Each file holds one: its name, its reason, its examples and its check.

#![expect(clippy::vec_box, reason = "findings are built and passed on in boxes")]

#[macro_use]
mod examples;

mod arguments;
mod bundles;
mod code;
mod fields;
mod kernels;
mod metadata;
mod object;
mod registers;
mod resources;

use super::subject::Subject;
use crate::binary::Layout;
use crate::bundle::Entry;
use crate::diagnostic::{Code, Finding};
use crate::model::view::KernelView;
use crate::model::{CodeObject, KernelMetadata, note};
use crate::spec::Field;

static SUBJECTS: &[&[&Rule]] = &[
    registers::RULES,
    code::RULES,
    fields::RULES,
    resources::RULES,
    arguments::RULES,
    kernels::RULES,
    metadata::RULES,
    object::RULES,
    bundles::RULES,
];

pub(crate) fn all_rules() -> impl Iterator<Item = &'static Rule> + Clone {
    SUBJECTS.iter().copied().flatten().copied()
}

pub(crate) struct Rule {
    /// Its severity is the highest that the rule gives.
    pub code: Code,
    pub reason: &'static str,
    /// A whole source that the rule reports. If none can show the mistake, commands that make it.
    pub bad: &'static str,
    /// The same source, mended.
    pub good: &'static str,
    pub(super) check: Check,
}

/// What a rule is run on.
#[derive(Clone, Copy)]
pub(super) enum Check {
    /// Nothing: the assembler warns of it, and `check` gives that warning the rule's severity.
    Assembler,
    Whole(fn(&Subject) -> Vec<Box<Finding>>),
    Kernel(fn(&KernelView) -> Option<Box<Finding>>),
    /// Each kernel that the metadata describes, whether it exists or not.
    Metadata(fn(KernelMetadata) -> Vec<Box<Finding>>),
    /// A code object for ROCr, with its symbols and notes as the loader gets them.
    Loader(fn(&Subject, &Layout) -> Vec<Box<Finding>>),
    /// A code object that was read from a file.
    Binary(fn(&Subject, &Layout) -> Vec<Box<Finding>>),
    /// Such a code object, and the entry of a bundle that holds it.
    Entry(fn(&Entry, &CodeObject) -> Option<Box<Finding>>),
    /// A whole binary.
    Host(fn(&[u8]) -> Vec<Box<Finding>>),
}

impl Rule {
    /// Compares a header field or its counterpart with its key.
    fn sizes_disagree(
        &self,
        kernel: &KernelView,
        header_field: &'static Field,
        memory: &str,
    ) -> Option<Box<Finding>> {
        let field = kernel.launch.row_for(header_field);
        let size = kernel.launch.value(field);
        let stated = kernel.stated_for(field)?;
        if size == stated.value {
            return None;
        }
        let short = if stated.value < size {
            "HIP and OpenCL allocate only the metadata's size".to_owned()
        } else {
            format!(
                "a program that uses HSA directly allocates only the {}'s size",
                kernel.launch.kind()
            )
        };
        let message = format!(
            "the {} of {kernel} gives {size} bytes of {memory}, and the metadata {}",
            kernel.launch.kind(),
            stated.value
        );
        let remark = kernel.remark(field, format!("{size} here"));
        let finding = self
            .code
            .about(message)
            .also(kernel.place(field), remark)
            .also(stated.at, format!("{} here", stated.value))
            .help(format!("{short}; make both say what the code uses"));
        Some(finding)
    }

    /// The finding for a note of v2 that ROCr does not find.
    fn lacks_note(&self, subject: &Subject, kind: note::Kind, help: &str) -> Box<Finding> {
        let mut notes = subject.view.object.notes.iter();
        let name = kind.description();
        if notes.any(|note| note.is(kind)) {
            let message =
                format!("the {name} note is cut short, or is not in the last note section");
            let finding = self.code.about(message);
            return finding.help("ROCr reads no other section; link without `--build-id`");
        }
        let message = format!("the {name} note is missing, so ROCr refuses the code object");
        let place = subject.kernels.first().and_then(KernelView::opening);
        self.code.about(message).also(place, "").help(help)
    }
}

#[cfg(test)]
mod tests {
    use super::{Check, Rule, all_rules};
    use crate::{CheckOptions, Diagnostics, NoIncludes, Options, Severity, Source, check, fix};

    /// The others are tested on binaries, in `tests/offline/runtime.rs`.
    fn with_source() -> impl Iterator<Item = &'static Rule> {
        let needs_binary = |rule: &Rule| {
            matches!(
                rule.check,
                Check::Binary(_) | Check::Entry(_) | Check::Host(_)
            )
        };
        all_rules().filter(move |rule| !needs_binary(rule))
    }

    fn checked(text: &str) -> Diagnostics {
        check(
            &Source::new("k.s", text),
            &Options::default(),
            &NoIncludes,
            &CheckOptions::default(),
        )
    }

    #[test]
    fn each_rule_reports_its_bad_example_and_not_its_good_one() {
        for rule in with_source() {
            let (name, bad, good) = (rule.code.name, checked(rule.bad), checked(rule.good));
            let severity = |found: &Diagnostics| {
                found
                    .iter()
                    .find(|found| found.code == name)
                    .map(|found| found.severity)
            };
            assert_eq!(severity(&bad), Some(rule.code.severity), "{name}: {bad}");
            assert!(
                bad.iter()
                    .all(|found| found.code == name || found.severity < Severity::Error),
                "{name}: {bad}"
            );
            assert!(
                severity(&good).is_none() && good.worst() < Some(Severity::Error),
                "{name}: {good}"
            );
        }
    }

    #[test]
    fn a_fix_mends_its_finding_and_settles() {
        let fixed = |source: &Source| {
            fix(
                source,
                &Options::default(),
                &NoIncludes,
                &CheckOptions::default(),
            )
        };
        let mut mended = Vec::new();
        for rule in with_source() {
            assert!(
                fixed(&Source::new("k.s", rule.good)).rewrites.is_empty(),
                "{}",
                rule.code.name
            );
            let result = fixed(&Source::new("k.s", rule.bad));
            let [rewrite] = &result.rewrites[..] else {
                continue;
            };
            assert!(
                result
                    .diagnostics
                    .iter()
                    .all(|found| found.code != rule.code.name),
                "{}",
                result.diagnostics
            );
            assert!(
                fixed(&rewrite.after).rewrites.is_empty(),
                "{}",
                rule.code.name
            );
            mended.push(rule.code.name);
        }
        let expected = "vgpr-overflow agpr-overflow sgpr-overflow understated-count granulated-count \
                        user-sgpr-count launch-sgprs kernarg-size local-kernel unknown-symbol";
        assert_eq!(mended.join(" "), expected);
    }
}
