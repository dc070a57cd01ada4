//! One entry of a bundle: whom it is for, and what it holds.

use std::fmt;
use std::path::Path;

use super::id::{Id, target_satisfies};
use super::{Bundle, Format, Row, in_entry, once_expanded, percent_encoded};
use crate::diagnostic::Error;
use crate::model::CodeObject;
use crate::text::printable;

/// The code for one target.
#[derive(Clone, Copy)]
pub struct Entry<'b> {
    pub(super) bundle: &'b Bundle<'b>,
    /// Its number in the bundle.
    pub(super) index: usize,
    pub(super) row: &'b Row,
    pub(super) bytes: &'b [u8],
}

impl<'b> Entry<'b> {
    /// The bundle that it is in.
    pub fn bundle(&self) -> &'b Bundle<'b> {
        self.bundle
    }

    /// The id as it is stored, such as `hipv4-amdgcn-amd-amdhsa--gfx906:xnack-`.
    ///
    /// An offload binary's is made from its triple and processor. That of a code object which is bare,
    /// embedded or in a kpack archive is its target.
    pub fn id(&self) -> &'b str {
        &self.row.id
    }

    /// The end of the id, such as `gfx906:xnack-`. The host's is empty.
    pub fn target(&self) -> &'b str {
        if self.has_target_for_id() {
            self.id()
        } else {
            Id::parse(self.id()).target
        }
    }

    /// Whether `request` asks for this entry: a target id, a whole entry id, or a kind such as `host`.
    ///
    /// A feature that either side leaves out matches both settings, and an entry for a generic
    /// processor matches each of its members.
    pub fn matches(&self, request: &str) -> bool {
        if self.has_target_for_id() {
            target_satisfies(self.id(), request)
        } else {
            Id::parse(self.id()).satisfies(request)
        }
    }

    /// The payload.
    pub fn bytes(&self) -> &'b [u8] {
        self.bytes
    }

    /// Where the payload is in the file, unless it is compressed.
    pub fn file_offset(&self) -> Option<usize> {
        (!self.is_compressed()).then(|| self.bundle.range().start + self.row.payload.start)
    }

    /// The URI by which a loader finds the payload, unless it is compressed. `file` is an absolute path.
    pub fn uri(&self, file: &Path) -> Option<String> {
        let offset = self.file_offset()?;
        let size = self.bytes.len();
        let file = percent_encoded(file);
        Some(format!("file://{file}#offset={offset}&size={size}"))
    }

    /// Tells people which entry of its file this is. `None` if it is the whole file.
    pub fn place(&self) -> Option<String> {
        let member = self.bundle.member().map(printable);
        if self.is_bare() {
            return member;
        }
        let id = printable(self.id().as_bytes());
        let place = match (self.bundle.format, self.file_offset()) {
            // Many of them can have the same target.
            (Format::Embedded, Some(offset)) => format!("embedded at offset {offset}"),
            _ => format!("bundle {}, {id}", self.bundle.index()),
        };
        match member {
            Some(member) => Some(format!("{member}, {place}")),
            None => Some(place),
        }
    }

    /// What the payload's first bytes say that it is.
    pub fn content(&self) -> Content {
        Content::of(self.bytes)
    }

    /// Reads the payload as a code object. An error gives the entry and the offset in the file.
    pub fn code_object(&self) -> Result<CodeObject<'b>, Error> {
        CodeObject::parse(self.bytes).map_err(|error| self.locate(error))
    }

    fn locate(&self, error: Error) -> Error {
        // A corrupt offset can point anywhere.
        let mut error = error.capped(self.bytes.len());
        let is_expanded_alone = self.bundle.format == Format::Kpack && self.is_compressed();
        if !is_expanded_alone {
            error = error.shifted(self.row.payload.start);
        }
        if !self.is_bare() {
            error = in_entry(error, self.id());
        }
        if self.is_compressed() {
            error = once_expanded(error);
        }
        self.bundle.locate(error)
    }

    fn is_compressed(&self) -> bool {
        self.bundle.contents().expanded.is_some()
    }

    /// The host's entry in a section bundle is the object that holds the bundle.
    pub(super) fn is_whole_host(&self) -> bool {
        self.bundle.format == Format::Sections && self.bytes.len() == self.bundle.range().len()
    }

    pub(super) fn has_target_for_id(&self) -> bool {
        matches!(
            self.bundle.format,
            Format::CodeObject | Format::Embedded | Format::Kpack
        )
    }

    /// Whether HIP would pick it from a fat binary by its id.
    pub(crate) fn is_for_hip(&self) -> bool {
        matches!(self.bundle.format, Format::Plain | Format::Compressed)
            && Id::parse(self.id()).plain_kind() == "hip"
    }

    fn is_bare(&self) -> bool {
        self.bundle.format == Format::CodeObject
    }
}

impl fmt::Debug for Entry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Entry")
            .field("id", &self.id())
            .field("size", &self.bytes.len())
            .finish()
    }
}

/// What an entry holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Content {
    /// Nothing, as the host's entry in a fat binary.
    Empty,
    /// An AMDGPU code object.
    CodeObject,
    /// An ELF file for another machine.
    Elf,
    /// LLVM bitcode.
    Bitcode,
    /// SPIR-V.
    Spirv,
    /// Assembly or other source.
    Text,
    /// Anything else.
    Data,
}

impl Content {
    pub(super) fn of(bytes: &[u8]) -> Self {
        match bytes {
            [] => Self::Empty,
            bytes if is_code_object(bytes) => Self::CodeObject,
            [0x7f, b'E', b'L', b'F', ..] => Self::Elf,
            [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..] => Self::Bitcode,
            [0x03, 0x02, 0x23, 0x07, ..] | [0x07, 0x23, 0x02, 0x03, ..] => Self::Spirv,
            bytes if starts_as_text(bytes) => Self::Text,
            _ => Self::Data,
        }
    }
}

impl fmt::Display for Content {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Empty => "empty",
            Self::CodeObject => "code-object",
            Self::Elf => "elf",
            Self::Bitcode => "bitcode",
            Self::Spirv => "spirv",
            Self::Text => "text",
            Self::Data => "data",
        })
    }
}

fn starts_as_text(bytes: &[u8]) -> bool {
    let is_text = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    bytes.iter().take(64).all(is_text)
}

pub(super) fn is_code_object(bytes: &[u8]) -> bool {
    const MACHINE: std::ops::Range<usize> = 18..20;
    bytes.starts_with(&object::elf::ELFMAG)
        && bytes.get(MACHINE) == Some(&object::elf::EM_AMDGPU.0.to_le_bytes())
}

/// Early objects name their processor only in a note, so the ELF header is not enough.
pub(super) fn bare_row(code_object: &[u8]) -> Result<Row, Error> {
    Ok(Row {
        id: CodeObject::parse(code_object)?.target().to_string(),
        payload: 0..code_object.len(),
    })
}
