//! How many waves fit on a SIMD, counted as LLVM counts them.

use std::fmt;

use serde::Serialize;

use crate::spec::{Generation, MAX_WORKGROUP_SIZE, Processor, TRAP_SGPRS};

/// The resource that keeps more waves from fitting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Limiter {
    /// Vector registers, AGPRs included.
    Vgprs,
    /// Scalar registers.
    Sgprs,
    /// Local data share.
    Lds,
    /// Whole work-groups of this size do not fill the compute unit.
    WorkgroupSize,
}

impl fmt::Display for Limiter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Vgprs => "VGPRs",
            Self::Sgprs => "SGPRs",
            Self::Lds => "LDS",
            Self::WorkgroupSize => "work-group size",
        })
    }
}

/// The part of the chip that a work-group must fit in, as one kernel sees it.
#[derive(Clone, Copy)]
pub(crate) struct Unit {
    pub processor: &'static Processor,
    pub is_wave32: bool,
    /// Whether it is a work-group processor: two compute units.
    pub is_wgp: bool,
    /// Whether LDS and SGPRs are rounded up to their blocks, as by LLVM after 22.
    pub counts_blocks: bool,
}

pub(crate) fn waves_for_vgprs(vgprs: u64, block: u64, file: u64, most: u64) -> u64 {
    let allocated = vgprs
        .max(1)
        .checked_next_multiple_of(block)
        .unwrap_or(u64::MAX);
    (file / allocated).max(1).min(most)
}

pub(crate) fn waves_for_sgprs(sgprs: u64, generation: &Generation, most: u64) -> u64 {
    let Some(best) = generation.sgpr_waves else {
        return most;
    };
    let steps_passed = generation.sgpr_steps.partition_point(|&step| step < sgprs);
    best - steps_passed as u64
}

pub(crate) fn waves_for_sgpr_blocks(
    sgprs: u64,
    block: u64,
    for_traps: u64,
    file: u64,
    most: u64,
) -> u64 {
    let own = sgprs.checked_next_multiple_of(block).unwrap_or(u64::MAX);
    waves_for_vgprs(own.saturating_add(for_traps), 1, file, most)
}

impl Unit {
    pub fn wave_size(&self) -> u64 {
        if self.is_wave32 { 32 } else { 64 }
    }

    fn compute_units(&self) -> u64 {
        if self.is_wgp { 2 } else { 1 }
    }

    pub fn simds(&self) -> u64 {
        if self.is_wgp {
            self.compute_units() * self.processor.generation.simds
        } else {
            self.processor.simds
        }
    }

    pub fn waves_for_vgprs(&self, vgprs: u64) -> u64 {
        let scaled = |for_wave64: u32| u64::from(for_wave64) * 64 / self.wave_size();
        waves_for_vgprs(
            vgprs,
            scaled(self.processor.vgpr_block),
            scaled(self.processor.vgprs),
            self.processor.waves.into(),
        )
    }

    pub fn waves_for_sgprs(&self, sgprs: u64) -> u64 {
        let (generation, most) = (self.processor.generation, self.processor.waves.into());
        match (generation.sgpr_file, generation.occupancy_sgpr_block) {
            (Some(file), Some(block)) if self.counts_blocks => {
                waves_for_sgpr_blocks(sgprs, block, TRAP_SGPRS, file, most)
            }
            _ => waves_for_sgprs(sgprs, generation, most),
        }
    }

    /// The most waves per SIMD that work-groups of any size from `least` to `most` reach.
    pub fn waves_for_workgroups(&self, lds_bytes: u64, least: u64, most: u64) -> u64 {
        let slots = u64::from(self.processor.waves) * self.simds();
        let all_lds = u64::from(self.processor.unit_lds_bytes) * self.compute_units();
        let block = if self.counts_blocks {
            self.processor.lds_block
        } else {
            1
        };
        let by_lds = all_lds / lds_bytes.next_multiple_of(block).max(1);
        let barriers = self.processor.generation.barriers * self.compute_units();
        let waves_in = |size: u64| size.clamp(1, MAX_WORKGROUP_SIZE).div_ceil(self.wave_size());
        let groups_of = |waves: u64| {
            // A work-group of one wave takes no barrier.
            let by_slots = if waves == 1 {
                slots
            } else {
                barriers.min(slots / waves)
            };
            by_lds.min(by_slots)
        };
        let (small, large) = (waves_in(least), waves_in(most));
        let waves = (small * groups_of(small)).max(large * groups_of(large));
        waves
            .div_ceil(self.simds())
            .clamp(1, self.processor.waves.into())
    }
}
