//! Finds the kpack archives that a library refers to, where ROCm's loader looks for them.

use std::collections::{BTreeSet, HashMap};
use std::env;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use kdasm::bundle::{self, KpackReference};
use kdasm::printable;

use crate::console::{Failure, Outcome};
use crate::files;

/// The loader reads these archives in place of those that a library names.
const REPLACEMENTS: &str = "ROCM_KPACK_PATH";
/// The loader reads these archives first.
const ADDITIONS: &str = "ROCM_KPACK_PATH_PREFIX";

/// The regular files that the reference of the library at `path` leads to.
pub fn archives_for(reference: &KpackReference, path: &Path) -> IndexSet<PathBuf> {
    let mut candidates = paths_in(REPLACEMENTS);
    if candidates.is_empty() {
        let library = files::canonical(path);
        let folder = library.parent().unwrap_or(&library);
        candidates = paths_in(ADDITIONS);
        for pattern in &reference.search_paths {
            candidates.extend(for_each_target(folder, pattern));
        }
    }
    let archives = candidates.iter().filter(|path| path.is_file());
    archives.map(|path| files::canonical(path)).collect()
}

fn paths_in(variable: &str) -> Vec<PathBuf> {
    let list = env::var_os(variable).unwrap_or_default();
    let paths = env::split_paths(&list);
    paths.filter(|path| !path.as_os_str().is_empty()).collect()
}

/// The pattern, with each target put in that there is a file or folder for.
fn for_each_target(folder: &Path, pattern: &str) -> BTreeSet<PathBuf> {
    let Some((before, after)) = pattern.split_once(KpackReference::TARGET) else {
        return [folder.join(pattern)].into();
    };
    let name_start = before.rfind('/').map_or(0, |slash| slash + 1);
    let (parent, prefix) = before.split_at(name_start);
    let suffix = after.split('/').next().unwrap_or_default();
    let with_target_of = |name: &str| {
        let target = name.strip_prefix(prefix)?.strip_suffix(suffix)?;
        Some(folder.join([before, target, after].concat()))
    };
    let items = folder.join(parent).read_dir().into_iter().flatten();
    items
        .filter_map(|item| with_target_of(item.ok()?.file_name().to_str()?))
        .collect()
}

/// The numbers of the bundles that some archives have for each library.
#[derive(Default)]
pub struct Holdings(HashMap<Vec<u8>, BTreeSet<usize>>);

impl Holdings {
    /// This reads only the table.
    pub fn add(&mut self, archive: &[u8]) {
        for bundle in bundle::read(archive).flatten() {
            let library = bundle.member().unwrap_or_default().to_vec();
            self.0.entry(library).or_default().insert(bundle.index());
        }
    }

    /// Fails unless each bundle is there that the library called `name` asks for.
    pub fn require(&self, reference: &KpackReference, name: &Path, advice: &str) -> Outcome {
        let library = printable(&reference.library);
        let lack = match self.0.get(&reference.library) {
            None => format!("`{library}`"),
            Some(held) => match reference.bundles.iter().find(|index| !held.contains(index)) {
                Some(index) => format!("bundle {index} of `{library}`"),
                None => return Ok(()),
            },
        };
        let places = printable(reference.search_paths.join(" or ").as_bytes());
        let message = format!(
            "its device code is in kpack archives, and none at {places} has {lack}; {advice}"
        );
        Err(Failure::in_file(name, message))
    }
}
