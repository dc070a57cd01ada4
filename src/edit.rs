//! Changes to source as written, shared by `migrate` and `check --fix`.

use std::cell::RefCell;
use std::ops::Range;
use std::path::Path;

use bstr::ByteSlice;

use crate::source::{Extent, Loader, Source, SourceMap};

/// Replaces a range of the source map. It cannot refer to expanded text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Edit {
    pub written: Extent,
    /// Lines end in `\n` here, and get the file's own line break when the edit is applied.
    pub replacement: Vec<u8>,
}

impl Edit {
    pub fn replace(written: Extent, replacement: impl Into<Vec<u8>>) -> Self {
        Self {
            written,
            replacement: replacement.into(),
        }
    }

    pub fn insert(at: usize, text: impl Into<Vec<u8>>) -> Self {
        Self::replace(Extent::new(at, at), text)
    }

    /// The edit in terms of its own file.
    pub fn resolve(&self, map: &SourceMap) -> TextEdit {
        let (source, extent) = map.resolve(self.written);
        let with_line_feeds = self.replacement.replace("\r\n", "\n");
        TextEdit {
            source: source.clone(),
            range: extent.start()..extent.end(),
            replacement: with_line_feeds.replace("\n", source.line_break()),
        }
    }
}

/// A change to one file, as an editor would make it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TextEdit {
    /// The file, which may be an included one.
    pub source: Source,
    /// The bytes of its text to replace; empty for an insertion.
    pub range: Range<usize>,
    /// What takes their place, with the file's own line breaks.
    pub replacement: Vec<u8>,
}

/// One file before and after kdasm changed it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rewrite {
    /// The file as it was read.
    pub before: Source,
    /// The new text, under the same path.
    pub after: Source,
}

/// Applies the edits, once each. One that overlaps an earlier one is left out.
pub(crate) fn apply(map: &SourceMap, mut edits: Vec<Edit>) -> Vec<Rewrite> {
    edits.sort_by_key(|edit| (edit.written.start(), edit.written.end()));
    edits.dedup();
    let edits: Vec<TextEdit> = edits.iter().map(|edit| edit.resolve(map)).collect();
    edits
        .chunk_by(|a, b| a.source.path() == b.source.path())
        .filter_map(rewrite)
        .collect()
}

/// Takes the edits of one file, in order. `None` if they change nothing.
pub(crate) fn rewrite(edits: &[TextEdit]) -> Option<Rewrite> {
    let source = &edits.first()?.source;
    let mut text = Vec::with_capacity(source.text().len());
    let mut copied = 0;
    for edit in edits {
        if edit.range.start >= copied {
            text.extend(&source.text()[copied..edit.range.start]);
            text.extend(&edit.replacement);
            copied = edit.range.end;
        }
    }
    text.extend(&source.text()[copied..]);
    if text == source.text() {
        return None;
    }
    Some(Rewrite {
        before: source.clone(),
        after: Source::new(source.path(), text),
    })
}

/// A loader that gives the rewritten text of files, as if they had been saved.
#[derive(Clone)]
pub(crate) struct Overlay<'a> {
    saved: &'a dyn Loader,
    rewrites: RefCell<Vec<Rewrite>>,
}

impl<'a> Overlay<'a> {
    pub fn new(saved: &'a dyn Loader) -> Self {
        Self {
            saved,
            rewrites: RefCell::default(),
        }
    }

    /// These files with more rewrites.
    pub fn with(&self, rewrites: &[Rewrite]) -> Self {
        let files = self.clone();
        files.add(rewrites.to_vec());
        files
    }

    pub fn add(&self, new: Vec<Rewrite>) {
        let mut rewrites = self.rewrites.borrow_mut();
        for rewrite in new {
            match rewrites
                .iter_mut()
                .find(|known| self.is_same_file(known.before.path(), rewrite.before.path()))
            {
                Some(known) => known.after = rewrite.after,
                None => rewrites.push(rewrite),
            }
        }
    }

    pub fn current(&self, source: &Source) -> Source {
        let rewrites = self.rewrites.borrow();
        let is_for_it =
            |rewrite: &&Rewrite| self.is_same_file(rewrite.before.path(), source.path());
        // What the preprocessor made of a file has that file's path.
        match rewrites
            .iter()
            .find(is_for_it)
            .filter(|_| !source.is_preprocessed())
        {
            Some(rewrite) if rewrite.after.path() == source.path() => rewrite.after.clone(),
            Some(rewrite) => Source::new(source.path(), rewrite.after.text()),
            None => source.clone(),
        }
    }

    pub fn into_rewrites(self) -> Vec<Rewrite> {
        self.rewrites.into_inner()
    }
}

impl Loader for Overlay<'_> {
    fn load(&self, path: &Path) -> std::io::Result<Source> {
        self.saved.load(path).map(|source| self.current(&source))
    }

    fn is_same_file(&self, one: &Path, other: &Path) -> bool {
        self.saved.is_same_file(one, other)
    }
}
