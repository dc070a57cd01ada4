use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::lint::subject::Subject;
use crate::model::metadata::Map;
use crate::spec::Key;
use crate::target::{Target, TargetId, Triple};
use crate::text::shown;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "metadata-target",
        severity: Severity::Warning,
        summary: "`amdhsa.target` contradicts the target of the code object.",
    },
    reason: "ROCr, HIP and OpenCL go by the ELF header, and llvm-mc does not compare the two. So either the \
             metadata misleads the tools that show it, or the file was assembled for the wrong processor.",
    bad: with_metadata!(with_descriptor!([]), target: "gfx906"),
    good: with_metadata!(with_descriptor!([]), target: "gfx900"),
    check: Check::Whole(check),
};

fn check(subject: &Subject) -> Vec<Box<Finding>> {
    let roots = subject.view.metadata.roots();
    roots
        .filter_map(|(_, root)| contradiction(root, subject.target()))
        .collect()
}

fn contradiction(root: Map, target: &Target) -> Option<Box<Finding>> {
    let text = root.text(Key::TARGET)?;
    let (_, stated) = Triple::split(str::from_utf8(text).ok()?).ok()?;
    TargetId::parse(stated).ok()?;
    if target.matches(stated) {
        return None;
    }
    let message = format!(
        "the metadata is for {}, but the code object is for {target}",
        shown(stated)
    );
    Some(RULE.code.about(message).also(root.place(Key::TARGET), ""))
}
