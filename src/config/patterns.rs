//! Globs for paths.

use std::path::Path;
use std::str::FromStr;

use globset::{GlobBuilder, GlobMatcher};

use crate::diagnostic::{Error, ErrorKind};
use crate::text::shown;

const EVERYTHING: &str = "**";

/// A glob as in `.gitignore`: one with no slash matches at any depth, and a folder stands for all in it.
#[derive(Clone, Debug)]
pub struct Pattern {
    glob: GlobMatcher,
    /// Whether it ends in `/` or `/**`.
    is_for_folders: bool,
}

impl Pattern {
    /// Whether it matches a file's relative path, or a folder on that path.
    pub fn matches(&self, path: &Path) -> bool {
        match path.parent() {
            Some(folder) if self.is_for_folders => self.matches_folder(folder),
            _ => self.matches_folder(path),
        }
    }

    /// The same for a folder's path.
    pub fn matches_folder(&self, path: &Path) -> bool {
        path.ancestors()
            .take_while(|path| path.file_name().is_some())
            .any(|path| self.glob.is_match(path))
    }
}

impl FromStr for Pattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let refusal = |cause: &str| {
            ErrorKind::Invalid.about(format!("the pattern `{}` {cause}", shown(text)))
        };
        if text.is_empty() {
            return Err(refusal("is empty"));
        }
        if text.starts_with('!') {
            return Err(refusal("starts with `!`, but a pattern cannot be negated"));
        }
        if text.split('/').any(|part| part == "..") {
            return Err(refusal("has `..`, but only paths below can match"));
        }
        let from_top = from_top(text);
        let glob = GlobBuilder::new(&from_top)
            .literal_separator(true)
            .build()
            .map_err(|error| refusal(&format!("is wrong: {}", shown(error.kind().to_string()))))?;
        let ends_in_folder = text.ends_with('/') || text.ends_with("/**");
        Ok(Self {
            glob: glob.compile_matcher(),
            is_for_folders: ends_in_folder && from_top != EVERYTHING,
        })
    }
}

/// The glob that matches whole paths.
fn from_top(pattern: &str) -> String {
    let pattern = pattern.trim_end_matches('/');
    if matches!(pattern, "" | "." | "./**" | "/**") {
        return EVERYTHING.to_owned();
    }
    if !pattern.contains('/') {
        return format!("**/{pattern}");
    }
    let pattern = pattern.trim_end_matches("/**").trim_start_matches("./");
    pattern.trim_start_matches('/').to_owned()
}
