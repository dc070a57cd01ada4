//! What a path stands for: a file, or a stream that can only be read or written once.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use crate::console::{Failure, Outcome, shown};

/// As in Linux.
const MOST_LINKS: usize = 40;

pub fn is_standard_stream(path: &Path) -> bool {
    path == "-"
}

/// Whether `path` is `-`, a device, a pipe or an open descriptor, rather than a file.
pub fn is_stream(path: &Path) -> bool {
    file_behind(path).is_none()
}

/// `-` is standard input, even beside a folder of that name.
pub fn is_folder(path: &Path) -> bool {
    !is_standard_stream(path) && path.is_dir()
}

/// What messages call an input.
pub fn name_of(path: &Path) -> &Path {
    if is_standard_stream(path) {
        Path::new("<stdin>")
    } else {
        path
    }
}

/// Refuses to send bytes that are not text to a terminal.
pub fn require_no_terminal(path: &Path) -> Outcome {
    if is_standard_stream(path) && io::stdout().is_terminal() {
        return Err(Failure::usage(
            "the output is binary, and standard output is a terminal; use -o FILE",
        ));
    }
    Ok(())
}

/// Refuses a stream for an option that edits its input.
pub fn require_file(path: &Path, option: &str) -> Outcome {
    let stream = if is_standard_stream(path) {
        "standard input".to_owned()
    } else if is_stream(path) {
        format!("the stream {}", shown(path))
    } else {
        return Ok(());
    };
    Err(Failure::usage(format!(
        "{option} needs a file, not {stream}"
    )))
}

/// The same for all spellings of a path.
pub fn canonical(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// The path from the root, with the links among its folders followed. A file that is a link stays.
pub fn located(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => canonical(folder).join(name),
        _ => canonical(&path),
    }
}

/// A short spelling of a path that is [`located`], for messages.
pub fn from_working_folder(path: &Path) -> PathBuf {
    let mut way_up = PathBuf::new();
    for folder in canonical(Path::new(".")).ancestors() {
        let is_root = folder.parent().is_none();
        match path.strip_prefix(folder) {
            Ok(way_down) if !is_root => return way_up.join(way_down),
            _ => way_up.push(".."),
        }
    }
    path.to_owned()
}

/// Where the symbolic links of `path` end, whether or not a file is there. `None` for a stream.
pub(super) fn file_behind(path: &Path) -> Option<PathBuf> {
    if is_standard_stream(path) {
        return None;
    }
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        if is_descriptor(&path) {
            return None;
        }
        match fs::symlink_metadata(&path) {
            Ok(link) if link.is_symlink() => {
                path = path.parent()?.join(fs::read_link(&path).ok()?);
            }
            Ok(special) if !special.is_file() && !special.is_dir() => return None,
            _ => return Some(path),
        }
    }
    None
}

/// An open descriptor, which `/dev/stdout` leads to, is a stream even if a file is behind it.
fn is_descriptor(path: &Path) -> bool {
    let is_in_system = path.starts_with("/dev") || path.starts_with("/proc");
    is_in_system && path.parent().is_some_and(|folder| folder.ends_with("fd"))
}
