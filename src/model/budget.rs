//! Each resource of a kernel against its limit, and how much less would gain a wave.

use serde::Serialize;

use super::occupancy::Limiter;
use super::registers::{SGPR_GRANULE, extra_sgprs};
use super::resources::workgroup_sizes;
use super::usage::Usage;
use super::{Kernel, KernelMetadata, Launch, Resource};
use crate::spec::{Field, MAX_WORKGROUP_SIZE, header};

/// One of the resources that decide a kernel's occupancy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Budget {
    /// Which one it is.
    pub resource: Limiter,
    /// Registers, bytes or work-items. In a unified file, the AGPRs count among the VGPRs.
    pub used: u64,
    /// The registers that a wave is given, where the kernel decides that.
    pub allocated: Option<u64>,
    /// The most that any kernel can have on this processor.
    pub limit: u64,
    /// The waves that fit on a SIMD as far as this resource goes.
    pub waves: u64,
    /// The most that lets more waves fit than do now. `None` if this resource is not in the way.
    ///
    /// The occupancy rises once every resource that has such an amount is down to it.
    pub for_more_waves: Option<u64>,
}

impl Budget {
    /// Whether it uses more than the limit. A count of SGPRs that is only rounded up does not.
    pub fn is_exceeded(&self) -> bool {
        let may_be_rounded = self.resource == Limiter::Sgprs && self.allocated == Some(self.used);
        let granule = if may_be_rounded { SGPR_GRANULE } else { 1 };
        self.used > self.limit.next_multiple_of(granule)
    }
}

impl Kernel {
    /// The VGPRs, the SGPRs, the LDS and the work-group size. None if the occupancy is
    /// [unknown](crate::Resources::unknown).
    ///
    /// ```
    /// use kdasm::{Limiter, NoIncludes, Options, Source};
    ///
    /// let source = Source::new("k.s", r#"
    ///     .amdgcn_target "amdgcn-amd-amdhsa--gfx906"
    ///     .amdhsa_kernel k
    ///         .amdhsa_next_free_vgpr 70
    ///         .amdhsa_next_free_sgpr 8
    ///     .end_amdhsa_kernel"#);
    /// let assembly = kdasm::assemble(&source, &Options::default(), &NoIncludes)?;
    ///
    /// let vgprs = assembly.object().kernels()[0].budgets(None)[0];
    /// assert_eq!((vgprs.resource, vgprs.used, vgprs.waves), (Limiter::Vgprs, 70, 3));
    /// assert_eq!(vgprs.for_more_waves, Some(64));
    /// # Ok::<(), kdasm::Diagnostics>(())
    /// ```
    pub fn budgets(&self, metadata: Option<KernelMetadata<'_>>) -> Vec<Budget> {
        let (launch, unit) = (&self.launch, self.launch.unit());
        let resources = self.resources(metadata);
        if resources.unknown.contains(Resource::Occupancy) {
            return Vec::new();
        }
        let goal = Goal {
            waves: u64::from(resources.occupancy) + 1,
            most_waves: resources.max_occupancy.into(),
        };
        let stated = |field: &Field| metadata?.map.number(field.key?);

        let usage = Usage::of_vgprs(launch, stated(header::WORKITEM_VGPR_COUNT));
        let granule = launch.vgpr_granule();
        let waves_for_vgprs = |count: u64| unit.waves_for_vgprs(count.next_multiple_of(granule));
        let vgprs = Budget {
            resource: Limiter::Vgprs,
            used: usage.count,
            allocated: Some(launch.allocated_vgprs()),
            limit: launch.most_vgprs(),
            waves: usage.waves,
            for_more_waves: goal.most_below(launch.allocated_vgprs(), waves_for_vgprs),
        };

        let used = resources.sgprs.into();
        let given = match launch.allocated_sgprs() {
            Some(allocated) if !launch.allocates_sgprs_for(used) => allocated,
            _ => used,
        };
        let sgprs = Budget {
            resource: Limiter::Sgprs,
            used,
            allocated: launch.allocated_sgprs(),
            limit: most_sgprs(launch),
            waves: unit.waves_for_sgprs(given).min(goal.most_waves),
            for_more_waves: goal.most_below(given, |count| unit.waves_for_sgprs(count)),
        };

        let (least, most) = workgroup_sizes(metadata);
        let waves_for =
            |lds_bytes, size: u64| unit.waves_for_workgroups(lds_bytes, least.min(size), size);
        let size = Budget {
            resource: Limiter::WorkgroupSize,
            used: most,
            allocated: None,
            limit: MAX_WORKGROUP_SIZE,
            waves: waves_for(0, most),
            for_more_waves: goal.largest_workgroup_below(most, |size| waves_for(0, size)),
        };

        // Smaller work-groups need more of themselves for as many waves, and so have less LDS each.
        let size_by_then = size.for_more_waves.unwrap_or(most);
        let lds = Budget {
            resource: Limiter::Lds,
            used: resources.lds_bytes,
            allocated: None,
            limit: unit.processor.lds_bytes.into(),
            waves: waves_for(resources.lds_bytes, most),
            for_more_waves: goal
                .most_below(resources.lds_bytes, |bytes| waves_for(bytes, size_by_then)),
        };
        vec![vgprs, sgprs, lds, size]
    }
}

/// The occupancy that is aimed at.
struct Goal {
    waves: u64,
    most_waves: u64,
}

impl Goal {
    fn is_missed_with(&self, waves: u64) -> bool {
        waves < self.waves && self.waves <= self.most_waves
    }

    /// The largest amount that reaches the goal, if `present` does not. More never gives more waves.
    fn most_below(&self, present: u64, waves_for: impl Fn(u64) -> u64) -> Option<u64> {
        if !self.is_missed_with(waves_for(present)) || self.is_missed_with(waves_for(0)) {
            return None;
        }
        let (mut enough, mut too_much) = (0, present);
        while too_much - enough > 1 {
            let middle = enough.midpoint(too_much);
            if self.is_missed_with(waves_for(middle)) {
                too_much = middle;
            } else {
                enough = middle;
            }
        }
        Some(enough)
    }

    /// The same for the size of a work-group, of which a larger one can fit better.
    fn largest_workgroup_below(&self, present: u64, waves_for: impl Fn(u64) -> u64) -> Option<u64> {
        if !self.is_missed_with(waves_for(present)) {
            return None;
        }
        (1..present.min(MAX_WORKGROUP_SIZE)).rfind(|&size| !self.is_missed_with(waves_for(size)))
    }
}

/// With all the extras.
fn most_sgprs(launch: &Launch) -> u64 {
    let processor = launch.target.processor;
    let named = u64::from(processor.sgprs);
    if processor.counts_extra_sgprs() {
        return named;
    }
    named + extra_sgprs(processor, true, true, true)
}
