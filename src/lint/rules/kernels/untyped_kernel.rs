use super::{Check, Rule};
use crate::binary::{Layout, elf};
use crate::diagnostic::{Code, Finding, Severity};
use crate::lint::subject::Subject;
use crate::model::view::KernelView;
use crate::text::shown;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "untyped-kernel",
        severity: Severity::Error,
        summary: "A header or descriptor has no symbol of the type that the loader looks for.",
    },
    reason: "ROCr takes a header's symbol for a kernel only if `.amdgpu_hsa_kernel` names it, and a \
             descriptor's only if it is an object. It passes over any other, so the kernel is not found.",
    bad: with_header!(marker: "";),
    good: with_header!(),
    check: Check::Loader(check),
};

fn check(subject: &Subject, layout: &Layout) -> Vec<Box<Finding>> {
    let check_kernel = |kernel: &KernelView| {
        if kernel.launch.is_header() {
            check_header(kernel)
        } else {
            check_descriptor(kernel, layout)
        }
    };
    subject.kernels.iter().filter_map(check_kernel).collect()
}

fn check_header(kernel: &KernelView) -> Option<Box<Finding>> {
    if kernel.kernel.has_symbol {
        return None;
    }
    let help = match kernel.name() {
        [] => "give it a label, and name that in `.amdgpu_hsa_kernel`".to_owned(),
        name => format!("write `.amdgpu_hsa_kernel {}`", shown(name)),
    };
    let message = format!("the header of {kernel} has no kernel symbol, so no runtime finds it");
    let finding = RULE.code.about(message).also(kernel.opening(), "");
    Some(finding.help(help))
}

fn check_descriptor(kernel: &KernelView, layout: &Layout) -> Option<Box<Finding>> {
    let symbol = kernel.symbol();
    if layout.definition(&symbol)?.kind == elf::STT_OBJECT {
        return None;
    }
    let message = format!("the descriptor of {kernel} is no object, so no runtime finds it");
    let finding = RULE.code.about(message).also(kernel.opening(), "");
    Some(finding.help(format!("write `.type {}, @object`", shown(&symbol))))
}
