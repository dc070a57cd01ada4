use super::{Check, Found, Rule};
use crate::diagnostic::{Code, Severity};
use crate::lint::subject::{Given, Kernel};
use crate::model::KernelMetadata;
use crate::model::occupancy::MAX_WORKGROUP_SIZE;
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

fn check(kernel: &Kernel) -> Option<Found> {
    let entry = kernel.entry?;
    let largest = entry
        .number(".max_flat_workgroup_size")
        .filter(|size| size.value > 0);
    let required = KernelMetadata(entry.node).required_workgroup_size();
    let required = required.map(|value| Given {
        value,
        at: entry.place(".reqd_workgroup_size"),
    });
    let size = required.or(largest)?;
    let verb = if required.is_some() {
        "requires"
    } else {
        "permits"
    };
    let too_large = |limit: String| {
        RULE.code
            .about(format!(
                "{kernel} {verb} work-groups of {}, but {limit}",
                size.value
            ))
            .also(size.at, "")
    };
    if let Some(largest) = largest.filter(|largest| size.value > largest.value) {
        return Some(
            too_large(format!("permits at most {}", largest.value)).also(largest.at, "the limit"),
        );
    }
    if size.value > MAX_WORKGROUP_SIZE {
        return Some(too_large(format!(
            "no processor runs more than {MAX_WORKGROUP_SIZE}"
        )));
    }
    let (unit, vgprs) = (kernel.launch.unit(), kernel.launch.allocated_vgprs());
    let fitting = unit.waves_for_vgprs(vgprs) * unit.simds() * unit.wave_size();
    let may_split = !kernel.launch.is_header() && kernel.launch.value(descriptor::TG_SPLIT) != 0;
    (size.value > fitting && !may_split).then(|| {
        let finding = too_large(format!("with {vgprs} VGPRs only {fitting} work-items fit"));
        finding
            .also(
                kernel.place(kernel.vgpr_row()),
                format!("allocates {vgprs}"),
            )
            .help("use smaller work-groups or fewer VGPRs")
    })
}
