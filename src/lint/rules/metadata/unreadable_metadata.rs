use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::lint::subject::Subject;
use crate::model::metadata::Map;
use crate::spec::{Dialect, Key, Level, Os, Schema, VERSIONS};
use crate::text::listed;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "unreadable-metadata",
        severity: Severity::Error,
        summary: "Metadata is damaged, lacks a required key, or is of a form or version that HIP does not know.",
    },
    reason: "HIP and OpenCL refuse a code object whose metadata they cannot decode, and know only the \
             versions 1.0, 1.1 and 1.2. They take a missing size or offset for 0. llvm-mc takes any two \
             numbers for the version, and does not check a note that is written as data.",
    bad: with_metadata!(with_descriptor!([]), version: "[5, 0]"),
    good: with_metadata!(with_descriptor!([]), version: "[1, 2]"),
    check: Check::Whole(check),
};

fn check(subject: &Subject) -> Vec<Box<Finding>> {
    if subject.target().os != Os::Amdhsa {
        return Vec::new();
    }
    let metadata = &subject.view.metadata;
    let mut findings = Vec::new();
    if metadata.has_undecodable_note() {
        findings.push(RULE.code.about("a metadata note cannot be decoded"));
    }
    for (schema, root) in metadata.roots() {
        match (schema, subject.target().dialect()) {
            (Schema::Modern, _) => {
                findings.extend(unknown_version(root));
                findings.extend(missing_keys(root));
            }
            // Only that key tells the two forms of MessagePack apart.
            (Schema::Pal, _) => {
                findings.push(
                    RULE.code
                        .about(format!("the metadata lacks `{}`", Key::VERSION)),
                );
            }
            (_, Dialect::Modern) => {
                let message = "the metadata is that of v2, which cannot name a descriptor";
                findings.push(RULE.code.about(message));
            }
            (_, Dialect::Legacy) => {}
        }
    }
    findings
}

fn unknown_version(root: Map) -> Option<Box<Finding>> {
    let numbers = root.version();
    let mut minors = VERSIONS.iter().filter_map(|version| version.metadata_minor);
    if minors.any(|minor| numbers == [1, minor.into()]) {
        return None;
    }
    let message = format!("`{}` is {numbers:?}, which HIP does not know", Key::VERSION);
    let finding = RULE.code.about(message).also(root.place(Key::VERSION), "");
    Some(finding.help("it is [1, 0] in v3, [1, 1] in v4 and [1, 2] from v5 on"))
}

fn missing_keys(root: Map) -> impl Iterator<Item = Box<Finding>> {
    root.kernels().filter_map(|kernel| {
        let lacks = |map: Map, level, owner: &str| {
            let keys: Vec<_> = map
                .missing_keys(level)
                .map(|key| format!("`{key}`"))
                .collect();
            let message = || format!("{owner} of {} lacks {}", kernel.title(), listed(&keys));
            (!keys.is_empty()).then(|| RULE.code.about(message()))
        };
        let mut arguments = kernel.arguments();
        lacks(kernel.map, Level::Kernel, "the metadata").or_else(|| {
            arguments.find_map(|argument| lacks(argument.map, Level::Argument, "an argument"))
        })
    })
}
