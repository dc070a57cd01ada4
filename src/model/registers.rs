//! From register counts to the granules that the hardware reads, and back.

use crate::spec::{Feature, Input, Processor, descriptor as rows};
use crate::target::Target;

pub(crate) const SGPR_GRANULE: u64 = 8;
const VCC_SGPRS: u64 = 2;

/// The register directives of a descriptor, which its bytes keep only rounded up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Registers {
    pub next_free_vgpr: u64,
    pub next_free_sgpr: u64,
    pub reserve_vcc: bool,
    pub reserve_flat_scratch: bool,
}

pub(crate) fn vgpr_granule(processor: &Processor, is_wave32: bool) -> u64 {
    if is_wave32 {
        2 * processor.vgpr_granule
    } else {
        processor.vgpr_granule
    }
}

/// The value of a granulated field: the granules needed, less one.
pub(crate) fn granules(count: u64, granule: u64) -> u64 {
    count.max(1).div_ceil(granule) - 1
}

/// SGPRs at the top of the allocation. They overlap, so the largest that applies is the total.
pub(crate) fn extra_sgprs(
    processor: &Processor,
    vcc: bool,
    flat_scratch: bool,
    xnack: bool,
) -> u64 {
    let flat_scratch = flat_scratch || processor.has(Feature::ArchitectedFlatScratch);
    let generation = processor.generation;
    if flat_scratch && let Some(count) = generation.flat_scratch_sgprs {
        count
    } else if xnack && let Some(count) = generation.xnack_sgprs {
        count
    } else if vcc {
        VCC_SGPRS
    } else {
        0
    }
}

/// The unified file holds the AGPRs after the VGPRs; separate files are allocated alike.
pub(crate) fn total_vgprs(processor: &Processor, agprs: u64, vgprs: u64) -> u64 {
    if processor.has(Feature::UnifiedVgprs) && agprs > 0 {
        vgprs.div_ceil(4).wrapping_mul(4).wrapping_add(agprs)
    } else {
        vgprs.max(agprs)
    }
}

impl Registers {
    /// The value of the directive that gives `input`.
    pub fn get(&self, input: Input, target: &Target) -> u64 {
        match input {
            Input::Vgprs => self.next_free_vgpr,
            Input::Sgprs => self.next_free_sgpr,
            Input::Vcc => self.reserve_vcc.into(),
            Input::FlatScratch => self.reserve_flat_scratch.into(),
            Input::XnackMask => target.may_xnack().into(),
        }
    }

    pub fn extra_sgprs(&self, target: &Target) -> u64 {
        extra_sgprs(
            target.processor,
            self.reserve_vcc,
            self.reserve_flat_scratch,
            target.may_xnack(),
        )
    }

    /// The highest `next_free_sgpr` that llvm-mc takes with these reservations.
    pub fn most_sgprs(&self, target: &Target) -> u64 {
        let processor = target.processor;
        if processor.is_rdna() {
            rows::NEXT_FREE_SGPR.mask()
        } else if processor.counts_extra_sgprs() {
            u64::from(processor.sgprs) - self.extra_sgprs(target)
        } else {
            processor.sgprs.into()
        }
    }

    /// The value of `granulated_wavefront_sgpr_count`.
    pub fn sgpr_granules(&self, target: &Target) -> u64 {
        let count = match target.processor {
            processor if processor.is_rdna() => 0,
            processor if processor.has(Feature::SgprInitBug) => processor.sgprs.into(),
            _ => self.next_free_sgpr + self.extra_sgprs(target),
        };
        granules(count, SGPR_GRANULE)
    }

    /// The largest counts that fit an allocation, with the default reservations.
    pub fn filling(target: &Target, vgprs: u64, sgprs: u64) -> Self {
        let mut registers = Self {
            next_free_vgpr: vgprs,
            next_free_sgpr: 0,
            reserve_vcc: true,
            reserve_flat_scratch: true,
        };
        if !target.processor.is_rdna() {
            registers.next_free_sgpr = sgprs
                .saturating_sub(registers.extra_sgprs(target))
                .min(registers.most_sgprs(target));
        }
        registers
    }
}
