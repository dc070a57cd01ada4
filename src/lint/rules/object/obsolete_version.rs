use bstr::ByteSlice;

use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::lint::subject::Subject;
use crate::source::{SourceMap, Span};
use crate::spec::{Action, Dialect, Directive, Os, Release, Version};

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "obsolete-version",
        severity: Severity::Warning,
        summary: "The source is for a code object version that the current LLVM no longer assembles.",
    },
    reason: "LLVM 18 dropped code object v2 and v3, with the directives and the target spellings that only they \
             have. ROCr still loads them, but HIP and OpenCL do not with a current comgr. `kdasm migrate` ports \
             the file.",
    bad: with_header!(),
    good: with_descriptor!([]),
    check: Check::Whole(check),
};

fn check(subject: &Subject) -> Vec<Box<Finding>> {
    Vec::from_iter(obsolete(subject))
}

fn obsolete(subject: &Subject) -> Option<Box<Finding>> {
    let target = subject.target();
    let map = subject.view.map?;
    let last = Version::find(target.version)?.releases.last;
    if target.os != Os::Amdhsa || last == Release::LATEST {
        return None;
    }
    // An old `amdhsa.version` suggests v3, but every release still takes it.
    let needs_version = |(directive, at): &&(&Directive, Span)| match directive.action {
        _ if target.dialect() == Dialect::Legacy || subject.is_version_chosen => true,
        Action::CodeObjectVersion => true,
        Action::Target => has_v3_features(map, *at),
        _ => false,
    };
    let (_, at) = subject.directives.iter().find(needs_version)?;
    let message = format!(
        "this is code object v{}, which LLVM dropped after release {last}",
        target.version
    );
    Some(RULE.code.at(*at, message).help("`kdasm migrate` ports it"))
}

/// Whether the line spells a target's features as only v3 does.
fn has_v3_features(map: &SourceMap, at: Span) -> bool {
    let (source, within) = map.resolve(at.written);
    let (_, range) = source.line_at(within.start());
    let line = &source.text()[range];
    line.contains_str("+xnack") || line.contains_str("+sram-ecc")
}
