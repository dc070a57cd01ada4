//! Lists the files in a folder.

use std::path::{Path, PathBuf};

use ignore::DirEntry;
use indexmap::IndexMap;
use kdasm::printable;

use super::paths::{canonical, is_folder};
use crate::console::Console;

/// The regular files, in order, but for what is hidden, excluded or listed in an ignore file.
pub fn walk(
    folder: &Path,
    is_excluded: impl Fn(&DirEntry) -> bool + Send + Sync + 'static,
    console: &mut Console,
) -> Vec<PathBuf> {
    // In a repository, this keeps the ignore files above its top from counting, as git does.
    let is_in_repository = canonical(folder)
        .ancestors()
        .any(|above| above.join(".git").exists());
    let items = ignore::WalkBuilder::new(folder)
        .require_git(is_in_repository)
        .sort_by_file_name(Ord::cmp)
        .filter_entry(move |item| !is_excluded(item))
        .build();
    readable(items, console)
        .filter(|item| item.file_type().is_some_and(|kind| kind.is_file()))
        .map(DirEntry::into_path)
        .collect()
}

pub struct Listed {
    pub path: PathBuf,
    /// Whether the user named it, and not just its folder.
    pub is_named: bool,
    pub size: usize,
}

/// Replaces each folder with all its files, since binaries tend to be where git ignores them.
///
/// A file that links lead to comes once, under its own name if that is among the paths.
pub fn list_all(paths: &[PathBuf], console: &mut Console) -> Vec<Listed> {
    let mut files: IndexMap<PathBuf, Listed> = IndexMap::new();
    let mut add = |path: PathBuf, is_named: bool| {
        let size = path.metadata().map_or(0, |file| file.len() as usize);
        let file = files.entry(canonical(&path)).or_insert(Listed {
            path: path.clone(),
            is_named,
            size,
        });
        file.is_named |= is_named;
        if file.path.is_symlink() && !path.is_symlink() {
            file.path = path;
        }
    };
    for path in paths {
        if !is_folder(path) {
            add(path.clone(), true);
            continue;
        }
        let items = ignore::WalkBuilder::new(path)
            .standard_filters(false)
            .sort_by_file_name(Ord::cmp)
            .build();
        for item in readable(items, console).filter(|item| item.path().is_file()) {
            add(item.into_path(), false);
        }
    }
    files.into_values().collect()
}

/// Reports the others.
fn readable(items: ignore::Walk, console: &mut Console) -> impl Iterator<Item = DirEntry> {
    items.filter_map(|item| {
        item.map_err(|error| console.error(printable(error.to_string().as_bytes())))
            .ok()
    })
}
