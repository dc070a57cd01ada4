//! Source files, and the small integers that point into them.

use std::io;
use std::ops::{Index, Range};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// The bytes of one file, with the path that messages call it by. Cloning is cheap.
#[derive(Clone)]
pub struct Source(Arc<SourceData>);

struct SourceData {
    path: PathBuf,
    text: Vec<u8>,
    line_starts: OnceLock<Vec<usize>>,
    /// In the order of the text. Empty unless it is what the C preprocessor wrote.
    stretches: Vec<Stretch>,
    warnings: Vec<Warning>,
}

/// What the C preprocessor has warned of.
pub(crate) struct Warning {
    pub at: Option<Extent>,
    pub message: String,
}

/// Lines of preprocessed text that come from successive lines of one file.
pub(crate) struct Stretch {
    /// The number of the first one.
    pub line: usize,
    pub file: Source,
    pub line_in_file: usize,
}

impl Source {
    /// Wraps text in any encoding that agrees with ASCII. The path is never opened.
    pub fn new(path: impl Into<PathBuf>, text: impl Into<Vec<u8>>) -> Self {
        Self::preprocessed(path.into(), text.into(), Vec::new(), Vec::new())
    }

    pub(crate) fn preprocessed(
        path: PathBuf,
        text: Vec<u8>,
        stretches: Vec<Stretch>,
        warnings: Vec<Warning>,
    ) -> Self {
        Self(Arc::new(SourceData {
            path,
            text,
            line_starts: OnceLock::new(),
            stretches,
            warnings,
        }))
    }

    pub(crate) fn preprocessor_warnings(&self) -> &[Warning] {
        &self.0.warnings
    }

    /// Whether it is [what the C preprocessor wrote](crate::preprocessor::read_output), which cannot be edited.
    pub fn is_preprocessed(&self) -> bool {
        !self.0.stretches.is_empty()
    }

    /// The file that the C preprocessor was given, or else this source.
    pub(crate) fn before_preprocessing(&self) -> &Self {
        let mut files = self.0.stretches.iter().map(|stretch| &stretch.file);
        files
            .find(|file| file.path() == self.path())
            .unwrap_or(self)
    }

    /// The path that the source was given.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// The whole text.
    pub fn text(&self) -> &[u8] {
        &self.0.text
    }

    /// The number, from 1, of the line that holds `offset`, and where its text is.
    pub fn line_at(&self, offset: usize) -> (usize, Range<usize>) {
        let starts = self.line_starts();
        let number = starts.partition_point(|&start| start <= offset).max(1);
        (number, self.line(number))
    }

    /// Where the text of a line is, by its number from 1. A number past either end gives the line at that end.
    pub fn line(&self, number: usize) -> Range<usize> {
        let (text, starts) = (self.text(), self.line_starts());
        let start = starts[number.clamp(1, starts.len()) - 1];
        let length = memchr::memchr2(b'\n', b'\r', &text[start..]).unwrap_or(text.len() - start);
        start..start + length
    }

    fn line_starts(&self) -> &[usize] {
        let text = self.text();
        self.0.line_starts.get_or_init(|| {
            let breaks = memchr::memchr2_iter(b'\n', b'\r', text)
                .filter(|&at| !text[at..].starts_with(b"\r\n"));
            std::iter::once(self.text_start())
                .chain(breaks.map(|at| at + 1))
                .collect()
        })
    }

    /// Where the user wrote `extent`. What the C preprocessor has changed is shown as its whole line.
    pub(crate) fn as_written(&self, extent: Extent) -> (&Source, Range<usize>) {
        let stretches = &self.0.stretches;
        if stretches.is_empty() {
            return (self, extent.start()..extent.end());
        }
        let (number, line) = self.line_at(extent.start());
        let index = stretches.partition_point(|stretch| stretch.line <= number);
        let stretch = &stretches[index.saturating_sub(1)];
        let file = &stretch.file;
        let line_in_file = file.line(stretch.line_in_file + number.saturating_sub(stretch.line));
        let mut shared = std::iter::zip(self.marks_in(line), file.marks_in(line_in_file.clone()))
            .take_while(|(ours, theirs)| self.text()[*ours] == file.text()[*theirs])
            .skip_while(|(ours, _)| *ours < extent.start())
            .peekable();
        let start = shared.peek().map(|(_, theirs)| *theirs);
        let last = shared.find(|(ours, _)| ours + 1 == extent.end());
        match (start, last) {
            (Some(start), Some((_, last))) => (file, start..last + 1),
            _ => {
                let first = file.marks_in(line_in_file.clone()).next();
                (file, first.unwrap_or(line_in_file.start)..line_in_file.end)
            }
        }
    }

    /// The offsets of the bytes that are not blank, since the preprocessor changes the spacing.
    fn marks_in(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        range.filter(|at| !self.text()[*at].is_ascii_whitespace())
    }

    /// Where the text starts, after any byte order mark.
    pub(crate) fn text_start(&self) -> usize {
        if self.text().starts_with(BYTE_ORDER_MARK) {
            BYTE_ORDER_MARK.len()
        } else {
            0
        }
    }

    /// The line break that the file uses.
    pub(crate) fn line_break(&self) -> &'static [u8] {
        let text = self.text();
        match memchr::memchr2(b'\n', b'\r', text).map(|at| &text[at..]) {
            Some([b'\r', b'\n', ..]) => b"\r\n",
            Some([b'\r', ..]) => b"\r",
            _ => b"\n",
        }
    }
}

impl std::fmt::Debug for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Source").field(&self.path()).finish()
    }
}

/// Supplies the files that `.include` and `.incbin` name. Any matching closure is one.
pub trait Loader {
    /// The file at `path`. On [`io::ErrorKind::NotFound`], the next folder is tried.
    ///
    /// Sources with the same path count as one file, so return one path for all spellings of it.
    fn load(&self, path: &Path) -> io::Result<Source>;

    /// Whether two paths lead to one file. One of them may come from another loader.
    fn is_same_file(&self, one: &Path, other: &Path) -> bool {
        one == other
    }
}

impl<F: Fn(&Path) -> io::Result<Source>> Loader for F {
    fn load(&self, path: &Path) -> io::Result<Source> {
        self(path)
    }
}

/// The loader for a source that stands alone: it finds no file.
#[derive(Clone, Copy, Debug)]
pub struct NoIncludes;

impl Loader for NoIncludes {
    fn load(&self, _: &Path) -> io::Result<Source> {
        Err(io::ErrorKind::NotFound.into())
    }
}

/// A range of the text at hand, which may be a file or a macro's expansion.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Extent {
    start: u32,
    end: u32,
}

impl Extent {
    /// The limits on source and expansion keep every offset within 32 bits.
    pub fn new(start: usize, end: usize) -> Self {
        Self {
            start: start as u32,
            end: end.max(start) as u32,
        }
    }

    pub fn start(self) -> usize {
        self.start as usize
    }

    pub fn end(self) -> usize {
        self.end as usize
    }

    pub fn len(self) -> usize {
        self.end() - self.start()
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    pub fn contains(self, offset: usize) -> bool {
        (self.start()..self.end()).contains(&offset)
    }

    pub fn through(self, last: Self) -> Self {
        Self::new(self.start(), last.end())
    }

    /// Up to the end of `rest`, unless that is empty.
    #[inline]
    pub fn and_any(self, rest: Self) -> Self {
        if rest.is_empty() {
            self
        } else {
            self.through(rest)
        }
    }

    pub fn shifted(self, by: usize) -> Self {
        Self::new(self.start() + by, self.end() + by)
    }
}

impl Index<Extent> for [u8] {
    type Output = [u8];

    fn index(&self, extent: Extent) -> &[u8] {
        &self[extent.start()..extent.end()]
    }
}

/// Text as written in a file, and how assembly got there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    /// In the [`SourceMap`], which lays all files end to end.
    pub written: Extent,
    pub trail: Trail,
}

impl From<Extent> for Span {
    fn from(written: Extent) -> Self {
        Self {
            written,
            trail: Trail::default(),
        }
    }
}

/// The innermost macro call, repetition or include around a span. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Trail(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Via {
    Macro,
    Repetition,
    Include,
}

/// The files of one assembly, and the trails that its spans refer to.
#[derive(Clone, Debug, Default)]
pub(crate) struct SourceMap {
    files: Vec<(usize, Source)>,
    steps: Vec<(Via, Span)>,
}

impl SourceMap {
    pub fn of(source: &Source) -> Self {
        Self {
            files: vec![(0, source.clone())],
            steps: Vec::new(),
        }
    }

    /// Where the file starts in the map. A file that is there already keeps its place.
    pub fn add(&mut self, source: &Source) -> usize {
        if let Some((start, _)) = self
            .files
            .iter()
            .find(|(_, known)| known.path() == source.path())
        {
            return *start;
        }
        let start = self.size();
        self.files.push((start, source.clone()));
        start
    }

    /// One more than the bytes of each file, so that the end of a file is a place in it.
    pub fn size(&self) -> usize {
        self.files
            .last()
            .map_or(0, |(start, source)| start + source.text().len() + 1)
    }

    pub fn files(&self) -> &[(usize, Source)] {
        &self.files
    }

    /// The file that holds `written`, and the range within that file.
    pub fn resolve(&self, written: Extent) -> (&Source, Extent) {
        let index = self
            .files
            .partition_point(|(start, _)| *start <= written.start());
        let (start, source) = &self.files[index.saturating_sub(1)];
        let within = |offset: usize| (offset - start).min(source.text().len());
        (
            source,
            Extent::new(within(written.start()), within(written.end())),
        )
    }

    pub fn is_preprocessed(&self) -> bool {
        self.files
            .iter()
            .any(|(_, source)| source.is_preprocessed())
    }

    pub fn text(&self, written: Extent) -> &[u8] {
        let (source, extent) = self.resolve(written);
        &source.text()[extent]
    }

    pub fn extend_trail(&mut self, via: Via, site: Span) -> Trail {
        self.steps.push((via, site));
        Trail(self.steps.len() as u32)
    }

    /// The calls and includes around a span, innermost first.
    pub fn trail(&self, span: Span) -> impl Iterator<Item = (Via, Span)> {
        let step = |span: Span| {
            self.steps
                .get((span.trail.0 as usize).checked_sub(1)?)
                .copied()
        };
        std::iter::successors(step(span), move |(_, site)| step(*site))
    }
}
