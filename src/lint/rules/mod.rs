//! The rules, in a folder for each subject.
//!
//! Each file holds one: its name, its reason, its examples and its check.

#![expect(clippy::vec_box, reason = "findings are built and passed on in boxes")]

#[macro_use]
mod examples;

mod arguments;
mod fields;
mod kernels;
mod object;
mod registers;
mod resources;

use std::cmp::Ordering;

use super::subject::Subject;
use crate::diagnostic::{Code, Finding, Severity};
use crate::model::KernelMetadata;
use crate::model::view::KernelView;
use crate::spec::Field;

static SUBJECTS: &[&[&Rule]] = &[
    registers::RULES,
    fields::RULES,
    resources::RULES,
    arguments::RULES,
    kernels::RULES,
    object::RULES,
];

pub(crate) fn all_rules() -> impl Iterator<Item = &'static Rule> + Clone {
    SUBJECTS.iter().copied().flatten().copied()
}

pub(crate) struct Rule {
    /// Its severity is the highest that the rule gives.
    pub code: Code,
    pub reason: &'static str,
    /// A whole source that the rule reports.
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
}

impl Rule {
    /// Compares a header field or its counterpart with its key. Only too small an allocation is an error.
    fn sizes_disagree(
        &self,
        kernel: &KernelView,
        header_field: &'static Field,
        memory: &str,
    ) -> Option<Box<Finding>> {
        let field = kernel.launch.row_for(header_field);
        let size = kernel.launch.value(field);
        let stated = kernel.stated_for(field)?;
        let severity = match size.cmp(&stated.value) {
            Ordering::Less => Severity::Error,
            Ordering::Equal => return None,
            Ordering::Greater => Severity::Warning,
        };
        let message = format!(
            "the {} of {kernel} gives {size} bytes of {memory}, and the metadata {}",
            kernel.block_kind(),
            stated.value
        );
        let remark = kernel.remark(field, format!("{size} here"));
        let finding = self
            .code
            .about(message)
            .severity(severity)
            .also(kernel.place(field), remark)
            .also(stated.at, format!("{} here", stated.value))
            .help("make both say what the code uses");
        Some(finding)
    }
}

#[cfg(test)]
mod tests {
    use super::all_rules;
    use crate::{CheckOptions, Diagnostics, NoIncludes, Options, Severity, Source, check, fix};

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
        for rule in all_rules() {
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
        for rule in all_rules() {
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
                        user-sgpr-count launch-sgprs kernarg-size unknown-symbol";
        assert_eq!(mended.join(" "), expected);
    }
}
