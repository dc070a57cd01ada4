//! The rows of `launch.toml`.

use super::processor::ProcessorSet;
use super::{Field, Processor, descriptor, header};

include!(concat!(env!("OUT_DIR"), "/launch.rs"));

/// A value that a wave can find in its registers when it starts. The spec describes each column.
#[derive(Debug, PartialEq)]
pub(crate) struct RegisterPreset {
    pub name: &'static str,
    pub field: &'static Field,
    pub from: u64,
    processors: ProcessorSet,
    pub place: Place,
    pub bits: Option<(u32, u32)>,
    pub holds: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// The next user or system SGPRs, as many as the field takes.
    NextSgprs,
    Vgpr(u32),
    Named(&'static str),
}

impl RegisterPreset {
    pub fn is_on(&self, processor: &Processor) -> bool {
        self.processors.contains(processor)
    }
}

/// Where a launch that preloads arguments enters the kernel.
pub(crate) struct SecondEntry {
    pub offset: u64,
    processors: ProcessorSet,
}

impl SecondEntry {
    pub fn is_on(&self, processor: &Processor) -> bool {
        self.processors.contains(processor)
    }
}
