//! Which changes matter most, and what they come to.

use std::fmt;

use serde::Serialize;

use super::Change;
use crate::query::Profile;
use crate::query::figure::{self, Figure};

/// What became of a kernel. The order is that of a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// It needs more of the GPU.
    Worse,
    /// Only the old build has it.
    Removed,
    /// Only the new build has it.
    Added,
    /// It needs as much as before, but differs in a field, an argument or the like.
    Changed,
    /// It needs less of the GPU.
    Better,
    /// Nothing that is compared differs. Instructions are compared only by their size.
    Unchanged,
}

/// The figures that cost time by themselves, the dearest first.
const COSTS: [&Figure; 5] = [
    &figure::VGPR_SPILLS,
    &figure::OCCUPANCY,
    &figure::DYNAMIC_STACK,
    &figure::SCRATCH,
    &figure::SGPR_SPILLS,
];

/// Those that cost time only once they pass a threshold.
const DEMANDS: [&Figure; 5] = [
    &figure::VGPRS,
    &figure::AGPRS,
    &figure::SGPRS,
    &figure::LDS,
    &figure::CODE_SIZE,
];

/// The figures that can get worse, those that matter most first.
pub(super) fn ranked_figures() -> impl Iterator<Item = &'static Figure> {
    COSTS.into_iter().chain(DEMANDS)
}

/// By how much a figure got worse. It is negative if it got better, and 0 if a side lacks it.
fn worsening(figure: &'static Figure, old: &Profile, new: &Profile) -> i128 {
    let (Some(old), Some(new)) = ((figure.read)(old), (figure.read)(new)) else {
        return 0;
    };
    let growth = i128::from(new) - i128::from(old);
    let is_more_better = std::ptr::eq(figure, &figure::OCCUPANCY);
    if is_more_better { -growth } else { growth }
}

/// Of two kernels, the one with the greater harm is the worse off.
pub(super) fn harm(old: &Profile, new: &Profile) -> Vec<(usize, i128)> {
    let figures = ranked_figures().map(|figure| worsening(figure, old, new));
    let weights = (0..COSTS.len() + DEMANDS.len()).rev();
    let weighted = std::iter::zip(weights, figures);
    weighted.filter(|(_, amount)| *amount > 0).collect()
}

/// The costs decide if any has changed. A loss is not made up for by a gain of the same rank.
pub(super) fn verdict(old: &Profile, new: &Profile, changes: &[Change]) -> Verdict {
    if changes.is_empty() {
        return Verdict::Unchanged;
    }
    for rank in [COSTS, DEMANDS] {
        let amounts = rank.map(|figure| worsening(figure, old, new));
        if amounts.iter().any(|amount| *amount > 0) {
            return Verdict::Worse;
        }
        if amounts.iter().any(|amount| *amount < 0) {
            return Verdict::Better;
        }
    }
    Verdict::Changed
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Worse => "worse",
            Self::Removed => "removed",
            Self::Added => "added",
            Self::Changed => "changed",
            Self::Better => "better",
            Self::Unchanged => "unchanged",
        })
    }
}
