use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::limits;
use crate::lint::arguments::{Slot, slots};
use crate::model::KernelMetadata;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "argument-overlap",
        severity: Severity::Error,
        summary: "Two arguments share bytes.",
    },
    reason: "HIP and OpenCL write each argument at its offset, hidden ones last, so one overwrites part of the \
             other.",
    bad: with_metadata!(
        with_arguments!("12"),
        kernarg: 12,
        arguments: [
            ".offset: 0, .size: 8, .value_kind: global_buffer",
            ".offset: 4, .size: 4, .value_kind: by_value"
        ]
    ),
    good: with_metadata!(
        with_arguments!("12"),
        kernarg: 12,
        arguments: [
            ".offset: 0, .size: 8, .value_kind: global_buffer",
            ".offset: 8, .size: 4, .value_kind: by_value"
        ]
    ),
    check: Check::Metadata(check),
};

fn check(kernel: KernelMetadata) -> Vec<Box<Finding>> {
    let mut in_order: Vec<Slot> = slots(kernel).filter(|slot| slot.size > 0).collect();
    in_order.sort_by_key(|slot| slot.offset);
    let Some((first, later)) = in_order.split_first() else {
        return Vec::new();
    };
    let mut furthest = *first;
    let mut findings = Vec::new();
    for &slot in later {
        if slot.offset < furthest.end() {
            findings.push(overlap(kernel, slot, furthest));
        }
        if findings.len() == limits::DIAGNOSTICS.most {
            break;
        }
        if slot.end() > furthest.end() {
            furthest = slot;
        }
    }
    findings
}

fn overlap(kernel: KernelMetadata, slot: Slot, earlier: Slot) -> Box<Finding> {
    RULE.code
        .about(format!("{slot} of {} overlaps {earlier}", kernel.title()))
        .also(slot.place(), slot.bytes())
        .also(earlier.place(), earlier.bytes())
        .help(format!("the next free offset is {}", earlier.end()))
}
