//! Globs for paths.

use std::path::Path;
use std::str::FromStr;

use globset::{GlobBuilder, GlobMatcher};

use crate::diagnostic::{Error, ErrorKind};
use crate::text::shown;

/// A glob as in `.gitignore`: one with no slash matches at any depth, and a folder stands for all in it.
#[derive(Clone, Debug)]
pub struct Pattern(GlobMatcher);

impl Pattern {
    /// Whether it matches a relative path, or a folder on that path.
    pub fn matches(&self, path: &Path) -> bool {
        path.ancestors()
            .take_while(|path| !path.as_os_str().is_empty())
            .any(|path| self.0.is_match(path))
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
        let glob = GlobBuilder::new(&from_top(text))
            .literal_separator(true)
            .build()
            .map_err(|error| refusal(&format!("is wrong: {}", shown(error.kind().to_string()))))?;
        Ok(Self(glob.compile_matcher()))
    }
}

/// The glob that matches whole paths.
fn from_top(pattern: &str) -> String {
    let pattern = pattern.trim_end_matches('/');
    if matches!(pattern, "" | "." | "./**" | "/**") {
        return "**".to_owned();
    }
    if !pattern.contains('/') {
        return format!("**/{pattern}");
    }
    // Matching the folder itself keeps a search out of it.
    let pattern = pattern.trim_end_matches("/**").trim_start_matches("./");
    pattern.trim_start_matches('/').to_owned()
}
