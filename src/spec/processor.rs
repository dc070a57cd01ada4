//! The rows of `processors.toml`.

use super::{Release, Releases};

include!(concat!(env!("OUT_DIR"), "/processors.rs"));

/// The spec describes each column.
#[derive(Debug)]
pub(crate) struct Processor {
    pub index: usize,
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub isa: [u32; 3],
    pub mach: u8,
    pub sgprs: u32,
    pub vgprs: u32,
    pub vgpr_block: u32,
    pub waves: u32,
    pub lds_bytes: u32,
    features: u32,
    pub v2: Option<V2Support>,
    pub xnack_stepping: Option<u32>,
    pub releases: Releases,
    pub members: &'static [&'static str],
}

/// When code object v2 has a name for a processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum V2Support {
    Always,
    WithXnack,
    WithoutXnack,
}

impl Processor {
    pub fn find(name: &str) -> Option<&'static Self> {
        PROCESSORS
            .iter()
            .find(|processor| processor.name == name || processor.aliases.contains(&name))
    }

    pub fn all_names() -> impl Iterator<Item = &'static str> {
        PROCESSORS
            .iter()
            .flat_map(|processor| processor.aliases.iter().copied().chain([processor.name]))
    }

    /// The processor that a v2 note's ISA version stands for, and whether that says XNACK is on.
    pub fn from_v2_isa(isa: [u32; 3]) -> Option<(&'static Self, Option<bool>)> {
        PROCESSORS
            .iter()
            .filter(|processor| !processor.is_generic())
            .find_map(|processor| {
                let shows_xnack = processor.xnack_stepping.is_some();
                match (processor.isa == isa, processor.xnack_isa() == isa) {
                    (true, _) => Some((processor, shows_xnack.then_some(false))),
                    (false, true) => Some((processor, Some(true))),
                    (false, false) => None,
                }
            })
    }

    /// The ISA version of v2 notes, unless XNACK is off.
    pub fn xnack_isa(&self) -> [u32; 3] {
        let [major, minor, stepping] = self.isa;
        [major, minor, self.xnack_stepping.unwrap_or(stepping)]
    }

    /// 9 for gfx906.
    pub fn generation(&self) -> u32 {
        self.isa[0].max(PROCESSORS[0].isa[0])
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features >> feature as u32 & 1 == 1
    }

    /// The name and meaning of each feature that it has.
    pub fn features(&self) -> impl Iterator<Item = (&'static str, &'static str)> + use<> {
        let features = self.features;
        FEATURES
            .iter()
            .enumerate()
            .filter(move |(bit, _)| features >> bit & 1 == 1)
            .map(|(_, row)| *row)
    }

    pub fn is_generic(&self) -> bool {
        !self.members.is_empty()
    }

    /// Whether waves have a choice of 32 lanes, and get all their SGPRs whatever the header says.
    pub fn is_rdna(&self) -> bool {
        self.generation() >= 10
    }
}

impl PartialEq for Processor {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl Eq for Processor {}
