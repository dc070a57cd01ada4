//! The orders that `--sort` offers.

use std::cmp::Ordering;

use kdasm::query::Profile;

use super::Row;

/// Names ascend; for the rest, the kernels that need attention come first.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum SortKey {
    Name,
    Vgprs,
    Agprs,
    Sgprs,
    Lds,
    Scratch,
    Kernarg,
    Spills,
    Occupancy,
}

impl SortKey {
    pub fn compare(self, a: &Row, b: &Row) -> Ordering {
        let most_first = |amount: fn(&Profile) -> u64| amount(&b.kernel).cmp(&amount(&a.kernel));
        match self {
            Self::Name => a.name.cmp(&b.name),
            Self::Vgprs => most_first(|kernel| kernel.resources.vgprs.into()),
            Self::Agprs => most_first(|kernel| kernel.resources.agprs.into()),
            Self::Sgprs => most_first(|kernel| kernel.resources.sgprs.into()),
            Self::Lds => most_first(|kernel| kernel.resources.lds_bytes),
            Self::Scratch => most_first(|kernel| kernel.resources.scratch_bytes),
            Self::Kernarg => most_first(|kernel| kernel.resources.kernarg_bytes),
            Self::Spills => most_first(Profile::spills),
            Self::Occupancy => most_first(|kernel| kernel.resources.occupancy.into()).reverse(),
        }
    }

    /// The columns that show the key.
    pub(super) fn headings(self) -> &'static [&'static str] {
        match self {
            Self::Name => &["KERNEL"],
            Self::Vgprs => &["VGPRS"],
            Self::Agprs => &["AGPRS"],
            Self::Sgprs => &["SGPRS"],
            Self::Lds => &["LDS"],
            Self::Scratch => &["SCRATCH"],
            Self::Kernarg => &["KERNARG"],
            Self::Spills => &["V-SPILLS", "S-SPILLS"],
            Self::Occupancy => &["OCCUPANCY"],
        }
    }
}
