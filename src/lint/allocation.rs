//! The registers that a kernel gets, and the values that would give it more.

use crate::model::registers::{SGPR_GRANULE, extra_sgprs, granules};
use crate::model::view::KernelView;
use crate::spec::{Feature, Field, MAX_WORKGROUP_SIZE, descriptor, header};

/// The SGPRs at the top of the allocation that a kernel is known to use.
#[derive(Clone, Copy)]
pub(super) struct Extras {
    pub vcc: bool,
    pub xnack_mask: bool,
    pub flat_scratch: bool,
}

impl Extras {
    pub fn count(self, kernel: &KernelView) -> u64 {
        extra_sgprs(
            kernel.processor(),
            self.vcc,
            self.flat_scratch,
            self.xnack_mask,
        )
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let all = [
            (self.vcc, "VCC"),
            (self.xnack_mask, "the XNACK mask"),
            (self.flat_scratch, "flat scratch"),
        ];
        all.into_iter()
            .filter_map(|(is_used, name)| is_used.then_some(name))
    }
}

impl KernelView<'_> {
    /// The field that decides how many VGPRs are allocated.
    pub(super) fn vgpr_field(&self) -> &'static Field {
        self.launch.row_for(header::GRANULATED_WORKITEM_VGPR_COUNT)
    }

    pub(super) fn sgpr_field(&self) -> &'static Field {
        self.launch.row_for(header::GRANULATED_WAVEFRONT_SGPR_COUNT)
    }

    /// What the VGPR field must be for `count` registers: granules in a header.
    pub(super) fn vgpr_value(&self, count: u64) -> u64 {
        if self.launch.is_header() {
            granules(count, self.launch.vgpr_granule())
        } else {
            count
        }
    }

    /// What the SGPR field must be for `count` registers. A descriptor adds the extras itself.
    pub(super) fn sgpr_value(&self, count: u64, extras: u64) -> u64 {
        if self.launch.is_header() {
            granules(count + extras, SGPR_GRANULE)
        } else {
            count
        }
    }

    /// The VGPRs that the source gets with any granule, or else the allocation.
    pub(super) fn assured_vgprs(&self) -> u64 {
        match self.launch.declared_registers() {
            Some(declared) => declared.next_free_vgpr.max(1).next_multiple_of(4),
            None => self.launch.allocated_vgprs(),
        }
    }

    /// Where the AGPRs start, if they share a file with the VGPRs.
    pub(super) fn first_agpr(&self) -> Option<u64> {
        let is_unified = self.processor().has(Feature::UnifiedVgprs) && !self.launch.is_header();
        is_unified.then(|| self.launch.value(descriptor::ACCUM_OFFSET))
    }

    /// The AGPRs that a wave gets. `None` if the processor has none.
    pub(super) fn allocated_agprs(&self) -> Option<u64> {
        let first = self.first_agpr().unwrap_or(0);
        let has_agprs = self.processor().has(Feature::Agprs);
        has_agprs.then(|| self.launch.allocated_vgprs().saturating_sub(first))
    }

    /// The most work-items of one work-group that there are VGPRs for.
    pub(super) fn largest_workgroup(&self) -> u64 {
        let may_split = !self.launch.is_header() && self.launch.value(descriptor::TG_SPLIT) != 0;
        if may_split {
            return MAX_WORKGROUP_SIZE;
        }
        let unit = self.launch.unit();
        let waves = unit.waves_for_vgprs(self.launch.allocated_vgprs()) * unit.simds();
        MAX_WORKGROUP_SIZE.min(waves * unit.wave_size())
    }

    /// The SGPRs that a wave really gets: a block may be more than one granule.
    pub(super) fn available_sgprs(&self) -> Option<u64> {
        let block = self.processor().generation.sgpr_block?;
        Some(self.launch.allocated_sgprs()?.next_multiple_of(block))
    }

    /// The extras that the code names or the processor always has.
    pub(super) fn certain_extras(&self) -> Extras {
        let used = self.registers();
        let is_architected = self.processor().has(Feature::ArchitectedFlatScratch);
        Extras {
            vcc: used.vcc.is_some(),
            xnack_mask: used.xnack_mask.is_some(),
            flat_scratch: used.flat_scratch.is_some() || is_architected,
        }
    }

    /// Those, and the XNACK mask if the kernel may be replayed.
    pub(super) fn extras(&self) -> Extras {
        // For v2, "any" is only what newer assemblers assume, so the header has the say.
        let is_ruled_out =
            self.launch.is_header() && self.launch.value(header::IS_XNACK_ENABLED) == 0;
        let mut extras = self.certain_extras();
        extras.xnack_mask |= self.target().may_xnack() && !is_ruled_out;
        extras
    }

    pub(super) fn extra_sgprs(&self) -> u64 {
        self.extras().count(self)
    }
}
