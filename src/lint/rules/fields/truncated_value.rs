use super::{Check, Rule};
use crate::diagnostic::{Code, Severity};

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "truncated-value",
        severity: Severity::Error,
        summary: "A value does not fit its field, and only its low bits are stored.",
    },
    reason: "llvm-mc cuts a header's values without a word. A register count given where granules are \
             wanted, or a bit count given for a flag, becomes a different number. `kdasm asm` warns of it \
             too.",
    bad: with_header!("granulated_workitem_vgpr_count = 64"),
    good: with_header!("granulated_workitem_vgpr_count = (64 - 1) / 4"),
    check: Check::Assembler,
};
