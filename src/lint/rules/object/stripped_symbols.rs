use super::{Check, Rule};
use crate::binary::Layout;
use crate::diagnostic::{Code, Finding, Severity};
use crate::lint::subject::Subject;
use crate::spec::Os;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "stripped-symbols",
        severity: Severity::Warning,
        summary: "A code object has kernels, but only a dynamic symbol table.",
    },
    reason: "ROCr looks for kernels in `.symtab`. It reads `.dynsym` in its place only if the program runs \
             with `LOADER_USE_DYNSYM=1`.",
    bad: "$ ld.lld -shared --strip-all k.o -o k.hsaco\n",
    good: "$ ld.lld -shared --strip-debug k.o -o k.hsaco\n",
    check: Check::Binary(check),
};

fn check(subject: &Subject, layout: &Layout) -> Vec<Box<Finding>> {
    let is_stripped = layout
        .linked
        .as_ref()
        .is_some_and(|linked| !linked.has_symbol_table);
    if !is_stripped || subject.kernels.is_empty() || subject.target().os != Os::Amdhsa {
        return Vec::new();
    }
    let finding = RULE
        .code
        .about("the code object has no `.symtab`, in which ROCr looks for its kernels")
        .help("strip only the debug information, or run with `LOADER_USE_DYNSYM=1`");
    vec![finding]
}
