//! The options that describe an input.

use std::path::PathBuf;

use super::{Claims, TargetId, Triple};
use crate::diagnostic::{Error, ErrorKind};
use crate::spec::{Release, VERSIONS, Version};
use crate::text::shown;

/// llvm-mc's options. None is needed where the source says the same.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Such as `amdgcn-amd-amdhsa`, which is the default.
    pub triple: Option<String>,
    /// A processor name or a target id.
    pub mcpu: Option<String>,
    /// The same for a source that names no processor. `mcpu` and the source both come before it.
    pub fallback_mcpu: Option<String>,
    /// Feature settings, each such as `-xnack`, or several with commas between them.
    pub mattr: Vec<String>,
    /// From 2 to 6.
    pub code_object_version: Option<u8>,
    /// The release to follow, refusals included. Without it, every era is accepted.
    pub llvm: Option<Release>,
    /// Folders in which to look for included files.
    pub include_dirs: Vec<PathBuf>,
    /// Symbols to define before the first line.
    pub defsyms: Vec<(String, i64)>,
}

impl Options {
    /// Checks that the triple, the processor, the features and the version are well-formed.
    pub fn validate(&self) -> Result<(), Error> {
        self.claims().map(drop)
    }

    pub(crate) fn claims(&self) -> Result<Claims, Error> {
        let id = self.mcpu.as_deref().map(TargetId::parse).transpose()?;
        let mut claims = id.map(Claims::from).unwrap_or_default();
        let fallback = self.fallback_mcpu.as_deref();
        claims.fallback = fallback.map(TargetId::parse).transpose()?;
        claims.triple = self.triple.as_deref().map(Triple::parse).transpose()?;
        if let Some(triple) = &claims.triple {
            claims.least_release = triple.least_release();
            claims.fallback = triple.processor().map(TargetId::any).or(claims.fallback);
        }
        claims.release = self.llvm;
        for setting in self.features() {
            let is_on = setting.starts_with('+');
            let name = setting.strip_prefix(['+', '-']);
            let name = name.ok_or_else(|| {
                ErrorKind::Invalid.about(format!(
                    "the feature `{}` needs a + or - before it",
                    shown(setting)
                ))
            })?;
            claims.set_feature(name, is_on);
        }
        if let Some(number) = self
            .code_object_version
            .filter(|number| Version::find(*number).is_none())
        {
            let known =
                crate::text::listed(VERSIONS.iter().map(|version| version.number.to_string()));
            return Err(ErrorKind::Unsupported.about(format!(
                "there is no code object v{number}; kdasm knows {known}"
            )));
        }
        claims.version = self.code_object_version.or(claims.version);
        Ok(claims)
    }

    /// The settings that no header, descriptor or note depends on.
    pub(crate) fn idle_features(&self) -> impl Iterator<Item = &str> {
        self.features().filter(|setting| {
            !Claims::default().set_feature(setting.trim_start_matches(['+', '-']), true)
        })
    }

    fn features(&self) -> impl Iterator<Item = &str> {
        self.mattr
            .iter()
            .flat_map(|list| list.split(','))
            .filter(|setting| !setting.is_empty())
    }
}
