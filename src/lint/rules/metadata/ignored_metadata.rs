use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::lint::subject::Subject;
use crate::model::metadata::Map;
use crate::spec::{Key, Os, Schema};

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "ignored-metadata",
        severity: Severity::Error,
        summary: "A second block of metadata cannot be merged with the first.",
    },
    reason: "HIP and OpenCL read metadata through comgr, which joins notes only if they have the same \
             `amdhsa.version` and their `amdhsa.printf` lists do not differ, and never those of v2. It drops \
             any other without a message, so its kernels cannot be launched. Each linked file brings a note.",
    bad: concat!(
        with_metadata!(with_descriptor!([])),
        with_metadata!(with_descriptor!(name: "other", []), name: "other", version: "[1, 2]")
    ),
    good: concat!(
        with_metadata!(with_descriptor!([])),
        with_metadata!(with_descriptor!(name: "other", []), name: "other")
    ),
    check: Check::Whole(check),
};

fn check(subject: &Subject) -> Vec<Box<Finding>> {
    let mut roots = subject.view.metadata.roots();
    let Some((first_schema, first)) = roots.next() else {
        return Vec::new();
    };
    if subject.target().os != Os::Amdhsa {
        return Vec::new();
    }
    let version = first.version();
    let mut formats = printf_formats(first);
    let mut findings = Vec::new();
    for (schema, root) in roots {
        let own_formats = printf_formats(root);
        let cause = if (first_schema, schema) != (Schema::Modern, Schema::Modern) {
            "v2 has only one note".to_owned()
        } else if root.version() != version {
            format!("its `{}` is not that of the first note", Key::VERSION)
        } else if formats.is_some() && own_formats.is_some() && own_formats != formats {
            format!("an earlier note has another `{}`", Key::PRINTF)
        } else {
            formats = formats.or(own_formats);
            continue;
        };
        findings.extend(ignored(root, first, &cause));
    }
    findings
}

fn printf_formats(root: Map<'_>) -> Option<Vec<Option<&[u8]>>> {
    let formats = root.get(Key::PRINTF)?.items().iter();
    Some(formats.map(|format| format.as_text()).collect())
}

/// `None` if no kernel is lost.
fn ignored(root: Map, first: Map, cause: &str) -> Option<Box<Finding>> {
    let kernel = root.kernels().next()?.title();
    let opening = |map: Map| map.block().map(|block| block.opening);
    let finding = RULE
        .code
        .about(format!(
            "HIP drops the metadata that describes {kernel}, as {cause}"
        ))
        .also(opening(root), "")
        .also(
            opening(first).filter(|_| opening(first) != opening(root)),
            "the first",
        )
        .help("describe all kernels in one block");
    Some(finding)
}
