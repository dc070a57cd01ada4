//! How an ELF header says what the code object is for.

use super::{Claims, Setup, Stranger, Target, TargetId, Triple};
use crate::diagnostic::{Error, ErrorKind};
use crate::spec::{Feature, Os, PROCESSORS, Processor, Release, Version, first_version_with};

const FEATURE_SHIFT: u32 = 8;
const GENERIC_VERSION: u32 = 1 << 24;

/// From v4 on, each feature has two bits, which index this. Zero means that it is not supported.
const SETTINGS: [Option<bool>; 4] = [None, None, Some(false), Some(true)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ElfIdentity {
    pub os_abi: u8,
    pub abi_version: u8,
    pub flags: u32,
}

impl ElfIdentity {
    pub fn of(target: &Target) -> Self {
        use Feature::{Sramecc, Xnack};
        let abi_version = if target.os == Os::Amdhsa {
            target.version - 2
        } else {
            0
        };
        let two_bits = |feature, setting: Option<bool>| {
            let code = SETTINGS
                .iter()
                .rposition(|known| *known == setting)
                .unwrap_or_default();
            if target.can_set(feature) {
                code as u32
            } else {
                0
            }
        };
        let features = match abi_version {
            0 | 1 => {
                u32::from(target.may_xnack() && target.can_set(Xnack))
                    | u32::from(target.may_sramecc()) << 1
            }
            _ => two_bits(Xnack, target.xnack) | two_bits(Sramecc, target.sramecc) << 2,
        };
        let generic = if target.processor.is_generic()
            && target.version >= first_version_with::GENERIC_VERSION
        {
            GENERIC_VERSION
        } else {
            0
        };
        let flags = u32::from(target.processor.mach) | features << FEATURE_SHIFT | generic;
        Self {
            os_abi: target.os as u8,
            abi_version,
            flags: target.stranger.map_or(flags, |stranger| stranger.flags),
        }
    }

    /// A feature that is set although the processor lacks it, so that no loader knows the target.
    pub fn foreign_setting(self, processor: &Processor) -> Option<&'static str> {
        let features = (self.flags >> FEATURE_SHIFT) as usize;
        let (xnack, sramecc) = match self.abi_version {
            // In v2 the loader goes by the ISA note.
            0 => return None,
            1 => (features & 1 != 0, features & 2 != 0),
            _ => (
                SETTINGS[features & 3].is_some(),
                SETTINGS[features >> 2 & 3].is_some(),
            ),
        };
        if xnack && !processor.has(Feature::Xnack) {
            return Some("XNACK");
        }
        (sramecc && !processor.has(Feature::Sramecc)).then_some("SRAMECC")
    }

    /// Early v2 objects name no processor in their flags, so the ISA note stands in.
    /// `stated` is the target string of the metadata.
    pub fn setup(self, isa_note: Option<[u32; 3]>, stated: Option<&str>) -> Result<Setup, Error> {
        let os = Os::ALL.into_iter().find(|os| *os as u8 == self.os_abi);
        let os = os.ok_or_else(|| {
            ErrorKind::Unsupported.about(format!("OS ABI {} is none of AMDGPU's", self.os_abi))
        })?;
        let version = self.abi_version.saturating_add(2);
        if Version::find(version).is_none() {
            return Err(ErrorKind::Unsupported
                .about(format!("code object v{version} is newer than this kdasm")));
        }
        let features = (self.flags >> FEATURE_SHIFT) as usize;
        let (xnack, sramecc) = match version {
            2 | 3 => (
                (features & 1 == 0).then_some(false),
                (features & 2 == 0).then_some(false),
            ),
            _ => (SETTINGS[features & 3], SETTINGS[features >> 2 & 3]),
        };
        let mach = self.flags as u8;
        let by_flags = PROCESSORS.iter().find(|processor| processor.mach == mach);
        let by_flags = by_flags.map(|processor| TargetId {
            processor,
            xnack,
            sramecc,
        });
        let by_note = isa_note.and_then(TargetId::from_isa_note);
        let id = if mach == 0 {
            by_note.or(by_flags)
        } else {
            by_flags.or(by_note)
        };
        let id = id.unwrap_or(TargetId::any(Processor::unknown()));
        let mut triple = Triple::of(os);
        // Where releases differ in the flags, those tell which one wrote them.
        let is_recent = if id.processor.has(Feature::FixedXnack)
            && version >= first_version_with::OPEN_FEATURES
        {
            features & 3 == 0
        } else {
            stated.is_some_and(|target| target.starts_with("amdgpu"))
                || id.processor.releases.first > Release::USUAL
        };
        if is_recent {
            triple = triple.as_written_by(Release::LATEST, id.processor);
        }
        let claims = Claims {
            least_release: triple.least_release(),
            triple: Some(triple),
            version: Some(version),
            ..id.into()
        };
        let mut setup = claims.setup();
        if id.processor == Processor::unknown() {
            let named = stated.and_then(|target| target.split('-').next()?.strip_prefix("amdgpu"));
            let is_plain =
                |text: &&str| text.bytes().all(|b| b == b'.' || b.is_ascii_alphanumeric());
            setup.triple.subarch = named.filter(is_plain).map(str::to_owned);
            setup.target.stranger = Some(Stranger::new(self.flags, stated));
        }
        Ok(setup)
    }
}
