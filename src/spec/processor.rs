//! The rows of `processors.toml`.

use super::{Release, Releases, V2Support};

include!(concat!(env!("OUT_DIR"), "/processors.rs"));

/// The spec describes each column.
#[derive(Debug)]
pub(crate) struct Processor {
    pub index: usize,
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub isa: [u32; 3],
    pub generation: &'static Generation,
    pub mach: u8,
    pub sgprs: u32,
    pub vgprs: u32,
    pub vgpr_block: u32,
    pub vgpr_granule: u64,
    pub simds: u64,
    pub waves: u32,
    pub lds_bytes: u32,
    pub unit_lds_bytes: u32,
    pub lds_block: u64,
    pub subarch: &'static str,
    features: u32,
    pub v2: Option<V2Support>,
    pub xnack_stepping: Option<u32>,
    old_stepping: Option<u32>,
    pub releases: Releases,
    pub members: &'static [&'static str],
}

/// What the processors of one major version share. The spec describes each column.
#[derive(Debug)]
pub(crate) struct Generation {
    number: u32,
    pub is_rdna: bool,
    pub simds: u64,
    pub barriers: u64,
    subarch: Option<&'static str>,
    pub sgpr_file: Option<u64>,
    pub sgpr_block: Option<u64>,
    pub occupancy_sgpr_block: Option<u64>,
    pub sgpr_steps: &'static [u64],
    pub sgpr_waves: Option<u64>,
    pub flat_scratch_sgprs: Option<u64>,
    pub xnack_sgprs: Option<u64>,
    pub sgprs_include_extras: bool,
    pub pads_user_sgprs: bool,
    pub prints_xnack_mask: bool,
}

impl Generation {
    /// The generation with this major version, or the known one that is closest to it.
    pub fn nearest(number: u64) -> &'static Self {
        let no_later = GENERATIONS
            .iter()
            .rfind(|row| u64::from(row.number) <= number);
        no_later.unwrap_or(&GENERATIONS[0])
    }
}

/// Stands for a processor that has no row. It has only the fields that every processor has.
static UNKNOWN: Processor = Processor {
    index: PROCESSORS.len(),
    name: "unknown",
    aliases: &[],
    isa: [0; 3],
    mach: 0,
    subarch: "",
    features: 0,
    members: &[],
    ..PROCESSORS[PROCESSORS.len() - 1]
};

impl Processor {
    pub fn unknown() -> &'static Self {
        &UNKNOWN
    }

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

    /// The processor on which ROCr loads a v2 code object with this ISA version.
    pub fn loaded_for_v2_isa(isa: [u32; 3]) -> Option<&'static Self> {
        let mut with_v2 = PROCESSORS.iter().filter(|processor| processor.v2.is_some());
        with_v2.find(|processor| {
            let [major, minor, stepping] = processor.isa;
            let steppings = [
                Some(stepping),
                processor.xnack_stepping,
                processor.old_stepping,
            ];
            isa[..2] == [major, minor] && steppings.contains(&Some(isa[2]))
        })
    }

    /// The processor that a triple stands for when nothing names one.
    pub fn from_subarch(subarch: &str) -> Option<&'static Self> {
        let exact = PROCESSORS.iter().find(|row| row.subarch == subarch);
        exact.or_else(|| PROCESSORS.iter().find(|row| row.is_in_subarch(subarch)))
    }

    /// Whether a triple for this processor can have `subarch` after `amdgpu`.
    pub fn is_in_subarch(&self, subarch: &str) -> bool {
        let is_family = |row: &Self| row.subarch == subarch && row.members.contains(&self.name);
        self.subarch == subarch
            || (self.generation.subarch == Some(subarch) && self.isa[1] == 0)
            || PROCESSORS.iter().any(is_family)
    }

    /// The ISA version of v2 notes, unless XNACK is off.
    pub fn xnack_isa(&self) -> [u32; 3] {
        let [major, minor, stepping] = self.isa;
        [major, minor, self.xnack_stepping.unwrap_or(stepping)]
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

    /// Whether VCC and the other extras count towards its `sgprs`.
    pub fn counts_extra_sgprs(&self) -> bool {
        self.generation.sgprs_include_extras || self.has(Feature::SgprInitBug)
    }

    pub fn is_generic(&self) -> bool {
        !self.members.is_empty()
    }

    /// Whether waves have a choice of 32 lanes, and get all their SGPRs whatever the header says.
    pub fn is_rdna(&self) -> bool {
        self.generation.is_rdna
    }
}

impl PartialEq for Processor {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl Eq for Processor {}

/// The processors that meet a row's `on` condition, with a bit for each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct ProcessorSet(pub u128);

impl ProcessorSet {
    pub fn contains(self, processor: &Processor) -> bool {
        self.0 >> processor.index & 1 == 1
    }
}
