//! Tells the registers that a kernel uses from those that it is given.
//!
//! A compiler that knows a lower occupancy, from LDS or an attribute, pads the allocation until no
//! more waves would fit. The plain count stays that of the code. In a kernel written by hand, a
//! plain count may instead be out of date, and is then passed over.

use super::Launch;
use super::registers::SGPR_GRANULE;
use crate::spec::{Field, header};

/// One register file.
pub(super) struct Usage {
    pub count: u64,
    /// The waves that the allocation leaves room for.
    pub waves: u64,
    /// More than `waves` for a padded allocation, so that what it was padded for is named first.
    pub waves_to_blame: u64,
}

impl Usage {
    /// In a unified register file, the AGPRs are among them.
    pub fn of_vgprs(launch: &Launch, stated: Option<u64>) -> Self {
        let (unit, allocated) = (launch.unit(), launch.allocated_vgprs());
        let waves = unit.waves_for_vgprs(allocated);
        let with_one_granule_less = unit.waves_for_vgprs(allocated - launch.vgpr_granule());
        let may_be_padded = with_one_granule_less > waves;
        let is_exact = |count: u64| launch.allocates_vgprs_for(count);
        let declared = launch.declared_registers();
        let count = stored_counts(launch, header::WORKITEM_VGPR_COUNT, stated)
            .find(|&count| is_exact(count) || (may_be_padded && count < allocated))
            .or(declared.map(|declared| declared.next_free_vgpr))
            .unwrap_or(allocated);
        Self {
            count,
            waves,
            waves_to_blame: if is_exact(count) {
                waves
            } else {
                with_one_granule_less
            },
        }
    }

    /// With the extras. They can be padding only if something else keeps the occupancy down.
    pub fn of_sgprs(launch: &Launch, stated: Option<u64>, may_be_padded: bool) -> Self {
        let (unit, target) = (launch.unit(), &launch.target);
        let allocated = launch.allocated_sgprs();
        let allocated = allocated.unwrap_or(target.processor.sgprs.into());
        let is_exact = |count: u64| launch.allocates_sgprs_for(count);
        let declared = launch
            .declared_registers()
            .map(|declared| declared.next_free_sgpr + declared.extra_sgprs(target));
        let count = stored_counts(launch, header::WAVEFRONT_SGPR_COUNT, stated)
            .find(|&count| is_exact(count) || (may_be_padded && count < allocated))
            .or(declared.filter(|&count| is_exact(count)))
            .unwrap_or(allocated);
        let (given, blamed) = if is_exact(count) {
            (count, count)
        } else {
            (allocated, allocated - SGPR_GRANULE)
        };
        Self {
            count,
            waves: unit.waves_for_sgprs(given),
            waves_to_blame: unit.waves_for_sgprs(blamed),
        }
    }
}

/// The plain counts that a binary has too, so that it gives the same answer as its source.
fn stored_counts(
    launch: &Launch,
    header_field: &'static Field,
    stated: Option<u64>,
) -> impl Iterator<Item = u64> {
    let in_header = launch.is_header().then(|| launch.value(header_field));
    // Where v2 has no count, it has 0.
    let is_given = |count: &u64| *count > 0 || !launch.is_header();
    in_header.into_iter().chain(stated).filter(is_given)
}
