//! An entry of a bundle, as `bundle list` gives it.

use std::borrow::Cow;
use std::path::Path;

use serde::Serialize;

use super::escape;
use crate::bundle::Entry;

#[derive(Serialize)]
struct Listed<'a> {
    id: &'a str,
    target: &'a str,
    size: usize,
    content: String,
    member: Option<Cow<'a, str>>,
    bundle: usize,
    format: String,
    offset: Option<usize>,
    uri: Option<String>,
}

/// An entry, on one line. `file` is the absolute path for its [URI](Entry::uri), if there is one.
pub fn entry(entry: &Entry, file: Option<&Path>) -> String {
    let bundle = entry.bundle();
    escape::one_line(&Listed {
        id: entry.id(),
        target: entry.target(),
        size: entry.bytes().len(),
        content: entry.content().to_string(),
        member: bundle.member().map(String::from_utf8_lossy),
        bundle: bundle.index(),
        format: bundle.format().to_string(),
        offset: entry.file_offset(),
        uri: file.and_then(|file| entry.uri(file)),
    })
}
