//! How an ELF header says what the code object is for.

use super::{Claims, Target, TargetId, Triple};
use crate::diagnostic::{Error, ErrorKind};
use crate::spec::{Feature, Os, PROCESSORS, Processor, Version};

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
        use crate::spec::Feature::{Sramecc, Xnack};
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
            if target.processor.has(feature) {
                code as u32
            } else {
                0
            }
        };
        let features = match abi_version {
            0 | 1 => u32::from(target.may_xnack()) | u32::from(target.may_sramecc()) << 1,
            _ => two_bits(Xnack, target.xnack) | two_bits(Sramecc, target.sramecc) << 2,
        };
        let generic = if target.processor.is_generic() && target.version >= 6 {
            GENERIC_VERSION
        } else {
            0
        };
        let flags = u32::from(target.processor.mach) | features << FEATURE_SHIFT | generic;
        Self {
            os_abi: target.os as u8,
            abi_version,
            flags,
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
    pub fn claims(self, isa_note: Option<[u32; 3]>) -> Result<Claims, Error> {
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
        let by_old_stepping = |isa| TargetId::from_v2_isa(Processor::loaded_for_v2_isa(isa)?.isa);
        let by_note =
            isa_note.and_then(|isa| TargetId::from_v2_isa(isa).or_else(|| by_old_stepping(isa)));
        let id = if mach == 0 {
            by_note.or(by_flags)
        } else {
            by_flags.or(by_note)
        }
        .ok_or_else(|| {
            ErrorKind::Unsupported.about(format!(
                "e_flags name processor {mach:#04x}, which this kdasm does not know"
            ))
        })?;
        Ok(Claims {
            triple: Some(Triple::of(os)),
            version: Some(version),
            ..id.into()
        })
    }
}
