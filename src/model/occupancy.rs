//! How many waves fit on a SIMD, counted as LLVM counts them.

use std::fmt;

use serde::Serialize;

use crate::spec::{Feature, Processor};

/// The largest work-group that any processor runs.
pub(crate) const MAX_WORKGROUP_SIZE: u64 = 1024;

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
}

pub(crate) fn waves_for_vgprs(vgprs: u64, block: u64, file: u64, most: u64) -> u64 {
    let allocated = vgprs
        .max(1)
        .checked_next_multiple_of(block)
        .unwrap_or(u64::MAX);
    (file / allocated).max(1).min(most)
}

pub(crate) fn waves_for_sgprs(sgprs: u64, generation: u32, most: u64) -> u64 {
    // Each count is the most that allows one more wave than the next.
    let steps: &[u64] = match generation {
        ..8 => &[48, 56, 64, 72, 80],
        8..10 => &[80, 88, 100],
        _ => return most,
    };
    10 - steps.partition_point(|&step| step < sgprs) as u64
}

impl Unit {
    pub fn wave_size(&self) -> u64 {
        64 >> u32::from(self.is_wave32)
    }

    pub fn simds(&self) -> u64 {
        if self.processor.is_rdna() && !self.is_wgp && !self.processor.has(Feature::CuOnly) {
            2
        } else {
            4
        }
    }

    pub fn waves_for_vgprs(&self, vgprs: u64) -> u64 {
        let scaled = |for_wave64: u32| u64::from(for_wave64) << u32::from(self.is_wave32);
        waves_for_vgprs(
            vgprs,
            scaled(self.processor.vgpr_block),
            scaled(self.processor.vgprs),
            self.processor.waves.into(),
        )
    }

    pub fn waves_for_sgprs(&self, sgprs: u64) -> u64 {
        waves_for_sgprs(
            sgprs,
            self.processor.generation(),
            self.processor.waves.into(),
        )
    }

    /// The most waves per SIMD that work-groups of any size from `least` to `most` reach.
    pub fn waves_for_workgroups(&self, lds_bytes: u64, least: u64, most: u64) -> u64 {
        let slots = u64::from(self.processor.waves) * self.simds();
        let by_lds =
            (u64::from(self.processor.lds_bytes) << u32::from(self.is_wgp)) / lds_bytes.max(1);
        let barriers = 16 << u32::from(self.is_wgp);
        let waves_in = |size: u64| size.clamp(1, MAX_WORKGROUP_SIZE).div_ceil(self.wave_size());
        let groups_of = |waves: u64| {
            by_lds.min(if waves == 1 {
                slots
            } else {
                (slots / waves).min(barriers)
            })
        };
        let (small, large) = (waves_in(least), waves_in(most));
        let waves = (small * groups_of(small)).max(large * groups_of(large));
        waves
            .div_ceil(self.simds())
            .clamp(1, self.processor.waves.into())
    }
}
