//! Lists the files in a folder.

use std::path::{Path, PathBuf};

use ignore::DirEntry;
use kdasm::printable;

use super::paths::canonical;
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
    let mut files = Vec::new();
    for item in items {
        match item {
            Ok(item) if item.file_type().is_some_and(|kind| kind.is_file()) => {
                files.push(item.into_path());
            }
            Ok(_) => {}
            Err(error) => console.error(printable(error.to_string().as_bytes())),
        }
    }
    files
}
