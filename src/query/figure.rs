//! The numbers that people ask about, by the names that expressions and diffs give them.

use super::Profile;
use crate::model::Resource;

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
    VGPRS "vgprs" = |kernel| kernel.resources.get(Resource::Vgprs);
    AGPRS "agprs" = |kernel| kernel.resources.get(Resource::Agprs);
    SGPRS "sgprs" = |kernel| kernel.resources.get(Resource::Sgprs);
    ALLOCATED_VGPRS "allocated_vgprs" = |kernel| kernel.resources.get(Resource::AllocatedVgprs);
    LDS "lds" = |kernel| kernel.resources.get(Resource::LdsBytes);
    SCRATCH "scratch" = |kernel| kernel.resources.get(Resource::ScratchBytes);
    DYNAMIC_STACK "dynamic_stack" = |kernel| kernel.resources.get(Resource::DynamicStack);
    KERNARG "kernarg" = |kernel| kernel.resources.get(Resource::KernargBytes);
    SPILLS "spills" = |kernel| Some(kernel.spills());
    VGPR_SPILLS "vgpr_spills" = |kernel| Some(kernel.resources.vgpr_spills.unwrap_or(0));
    SGPR_SPILLS "sgpr_spills" = |kernel| Some(kernel.resources.sgpr_spills.unwrap_or(0));
    WAVE_SIZE "wave_size" = |kernel| kernel.resources.get(Resource::WaveSize);
    OCCUPANCY "occupancy" = |kernel| kernel.resources.get(Resource::Occupancy);
    MAX_OCCUPANCY "max_occupancy" = |kernel| kernel.resources.get(Resource::MaxOccupancy);
    CODE_SIZE "code_size" = |kernel| kernel.code_size;
}
