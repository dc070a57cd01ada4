//! What a kernel occupies, in the units that people think in.

use serde::Serialize;

use super::occupancy::{Limiter, Unit};
use super::usage::Usage;
use super::{KernelMetadata, Launch, Resource, ResourceSet};
use crate::spec::{Feature, Field, Key, MAX_WORKGROUP_SIZE, descriptor, header};

/// A kernel's registers, memory and occupancy.
///
/// A register count is what the code uses: the metadata's or the source's count, if the allocation
/// follows from it. Otherwise it is the allocation, which the occupancy is always counted from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Resources {
    /// Vector registers, without the AGPRs.
    pub vgprs: u32,
    /// Accumulation registers.
    pub agprs: u32,
    /// Scalar registers, with VCC and the other extras.
    pub sgprs: u32,
    /// The vector registers that a wave is given. In a unified file, the AGPRs are among them.
    ///
    /// A compiler pads it when LDS or an attribute keeps the occupancy down anyway.
    pub allocated_vgprs: u32,
    /// The scalar registers that a wave is given. `None` from gfx10 on, where it gets them all.
    pub allocated_sgprs: Option<u32>,
    /// LDS for each work-group, without what the launch adds.
    pub lds_bytes: u64,
    /// Scratch memory for each work-item.
    pub scratch_bytes: u64,
    /// Whether the call stack grows past `scratch_bytes` as the kernel runs, as with recursion.
    pub dynamic_stack: bool,
    /// The size of the arguments.
    pub kernarg_bytes: u64,
    /// 32 or 64.
    pub wave_size: u32,
    /// Waves that fit on one SIMD.
    pub occupancy: u32,
    /// Waves that a SIMD of this processor can hold.
    pub max_occupancy: u32,
    /// What keeps the occupancy below the maximum.
    pub limited_by: Option<Limiter>,
    /// SGPRs that the compiler spilled, if the metadata says.
    pub sgpr_spills: Option<u64>,
    /// VGPRs that the compiler spilled, if the metadata says.
    pub vgpr_spills: Option<u64>,
    /// The figures above that mean nothing: they depend on the size of a source's instructions,
    /// or on a processor that is not [known](crate::Target::is_known).
    pub unknown: ResourceSet,
}

impl Launch {
    pub(crate) fn unit(&self) -> Unit {
        let processor = self.target.processor;
        Unit {
            processor,
            is_wave32: self.is_wave32(),
            is_wgp: processor.is_rdna() && self.shared(header::ENABLE_WGP_MODE) != 0,
            counts_blocks: self.target.counts_blocks,
        }
    }
}

impl Resources {
    /// One of the figures, unless it is unknown.
    pub fn get(&self, resource: Resource) -> Option<u64> {
        let value = match resource {
            Resource::Vgprs => self.vgprs.into(),
            Resource::Agprs => self.agprs.into(),
            Resource::Sgprs => self.sgprs.into(),
            Resource::AllocatedVgprs => self.allocated_vgprs.into(),
            Resource::AllocatedSgprs => self.allocated_sgprs?.into(),
            Resource::LdsBytes => self.lds_bytes,
            Resource::ScratchBytes => self.scratch_bytes,
            Resource::DynamicStack => self.dynamic_stack.into(),
            Resource::KernargBytes => self.kernarg_bytes,
            Resource::WaveSize => self.wave_size.into(),
            Resource::Occupancy => self.occupancy.into(),
            Resource::MaxOccupancy => self.max_occupancy.into(),
        };
        (!self.unknown.contains(resource)).then_some(value)
    }

    pub(crate) fn of(launch: &Launch, metadata: Option<KernelMetadata<'_>>) -> Self {
        let stated = |key: &Key| metadata?.map.number(key);
        let stated_for = |field: &Field| stated(field.key?);
        let lds_bytes = launch.shared(header::WORKGROUP_GROUP_SEGMENT_BYTE_SIZE);
        let kernarg_bytes = nonzero(launch.shared(header::KERNARG_SEGMENT_BYTE_SIZE))
            .or_else(|| stated_for(header::KERNARG_SEGMENT_BYTE_SIZE));
        let states_dynamic_stack =
            metadata.is_some_and(|metadata| metadata.map.is_true(Key::USES_DYNAMIC_STACK));

        let unit = launch.unit();
        let max_occupancy = launch.target.processor.waves;
        let (least, most) = workgroup_sizes(metadata);
        let by_size = unit.waves_for_workgroups(0, least, most);
        let by_lds = unit.waves_for_workgroups(lds_bytes, least, most);
        let all_vgprs = Usage::of_vgprs(launch, stated_for(header::WORKITEM_VGPR_COUNT));
        let is_held_back = by_lds.min(all_vgprs.waves) < max_occupancy.into();
        let stated_sgprs = stated_for(header::WAVEFRONT_SGPR_COUNT);
        let sgprs = Usage::of_sgprs(launch, stated_sgprs, is_held_back);
        let (vgprs, agprs) = split_vgprs(launch, all_vgprs.count, stated(Key::AGPR_COUNT));

        let occupancy = by_lds.min(by_size).min(all_vgprs.waves).min(sgprs.waves);
        let limits = [
            (all_vgprs.waves_to_blame, Limiter::Vgprs),
            (sgprs.waves_to_blame, Limiter::Sgprs),
            (by_size, Limiter::WorkgroupSize),
            (by_lds, Limiter::Lds),
        ];
        let tightest = limits.into_iter().min_by_key(|(waves, _)| *waves);
        let unknown = ResourceSet::unknown_in(launch);
        let is_limited = occupancy < max_occupancy.into() && !unknown.contains(Resource::Occupancy);
        let tightest = tightest.filter(|_| is_limited);
        let resources = Self {
            vgprs: narrow(vgprs),
            agprs: narrow(agprs),
            sgprs: narrow(sgprs.count),
            allocated_vgprs: narrow(launch.allocated_vgprs()),
            allocated_sgprs: launch.allocated_sgprs().map(narrow),
            lds_bytes,
            scratch_bytes: launch.shared(header::WORKITEM_PRIVATE_SEGMENT_BYTE_SIZE),
            dynamic_stack: launch.shared(header::IS_DYNAMIC_CALLSTACK) != 0 || states_dynamic_stack,
            kernarg_bytes: kernarg_bytes.unwrap_or(0),
            wave_size: narrow(unit.wave_size()),
            occupancy: narrow(occupancy).min(max_occupancy),
            max_occupancy,
            limited_by: tightest.map(|(_, limiter)| limiter),
            sgpr_spills: stated(Key::SGPR_SPILL_COUNT),
            vgpr_spills: stated(Key::VGPR_SPILL_COUNT),
            unknown,
        };
        if launch.target.is_known() {
            resources
        } else {
            resources.for_unknown_processor(stated)
        }
    }

    /// Without a processor's granules and register files, only the metadata tells of registers.
    fn for_unknown_processor(self, stated: impl Fn(&Key) -> Option<u64>) -> Self {
        use Resource::*;
        let mut unknown = ResourceSet::default();
        unknown.add(ResourceSet::OF_PROCESSOR);
        let mut given = |key: &Key, figure: Resource| {
            unknown.add_if(stated(key).is_none(), &[figure]);
            narrow(stated(key).unwrap_or(0))
        };
        Self {
            vgprs: given(Key::VGPR_COUNT, Vgprs),
            sgprs: given(Key::SGPR_COUNT, Sgprs),
            wave_size: given(Key::WAVEFRONT_SIZE, WaveSize),
            agprs: narrow(stated(Key::AGPR_COUNT).unwrap_or(0)),
            allocated_vgprs: 0,
            allocated_sgprs: None,
            occupancy: 0,
            max_occupancy: 0,
            limited_by: None,
            unknown,
            ..self
        }
    }
}

/// The VGPRs and the AGPRs.
fn split_vgprs(launch: &Launch, all: u64, stated_agprs: Option<u64>) -> (u64, u64) {
    if launch.is_header() || !launch.target.processor.has(Feature::UnifiedVgprs) {
        return (all, stated_agprs.unwrap_or(0));
    }
    let first_agpr = launch.value(descriptor::ACCUM_OFFSET);
    match stated_agprs.unwrap_or(all.saturating_sub(first_agpr)) {
        0 => (all, 0),
        agprs => (first_agpr.min(all), agprs),
    }
}

pub(super) fn narrow(count: u64) -> u32 {
    u32::try_from(count).unwrap_or(u32::MAX)
}

/// The least and the most work-items that a work-group may have.
pub(super) fn workgroup_sizes(metadata: Option<KernelMetadata<'_>>) -> (u64, u64) {
    if let Some(required) = metadata.and_then(|metadata| metadata.required_workgroup_size()) {
        return (required.value, required.value);
    }
    let largest = metadata.and_then(|metadata| metadata.largest_workgroup_size());
    (1, largest.map_or(MAX_WORKGROUP_SIZE, |size| size.value))
}

fn nonzero(number: u64) -> Option<u64> {
    (number > 0).then_some(number)
}
