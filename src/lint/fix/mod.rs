//! Applies fixes, and keeps only those after which the source is no worse.

mod descriptor;
pub(super) mod edits;
mod metadata;
mod omissions;

use rustc_hash::FxHashSet;

pub(super) use omissions::Omissions;

use super::{CheckOptions, Pass};
use crate::diagnostic::{Diagnostics, Severity};
use crate::edit::{self, Edit, Overlay, Rewrite};
use crate::source::{Loader, Source};
use crate::target::Options;

/// One fix can call for another, but no chain is this long.
const PASSES: usize = 32;

/// The shares of a pass's fixes that are tried before it gives up.
const ATTEMPTS: usize = 16;

/// The edits of one finding, which are applied together or not at all.
pub(super) type Fix = Vec<Edit>;

/// The result of [`fix`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fixed {
    /// The files that changed, includes among them. Nothing has been saved.
    pub rewrites: Vec<Rewrite>,
    /// What [`check`](super::check) says of the new text.
    pub diagnostics: Diagnostics,
}

/// Applies the fixes that are certain, until none is left, and checks the result.
/// A [preprocessed](Source::is_preprocessed) source is only checked. One that does not assemble is changed
/// only if all that it lacks are directives of a descriptor or keys of the metadata.
///
/// ```
/// use kdasm::{CheckOptions, NoIncludes, Options, Source};
///
/// let text = r#"
///     .hsa_code_object_isa 8, 0, 3, "AMD", "AMDGPU"
///     .amd_kernel_code_t
///         enable_sgpr_kernarg_segment_ptr = 1
///         user_sgpr_count = 0
///     .end_amd_kernel_code_t
/// "#;
/// let fixed = kdasm::fix(&Source::new("add.s", text), &Options::default(), &NoIncludes, &CheckOptions::default());
/// assert!(String::from_utf8_lossy(fixed.rewrites[0].after.text()).contains("user_sgpr_count = 2"));
/// ```
pub fn fix(source: &Source, options: &Options, loader: &dyn Loader, check: &CheckOptions) -> Fixed {
    fix_unless(source, options, loader, check, &mut |_| false)
}

/// Takes no step after which the rewrites so far are harmful.
fn fix_unless(
    source: &Source,
    options: &Options,
    loader: &dyn Loader,
    check: &CheckOptions,
    is_harmful: &mut dyn FnMut(&[Rewrite]) -> bool,
) -> Fixed {
    let files = Overlay::new(loader);
    let mut pass = Pass::run(source, options, loader, check);
    for _ in 0..PASSES {
        let attempt = |fixes: &[Fix]| {
            let rewrites = edit::apply(&pass.map, fixes.concat());
            if rewrites.is_empty() {
                return None;
            }
            let trial = files.with(&rewrites);
            let next = Pass::run(&trial.current(source), options, &trial, check);
            let is_no_worse = next
                .omissions
                .is_some_and(|left| Some(left) <= pass.omissions);
            (is_no_worse && !is_harmful(&trial.into_rewrites())).then_some((rewrites, next))
        };
        // What is added to the metadata follows from the descriptor, so that is mended first.
        let stages = [&pass.fixes, &pass.additions].map(|fixes| compatible_fixes(&pass, fixes));
        let mut candidates = stages.iter().flat_map(|fixes| shares(fixes));
        let Some((rewrites, next)) = candidates.find_map(attempt) else {
            break;
        };
        files.add(rewrites);
        pass = next;
    }
    Fixed {
        rewrites: files.into_rewrites(),
        diagnostics: pass.findings.resolve(&pass.map),
    }
}

/// Two findings may want the same place changed. The second gets its turn in the next pass.
fn compatible_fixes(pass: &Pass, fixes: &[Fix]) -> Vec<Fix> {
    if pass.map.is_preprocessed() || pass.omissions.is_none() {
        return Vec::new();
    }
    let mut taken = FxHashSet::default();
    let mut compatible = Vec::new();
    for fix in fixes.iter().filter(|fix| !fix.is_empty()) {
        let places = fix.iter().map(|edit| edit.written.start());
        if places.clone().all(|place| !taken.contains(&place)) {
            taken.extend(places);
            compatible.push(fix.clone());
        }
    }
    compatible
}

/// All of the fixes, then each half, and so on, so that one which fails does not hold up the rest.
fn shares(fixes: &[Fix]) -> impl Iterator<Item = &[Fix]> {
    let halve = |size: &usize| (*size > 1).then(|| size.div_ceil(2));
    let sizes = std::iter::successors(Some(fixes.len().max(1)), halve);
    sizes.flat_map(|size| fixes.chunks(size)).take(ATTEMPTS)
}

/// Applies [`fix`] under each of several sets of options in turn. What would mend one and
/// [harm](fix_harms) another is left undone.
pub fn fix_for_all(
    source: &Source,
    combinations: &[Options],
    loader: &dyn Loader,
    check: &CheckOptions,
) -> Vec<Rewrite> {
    fix_sparing(source, combinations, loader, check, |_| false)
}

/// As [`fix_for_all`], and leaves undone what `harms_others` objects to. That is given all the
/// rewrites so far, and may ask [`fix_harms`] about other sources that read the same files.
pub fn fix_sparing(
    source: &Source,
    combinations: &[Options],
    loader: &dyn Loader,
    check: &CheckOptions,
    mut harms_others: impl FnMut(&[Rewrite]) -> bool,
) -> Vec<Rewrite> {
    let files = Overlay::new(loader);
    for (index, options) in combinations.iter().enumerate() {
        let source = files.current(source);
        let mut is_harmful = |rewrites: &[Rewrite]| {
            let mut others = combinations[..index]
                .iter()
                .chain(&combinations[index + 1..]);
            others.any(|other| fix_harms(rewrites, &source, other, &files, check))
                || harms_others(&files.with(rewrites).into_rewrites())
        };
        // One step may do a harm that the next undoes, so the whole is tried first.
        let mut rewrites = fix(&source, options, &files, check).rewrites;
        if !rewrites.is_empty() && is_harmful(&rewrites) {
            rewrites = fix_unless(&source, options, &files, check, &mut is_harmful).rewrites;
        }
        files.add(rewrites);
    }
    files.into_rewrites()
}

/// Whether saving the rewrites would give a source a kind of finding that it does not have now.
pub fn fix_harms(
    rewrites: &[Rewrite],
    source: &Source,
    options: &Options,
    loader: &dyn Loader,
    check: &CheckOptions,
) -> bool {
    let kinds = |files: &Overlay<'_>| -> FxHashSet<(&str, Severity)> {
        let pass = Pass::run(&files.current(source), options, files, check);
        let findings = pass.findings.iter();
        findings
            .map(|finding| (finding.code, finding.severity))
            .collect()
    };
    let saved = Overlay::new(loader);
    !rewrites.is_empty() && !kinds(&saved.with(rewrites)).is_subset(&kinds(&saved))
}
