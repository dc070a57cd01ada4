use bstr::ByteSlice;

use super::{Check, Found, Rule};
use crate::diagnostic::{Code, Severity};
use crate::lint::subject::Subject;
use crate::source::Span;
use crate::spec::{Action, Dialect, Directive, Os, Release, Version};

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "obsolete-version",
        severity: Severity::Warning,
        summary: "The source is for a code object version that the current LLVM no longer assembles.",
    },
    reason: "LLVM 18 dropped code object v2 and v3, with the directives and the target spellings that only \
             they have. `kdasm migrate` ports the file.",
    bad: with_header!(),
    good: with_descriptor!([]),
    check: Check::Whole(check),
};

fn check(subject: &Subject) -> Vec<Found> {
    Vec::from_iter(obsolete(subject))
}

fn obsolete(subject: &Subject) -> Option<Found> {
    let (target, (trace, map)) = (&subject.setup.target, subject.source?);
    let last = Version::find(target.version)
        .filter(|_| target.os == Os::Amdhsa)?
        .releases
        .last;
    // An old `amdhsa.version` suggests v3, but every release still takes it.
    let needs_version = |(directive, at): &&(&Directive, Span)| match directive.action {
        _ if target.dialect() == Dialect::Legacy || subject.is_version_chosen => true,
        Action::CodeObjectVersion => true,
        Action::Target => {
            let (source, within) = map.resolve(at.written);
            let line = &source.text()[source.line_at(within.start()).1];
            line.contains_str("+xnack") || line.contains_str("+sram-ecc")
        }
        _ => false,
    };
    let &(_, directive) = trace
        .directives
        .iter()
        .find(needs_version)
        .filter(|_| last < Release::LATEST)?;
    let message = format!(
        "this is code object v{}, which LLVM dropped after release {last}",
        target.version
    );
    Some(
        RULE.code
            .at(directive, message)
            .help("`kdasm migrate` ports it"),
    )
}
