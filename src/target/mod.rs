//! What a code object is for: the OS, the processor, its features and the code object version.

mod elf_identity;
mod id;
mod loaded;
mod options;
mod setup;
mod stranger;

pub(crate) use elf_identity::ElfIdentity;
pub(crate) use id::{TargetId, Triple, requested_target};
pub use options::Options;
pub(crate) use setup::{Claims, Setup};
pub(crate) use stranger::Stranger;

use crate::diagnostic::Error;
use crate::spec::{
    Behaviour, Dialect, Directive, Feature, Field, Os, Preset, Processor, Release, Releases,
    V2Support, Version,
};

/// A processor with its feature settings, and a code object version.
///
/// It displays as a target id, such as `gfx90a:sramecc+:xnack-`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub(crate) os: Os,
    pub(crate) processor: &'static Processor,
    /// `None` is "any", or a processor that lacks the feature.
    pub(crate) xnack: Option<bool>,
    pub(crate) sramecc: Option<bool>,
    /// Before LLVM 19, both wave sizes can be on at once.
    pub(crate) wave32: bool,
    pub(crate) wave64: bool,
    pub(crate) cu_mode: bool,
    pub(crate) tg_split: bool,
    pub(crate) version: u8,
    /// Whether XNACK is always on, and so no part of the target's id.
    pub(crate) has_fixed_xnack: bool,
    /// Whether occupancy is counted as [`Behaviour::OccupancyByBlocks`] says.
    pub(crate) counts_blocks: bool,
    /// Whether a binary's version note says 1. Apart from that, such an object is read as v2.
    pub(crate) is_v1: bool,
    /// What a binary says of a processor that has no row.
    pub(crate) stranger: Option<Stranger>,
}

/// What a target says of a feature that a device can turn on and off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FeatureSetting {
    /// The processor lacks the feature, or cannot turn it off.
    Unsupported,
    /// The code runs with it on or off. Before code object v4, a binary records "on" this way too.
    Any,
    /// The code needs it off.
    Off,
    /// The code needs it on.
    On,
}

impl Target {
    /// The amdhsa target for a processor name or target id, and a code object version.
    ///
    /// ```
    /// let target = kdasm::Target::new("fiji", 2)?;
    /// assert_eq!(target.processor(), "gfx803");
    /// # Ok::<(), kdasm::Error>(())
    /// ```
    pub fn new(id: &str, code_object_version: u8) -> Result<Self, Error> {
        let options = Options {
            mcpu: Some(id.to_owned()),
            code_object_version: Some(code_object_version),
            ..Options::default()
        };
        Ok(options.claims()?.setup().target)
    }

    /// False for a binary whose processor is newer than this kdasm.
    ///
    /// Its kernels have only the fields that all processors share, and the figures of their
    /// metadata. The target still displays as the id that the metadata gives.
    pub fn is_known(&self) -> bool {
        self.stranger.is_none()
    }

    /// The processor's `gfx` name, or `unknown`.
    pub fn processor(&self) -> &'static str {
        self.processor.name
    }

    /// The code object version. Only a binary can have version 1.
    pub fn code_object_version(&self) -> u8 {
        if self.is_v1 { 1 } else { self.version }
    }

    /// The processor's major version, minor version and stepping: `[9, 0, 10]` for gfx90a.
    ///
    /// ```
    /// assert_eq!(kdasm::Target::new("gfx90a", 5)?.isa_version(), [9, 0, 10]);
    /// # Ok::<(), kdasm::Error>(())
    /// ```
    pub fn isa_version(&self) -> [u32; 3] {
        self.processor.isa
    }

    /// What sets the processor apart from others of its generation, under the names that
    /// [`explain`](crate::explain) gives.
    ///
    /// ```
    /// use kdasm::{FeatureSetting, Target};
    ///
    /// let target = Target::new("gfx942:xnack-", 5)?;
    /// assert!(target.features().any(|name| name == "architected_flat_scratch"));
    /// assert_eq!(target.xnack(), FeatureSetting::Off);
    /// assert_eq!(target.sramecc(), FeatureSetting::Any);
    /// # Ok::<(), kdasm::Error>(())
    /// ```
    pub fn features(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.processor.features().map(|(name, _)| name)
    }

    /// Whether the code is for a device that replays memory accesses after a page fault.
    pub fn xnack(&self) -> FeatureSetting {
        self.setting(Feature::Xnack, self.xnack)
    }

    /// Whether the code is for a device that protects its SRAM with ECC.
    pub fn sramecc(&self) -> FeatureSetting {
        self.setting(Feature::Sramecc, self.sramecc)
    }

    /// Whether a target id and an ELF header have a setting for the feature.
    pub(crate) fn can_set(&self, feature: Feature) -> bool {
        self.processor.has(feature) && !(matches!(feature, Feature::Xnack) && self.has_fixed_xnack)
    }

    fn setting(&self, feature: Feature, is_on: Option<bool>) -> FeatureSetting {
        if !self.can_set(feature) {
            return FeatureSetting::Unsupported;
        }
        match is_on {
            None => FeatureSetting::Any,
            Some(false) => FeatureSetting::Off,
            Some(true) => FeatureSetting::On,
        }
    }

    /// The lanes in a wave, 32 or 64, by the options or the processor's default.
    ///
    /// An ELF header does not record it, and each kernel has its own:
    /// [`Resources::wave_size`](crate::Resources::wave_size).
    pub fn wave_size(&self) -> u32 {
        if self.wave32 { 32 } else { 64 }
    }

    /// Whether `request` asks for code like this. See [`bundle::Entry::matches`](crate::bundle::Entry::matches).
    pub fn matches(&self, request: &str) -> bool {
        match &self.stranger {
            Some(stranger) => stranger.satisfies(request),
            None => self.id().satisfies(request),
        }
    }

    pub(crate) fn id(&self) -> TargetId {
        TargetId {
            processor: self.processor,
            xnack: self.xnack,
            sramecc: self.sramecc,
        }
    }

    pub(crate) fn dialect(&self) -> Dialect {
        if self.os == Os::Amdhsa && self.version >= 3 {
            Dialect::Modern
        } else {
            Dialect::Legacy
        }
    }

    /// Whether the directive belongs to this target's dialect and OS.
    pub(crate) fn takes(&self, directive: &Directive) -> bool {
        directive
            .dialect
            .is_none_or(|dialect| dialect == self.dialect())
            && directive.os.is_none_or(|os| os == self.os)
    }

    /// Whether XNACK is on or "any".
    pub(crate) fn may_xnack(&self) -> bool {
        self.processor.has(Feature::Xnack) && self.xnack != Some(false)
    }

    pub(crate) fn may_sramecc(&self) -> bool {
        self.processor.has(Feature::Sramecc) && self.sramecc != Some(false)
    }

    /// Takes on what differs between releases.
    fn follow(&mut self, release: Release) {
        self.has_fixed_xnack =
            self.processor.has(Feature::FixedXnack) && release.has(Behaviour::XnackCanBeFixed);
        self.xnack = self.xnack.filter(|_| !self.has_fixed_xnack);
        self.counts_blocks = release.has(Behaviour::OccupancyByBlocks);
    }

    /// The release to follow when none is chosen: the version's usual one, if it has the processor.
    pub(crate) fn usual_release(&self) -> Release {
        let usual = Version::usual_release(self.version);
        let Releases { first, last } = self.processor.releases;
        if usual < first {
            Release::USUAL.clamp(first, last)
        } else {
            usual
        }
    }

    /// An ISA version as a v2 note stores it. The rule also rewrites one that source spells out.
    pub(crate) fn v2_isa(&self, isa: [u32; 3], release: Release) -> [u32; 3] {
        let applies = self.may_xnack() && release.has(Behaviour::FeaturesCanBeAny);
        match Processor::from_v2_isa(isa) {
            Some((processor, _)) if applies => processor.xnack_isa(),
            _ => isa,
        }
    }

    /// The processor and features as `.amdgcn_target` spells them, if this version can.
    pub(crate) fn spelling(&self, release: Release) -> Option<String> {
        let name = self.processor.name;
        if !self.is_known() {
            return Some(self.to_string());
        }
        // Early releases spelled a processor that v2 has no name for as v3 does.
        let is_early = self.processor.v2.is_none() && !release.has(Behaviour::FeaturesCanBeAny);
        match (self.os, self.version) {
            (Os::Amdhsa, 2) if !is_early => {
                let is_named = match self.processor.v2? {
                    V2Support::Always => true,
                    V2Support::WithXnack => self.may_xnack(),
                    V2Support::WithoutXnack => !self.may_xnack(),
                };
                let [major, minor, stepping] = self.v2_isa(self.processor.isa, release);
                is_named.then(|| format!("gfx{major}{minor}{stepping:x}"))
            }
            (Os::Amdhsa, 2 | 3) => {
                let suffix = |is_on: bool, suffix: &'static str| if is_on { suffix } else { "" };
                Some(
                    [
                        name,
                        suffix(self.may_xnack(), "+xnack"),
                        suffix(self.may_sramecc(), "+sram-ecc"),
                    ]
                    .concat(),
                )
            }
            (Os::Amdhsa, _) => Some(self.to_string()),
            _ => Some(name.to_owned()),
        }
    }

    /// The settings, such as `+xnack`, that LLVM needs beside the processor's name.
    pub(crate) fn llvm_features(&self) -> Vec<String> {
        let is_rdna = self.processor.is_rdna();
        let features = [
            ("sramecc", self.sramecc),
            ("xnack", self.xnack),
            (
                "wavefrontsize32",
                (is_rdna && !self.wave32).then_some(false),
            ),
            ("wavefrontsize64", (is_rdna && self.wave64).then_some(true)),
            ("cumode", self.cu_mode.then_some(true)),
            ("tgsplit", self.tg_split.then_some(true)),
        ];
        let spell =
            |(name, setting): (&str, Option<bool>)| Some(format!("{}{name}", id::sign(setting?)));
        features.into_iter().filter_map(spell).collect()
    }

    /// The llvm-mc options that select this target, apart from the triple and the version.
    pub(crate) fn llvm_options(&self) -> String {
        let features = self.llvm_features();
        let mattr = if features.is_empty() {
            String::new()
        } else {
            format!(" -mattr={}", features.join(","))
        };
        let name = self.stranger.as_ref().map(Stranger::processor);
        format!("-mcpu={}{mattr}", name.unwrap_or(self.processor.name))
    }

    /// The bits that a field holds when source does not set it.
    pub(crate) fn default_of(&self, field: &Field, release: Release) -> u64 {
        if field.is_on(self.processor) {
            self.resolve(field.preset(release)) & field.mask()
        } else {
            0
        }
    }

    pub(crate) fn resolve(&self, preset: Preset) -> u64 {
        match preset {
            Preset::Number(number) => number as u64,
            Preset::IsaMajor => self.processor.isa[0].into(),
            Preset::IsaMinor => self.processor.isa[1].into(),
            Preset::IsaStepping => self.processor.isa[2].into(),
            Preset::Wave32 => self.wave32.into(),
            Preset::WaveSizeLog2 => self.wave_size().ilog2().into(),
            Preset::WgpMode => (!self.cu_mode && !self.processor.has(Feature::CuOnly)).into(),
            Preset::TgSplit => self.tg_split.into(),
            Preset::Xnack => self.may_xnack().into(),
            // Only a whole descriptor knows; with nothing enabled it is zero.
            Preset::EnabledUserSgprs => 0,
        }
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.stranger {
            Some(stranger) => stranger.fmt(f),
            None => self.id().fmt(f),
        }
    }
}
