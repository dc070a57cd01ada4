//! Assembles the original as its own release would.

use bstr::ByteSlice;

use super::stand_in::{undo_ported_includes, undo_ported_targets};
use super::{Failure, Run, Spellings};
use crate::migrate::Changes;
use crate::migrate::names::KernelName;
use crate::source::{Extent, Loader, Source};
use crate::spec::{Action, Behaviour, Directive, Key, PREDEFINED, Release, Version};
use crate::target::Options;

/// The version whose `.amdgcn_target` can read like a later one's.
const PLAIN_TARGET_VERSION: u8 = 3;

pub(in crate::migrate) struct Original {
    pub run: Run,
    /// What it was assembled with.
    pub options: Options,
    /// For a source whose includes are ported already, what makes those fit it again.
    pub stand_ins: Changes,
}

impl Original {
    pub fn assemble(
        source: &Source,
        options: &Options,
        loader: &dyn Loader,
    ) -> Result<Self, Box<Failure>> {
        match Self::with(source, options.clone(), loader, Changes::default()) {
            Ok(original) if original.has_part_left_behind() => {
                let half_ported = Self::half_ported(source, options, loader);
                Ok(half_ported.and_then(Result::ok).unwrap_or(original))
            }
            Ok(original) => Ok(original.as_version_3(source, loader).unwrap_or(original)),
            Err(failure) => Self::in_another_way(source, options, loader, failure),
        }
    }

    /// For a source that does not assemble with the options as they are.
    fn in_another_way(
        source: &Source,
        given: &Options,
        loader: &dyn Loader,
        mut failure: Box<Failure>,
    ) -> Result<Self, Box<Failure>> {
        match Self::half_ported(source, given, loader) {
            Some(Ok(original)) if !original.has_only_marks() => return Ok(original),
            // The source's own mistakes are plainer without those that the ported includes cause.
            Some(Err(own)) if own.error_count() < failure.error_count() => failure = own,
            _ => {}
        }
        Self::of_another_era(source, given, loader)
            .or_else(|| Self::of_early_release(source, given, loader))
            .ok_or(failure)
    }

    pub fn is_half_ported(&self) -> bool {
        !self.stand_ins.rewrites().is_empty()
    }

    fn with(
        source: &Source,
        options: Options,
        loader: &dyn Loader,
        stand_ins: Changes,
    ) -> Result<Self, Box<Failure>> {
        let spellings = Spellings::Updated(options.llvm);
        Ok(Self {
            run: Run::new(source, &options, &stand_ins.over(loader), spellings)?,
            options,
            stand_ins,
        })
    }

    /// The runtime goes by `amdhsa.version`, so that counts where nothing else gives the version.
    fn as_version_3(&self, source: &Source, loader: &dyn Loader) -> Option<Self> {
        let block = self.run.object.metadata_origins.first()?;
        let minor = block.tree.items_of(Key::VERSION).get(1)?.as_u64()?;
        let is_open = self.options.code_object_version.is_none() && !self.states_version();
        let seems_later = self.run.setup().target.version > PLAIN_TARGET_VERSION;
        let says_3 = Version::metadata_minor_of(PLAIN_TARGET_VERSION).map(u64::from) == Some(minor);
        if !(is_open && seems_later && says_3) {
            return None;
        }
        let options = Options {
            code_object_version: Some(PLAIN_TARGET_VERSION),
            ..self.options.clone()
        };
        let whole = Self::with(source, options.clone(), loader, Changes::default());
        whole
            .ok()
            .or_else(|| Self::half_ported(source, &options, loader)?.ok())
    }

    /// The release and the version do not apply to a source that is ported already, nor does a
    /// release that never had the source's version.
    fn of_another_era(source: &Source, given: &Options, loader: &dyn Loader) -> Option<Self> {
        if given.llvm.is_none() && given.code_object_version.is_none() {
            return None;
        }
        let any_era = Options {
            llvm: None,
            code_object_version: None,
            ..given.clone()
        };
        let original = Self::with(source, any_era, loader, Changes::default()).ok()?;
        let version = original.run.setup().target.version;
        let is_later_release = given.llvm.is_some_and(|release| !release.writes(version));
        (original.states_version() || is_later_release).then_some(original)
    }

    /// Only early releases took every processor for v2.
    fn of_early_release(source: &Source, given: &Options, loader: &dyn Loader) -> Option<Self> {
        let last_early = Release::all().rfind(|release| !release.has(Behaviour::FeaturesCanBeAny));
        let options = Options {
            llvm: given.llvm.or(last_early),
            code_object_version: given.code_object_version.or(Some(2)),
            ..given.clone()
        };
        let original = Self::with(source, options, loader, Changes::default()).ok()?;
        original
            .run
            .setup()
            .target
            .processor
            .v2
            .is_none()
            .then_some(original)
    }

    /// `None` if no include has been ported.
    fn half_ported(
        source: &Source,
        given: &Options,
        loader: &dyn Loader,
    ) -> Option<Result<Self, Box<Failure>>> {
        let version = given.code_object_version.unwrap_or(2);
        let stand_ins = match version {
            2 => undo_ported_includes(source, given, loader),
            PLAIN_TARGET_VERSION => undo_ported_targets(source, given, loader),
            _ => return None,
        };
        let options = Options {
            code_object_version: Some(version),
            ..given.clone()
        };
        let has_any = !stand_ins.rewrites().is_empty();
        has_any.then(|| Self::with(source, options, loader, stand_ins))
    }

    /// Whether its version comes from an include, and there is a sign that it was written for v2:
    /// one of v2's symbols, or what a port makes of an included header.
    fn has_part_left_behind(&self) -> bool {
        let files = self.run.map.files();
        let is_included_version = |(row, at): &(&Directive, Extent)| {
            row.action == Action::CodeObjectVersion && at.start() > files[0].1.text().len()
        };
        let mut old_names = PREDEFINED
            .iter()
            .filter_map(|row| row.legacy.filter(|it| Some(*it) != row.modern));
        let is_used = |name: &str| files.iter().any(|(_, file)| file.text().contains_str(name));
        let saved_count = KernelName(Vec::new()).saved_symbol(Key::VGPR_COUNT);
        self.run.trace.directives.iter().any(is_included_version)
            && (old_names.any(is_used) || is_used(&saved_count))
    }

    /// The stand-in for a descriptor that no port has written marks a kernel, but has no header.
    fn has_only_marks(&self) -> bool {
        let trace = &self.run.trace;
        trace.has_run(|action| action == Action::KernelSymbol)
            && !trace.has_run(|action| action == Action::Header)
    }

    fn states_version(&self) -> bool {
        let trace = &self.run.trace;
        trace.has_run(|action| matches!(action, Action::CodeObjectVersion))
    }
}
