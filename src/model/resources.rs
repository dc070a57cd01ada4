//! What a kernel occupies, in the units that people think in.

use serde::Serialize;

use super::occupancy::{Limiter, Unit};
use super::{KernelMetadata, Launch};
use crate::spec::{Feature, Field, Key, MAX_WORKGROUP_SIZE, descriptor, header};

/// A kernel's registers, memory and occupancy.
///
/// A register count is the one that the source or the metadata gives, if that agrees with the
/// allocation. Otherwise it is the allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Resources {
    /// Vector registers, without the AGPRs.
    pub vgprs: u32,
    /// Accumulation registers.
    pub agprs: u32,
    /// Scalar registers, with VCC and the other extras.
    pub sgprs: u32,
    /// LDS for each work-group, without what the launch adds.
    pub lds_bytes: u64,
    /// Scratch memory for each work-item.
    pub scratch_bytes: u64,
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
}

impl Launch {
    pub(crate) fn unit(&self) -> Unit {
        let processor = self.target.processor;
        Unit {
            processor,
            is_wave32: self.is_wave32(),
            is_wgp: processor.is_rdna() && self.shared(header::ENABLE_WGP_MODE) != 0,
        }
    }

    /// The plain VGPR count, if the block has one.
    fn plain_vgprs(&self) -> Option<u64> {
        if self.is_header() {
            return nonzero(self.value(header::WORKITEM_VGPR_COUNT));
        }
        Some(self.declared_registers()?.next_free_vgpr)
    }

    /// The plain SGPR count with the extras, if the block has one.
    fn plain_sgprs(&self) -> Option<u64> {
        if self.is_header() {
            return nonzero(self.value(header::WAVEFRONT_SGPR_COUNT));
        }
        let declared = self.declared_registers()?;
        Some(declared.next_free_sgpr + declared.extra_sgprs(&self.target))
    }
}

impl Resources {
    pub(super) fn of(launch: &Launch, metadata: Option<KernelMetadata<'_>>) -> Self {
        let stated = |key: &Key| metadata?.map.number(key);
        let stated_for = |field: &Field| stated(field.key?);
        let all_vgprs = all_vgprs(launch, stated_for(header::WORKITEM_VGPR_COUNT));
        let (vgprs, agprs) = split_vgprs(launch, all_vgprs, stated(Key::AGPR_COUNT));
        let sgprs = sgprs(launch, stated_for(header::WAVEFRONT_SGPR_COUNT));
        let lds_bytes = launch.shared(header::WORKGROUP_GROUP_SEGMENT_BYTE_SIZE);
        let kernarg_bytes = nonzero(launch.shared(header::KERNARG_SEGMENT_BYTE_SIZE))
            .or_else(|| stated_for(header::KERNARG_SEGMENT_BYTE_SIZE));

        let unit = launch.unit();
        let max_occupancy = launch.target.processor.waves;
        let (least, most) = workgroup_sizes(metadata);
        let limits = [
            (unit.waves_for_vgprs(all_vgprs), Limiter::Vgprs),
            (unit.waves_for_sgprs(sgprs), Limiter::Sgprs),
            (
                unit.waves_for_workgroups(0, least, most),
                Limiter::WorkgroupSize,
            ),
            (
                unit.waves_for_workgroups(lds_bytes, least, most),
                Limiter::Lds,
            ),
        ];
        let tightest = limits
            .into_iter()
            .filter(|(waves, _)| *waves < max_occupancy.into())
            .min_by_key(|(waves, _)| *waves);
        let narrow = |count: u64| u32::try_from(count).unwrap_or(u32::MAX);
        Self {
            vgprs: narrow(vgprs),
            agprs: narrow(agprs),
            sgprs: narrow(sgprs),
            lds_bytes,
            scratch_bytes: launch.shared(header::WORKITEM_PRIVATE_SEGMENT_BYTE_SIZE),
            kernarg_bytes: kernarg_bytes.unwrap_or(0),
            wave_size: narrow(unit.wave_size()),
            occupancy: tightest.map_or(max_occupancy, |(waves, _)| narrow(waves)),
            max_occupancy,
            limited_by: tightest.map(|(_, limiter)| limiter),
            sgpr_spills: stated(Key::SGPR_SPILL_COUNT),
            vgpr_spills: stated(Key::VGPR_SPILL_COUNT),
        }
    }
}

/// In a unified register file, the AGPRs are among them.
fn all_vgprs(launch: &Launch, stated: Option<u64>) -> u64 {
    let mut counts = launch.plain_vgprs().into_iter().chain(stated);
    let agreeing = counts.find(|count| launch.allocates_vgprs_for(*count));
    agreeing.unwrap_or_else(|| launch.allocated_vgprs())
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

fn sgprs(launch: &Launch, stated: Option<u64>) -> u64 {
    let mut counts = launch.plain_sgprs().into_iter().chain(stated);
    let agreeing = counts.find(|count| launch.allocates_sgprs_for(*count));
    agreeing
        .or(launch.allocated_sgprs())
        .unwrap_or(launch.target.processor.sgprs.into())
}

/// The least and the most work-items that a work-group may have.
fn workgroup_sizes(metadata: Option<KernelMetadata<'_>>) -> (u64, u64) {
    if let Some(required) = metadata.and_then(|metadata| metadata.required_workgroup_size()) {
        return (required.value, required.value);
    }
    let largest = metadata.and_then(|metadata| metadata.largest_workgroup_size());
    (1, largest.map_or(MAX_WORKGROUP_SIZE, |size| size.value))
}

fn nonzero(number: u64) -> Option<u64> {
    (number > 0).then_some(number)
}
