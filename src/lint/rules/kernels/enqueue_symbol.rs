use super::{Check, Rule};
use crate::binary::{Definition, Layout};
use crate::diagnostic::{Code, Finding, Severity};
use crate::lint::subject::Subject;
use crate::model::KernelMetadata;
use crate::spec::Key;
use crate::text::shown;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "enqueue-symbol",
        severity: Severity::Error,
        summary: "`.device_enqueue_symbol` names no variable that the loader knows.",
    },
    reason: "HIP and OpenCL write the kernel's handle to that variable, and refuse the code object if ROCr \
             does not find it. It must be a global object. Before linking it is a warning if the symbol is \
             not there at all, as another file may define it.",
    bad: with_metadata!(concat!(with_descriptor!([]), "handle: .zero 16\n"), extra: ".device_enqueue_symbol: handle"),
    good: with_metadata!(
        concat!(with_descriptor!([]), ".globl handle\n.type handle, @object\nhandle: .zero 16\n"),
        extra: ".device_enqueue_symbol: handle"
    ),
    check: Check::Loader(check),
};

fn check(subject: &Subject, layout: &Layout) -> Vec<Box<Finding>> {
    let described = subject.view.metadata.kernels();
    described
        .filter_map(|kernel| unknown(kernel, layout))
        .collect()
}

fn unknown(kernel: KernelMetadata, layout: &Layout) -> Option<Box<Finding>> {
    let key = Key::DEVICE_ENQUEUE_SYMBOL;
    let name = kernel.map.text(key)?;
    let definition = layout.definition(name);
    if name.is_empty() || definition.is_some_and(Definition::is_registered) {
        return None;
    }
    let message = format!(
        "the `{key}` of {} is `{}`, which is no global object",
        kernel.title(),
        shown(name)
    );
    let finding = RULE.code.about(message).also(kernel.map.place(key), "");
    if definition.is_none() && layout.linked.is_none() {
        return Some(finding.severity(Severity::Warning));
    }
    Some(finding)
}
