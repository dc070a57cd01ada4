//! The numbers that people ask about, by the names that expressions and diffs give them.

use super::Profile;

#[derive(Debug)]
pub(crate) struct Figure {
    pub name: &'static str,
    /// `None` if the input does not say.
    pub read: fn(&Profile) -> Option<u64>,
}

macro_rules! figures {
    ($($constant:ident $name:literal = $read:expr;)*) => {
        $(pub(crate) static $constant: Figure = Figure { name: $name, read: $read };)*
        pub(crate) static ALL: &[&Figure] = &[$(&$constant),*];
    };
}

figures! {
    VGPRS "vgprs" = |kernel| Some(kernel.resources.vgprs.into());
    AGPRS "agprs" = |kernel| Some(kernel.resources.agprs.into());
    SGPRS "sgprs" = |kernel| Some(kernel.resources.sgprs.into());
    ALLOCATED_VGPRS "allocated_vgprs" = |kernel| Some(kernel.resources.allocated_vgprs.into());
    LDS "lds" = |kernel| Some(kernel.resources.lds_bytes);
    SCRATCH "scratch" = |kernel| Some(kernel.resources.scratch_bytes);
    DYNAMIC_STACK "dynamic_stack" = |kernel| Some(kernel.resources.dynamic_stack.into());
    KERNARG "kernarg" = |kernel| Some(kernel.resources.kernarg_bytes);
    SPILLS "spills" = |kernel| Some(kernel.spills());
    VGPR_SPILLS "vgpr_spills" = |kernel| Some(kernel.resources.vgpr_spills.unwrap_or(0));
    SGPR_SPILLS "sgpr_spills" = |kernel| Some(kernel.resources.sgpr_spills.unwrap_or(0));
    WAVE_SIZE "wave_size" = |kernel| Some(kernel.resources.wave_size.into());
    OCCUPANCY "occupancy" = |kernel| Some(kernel.resources.occupancy.into());
    MAX_OCCUPANCY "max_occupancy" = |kernel| Some(kernel.resources.max_occupancy.into());
    CODE_SIZE "code_size" = |kernel| kernel.code_size;
}
