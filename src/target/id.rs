//! Triples and target ids as text.

use std::borrow::Cow;
use std::fmt;

use crate::diagnostic::{Error, ErrorKind};
use crate::spec::{Behaviour, Feature, Os, Processor, Release};
use crate::text::{NEWER_KDASM, shown, suggestion};

/// An `amdgcn` or `amdgpu` triple.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Triple {
    /// What follows `amdgpu`, such as `9.42`. `None` for `amdgcn`.
    pub subarch: Option<String>,
    vendor: String,
    pub os: Os,
    environment: String,
}

impl Triple {
    pub fn of(os: Os) -> Self {
        let vendor = if os == Os::Unknown { "unknown" } else { "amd" };
        Self {
            subarch: None,
            vendor: vendor.to_owned(),
            os,
            environment: String::new(),
        }
    }

    pub fn parse(text: &str) -> Result<Self, Error> {
        let refusal = || {
            ErrorKind::Invalid.about(format!(
                "`{}` is no AMDGPU triple, such as amdgcn-amd-amdhsa",
                shown(text)
            ))
        };
        let mut parts = text.split('-');
        let architecture = parts.next().unwrap_or_default();
        let subarch = architecture.strip_prefix("amdgpu");
        let is_plain = |part: &str| part.bytes().all(|byte| byte.is_ascii_alphanumeric());
        if (architecture != "amdgcn" && subarch.is_none()) || !parts.clone().all(is_plain) {
            return Err(refusal());
        }
        if let Some(version) = subarch.filter(|version| !version.is_empty())
            && Processor::from_subarch(version).is_none()
        {
            return Err(ErrorKind::NotFound.about(format!(
                "no processor has the ISA version `{}`; {NEWER_KDASM}",
                shown(version)
            )));
        }
        let mut part = || {
            parts
                .next()
                .filter(|part| !part.is_empty())
                .unwrap_or("unknown")
        };
        let (vendor, os, environment) = (part().to_owned(), part(), part());
        let os = Os::ALL
            .into_iter()
            .find(|known| known.name() == os)
            .ok_or_else(refusal)?;
        Ok(Self {
            subarch: subarch.map(str::to_owned),
            vendor,
            os,
            environment: environment.replace("unknown", ""),
        })
    }

    /// Splits the operand of `.amdgcn_target` into the triple and what follows it.
    pub fn split(text: &str) -> Result<(Self, &str), Error> {
        let fourth_hyphen = text
            .match_indices('-')
            .nth(3)
            .map(|(at, _)| at)
            .ok_or_else(|| {
                ErrorKind::Invalid.about(format!(
                    "`{}` is no target, such as amdgcn-amd-amdhsa--gfx906",
                    shown(text)
                ))
            })?;
        Ok((
            Self::parse(&text[..fourth_hyphen])?,
            &text[fourth_hyphen + 1..],
        ))
    }

    /// The processor that it stands for if nothing else names one.
    pub fn processor(&self) -> Option<&'static Processor> {
        Processor::from_subarch(self.subarch.as_deref()?)
    }

    pub fn least_release(&self) -> Option<Release> {
        let first = Behaviour::TripleHasIsa.releases().first;
        self.subarch.is_some().then_some(first)
    }

    /// Whether its ISA version, if it has one, takes in the processor.
    pub fn covers(&self, processor: &Processor) -> bool {
        let subarch = self.subarch.as_deref();
        subarch.is_none_or(|subarch| processor.is_in_subarch(subarch))
    }

    /// The same triple with `amdgcn`, which every release takes.
    pub fn without_isa(&self) -> Self {
        Self {
            subarch: None,
            ..self.clone()
        }
    }

    /// The triple as a release writes it for a processor.
    pub fn as_written_by(&self, release: Release, processor: &Processor) -> Self {
        let has_isa = release.has(Behaviour::TripleHasIsa);
        Self {
            subarch: has_isa.then(|| processor.subarch.to_owned()),
            ..self.clone()
        }
    }

    /// The operand of `.amdgcn_target`.
    pub fn join(&self, processor: &str) -> String {
        let environment = match (&self.subarch, self.environment.as_str()) {
            (Some(_), "") => "unknown",
            (_, environment) => environment,
        };
        format!("{}-{environment}-{processor}", self.first_three_parts())
    }

    fn first_three_parts(&self) -> String {
        let (vendor, os) = (&self.vendor, self.os.name());
        match &self.subarch {
            Some(subarch) => format!("amdgpu{subarch}-{vendor}-{os}"),
            None => format!("amdgcn-{vendor}-{os}"),
        }
    }
}

impl fmt::Display for Triple {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whole = format!("{}-{}", self.first_three_parts(), self.environment);
        f.write_str(whole.trim_end_matches('-'))
    }
}

/// A processor and its settings; `None` is "any".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TargetId {
    pub processor: &'static Processor,
    pub xnack: Option<bool>,
    pub sramecc: Option<bool>,
}

impl TargetId {
    /// Reads the spelling of v4 and later: `gfx90a:sramecc+:xnack-`.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let mut parts = text.split(':');
        let name = parts.next().unwrap_or_default();
        let processor = Processor::find(name).ok_or_else(|| {
            let hint = suggestion(name.as_bytes(), Processor::all_names());
            ErrorKind::NotFound.about(format!("no processor is called `{}`{hint}", shown(name)))
        })?;
        let mut id = Self::any(processor);
        for part in parts {
            let setting = match part.strip_suffix(['+', '-']) {
                Some("xnack") if processor.has(Feature::Xnack) => &mut id.xnack,
                Some("sramecc") if processor.has(Feature::Sramecc) => &mut id.sramecc,
                _ => {
                    return Err(ErrorKind::Invalid.about(format!(
                        "{} has no setting `{}`",
                        processor.name,
                        shown(part)
                    )));
                }
            };
            *setting = Some(part.ends_with('+'));
        }
        Ok(id)
    }

    /// Reads what follows the triple in a directive. A bare name means something else in each
    /// code object version, so `version` is the one to read it as, if that is settled.
    pub fn parse_stated(text: &str, os: Os, version: Option<u8>) -> Result<Self, Error> {
        if os != Os::Amdhsa || text.contains(':') {
            return Self::parse(text);
        }
        if Self::is_v3_spelling(text) {
            return Self::parse_v3(text);
        }
        match version {
            Some(2) => Self::parse_v2(text),
            Some(3) => Self::parse_v3(text),
            // Only v2 has names such as gfx901.
            _ => Self::parse(text).or_else(|_| Self::parse_v2(text)),
        }
    }

    /// Whether only v3 spells a target like this.
    pub fn is_v3_spelling(text: &str) -> bool {
        text.contains('+') && !text.contains(':')
    }

    /// Reads the spelling of v3, `gfx906+xnack`, in which a feature that is not named is off.
    pub fn parse_v3(text: &str) -> Result<Self, Error> {
        let mut parts = text.split('+');
        let plain = Self::parse(parts.next().unwrap_or_default())?;
        let named: Vec<&str> = parts.collect();
        let setting = |feature: Feature, name: &str| {
            (plain.processor.has(feature) && !named.contains(&name)).then_some(false)
        };
        Ok(Self {
            xnack: setting(Feature::Xnack, "xnack"),
            sramecc: setting(Feature::Sramecc, "sram-ecc"),
            ..plain
        })
    }

    /// Reads the spelling of v2, in which gfx901 is gfx900 with XNACK.
    fn parse_v2(text: &str) -> Result<Self, Error> {
        let digits = |digits: &str| -> Option<[u32; 3]> {
            let numbers: Option<Vec<u32>> =
                digits.chars().map(|digit| digit.to_digit(16)).collect();
            numbers?.try_into().ok()
        };
        text.strip_prefix("gfx")
            .and_then(digits)
            .and_then(Self::from_v2_isa)
            .map_or_else(|| Self::parse(text), Ok)
    }

    /// What the runtime takes a note's ISA version for, old versions included.
    pub fn from_isa_note(isa: [u32; 3]) -> Option<Self> {
        Self::from_v2_isa(isa).or_else(|| Processor::loaded_for_v2_isa(isa).map(Self::any))
    }

    /// With each feature left open.
    pub fn any(processor: &'static Processor) -> Self {
        Self {
            processor,
            xnack: None,
            sramecc: None,
        }
    }

    /// A v2 note cannot tell XNACK on from "any", so it only ever turns it off.
    pub fn from_v2_isa(isa: [u32; 3]) -> Option<Self> {
        let (processor, xnack) = Processor::from_v2_isa(isa)?;
        Some(Self {
            processor,
            xnack: xnack.filter(|is_on| !is_on),
            sramecc: None,
        })
    }

    /// Whether code for this id can run on a device that `request` describes.
    pub fn satisfies(&self, request: &str) -> bool {
        let agree = |ours: Option<bool>, theirs: Option<bool>| {
            ours.is_none() || theirs.is_none() || ours == theirs
        };
        Self::parse(&requested_target(request)).is_ok_and(|wanted| {
            (self.processor == wanted.processor
                || self.processor.members.contains(&wanted.processor.name))
                && agree(self.xnack, wanted.xnack)
                && agree(self.sramecc, wanted.sramecc)
        })
    }
}

impl fmt::Display for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.processor.name)?;
        for (name, setting) in [("sramecc", self.sramecc), ("xnack", self.xnack)] {
            if let Some(is_on) = setting {
                write!(f, ":{name}{}", sign(is_on))?;
            }
        }
        Ok(())
    }
}

/// The target id in a GPU's name. rocminfo puts the triple first, and once had the spelling of v3.
pub(crate) fn requested_target(name: &str) -> Cow<'_, str> {
    let name = name.trim();
    let target = Triple::split(name).map_or(name, |(_, target)| target);
    let is_v3_feature = |name: &str| ["xnack", "sram-ecc"].contains(&name);
    if TargetId::is_v3_spelling(target)
        && target.split('+').skip(1).all(is_v3_feature)
        && let Ok(id) = TargetId::parse_v3(target)
    {
        // `parse_v3` leaves a named feature open, but a GPU has it on.
        let [xnack, sramecc] = [id.xnack, id.sramecc].map(|setting| setting.is_none());
        return TargetId::pinned(id.processor, xnack, sramecc)
            .to_string()
            .into();
    }
    target.into()
}

pub(super) fn sign(is_on: bool) -> char {
    if is_on { '+' } else { '-' }
}
