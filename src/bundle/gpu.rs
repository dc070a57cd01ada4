//! A GPU, and whether an entry has code that runs on it.

use std::fmt;
use std::str::FromStr;

use super::id::{Id, conflict, processor_of, target_satisfies};
use super::{Content, Entry};
use crate::diagnostic::{Error, ErrorKind};
use crate::model::CodeObject;
use crate::model::note::Isa;
use crate::spec::Processor;
use crate::target::{TargetId, requested_target};
use crate::text::shown;

/// The target of SPIR-V, which HIP compiles for whichever GPU it finds.
pub(super) const SPIRV: &str = "amdgcnspirv";

/// A device that code is wanted for.
///
/// It parses from a target id, alone or after its triple, as rocminfo prints it. The processor may
/// be one that this kdasm does not know.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gpu(String);

/// What one entry is to one GPU.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Fit {
    Runs,
    /// The runtime has to compile it first.
    Compiles,
    /// It is for this processor, and does not do for the reason given.
    Near(String),
    Other,
}

impl FromStr for Gpu {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let target = requested_target(text);
        match TargetId::parse(&target) {
            Ok(id) => Ok(Self(id.to_string())),
            Err(error) if error.kind() == ErrorKind::NotFound && may_be_later(&target) => {
                Ok(Self(target.into_owned()))
            }
            Err(error) => Err(error),
        }
    }
}

fn may_be_later(target: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b":+-".contains(&byte);
    let mut settings = target.split(':').skip(1);
    target.starts_with("gfx")
        && target.bytes().all(is_plain)
        && settings.all(|setting| setting.ends_with(['+', '-']))
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Gpu {
    /// A GPU, or the target that stands for any of them.
    pub(super) fn or_spirv(name: &str) -> Result<Self, Error> {
        if name == SPIRV {
            return Ok(Self(name.to_owned()));
        }
        name.parse()
    }

    /// Fails if kdasm does not know the processor, and suggests one.
    pub(super) fn require_known(&self) -> Result<(), Error> {
        TargetId::parse(&self.0).map(drop)
    }

    /// Whether code for `target` runs on this processor, with the right settings.
    pub(super) fn is_processor_of(&self, target: &str) -> bool {
        target_satisfies(processor_of(target), processor_of(&self.0))
    }

    /// A device has each feature on or off. These are the ones that the name allows, off first.
    pub(super) fn devices(&self) -> Vec<String> {
        let Ok(id) = TargetId::parse(&self.0) else {
            return vec![self.0.clone()];
        };
        let settings = [(false, false), (false, true), (true, false), (true, true)];
        let mut devices = Vec::new();
        for (xnack, sramecc) in settings {
            let device = TargetId::pinned(id.processor, xnack, sramecc).to_string();
            if id.satisfies(&device) && !devices.contains(&device) {
                devices.push(device);
            }
        }
        devices
    }

    /// One id that allows just these [`devices`](Self::devices), or else theirs.
    pub(super) fn shortest_names(devices: Vec<String>) -> Vec<String> {
        let Some(first) = devices.first() else {
            return devices;
        };
        let is_shared = |part: &&str| devices.iter().all(|device| device.contains(part));
        let shared: Vec<&str> = first.split(':').filter(is_shared).collect();
        let common = Self(shared.join(":"));
        if common.devices() == devices {
            return vec![common.0];
        }
        devices
    }

    /// What the entry is to each of the [`devices`](Self::devices).
    pub(super) fn fits(&self, entry: &Entry) -> Vec<Fit> {
        let devices = self.devices();
        if entry.target() == SPIRV && entry.content() != Content::Empty {
            return vec![Fit::Compiles; devices.len()];
        }
        if !self.is_processor_of(entry.target()) {
            return vec![Fit::Other; devices.len()];
        }
        let target = shown(entry.target());
        let code = target_of_code(entry);
        let fit = |device: &String| {
            let problem = match &code {
                Ok(code) => mismatch(entry.target(), code, device),
                Err(flaw) => Some(flaw.clone()),
            };
            problem.map_or(Fit::Runs, |problem| {
                Fit::Near(format!("{target} {problem}"))
            })
        };
        devices.iter().map(fit).collect()
    }
}

/// The runtime picks an entry by its label, and the loader then goes by the code.
fn mismatch(label: &str, code: &str, device: &str) -> Option<String> {
    if let Some(setting) = conflict(label, device) {
        return Some(format!("needs {}", in_words(setting)));
    }
    let code_runs = target_satisfies(code, device);
    (!code_runs).then(|| format!("holds code that loads only on {}", shown(code)))
}

/// `xnack+` is `XNACK on`.
fn in_words(setting: &str) -> String {
    let state = if setting.ends_with('+') { "on" } else { "off" };
    let feature = setting.trim_end_matches(['+', '-']).to_uppercase();
    format!("{} {state}", shown(feature))
}

/// What the payload itself is for, or why no device can use it.
fn target_of_code(entry: &Entry) -> Result<String, String> {
    let label = entry.target();
    if Id::parse(entry.id()).plain_kind() == "hip" && has_xnack_first(label) {
        return Err("is an id that HIP does not read, with xnack before sramecc".to_owned());
    }
    // Code for a processor that is newer than this kdasm has to be taken at its word.
    let is_later = Processor::find(processor_of(label)).is_none();
    match entry.content() {
        Content::Empty => Err("is empty".to_owned()),
        Content::CodeObject => match entry.code_object() {
            Ok(object) if is_later && !object.target().is_known() => Ok(label.to_owned()),
            Ok(object) => Ok(as_loaded(&object).to_string()),
            Err(error) if is_later && error.kind() == ErrorKind::Unsupported => {
                Ok(label.to_owned())
            }
            Err(error) => Err(format!("cannot be read ({error})")),
        },
        Content::Elf => Err("holds an ELF file for another machine".to_owned()),
        Content::Data => Err("holds data that is no known kind of code".to_owned()),
        Content::Bitcode | Content::Spirv | Content::Text => Ok(label.to_owned()),
    }
}

fn has_xnack_first(target: &str) -> bool {
    let after_xnack = target.split_once(":xnack").map(|(_, rest)| rest);
    after_xnack.is_some_and(|rest| rest.contains(":sramecc"))
}

pub(super) fn as_loaded(object: &CodeObject) -> TargetId {
    let isa = object.notes().iter().find_map(Isa::decode);
    object.target().as_loaded(isa.map(|isa| isa.version))
}
