use super::{Check, Rule};
use crate::binary::Layout;
use crate::diagnostic::{Code, Finding, Severity};
use crate::lint::subject::Subject;
use crate::model::note::{self, VersionNote};
use crate::spec::Action;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "version-note",
        severity: Severity::Error,
        summary: "A v2 code object does not say that it is one.",
    },
    reason: "Where the ELF header gives no ABI version, ROCr takes it from this note, and refuses the code \
             object if there is none or it is above 2. With version 1 it looks for segments that no linker \
             writes. It reads only the last note section.",
    bad: with_header!(version: "";),
    good: with_header!(),
    check: Check::Loader(check),
};

fn check(subject: &Subject, layout: &Layout) -> Vec<Box<Finding>> {
    if !subject.needs_v2_notes(layout) {
        return Vec::new();
    }
    let help = "write `.hsa_code_object_version 2, 1`";
    let Some(version) = layout
        .loader_notes()
        .find_map(|note| VersionNote::decode(&note))
    else {
        return vec![RULE.lacks_note(subject, note::VERSION, help)];
    };
    if version.major == 2 || (version.major == 1 && layout.is_v1) {
        return Vec::new();
    }
    let message = format!(
        "the version note says {}.{}, but the code object is v2",
        version.major, version.minor
    );
    let place = subject.first_directive(Action::VersionNote);
    vec![RULE.code.about(message).also(place, "").help(help)]
}
