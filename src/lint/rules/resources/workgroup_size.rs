use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::model::view::KernelView;
use crate::spec::{Dialect, Key, MAX_WORKGROUP_SIZE};

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "workgroup-size",
        severity: Severity::Error,
        summary: "A work-group of the size that the metadata gives cannot be launched.",
    },
    reason: "All waves of a work-group must be resident at once, and they share the VGPRs of one compute unit. \
             HIP checks a launch only against the largest size that the metadata permits. If that is 0, HIP and \
             OpenCL refuse the code object, which in v2 is a warning, as early compilers gave none.",
    bad: with_metadata!(with_descriptor!(vgprs: 128, []), vgprs: 128, workgroup: 1024),
    good: with_metadata!(with_descriptor!(vgprs: 128, []), vgprs: 128, workgroup: 512),
    check: Check::Kernel(check),
};

fn check(kernel: &KernelView) -> Option<Box<Finding>> {
    too_large(kernel).or_else(|| permits_none(kernel))
}

fn permits_none(kernel: &KernelView) -> Option<Box<Finding>> {
    let map = kernel.metadata?.map;
    let key = Key::MAX_FLAT_WORKGROUP_SIZE;
    // From v3 on the key is required, and other findings say so.
    let (is_zero, severity) = match kernel.target().dialect() {
        Dialect::Legacy => (map.number(key).unwrap_or(0) == 0, Severity::Warning),
        Dialect::Modern => (map.number(key) == Some(0), Severity::Error),
    };
    if !is_zero {
        return None;
    }
    let message = format!(
        "the metadata of {kernel} permits no work-group size, \
         so HIP and OpenCL refuse the code object"
    );
    let most = kernel.largest_workgroup();
    let finding = RULE
        .code
        .about(message)
        .severity(severity)
        .also(map.place(key).or(map.place(Key::NAME)), "")
        .help(format!(
            "give the largest that the code allows, at most {most}"
        ));
    Some(finding)
}

fn too_large(kernel: &KernelView) -> Option<Box<Finding>> {
    let metadata = kernel.metadata?;
    let largest = metadata.largest_workgroup_size();
    let required = metadata.required_workgroup_size();
    let size = required.or(largest)?;
    let verb = if required.is_some() {
        "requires"
    } else {
        "permits"
    };
    let exceeds = |limit: String| {
        let message = format!("{kernel} {verb} work-groups of {}, but {limit}", size.value);
        RULE.code.about(message).also(size.at, "")
    };
    if let Some(largest) = largest
        && size.value > largest.value
    {
        let finding = exceeds(format!("permits at most {}", largest.value));
        return Some(finding.also(largest.at, "the limit"));
    }
    if size.value > MAX_WORKGROUP_SIZE {
        let limit = format!("no processor runs more than {MAX_WORKGROUP_SIZE}");
        return Some(exceeds(limit));
    }
    let vgprs = kernel.launch.allocated_vgprs();
    let fitting = kernel.largest_workgroup();
    if size.value <= fitting {
        return None;
    }
    let place = kernel.place(kernel.vgpr_field());
    let finding = exceeds(format!("with {vgprs} VGPRs only {fitting} work-items fit"))
        .also(place, format!("allocates {vgprs}"))
        .help("use smaller work-groups or fewer VGPRs");
    Some(finding)
}
