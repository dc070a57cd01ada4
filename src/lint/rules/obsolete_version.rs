use super::{Check, Found, Rule};
use crate::diagnostic::{Code, Severity};
use crate::lint::subject::Subject;
use crate::spec::{Os, Release, Version};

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
    let target = &subject.setup.target;
    let last = Version::find(target.version).filter(|_| target.os == Os::Amdhsa)?.releases.last;
    let &(_, first_directive) = subject.trace?.directives.first().filter(|_| last < Release::LATEST)?;
    let message = format!("this is code object v{}, which LLVM dropped after release {last}", target.version);
    Some(RULE.code.at(first_directive, message).help("`kdasm migrate` ports it"))
}
