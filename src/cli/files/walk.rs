//! Finds the files in folders.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use kdasm::{Severity, printable};

use super::paths::{canonical, is_standard_stream};
use crate::console::{Console, shown};

/// Replaces each folder with its files that have one of the extensions and that no ignore file lists.
pub fn walk(paths: &[PathBuf], extensions: &[&str], console: &mut Console) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in paths {
        if is_standard_stream(path) || !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let inside = files_in(path, extensions, console);
        if inside.is_empty() {
            let wanted = extensions.join(" or .");
            let message = format!("{} holds no .{wanted} file", shown(path));
            console.say(Severity::Warning, message);
        }
        files.extend(inside);
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(canonical(file)));
    files
}

fn files_in(folder: &Path, extensions: &[&str], console: &mut Console) -> Vec<PathBuf> {
    let is_wanted = |item: &ignore::DirEntry| {
        let extension = item.path().extension().unwrap_or_default();
        let is_file = item.file_type().is_some_and(|kind| kind.is_file());
        is_file && extensions.iter().any(|wanted| extension == *wanted)
    };
    let items = ignore::WalkBuilder::new(folder)
        .require_git(false)
        .sort_by_file_name(Ord::cmp)
        .build();
    let mut files = Vec::new();
    for item in items {
        match item {
            Ok(item) if is_wanted(&item) => files.push(item.into_path()),
            Ok(_) => {}
            Err(error) => console.error(printable(error.to_string().as_bytes())),
        }
    }
    files
}
