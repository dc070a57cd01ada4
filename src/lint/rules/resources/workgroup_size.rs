use super::{Check, Rule};
use crate::diagnostic::{Code, Finding, Severity};
use crate::model::view::KernelView;
use crate::spec::MAX_WORKGROUP_SIZE;
use crate::spec::descriptor;

pub(super) static RULE: Rule = Rule {
    code: Code {
        name: "workgroup-size",
        severity: Severity::Error,
        summary: "A work-group of the size that the metadata gives cannot be launched.",
    },
    reason: "All waves of a work-group must be resident at once, and they share the VGPRs of one compute \
             unit. The size is the required one, or else the largest that the metadata permits.",
    bad: with_metadata!(with_descriptor!(vgprs: 128, []), vgprs: 128, workgroup: 1024),
    good: with_metadata!(with_descriptor!(vgprs: 128, []), vgprs: 128, workgroup: 512),
    check: Check::Kernel(check),
};

fn check(kernel: &KernelView) -> Option<Box<Finding>> {
    let metadata = kernel.metadata?;
    let largest = metadata.largest_workgroup_size();
    let required = metadata.required_workgroup_size();
    let size = required.or(largest)?;
    let verb = if required.is_some() {
        "requires"
    } else {
        "permits"
    };
    let too_large = |limit: String| {
        let message = format!("{kernel} {verb} work-groups of {}, but {limit}", size.value);
        RULE.code.about(message).also(size.at, "")
    };
    if let Some(largest) = largest
        && size.value > largest.value
    {
        let finding = too_large(format!("permits at most {}", largest.value));
        return Some(finding.also(largest.at, "the limit"));
    }
    if size.value > MAX_WORKGROUP_SIZE {
        let limit = format!("no processor runs more than {MAX_WORKGROUP_SIZE}");
        return Some(too_large(limit));
    }
    let unit = kernel.launch.unit();
    let vgprs = kernel.launch.allocated_vgprs();
    let fitting = unit.waves_for_vgprs(vgprs) * unit.simds() * unit.wave_size();
    let may_split = !kernel.launch.is_header() && kernel.launch.value(descriptor::TG_SPLIT) != 0;
    if size.value <= fitting || may_split {
        return None;
    }
    let place = kernel.place(kernel.vgpr_field());
    let finding = too_large(format!("with {vgprs} VGPRs only {fitting} work-items fit"))
        .also(place, format!("allocates {vgprs}"))
        .help("use smaller work-groups or fewer VGPRs");
    Some(finding)
}
