//! The registers that a header or descriptor allocates, and those that its launch fills.

use super::Launch;
use super::registers::{SGPR_GRANULE, granules, vgpr_granule};
use crate::spec::{Feature, Field, header};

impl Launch {
    pub(crate) fn is_wave32(&self) -> bool {
        self.target.processor.is_rdna() && self.shared(header::ENABLE_WAVEFRONT_SIZE32) != 0
    }

    pub(crate) fn vgpr_granule(&self) -> u64 {
        vgpr_granule(self.target.processor, self.is_wave32())
    }

    /// The VGPRs that a wave gets. In a unified file, the AGPRs are among them.
    pub(crate) fn allocated_vgprs(&self) -> u64 {
        // Both formats keep the granules in the same bits of RSRC1.
        (header::GRANULATED_WORKITEM_VGPR_COUNT.read(self.encode()) + 1) * self.vgpr_granule()
    }

    /// A wave of 32 lanes has larger granules, but can seldom name more registers.
    pub(crate) fn most_vgprs(&self) -> u64 {
        let processor = self.target.processor;
        let granule = if processor.has(Feature::WideVgprs) {
            self.vgpr_granule()
        } else {
            processor.vgpr_granule
        };
        (header::GRANULATED_WORKITEM_VGPR_COUNT.mask() + 1) * granule
    }

    /// The SGPRs that a wave gets, extras included. `None` where the hardware ignores the count.
    pub(crate) fn allocated_sgprs(&self) -> Option<u64> {
        if self.target.processor.is_rdna() {
            return None;
        }
        let granules = header::GRANULATED_WAVEFRONT_SGPR_COUNT.read(self.encode());
        Some((granules + 1) * SGPR_GRANULE)
    }

    /// Whether a plain count rounds up to exactly the allocation.
    pub(crate) fn allocates_vgprs_for(&self, count: u64) -> bool {
        granules(count, self.vgpr_granule())
            == granules(self.allocated_vgprs(), self.vgpr_granule())
    }

    pub(crate) fn allocates_sgprs_for(&self, count: u64) -> bool {
        self.allocated_sgprs().is_none_or(|allocated| {
            granules(count, SGPR_GRANULE) == granules(allocated, SGPR_GRANULE)
        })
    }

    /// The user SGPRs that the enable bits ask for.
    pub(crate) fn enabled_user_sgprs(&self) -> u64 {
        self.weighted_sum(|field| field.user_sgprs)
    }

    /// The SGPRs that the hardware fills after the user SGPRs.
    pub(crate) fn enabled_system_sgprs(&self) -> u64 {
        self.weighted_sum(|field| field.system_sgprs)
    }

    fn weighted_sum(&self, weight: impl Fn(&Field) -> u64) -> u64 {
        let rows = self
            .rows()
            .iter()
            .filter(|field| weight(field) != 0 && self.has(field));
        rows.map(|field| weight(field) * field.read(self.encode()))
            .sum()
    }
}
