//! The devices that the loader takes code for. Before v4, there is no "any": a feature is on or off.

use super::{Target, TargetId};
use crate::spec::{Feature, Os, Processor, V2Support, first_version_with};

impl Target {
    /// For a code object with this target, and with this ISA version in a note.
    pub(crate) fn as_loaded(&self, isa_note: Option<[u32; 3]>) -> TargetId {
        if self.os != Os::Amdhsa || self.version >= first_version_with::OPEN_FEATURES {
            return self.id();
        }
        match isa_note.and_then(TargetId::of_isa) {
            Some(id) if self.version == 2 => id,
            _ => TargetId::pinned(self.processor, self.may_xnack(), self.may_sramecc()),
        }
    }
}

impl TargetId {
    /// What the loader makes of the ISA version in a v2 note.
    pub fn of_isa(isa: [u32; 3]) -> Option<Self> {
        let (processor, xnack) = Processor::from_v2_isa(isa)?;
        Some(Self::in_v2(processor, xnack == Some(true)))
    }

    /// `xnack` counts only where the stepping can show it.
    pub fn in_v2(processor: &'static Processor, xnack: bool) -> Self {
        let xnack = match processor.xnack_stepping {
            Some(_) => xnack,
            None => processor.v2 == Some(V2Support::WithXnack),
        };
        Self::pinned(processor, xnack, processor.has(Feature::EccByDefault))
    }

    pub fn pinned(processor: &'static Processor, xnack: bool, sramecc: bool) -> Self {
        Self {
            processor,
            xnack: processor.has(Feature::Xnack).then_some(xnack),
            sramecc: processor.has(Feature::Sramecc).then_some(sramecc),
        }
    }
}
