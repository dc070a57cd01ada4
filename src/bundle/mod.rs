//! Finds the device code in a file, edits it, and writes offload bundles.
//!
//! [`read`] takes a code object, a bundle of any form, a kpack archive, and a host object, program,
//! library or archive for Linux or Windows. Of a bundle, it touches only headers and tables until an
//! entry's bytes are asked for. The host's other sections are searched for embedded code, last.
//!
//! ```
//! use kdasm::bundle::{self, CreateOptions};
//!
//! let entries = [("hip-amdgcn-amd-amdhsa--gfx906", b"old"), ("hip-amdgcn-amd-amdhsa--gfx11-generic", b"new")];
//! let file = bundle::create(&entries, &CreateOptions::default())?;
//!
//! for bundle in bundle::read(&file) {
//!     for entry in bundle?.entries() {
//!         let entry = entry?;
//!         assert_eq!(entry.matches("gfx1100"), entry.bytes() == b"new");
//!     }
//! }
//! # Ok::<(), kdasm::Error>(())
//! ```

mod census;
mod compressed;
mod create;
mod cursor;
mod embedded;
mod entry;
mod gpu;
mod host;
mod id;
mod kind;
mod kpack;
mod offloading;
mod plain;
mod prune;
mod repack;
mod replacement;
mod sections;
mod sequence;
mod text;
mod uri;
pub(crate) mod wrappers;

use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

pub use census::{Census, Gap, Sighting, TargetTotal, Verdict};
pub use create::{CreateOptions, create};
pub use entry::{Content, Entry};
pub use gpu::Gpu;
pub use kpack::KpackReference;
pub use prune::{Pruning, prune};
pub use repack::{Edit, Piece, Repacked, repack, repack_and_release};
pub(crate) use uri::percent_encoded;

use self::kind::Kind;
use crate::diagnostic::{Error, ErrorKind};
use crate::text::shown;

/// A file is searched in stretches of this size, so that the caller can drop each from memory.
const STRETCH_BYTES: usize = 4 << 20;

/// The bundles of a file, in order. A bare code object counts as a bundle of one entry.
///
/// An `Err` describes damage, and is followed by whatever can still be found. A host file with no
/// device code gives no item at all.
pub fn read(file: &[u8]) -> impl Iterator<Item = Result<Bundle<'_>, Error>> + Send {
    read_and_release(file, &|_| {})
}

/// [`read`] for a mapped file. `release` is given each long stretch that has been searched, so
/// that the caller can drop those pages.
pub fn read_and_release<'a>(
    file: &'a [u8],
    release: &'a (dyn Fn(Range<usize>) + Sync),
) -> impl Iterator<Item = Result<Bundle<'a>, Error>> + Send {
    host::bundles_of_file(file, release)
}

/// Where a library's device code is, if it has moved to kpack archives.
///
/// [`read`] gives an error of kind [`Elsewhere`](ErrorKind::Elsewhere) for such a library, and
/// reports a reference that is damaged.
pub fn kpack_reference(file: &[u8]) -> Option<KpackReference> {
    if Kind::of(file) != Some(Kind::Host) {
        return None;
    }
    sections::kpack_reference(Region::whole(file))?.ok()
}

/// Whether a file that starts with these bytes is a kpack archive.
pub fn is_kpack(start: &[u8]) -> bool {
    Kind::of(start) == Some(Kind::Kpack)
}

/// Whether a file that starts with these bytes is a binary that [`read`] takes. 32 bytes are enough.
pub fn is_binary(start: &[u8]) -> bool {
    Kind::of(start).is_some_and(|kind| kind != Kind::Text)
}

/// How a bundle holds its entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// No bundle at all, but one code object.
    CodeObject,
    /// A table, then the payloads.
    Plain,
    /// A plain or text bundle, compressed with zlib or zstd.
    Compressed,
    /// Payloads between comment lines.
    Text,
    /// One section of a host object for each entry.
    Sections,
    /// The offload binaries of `.llvm.offloading`.
    Offloading,
    /// The bare code objects among a host file's data.
    Embedded,
    /// What one kpack archive holds of a library's bundle. Others may hold more of it.
    Kpack,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::CodeObject => "bare",
            Self::Plain => "plain",
            Self::Compressed => "compressed",
            Self::Text => "text",
            Self::Sections => "sections",
            Self::Offloading => "offloading",
            Self::Embedded => "embedded",
            Self::Kpack => "kpack",
        })
    }
}

/// The device code of one translation unit or program, with an entry for each target.
pub struct Bundle<'a> {
    region: Region<'a>,
    format: Format,
    member: Option<&'a [u8]>,
    index: usize,
    /// The entries as a compressed kpack archive stores them.
    frames: Vec<kpack::Frame>,
    /// Empty until a compressed bundle's entries are wanted.
    contents: OnceLock<Contents>,
}

/// Some of a file's bytes.
#[derive(Clone, Copy)]
struct Region<'a> {
    bytes: &'a [u8],
    file_offset: usize,
}

struct Contents {
    /// What the rows refer to, if that is not the bundle as it is stored.
    expanded: Option<Vec<u8>>,
    rows: Rows,
}

/// A bundle's entries. All offsets, those in errors too, count from the start of the bundle.
type Rows = Vec<Result<Row, Error>>;

struct Row {
    id: String,
    payload: Range<usize>,
}

impl<'a> Bundle<'a> {
    fn new(region: Region<'a>, format: Format, contents: Option<Contents>) -> Self {
        let contents = contents.map_or_else(OnceLock::new, OnceLock::from);
        Self {
            region,
            format,
            member: None,
            index: 0,
            frames: Vec::new(),
            contents,
        }
    }

    fn uncompressed(region: Region<'a>, format: Format, rows: Rows) -> Self {
        Self::new(
            region,
            format,
            Some(Contents {
                expanded: None,
                rows,
            }),
        )
    }

    /// How it holds its entries.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The name of the archive member that it is in. In a kpack archive, that of its library.
    pub fn member(&self) -> Option<&'a [u8]> {
        self.member
    }

    /// Its number, from 0, in its file or archive member.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Where it is in the file.
    pub fn range(&self) -> Range<usize> {
        self.region.range()
    }

    /// The bytes of memory that its [entries](Self::entries) take: 0 unless it is compressed.
    pub fn expanded_size(&self) -> usize {
        match self.format {
            Format::Compressed => compressed::expanded_size(self.region.bytes),
            _ => self.frames.iter().map(|frame| frame.expanded_size).sum(),
        }
    }

    /// The entries in the order of the table. One that is damaged is an `Err` among the whole ones.
    ///
    /// The first call expands a compressed bundle and checks its hash.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = Result<Entry<'_>, Error>> {
        let contents = self.contents();
        let bytes = contents.expanded.as_deref().unwrap_or(self.region.bytes);
        let rows = contents.rows.iter().enumerate();
        rows.map(move |(index, row)| match row {
            Ok(row) => Ok(Entry {
                bundle: self,
                index,
                row,
                bytes: &bytes[row.payload.clone()],
            }),
            Err(error) => Err(self.locate(error.clone())),
        })
    }

    fn contents(&self) -> &Contents {
        self.contents.get_or_init(|| match self.format {
            Format::Kpack => kpack::expand(self.region.bytes, &self.frames),
            _ => compressed::expand(self.region.bytes).0,
        })
    }

    fn is_compressed(&self) -> bool {
        self.format == Format::Compressed || !self.frames.is_empty()
    }

    /// A compressed bundle again, to expand and then drop. Any other has nothing to expand.
    fn expandable_copy(&self) -> Option<Self> {
        (self.format == Format::Compressed).then(|| Self {
            member: self.member,
            index: self.index,
            ..Self::new(self.region, self.format, None)
        })
    }

    fn unexpanded(self) -> Self {
        self.expandable_copy().unwrap_or(self)
    }

    /// Turns an error at an offset in the bundle into one at an offset in the file.
    fn locate(&self, error: Error) -> Error {
        self.named(error.shifted(self.region.file_offset))
    }

    /// Says which bundle an error is about.
    fn named(&self, error: Error) -> Error {
        match self.format {
            Format::CodeObject => in_member(error, self.member),
            _ => in_member(
                error.within(format_args!("bundle {}", self.index)),
                self.member,
            ),
        }
    }
}

impl fmt::Debug for Bundle<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bundle")
            .field("format", &self.format)
            .field("range", &self.range())
            .finish()
    }
}

impl<'a> Region<'a> {
    fn whole(file: &'a [u8]) -> Self {
        Self {
            bytes: file,
            file_offset: 0,
        }
    }

    fn range(self) -> Range<usize> {
        self.file_offset..self.file_offset + self.bytes.len()
    }

    /// As much of `length` bytes at `start` as there is.
    fn part(self, start: usize, length: usize) -> Self {
        let start = start.min(self.bytes.len());
        let length = length.min(self.bytes.len() - start);
        Self {
            bytes: &self.bytes[start..start + length],
            file_offset: self.file_offset + start,
        }
    }

    fn after(self, length: usize) -> Self {
        self.part(length, usize::MAX)
    }
}

impl Row {
    /// The entry for `size` bytes at `offset`, if they are among the `available` ones.
    fn new(id: &[u8], offset: usize, size: usize, available: usize) -> Result<Self, Error> {
        match offset.checked_add(size).filter(|end| *end <= available) {
            Some(end) => Ok(Self {
                id: String::from_utf8_lossy(id).into_owned(),
                payload: offset..end,
            }),
            None => {
                let problem = match available.checked_sub(offset) {
                    Some(left) => format!("it has {size} bytes, but only {left} are there"),
                    None => "it starts past the end".to_owned(),
                };
                Err(in_entry(
                    ErrorKind::Damaged.at(
                        offset.min(available),
                        problem + "; the file is cut or corrupt",
                    ),
                    id,
                ))
            }
        }
    }
}

/// For an error whose offset is in expanded bytes, and so means nothing in the file.
fn once_expanded(error: Error) -> Error {
    error.kind().at(0, format!("once expanded, {error}"))
}

fn in_entry(error: Error, id: impl AsRef<[u8]>) -> Error {
    error.within(format_args!("entry `{}`", shown(id)))
}

fn in_member(error: Error, member: Option<&[u8]>) -> Error {
    match member {
        Some(name) => error.within(format_args!("member `{}`", shown(name))),
        None => error,
    }
}
