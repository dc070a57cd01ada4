use super::{Check, Found, Rule};
use crate::diagnostic::{Code, Severity};
use crate::eval::trace::Highest;
use crate::lint::subject::Kernel;
use crate::model::registers::{SGPR_GRANULE, granules};
use crate::spec::{Feature, Field, header};

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "register-count",
        severity: Severity::Warning,
        summary: "The metadata's register count is not what the kernel has.",
    },
    reason: "Runtimes work out occupancy and the largest work-group from the metadata, and profilers show \
             it. It is reported if it is above the allocation, below what the code names, or whole granules \
             below what the source declares.",
    bad: with_metadata!(with_descriptor!(vgprs: 64, []), vgprs: 4),
    good: with_metadata!(with_descriptor!(vgprs: 64, []), vgprs: 64),
    check: Check::Kernel(check),
};

/// One register file, as the header or descriptor has it.
struct File {
    name: &'static str,
    key: &'static str,
    count: &'static Field,
    /// What `count` leaves out and the metadata includes.
    extras: u64,
    allocated: u64,
    /// The size of the file.
    all: u64,
    granule: u64,
    highest: Option<Highest>,
}

fn check(kernel: &Kernel) -> Option<Found> {
    let (launch, usage) = (kernel.launch, kernel.usage());
    let vgprs = File {
        name: "VGPRs",
        key: ".vgpr_count",
        count: launch.row_for(header::WORKITEM_VGPR_COUNT),
        extras: 0,
        allocated: launch.allocated_vgprs(),
        all: kernel.processor().vgprs.into(),
        granule: launch.vgpr_granule(),
        highest: usage.vgprs,
    };
    disagreement(kernel, vgprs).or_else(|| {
        let sgprs = File {
            name: "SGPRs",
            key: ".sgpr_count",
            count: launch.row_for(header::WAVEFRONT_SGPR_COUNT),
            extras: launch
                .declared_registers()
                .map_or(0, |declared| declared.extra_sgprs(&kernel.setup.target)),
            allocated: kernel
                .available_sgprs()
                .filter(|_| !kernel.processor().has(Feature::SgprInitBug))?,
            all: kernel.processor().sgprs.into(),
            granule: SGPR_GRANULE,
            highest: usage.sgprs,
        };
        disagreement(kernel, sgprs)
    })
}

fn disagreement(kernel: &Kernel, file: File) -> Option<Found> {
    let File {
        name,
        key,
        count,
        extras,
        allocated,
        all,
        granule,
        highest,
    } = file;
    // In v2, 0 is a count that was not given.
    let said = kernel
        .said(key)
        .filter(|said| said.value > 0 || !kernel.launch.is_header())?;
    let differs = |truth: String| {
        RULE.code
            .about(format!(
                "the metadata of {kernel} says {} {name}, but {truth}",
                said.value
            ))
            .also(said.at, "")
    };
    if said.value > allocated {
        return Some(differs(format!("{allocated} are allocated")).also(kernel.place(count), ""));
    }
    let declared = if kernel.sets(count) {
        kernel.launch.value(count)
    } else {
        0
    };
    let raise = |named: u64| {
        kernel
            .entry?
            .set_number(key, (declared.max(named) + extras).min(allocated))
            .filter(|_| named <= allocated)
    };
    if let Some(highest) = highest.filter(|highest| said.value < highest.count) {
        return Some(
            differs(format!("the code names {}", highest.count))
                .also(highest.at, "the highest")
                .fix(raise(highest.count)),
        );
    }
    // To limit occupancy, compilers declare one register more than a multiple of four, or all there are.
    let limits_occupancy = (declared + extras) % 4 == 1 || declared + extras >= all;
    (granules(said.value, granule) < granules(declared, granule) && !limits_occupancy).then(|| {
        differs(format!("`{}` is {declared}", kernel.spell(count))).also(kernel.place(count), "")
    })
}
