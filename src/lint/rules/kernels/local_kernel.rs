use super::{Check, Rule};
use crate::binary::Layout;
use crate::diagnostic::{Code, Finding, Severity};
use crate::lint::subject::Subject;
use crate::model::view::KernelView;
use crate::text::shown;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "local-kernel",
        severity: Severity::Error,
        summary: "A kernel's descriptor is local or hidden.",
    },
    reason: "ROCr skips local symbols, and the linker makes hidden ones local. No program can then launch \
             the kernel, and HIP and OpenCL refuse the whole code object. `NAME.kd` gets the binding that \
             `NAME` has at `.amdhsa_kernel`, so a later `.globl` is too late. A v2 kernel is found either way.",
    bad: with_descriptor!(binding: "", []),
    good: with_descriptor!([]),
    check: Check::Loader(check),
};

fn check(subject: &Subject, layout: &Layout) -> Vec<Box<Finding>> {
    let kernels = subject.kernels.iter();
    kernels.filter_map(|kernel| local(kernel, layout)).collect()
}

fn local(kernel: &KernelView, layout: &Layout) -> Option<Box<Finding>> {
    if kernel.launch.is_header() {
        return None;
    }
    let symbol = layout.definition(&kernel.symbol())?;
    let name = shown(kernel.name());
    let unreachable = |how: &str| {
        let message = format!("the descriptor of {kernel} is {how}, so no runtime finds it");
        RULE.code.about(message).also(kernel.opening(), "")
    };
    if symbol.is_hidden {
        return Some(unreachable("hidden").help(format!("make `{name}` protected")));
    }
    if !symbol.is_local {
        return None;
    }
    let finding = unreachable("local");
    if kernel.is_data() {
        return Some(finding.help(format!("write `.globl {name}.kd`")));
    }
    // llvm-mc refuses a second binding.
    if kernel.origin.is_some_and(|origin| origin.is_declared_local) {
        return Some(finding.help(format!("change `.local {name}` to `.globl {name}`")));
    }
    let help = format!("put `.globl {name}` before `.amdhsa_kernel`");
    Some(finding.help(help).fix(kernel.export()))
}
