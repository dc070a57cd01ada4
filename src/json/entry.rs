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
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<Cow<'a, str>>,
}

/// An entry, on one line. `file` is the absolute path for its [URI](Entry::uri), if there is one.
pub fn entry(entry: &Entry, file: Option<&Path>) -> String {
    describe(None, entry, file)
}

/// The same, with the `name` of the binary that it is in.
pub fn entry_in(name: &Path, entry: &Entry, file: Option<&Path>) -> String {
    describe(Some(name), entry, file)
}

fn describe(name: Option<&Path>, entry: &Entry, file: Option<&Path>) -> String {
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
        file: name.map(Path::to_string_lossy),
    })
}
