//! ELF notes: their kinds, their framing, and the payloads that are not metadata.

use std::borrow::Cow;

use bstr::ByteSlice;

use crate::spec::{Key, Schema};

/// A note's owner and type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Kind {
    owner: &'static str,
    number: u32,
}

pub(crate) const VERSION: Kind = Kind::new("AMD", 1);
pub(crate) const ISA: Kind = Kind::new("AMD", 3);
pub(crate) const RUNTIME_METADATA: Kind = Kind::new("AMD", 7);
pub(crate) const V2_METADATA: Kind = Kind::new("AMD", 10);
pub(crate) const ISA_NAME: Kind = Kind::new("AMD", 11);
pub(crate) const PAL_REGISTERS: Kind = Kind::new("AMD", 12);
pub(crate) const METADATA: Kind = Kind::new("AMDGPU", 32);

const DESCRIPTIONS: [(Kind, &str); 7] = [
    (VERSION, "code object version"),
    (ISA, "ISA version"),
    (RUNTIME_METADATA, "runtime metadata"),
    (V2_METADATA, "HSA metadata"),
    (ISA_NAME, "ISA name"),
    (PAL_REGISTERS, "PAL registers"),
    (METADATA, "metadata"),
];

/// One ELF note.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note<'a> {
    pub(crate) owner: Cow<'a, [u8]>,
    pub(crate) kind: u32,
    pub(crate) payload: Cow<'a, [u8]>,
}

impl Kind {
    const fn new(owner: &'static str, number: u32) -> Self {
        Self { owner, number }
    }

    pub fn of(schema: Schema) -> Self {
        match schema {
            Schema::Runtime => RUNTIME_METADATA,
            Schema::CodeObject | Schema::V2 => V2_METADATA,
            Schema::Modern | Schema::Pal => METADATA,
        }
    }

    pub fn description(self) -> &'static str {
        describe(|kind| kind == self)
    }

    pub fn with(self, payload: Vec<u8>) -> Note<'static> {
        Note {
            owner: self.owner.as_bytes().into(),
            kind: self.number,
            payload: payload.into(),
        }
    }
}

impl Note<'_> {
    /// The name that the note is filed under, such as `AMD`.
    pub fn owner(&self) -> &[u8] {
        &self.owner
    }

    /// The ELF note type.
    pub fn kind(&self) -> u32 {
        self.kind
    }

    /// The note's contents, without padding.
    pub fn payload(&self) -> &[u8] {
        &self.payload
    }

    /// What the owner and type stand for, in a few words.
    pub fn description(&self) -> &'static str {
        describe(|kind| self.is(kind))
    }

    pub(crate) fn is(&self, kind: Kind) -> bool {
        self.kind == kind.number && *self.owner == *kind.owner.as_bytes()
    }

    /// The form of metadata that it holds, if any.
    pub(crate) fn schema(&self) -> Option<Schema> {
        // Two forms can share a type, and then only their keys tell them apart.
        let mentions = |key: &Key, schema| {
            key.name_in(schema)
                .is_some_and(|name| self.payload.contains_str(name))
        };
        if self.is(METADATA) {
            let is_hsa = mentions(Key::VERSION, Schema::Modern);
            return Some(if is_hsa { Schema::Modern } else { Schema::Pal });
        }
        if self.is(V2_METADATA) {
            let is_older = mentions(Key::KERNELS, Schema::V2) && !mentions(Key::SYMBOL, Schema::V2);
            return Some(if is_older {
                Schema::CodeObject
            } else {
                Schema::V2
            });
        }
        self.is(RUNTIME_METADATA).then_some(Schema::Runtime)
    }

    pub(crate) fn into_owned(self) -> Note<'static> {
        Note {
            owner: self.owner.into_owned().into(),
            kind: self.kind,
            payload: self.payload.into_owned().into(),
        }
    }

    /// The note as a section holds it.
    pub(crate) fn framed(&self) -> Vec<u8> {
        let mut bytes = from_words([
            self.owner.len() as u32 + 1,
            self.payload.len() as u32,
            self.kind,
        ]);
        for part in [&[&self.owner[..], b"\0"].concat(), &self.payload[..]] {
            bytes.extend(part);
            bytes.resize(bytes.len().next_multiple_of(4), 0);
        }
        bytes
    }

    /// The payload as 32-bit words, if it is a whole number of them.
    pub(crate) fn words(&self) -> Option<Vec<u32>> {
        let (words, rest) = self.payload.as_chunks();
        rest.is_empty()
            .then(|| words.iter().map(|word| u32::from_le_bytes(*word)).collect())
    }
}

fn describe(is_wanted: impl Fn(Kind) -> bool) -> &'static str {
    let known = DESCRIPTIONS.iter().find(|(kind, _)| is_wanted(*kind));
    known.map_or("unknown", |(_, description)| description)
}

pub(crate) fn from_words(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

/// The payload of the code object version note.
pub(crate) struct VersionNote {
    pub major: u32,
    pub minor: u32,
}

impl VersionNote {
    pub fn decode(note: &Note<'_>) -> Option<Self> {
        let [major, minor, ..] = *note.payload.as_chunks().0 else {
            return None;
        };
        note.is(VERSION).then_some(Self {
            major: u32::from_le_bytes(major),
            minor: u32::from_le_bytes(minor),
        })
    }
}

/// The payload of the ISA version note.
pub(crate) struct Isa<'a> {
    pub version: [u32; 3],
    pub vendor: &'a [u8],
    pub architecture: &'a [u8],
}

impl<'a> Isa<'a> {
    pub fn decode(note: &'a Note<'_>) -> Option<Self> {
        if !note.is(ISA) {
            return None;
        }
        // The sizes of the two names take the first word.
        let (fixed, names) = note.payload.split_first_chunk::<16>()?;
        let word = |index: usize| u32::from_le_bytes(fixed.as_chunks().0[index]);
        let mut names = names.split(|&byte| byte == 0);
        Some(Self {
            version: [word(1), word(2), word(3)],
            vendor: names.next()?,
            architecture: names.next()?,
        })
    }

    pub fn encode(&self) -> Note<'static> {
        let size = |name: &[u8]| (name.len() as u16).wrapping_add(1).to_le_bytes();
        let Self {
            vendor,
            architecture,
            ..
        } = *self;
        ISA.with(
            [
                &size(vendor)[..],
                &size(architecture),
                &from_words(self.version),
                vendor,
                b"\0",
                architecture,
                b"\0",
            ]
            .concat(),
        )
    }
}
