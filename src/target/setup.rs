//! Turns what the options and the file say so far into one target and one release.

use super::{Target, TargetId, Triple};
use crate::spec::{Behaviour, Dialect, Feature, Os, PROCESSORS, Processor, Release, Version};

/// What is known about the target. Everything else takes a default.
#[derive(Clone, Debug, Default)]
pub(crate) struct Claims {
    pub triple: Option<Triple>,
    pub processor: Option<&'static Processor>,
    /// What holds for as long as no processor is claimed.
    pub fallback: Option<TargetId>,
    pub xnack: Option<bool>,
    pub sramecc: Option<bool>,
    pub wave32: Option<bool>,
    pub wave64: Option<bool>,
    pub cu_mode: Option<bool>,
    pub tg_split: Option<bool>,
    pub release: Option<Release>,
    /// The first release that has all the syntax seen so far, if that is later than the usual one.
    pub least_release: Option<Release>,
    /// The remaining claims are about the version, strongest first. This is the directive's.
    pub declared_version: Option<u8>,
    pub version: Option<u8>,
    /// What the target's spelling rules out.
    pub least_version: Option<u8>,
    /// What `amdhsa.version` suggests.
    pub likely_version: Option<u8>,
    pub dialect: Option<Dialect>,
}

/// The circumstances of one assembly.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Setup {
    pub triple: Triple,
    pub target: Target,
    pub release: Release,
    /// Whether the release was chosen, so that what it refuses is refused.
    pub is_strict: bool,
}

impl Setup {
    /// Whether to accept syntax that only some releases have.
    pub fn allows(&self, behaviour: Behaviour) -> bool {
        !self.is_strict || self.release.has(behaviour)
    }

    /// The llvm-mc options that select the same target.
    pub fn llvm_options(&self) -> String {
        let version = format!(" --amdhsa-code-object-version={}", self.target.version);
        let version = if self.target.os == Os::Amdhsa {
            &version[..]
        } else {
            ""
        };
        format!(
            "-triple={} {}{version}",
            self.triple,
            self.target.llvm_options()
        )
    }

    /// With the triple that its release writes, which tells a later run the release again.
    pub fn for_its_release(mut self) -> Self {
        let (release, processor) = (self.release, self.target.processor);
        self.triple = self.triple.as_written_by(release, processor);
        self.target.follow(release);
        self
    }

    /// The largest variable that `.amdgpu_lds` takes.
    pub fn most_lds_bytes(&self) -> u64 {
        let Target {
            processor, cu_mode, ..
        } = self.target;
        let is_wgp = processor.is_rdna() && !cu_mode && !processor.has(Feature::CuOnly);
        u64::from(processor.unit_lds_bytes)
            << u32::from(is_wgp && self.allows(Behaviour::WgpDoublesLds))
    }

    /// The operand of `.amdgcn_target`, if the version has a name for the target.
    pub fn target_string(&self) -> Option<String> {
        self.target
            .spelling(self.release)
            .map(|processor| self.triple.join(&processor))
    }
}

impl From<TargetId> for Claims {
    fn from(id: TargetId) -> Self {
        Self {
            processor: Some(id.processor),
            xnack: id.xnack,
            sramecc: id.sramecc,
            ..Self::default()
        }
    }
}

impl Claims {
    pub fn names_wave_size(&self) -> bool {
        self.wave32.is_some() || self.wave64.is_some()
    }

    /// Returns whether the feature is one that matters.
    pub fn set_feature(&mut self, name: &str, is_on: bool) -> bool {
        let setting = match name {
            "xnack" => &mut self.xnack,
            "sramecc" | "sram-ecc" => &mut self.sramecc,
            "wavefrontsize32" => &mut self.wave32,
            "wavefrontsize64" => &mut self.wave64,
            "cumode" => &mut self.cu_mode,
            "tgsplit" => &mut self.tg_split,
            "code-object-v3" => {
                self.version = Some(2 + u8::from(is_on));
                return true;
            }
            _ => return false,
        };
        *setting = Some(is_on);
        true
    }

    /// Takes from what a file says whatever is still open.
    pub fn adopt(&mut self, stated: Self) {
        self.triple = self.triple.take().or(stated.triple);
        self.processor = self.processor.or(stated.processor);
        if self.processor == stated.processor {
            self.xnack = self.xnack.or(stated.xnack);
            self.sramecc = self.sramecc.or(stated.sramecc);
        }
        self.least_release = self.least_release.max(stated.least_release);
        self.declared_version = self.declared_version.or(stated.declared_version);
        self.version = self.version.or(stated.version);
        self.least_version = self.least_version.or(stated.least_version);
        self.likely_version = self.likely_version.or(stated.likely_version);
        self.dialect = self.dialect.or(stated.dialect);
    }

    pub fn has_processor(&self) -> bool {
        self.processor.is_some() || self.fallback.is_some()
    }

    /// Whether later directives can still change the processor or the dialect.
    pub fn is_open(&self) -> bool {
        !self.has_processor() || (self.version.is_none() && self.dialect.is_none())
    }

    /// With no processor claimed, the fallback or else the first one stands in until the file names one.
    pub fn setup(&self) -> Setup {
        if let (None, Some(fallback)) = (self.processor, self.fallback) {
            let mut claims = self.clone();
            claims.adopt(fallback.into());
            return claims.setup();
        }
        let triple = self
            .triple
            .clone()
            .unwrap_or_else(|| Triple::of(Os::Amdhsa));
        let processor = self.processor.unwrap_or(&PROCESSORS[0]);
        let mut target = Target {
            os: triple.os,
            processor,
            xnack: None,
            sramecc: None,
            wave32: false,
            wave64: true,
            cu_mode: self.cu_mode == Some(true),
            tg_split: self.tg_split == Some(true),
            version: self.code_object_version(triple.os, processor),
            has_fixed_xnack: false,
            counts_blocks: false,
            is_v1: false,
            stranger: None,
        };
        let release = self.release.unwrap_or_else(|| self.release_for(&target));
        let setting = |feature: Feature, claimed: Option<bool>, mark: Feature| {
            if !processor.has(feature) {
                return None;
            }
            if claimed.is_some() || release.has(Behaviour::FeaturesCanBeAny) {
                return claimed;
            }
            Some(processor.has(mark) && release.has(Behaviour::FeaturesStartOn))
        };
        target.xnack = setting(Feature::Xnack, self.xnack, Feature::Apu);
        target.sramecc = setting(Feature::Sramecc, self.sramecc, Feature::EccByDefault);
        target.follow(release);
        if processor.is_rdna() {
            target.wave64 = self.wave64.unwrap_or(self.wave32 == Some(false));
            target.wave32 = self
                .wave32
                .unwrap_or(!(target.wave64 && release.has(Behaviour::WaveSizesExclusive)));
        }
        Setup {
            triple,
            target,
            release,
            is_strict: self.release.is_some(),
        }
    }

    /// New syntax selects the release that has it, unless that cannot write the version.
    fn release_for(&self, target: &Target) -> Release {
        let can_write =
            |release: &Release| target.os != Os::Amdhsa || release.writes(target.version);
        let usual = target.usual_release();
        self.least_release
            .filter(can_write)
            .unwrap_or(usual)
            .max(usual)
    }

    fn code_object_version(&self, os: Os, processor: &Processor) -> u8 {
        if let Some(number) = self.declared_version.or(self.version) {
            return number;
        }
        if os != Os::Amdhsa || self.dialect == Some(Dialect::Legacy) {
            return 2;
        }
        let least = self
            .least_version
            .unwrap_or(if self.dialect.is_some() { 3 } else { 2 });
        // Only what the usual release lacks moves a file on to a later one.
        let needed = Some(processor.releases.first).filter(|first| *first > Release::USUAL);
        let needed = needed.max(self.least_release).unwrap_or(Release::FIRST);
        let is_possible = |number: &u8| {
            let release = self
                .release
                .unwrap_or_else(|| Version::usual_release(*number).max(needed));
            *number >= least && release.writes(*number) && processor.releases.first <= release
        };
        let default = self
            .release
            .unwrap_or(Release::USUAL)
            .default_version()
            .max(least);
        let differs = |number: &u8| {
            Version::metadata_minor_of(*number) != Version::metadata_minor_of(default)
        };
        self.likely_version
            .filter(is_possible)
            .filter(differs)
            .unwrap_or(default)
    }
}
