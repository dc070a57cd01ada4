//! Sums up the entries of many files by target, and finds the bundles that lack code for a GPU.

mod verdict;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Serialize;

pub use self::verdict::{Gap, Verdict};
use super::gpu::{Fit, Gpu};
use super::id::{Id, processor_of};
use super::{Content, Entry, Format};
use crate::diagnostic::Error;
use crate::spec::Processor;

/// The entries that have been seen, by bundle.
///
/// ```
/// use std::path::Path;
///
/// use kdasm::bundle::{self, Census, Sighting};
///
/// let file = bundle::create(&[("hip-amdgcn-amd-amdhsa--gfx90a:xnack+", b"code")], &Default::default())?;
/// let gpus = ["amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-".parse()?];
///
/// let mut census = Census::default();
/// for bundle in bundle::read(&file) {
///     for entry in bundle?.entries() {
///         census.add(Sighting::new(&entry?, Path::new("app"), Path::new(""), &gpus));
///     }
/// }
/// assert_eq!(census.targets()[0].size, 4);
/// assert_eq!(census.verdict(&gpus[0])?.missing[0].reasons, ["gfx90a:xnack+ needs XNACK on"]);
/// # Ok::<(), kdasm::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Census {
    bundles: IndexMap<Identity, Vec<Counted>>,
}

/// What a [`Census`] keeps of an entry. Making it is the work, which threads can share.
#[derive(Debug)]
pub struct Sighting {
    bundle: Identity,
    entry: Counted,
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Identity {
    file: PathBuf,
    member: Option<Vec<u8>>,
    /// `None` for a bare code object.
    index: Option<usize>,
    /// Tells apart the members of an archive that have one name.
    offset: Option<usize>,
}

#[derive(Debug)]
struct Counted {
    file: PathBuf,
    /// `None` for the host's.
    target: Option<String>,
    size: usize,
    content: Content,
    fits: Vec<(Gpu, Vec<Fit>)>,
}

/// How much there is for one target.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TargetTotal {
    /// As the entries spell it, or their triple if they name no processor.
    pub target: String,
    /// The files that have an entry for it.
    pub files: usize,
    /// The bundles that do.
    pub bundles: usize,
    /// The bytes of those entries, once decompressed.
    pub size: usize,
    /// What they hold, as each [`Content`] displays.
    pub contents: Vec<String>,
}

impl Sighting {
    /// An entry of `file`, as it fits the `gpus` that a [verdict](Census::verdict) will be asked for.
    ///
    /// Kpack archives with the same `family`, such as their folder, hold parts of the same bundles.
    pub fn new(entry: &Entry, file: &Path, family: &Path, gpus: &[Gpu]) -> Self {
        let bundle = entry.bundle();
        let is_spread = bundle.format() == Format::Kpack;
        let fits = |gpu: &Gpu| (gpu.clone(), gpu.fits(entry));
        Self {
            bundle: Identity {
                file: if is_spread { family } else { file }.to_owned(),
                member: bundle.member().map(<[u8]>::to_vec),
                index: (bundle.format() != Format::CodeObject).then(|| bundle.index()),
                offset: (!is_spread).then(|| bundle.range().start),
            },
            entry: Counted {
                file: file.to_owned(),
                target: device_target(entry),
                size: entry.bytes().len(),
                content: entry.content(),
                fits: gpus.iter().map(fits).collect(),
            },
        }
    }
}

fn device_target(entry: &Entry) -> Option<String> {
    let id = Id::parse(entry.id());
    match entry.target() {
        _ if id.kind == "host" => None,
        "" if id.is_whole() => Some([id.arch, id.vendor, id.os].join("-")),
        "" => Some(entry.id().to_owned()),
        target => Some(target.to_owned()),
    }
}

impl Census {
    /// Counts one entry.
    pub fn add(&mut self, sighting: Sighting) {
        let entries = self.bundles.entry(sighting.bundle).or_default();
        entries.push(sighting.entry);
    }

    /// The number of bundles. A bare code object is one.
    pub fn bundle_count(&self) -> usize {
        self.bundles.len()
    }

    /// The number of files that hold them.
    pub fn file_count(&self) -> usize {
        let entries = self.bundles.values().flatten();
        let files: HashSet<&Path> = entries.map(|entry| entry.file.as_path()).collect();
        files.len()
    }

    /// The totals, with the older processors first.
    pub fn targets(&self) -> Vec<TargetTotal> {
        let mut by_target: BTreeMap<_, Vec<(usize, &Counted)>> = BTreeMap::new();
        for (bundle, entries) in self.bundles.values().enumerate() {
            for entry in entries {
                if let Some(target) = &entry.target {
                    let same = by_target.entry(rank(target)).or_default();
                    same.push((bundle, entry));
                }
            }
        }
        let totals = by_target.iter();
        totals
            .map(|((_, target), entries)| total(target, entries))
            .collect()
    }

    /// Whether every bundle has code for one of the GPUs that the sightings were made with.
    ///
    /// It fails for a processor that neither kdasm nor any entry knows, which is likely mistyped.
    pub fn verdict(&self, gpu: &Gpu) -> Result<Verdict, Error> {
        let entries = self.bundles.values().flatten();
        let mut targets = entries.filter_map(|entry| entry.target.as_deref());
        if !targets.any(|target| gpu.is_processor_of(target)) {
            gpu.require_known()?;
        }
        Ok(Verdict::of(self, gpu))
    }
}

/// Sorts gfx90a before gfx1030, and what kdasm does not know last.
fn rank(target: &str) -> ([u32; 3], &str) {
    let processor = Processor::find(processor_of(target));
    (processor.map_or([u32::MAX; 3], |known| known.isa), target)
}

/// Each entry comes with the number of its bundle.
fn total(target: &str, entries: &[(usize, &Counted)]) -> TargetTotal {
    let bundles: HashSet<usize> = entries.iter().map(|(bundle, _)| *bundle).collect();
    let entries = || entries.iter().map(|(_, entry)| entry);
    let files: HashSet<&PathBuf> = entries().map(|entry| &entry.file).collect();
    let contents: BTreeSet<Content> = entries().map(|entry| entry.content).collect();
    TargetTotal {
        target: target.to_owned(),
        files: files.len(),
        bundles: bundles.len(),
        size: entries().map(|entry| entry.size).sum(),
        contents: contents.iter().map(Content::to_string).collect(),
    }
}
