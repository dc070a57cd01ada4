//! Chooses the entries to drop, so that a file keeps only the code for some GPUs.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::gpu::{Gpu, SPIRV};
use super::{Bundle, Edit, Entry, Format, read_and_release};
use crate::diagnostic::{Error, ErrorKind};
use crate::text::{listed_briefly, shown};

/// What [`prune`] has decided.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Pruning {
    /// For [`repack`](super::repack).
    pub edits: Vec<Edit>,
    /// For each target that goes, the size of each of its entries, before any compression.
    pub dropped: BTreeMap<String, Vec<usize>>,
    /// What the user may not expect.
    pub warnings: Vec<String>,
}

#[derive(Default)]
struct Survey {
    pruning: Pruning,
    targets: BTreeSet<String>,
    /// The GPUs that some entry is for, by their place in the list.
    served: BTreeSet<usize>,
    /// The bundles that are left with no device code.
    emptied: Vec<String>,
    /// Code objects for other targets that are in no bundle.
    unbundled: usize,
}

/// Plans to drop the entries that run on none of the GPUs, which are named as a [`Gpu`] is.
/// The host's stay, and so does SPIR-V, if `amdgcnspirv` is named or its bundle has nothing
/// else for one of the GPUs.
///
/// It fails if no device code would be left. `release` is as for [`read_and_release`].
///
/// ```
/// use kdasm::bundle;
///
/// let entries = [("hip-amdgcn-amd-amdhsa--gfx906", "old"), ("hip-amdgcn-amd-amdhsa--gfx11-generic", "new")];
/// let file = bundle::create(&entries, &Default::default())?;
///
/// let pruning = bundle::prune(&file, &["gfx1100"], &|_| {})?;
/// assert_eq!(pruning.dropped["gfx906"], [3]);
/// assert!(bundle::repack(&file, &pruning.edits)?.size() < file.len());
/// # Ok::<(), kdasm::Error>(())
/// ```
pub fn prune(
    file: &[u8],
    keep: &[impl AsRef<str>],
    release: &(dyn Fn(Range<usize>) + Sync),
) -> Result<Pruning, Error> {
    let keep = keep.iter().map(|name| Gpu::or_spirv(name.as_ref()));
    let keep = &keep.collect::<Result<Vec<_>, _>>()?;
    let mut survey = Survey::default();
    for bundle in read_and_release(file, release) {
        let bundle = bundle?;
        survey.add(&bundle, keep)?;
        release(bundle.range());
    }
    survey.finish(keep)
}

impl Survey {
    fn add(&mut self, bundle: &Bundle, keep: &[Gpu]) -> Result<(), Error> {
        let mut entries = bundle.entries().collect::<Result<Vec<_>, _>>()?;
        entries.retain(|entry| !entry.target().is_empty());
        let mut is_kept = vec![false; entries.len()];
        for (index, gpu) in keep.iter().enumerate() {
            for row in rows_for(gpu, &entries) {
                is_kept[row] = true;
                self.served.insert(index);
            }
        }
        let is_bundled = !matches!(bundle.format(), Format::CodeObject | Format::Embedded);
        if is_bundled && !entries.is_empty() && !is_kept.contains(&true) {
            self.emptied.push(name_of(bundle));
        }
        for (entry, is_kept) in entries.iter().zip(is_kept) {
            self.targets.insert(entry.target().to_owned());
            if !is_kept && is_bundled {
                let sizes = self.pruning.dropped.entry(entry.target().to_owned());
                sizes.or_default().push(entry.bytes().len());
                self.pruning.edits.push(Edit::remove(entry));
            } else if !is_kept {
                self.unbundled += 1;
            }
        }
        Ok(())
    }

    fn finish(mut self, keep: &[Gpu]) -> Result<Pruning, Error> {
        if self.targets.is_empty() {
            return Err(ErrorKind::NotFound.about("there is no device code in it"));
        }
        let warnings = &mut self.pruning.warnings;
        for (index, gpu) in keep.iter().enumerate() {
            if !self.served.contains(&index) {
                // A mistyped name would cost the code that it was to keep.
                if gpu.to_string() != SPIRV {
                    gpu.require_known()?;
                }
                warnings.push(format!("no entry runs on {gpu}"));
            }
        }
        if self.served.is_empty() {
            let targets = listed_briefly(&self.targets);
            return Err(ErrorKind::NotFound
                .about(format!("no device code would be left; it has {targets}")));
        }
        if self.unbundled > 0 {
            let message = "the code objects that are in no bundle cannot be dropped: the host's \
                           code holds the place of an embedded one, and `ar d` removes a member";
            if self.pruning.edits.is_empty() {
                return Err(ErrorKind::Unsupported.about(message));
            }
            warnings.push(message.to_owned());
        }
        if !self.emptied.is_empty() {
            let bundles = listed_briefly(&self.emptied);
            warnings.push(format!("no device code is left in {bundles}"));
        }
        Ok(self.pruning)
    }
}

fn rows_for(gpu: &Gpu, entries: &[Entry]) -> Vec<usize> {
    let rows_matching = |request: &str| -> Vec<usize> {
        let rows = 0..entries.len();
        rows.filter(|row| entries[*row].matches(request)).collect()
    };
    let mut rows = rows_matching(&gpu.to_string());
    let has_code = |device: &String| !rows_matching(device).is_empty();
    if gpu.require_known().is_ok() && !gpu.devices().iter().all(has_code) {
        rows.extend(rows_matching(SPIRV));
    }
    rows
}

fn name_of(bundle: &Bundle) -> String {
    match bundle.member() {
        Some(member) => format!("bundle {} of {}", bundle.index(), shown(member)),
        None => format!("bundle {}", bundle.index()),
    }
}
