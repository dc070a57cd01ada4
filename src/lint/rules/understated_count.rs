use super::{Check, Found, Rule};
use crate::diagnostic::{Code, Severity};
use crate::eval::trace::Highest;
use crate::lint::subject::Kernel;
use crate::spec::{Field, header};

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "understated-count",
        severity: Severity::Warning,
        summary: "The code names more registers than a count says, though the allocation still holds them.",
    },
    reason: "Registers are allocated in granules, so the kernel works. It stops working on a processor with \
             other granules, or when the count is used to port it.",
    bad: with_descriptor!(code: "v_mov_b32 v7, 1", vgprs: 5, []),
    good: with_descriptor!(code: "v_mov_b32 v7, 1", vgprs: 8, []),
    check: Check::Kernel(check),
};

fn check(kernel: &Kernel) -> Option<Found> {
    let usage = kernel.usage();
    let vgprs = usage
        .vgprs
        .filter(|highest| highest.count <= kernel.assured_vgprs());
    // Where the hardware ignores the count, so does this rule.
    let fits = |highest: &Highest| {
        kernel
            .available_sgprs()
            .is_some_and(|has| highest.count + kernel.extra_sgprs().0 <= has)
    };
    understated(kernel, header::WORKITEM_VGPR_COUNT, vgprs, 0, 'v').or_else(|| {
        let extras = if kernel.launch.is_header() {
            kernel.extra_sgprs().0
        } else {
            0
        };
        understated(
            kernel,
            header::WAVEFRONT_SGPR_COUNT,
            usage.sgprs.filter(fits),
            extras,
            's',
        )
    })
}

fn understated(
    kernel: &Kernel,
    count: &'static Field,
    highest: Option<Highest>,
    extras: u64,
    file: char,
) -> Option<Found> {
    let (row, highest) = (kernel.launch.row_for(count), highest?);
    let stated = kernel.launch.value(row);
    (kernel.sets(row) && stated < highest.count).then(|| {
        let message = format!(
            "{kernel} names {file}{}, but `{}` is {stated}",
            highest.count - 1,
            kernel.spell(row)
        );
        let finding = RULE
            .code
            .at(highest.at, message)
            .also(kernel.place(row), "too low");
        finding
            .help(kernel.advice(row, highest.count + extras))
            .fix(kernel.set(row, highest.count + extras))
    })
}
