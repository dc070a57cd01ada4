use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::model::code_use::Highest;
use crate::model::metadata::Stated;
use crate::model::registers::{SGPR_GRANULE, granules};
use crate::model::view::KernelView;
use crate::spec::{Feature, Field, Key, header};

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "register-count",
        severity: Severity::Warning,
        summary: "The metadata's register count is not what the kernel has.",
    },
    reason: "HIP's occupancy functions work from the metadata, and profilers show it. The hardware does not \
             read it. It is reported if it is above the allocation, below what the code names, or whole \
             granules below what the source declares.",
    bad: with_metadata!(with_descriptor!(vgprs: 64, []), vgprs: 4),
    good: with_metadata!(with_descriptor!(vgprs: 64, []), vgprs: 64),
    check: Check::Kernel(check),
};

/// One register file, as the header or descriptor has it.
struct File {
    name: &'static str,
    stated: Option<Stated>,
    count: &'static Field,
    /// What the source says of this file alone, or else 0.
    declared: u64,
    /// What `count` leaves out and the metadata includes.
    extras: u64,
    allocated: u64,
    /// The most that a kernel can have.
    all: u64,
    granule: u64,
    highest: Option<Highest>,
}

fn check(kernel: &KernelView) -> Option<Box<Finding>> {
    disagreement(kernel, vgprs(kernel))
        .or_else(|| disagreement(kernel, sgprs(kernel)?))
        .or_else(|| disagreement(kernel, agprs(kernel)?))
}

fn vgprs(kernel: &KernelView) -> File {
    let count = kernel.launch.row_for(header::WORKITEM_VGPR_COUNT);
    File {
        name: "VGPRs",
        stated: kernel.stated_for(count),
        count,
        declared: written_value(kernel, count),
        extras: 0,
        allocated: kernel.launch.allocated_vgprs(),
        all: kernel.launch.most_vgprs(),
        granule: kernel.launch.vgpr_granule(),
        highest: kernel.registers().vgprs,
    }
}

/// They have no count of their own, and are allocated with the VGPRs.
fn agprs(kernel: &KernelView) -> Option<File> {
    Some(File {
        name: "AGPRs",
        stated: kernel.stated(Key::AGPR_COUNT),
        declared: 0,
        allocated: kernel.allocated_agprs()?,
        highest: kernel.registers().agprs,
        ..vgprs(kernel)
    })
}

/// `None` where the allocation does not follow from the count.
fn sgprs(kernel: &KernelView) -> Option<File> {
    if kernel.processor().has(Feature::SgprInitBug) {
        return None;
    }
    let declared = kernel.launch.declared_registers();
    let count = kernel.launch.row_for(header::WAVEFRONT_SGPR_COUNT);
    Some(File {
        name: "SGPRs",
        stated: kernel.stated_for(count),
        count,
        declared: written_value(kernel, count),
        extras: declared.map_or(0, |declared| declared.extra_sgprs(kernel.target())),
        allocated: kernel.available_sgprs()?,
        all: kernel.processor().sgprs.into(),
        granule: SGPR_GRANULE,
        highest: kernel.registers().sgprs,
    })
}

fn written_value(kernel: &KernelView, count: &'static Field) -> u64 {
    if kernel.sets(count) {
        kernel.launch.value(count)
    } else {
        0
    }
}

fn disagreement(kernel: &KernelView, file: File) -> Option<Box<Finding>> {
    let stated = file.stated?;
    // In v2, 0 is a count that was not given.
    if stated.value == 0 && kernel.launch.is_header() {
        return None;
    }
    let differs = |truth: String| {
        let message = format!(
            "the metadata of {kernel} says {} {}, but {truth}",
            stated.value, file.name
        );
        RULE.code.about(message).also(stated.at, "")
    };
    if stated.value > file.allocated {
        let finding = differs(format!("{} are allocated", file.allocated));
        return Some(finding.also(kernel.place(file.count), ""));
    }
    let declared = file.declared;
    if let Some(highest) = file.highest
        && stated.value < highest.count
    {
        let finding = differs(format!("the code names {}", highest.count));
        let finding = finding.also(highest.at, "the highest");
        if highest.count > file.allocated {
            return Some(finding);
        }
        let raised = (declared.max(highest.count) + file.extras).min(file.allocated);
        return Some(finding.fix(kernel.restate(stated, raised)));
    }
    // To limit occupancy, compilers declare one register more than a multiple of four, or all there are.
    let total = declared + file.extras;
    let limits_occupancy = total % 4 == 1 || total >= file.all;
    let is_lower = granules(stated.value, file.granule) < granules(declared, file.granule);
    if !is_lower || limits_occupancy {
        return None;
    }
    let finding = differs(format!("`{}` is {declared}", kernel.spell(file.count)));
    Some(finding.also(kernel.place(file.count), ""))
}
