//! What a kernel occupies, in the units that people think in.

use serde::Serialize;

use super::occupancy::{Limiter, MAX_WORKGROUP_SIZE, Unit};
use super::{KernelMetadata, Launch};
use crate::spec::{Feature, Key, descriptor, header};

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

    /// The plain VGPR and SGPR counts, extras included, if the block has any.
    fn plain_counts(&self) -> (Option<u64>, Option<u64>) {
        if self.is_header() {
            let given = |field| Some(self.value(field)).filter(|count| *count > 0);
            return (
                given(header::WORKITEM_VGPR_COUNT),
                given(header::WAVEFRONT_SGPR_COUNT),
            );
        }
        let declared = self.declared_registers();
        declared
            .map(|counts| {
                (
                    counts.next_free_vgpr,
                    counts.next_free_sgpr + counts.extra_sgprs(&self.target),
                )
            })
            .unzip()
    }
}

impl Resources {
    pub(super) fn of(launch: &Launch, metadata: Option<KernelMetadata<'_>>) -> Self {
        let stated = |key: &Key| metadata?.map.number(key);
        let processor = launch.target.processor;
        let (plain_vgprs, plain_sgprs) = launch.plain_counts();
        let vector = [plain_vgprs, stated(Key::VGPR_COUNT)]
            .into_iter()
            .flatten()
            .find(|count| launch.allocates_vgprs_for(*count));
        let scalar = [plain_sgprs, stated(Key::SGPR_COUNT)]
            .into_iter()
            .flatten()
            .find(|count| launch.allocates_sgprs_for(*count));
        let all_vgprs = vector.unwrap_or_else(|| launch.allocated_vgprs());
        let sgprs = scalar
            .or(launch.allocated_sgprs())
            .unwrap_or(processor.sgprs.into());
        let (vgprs, agprs) = if processor.has(Feature::UnifiedVgprs) && !launch.is_header() {
            let agprs = stated(Key::AGPR_COUNT)
                .unwrap_or(all_vgprs.saturating_sub(launch.value(descriptor::ACCUM_OFFSET)));
            (
                if agprs > 0 {
                    launch.value(descriptor::ACCUM_OFFSET).min(all_vgprs)
                } else {
                    all_vgprs
                },
                agprs,
            )
        } else {
            (all_vgprs, stated(Key::AGPR_COUNT).unwrap_or(0))
        };

        let unit = launch.unit();
        let lds_bytes = launch.shared(header::WORKGROUP_GROUP_SEGMENT_BYTE_SIZE);
        let largest = stated(Key::MAX_FLAT_WORKGROUP_SIZE)
            .filter(|size| *size > 0)
            .unwrap_or(MAX_WORKGROUP_SIZE);
        let (least, most) = metadata
            .and_then(|kernel| kernel.required_workgroup_size())
            .map_or((1, largest), |size| (size.value, size.value));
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
            .filter(|(waves, _)| *waves < processor.waves.into())
            .min_by_key(|(waves, _)| *waves);
        let narrow = |count: u64| u32::try_from(count).unwrap_or(u32::MAX);
        let kernarg_bytes =
            Some(launch.shared(header::KERNARG_SEGMENT_BYTE_SIZE)).filter(|size| *size > 0);
        Self {
            vgprs: narrow(vgprs),
            agprs: narrow(agprs),
            sgprs: narrow(sgprs),
            lds_bytes,
            scratch_bytes: launch.shared(header::WORKITEM_PRIVATE_SEGMENT_BYTE_SIZE),
            kernarg_bytes: kernarg_bytes
                .or_else(|| stated(Key::KERNARG_SEGMENT_SIZE))
                .unwrap_or(0),
            wave_size: narrow(unit.wave_size()),
            occupancy: tightest.map_or(processor.waves, |(waves, _)| narrow(waves)),
            max_occupancy: processor.waves,
            limited_by: tightest.map(|(_, limiter)| limiter),
            sgpr_spills: stated(Key::SGPR_SPILL_COUNT),
            vgpr_spills: stated(Key::VGPR_SPILL_COUNT),
        }
    }
}
