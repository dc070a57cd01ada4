//! The compressed bundle: a header, then a zlib stream or zstd frame that expands to one bundle.

use std::io::{self, Read, Write};

use md5::{Digest, Md5};
use zstd::zstd_safe;

use super::cursor::Cursor;
use super::{Contents, Rows, once_expanded, plain, text};
use crate::diagnostic::{Error, ErrorKind};
use crate::limits::DECOMPRESSED_BYTES;

pub(super) const MAGIC: &[u8] = b"CCOB";

const ZLIB: usize = 0;
const ZSTD: usize = 1;
const ZLIB_MAGIC: &[u8] = b"\x78";
const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";
const HASH_BYTES: usize = 8;

/// An edited bundle keeps its form, since the runtime that it is for may know no other.
#[derive(Clone, Copy)]
pub(super) struct Form {
    version: usize,
    method: usize,
}

/// How much time to spend on compression.
#[derive(Clone, Copy)]
pub(super) enum Level {
    Usual,
    High,
    Highest,
}

struct Header<'a> {
    version: usize,
    method: usize,
    /// With the header. Version 1 does not say.
    total_size: Option<usize>,
    expanded_size: usize,
    hash: &'a [u8],
    length: usize,
}

impl<'a> Header<'a> {
    fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let mut cursor = Cursor::new(bytes, MAGIC.len());
        let version = cursor.number(2, "the version")?;
        let size_width = match version {
            1 | 2 => 4,
            3 => 8,
            _ => {
                return Err(ErrorKind::Unsupported.at(
                    4,
                    format!("it is compressed in version {version}; kdasm knows 1 to 3"),
                ));
            }
        };
        let method = cursor.number(2, "the compression method")?;
        if ![ZLIB, ZSTD].contains(&method) {
            return Err(ErrorKind::Unsupported.at(
                6,
                format!("compression method {method} is neither zlib nor zstd"),
            ));
        }
        let total_size = match version {
            1 => None,
            _ => Some(cursor.number(size_width, "the total size")?),
        };
        let expanded_size = cursor.limited(size_width, "the expanded size", &DECOMPRESSED_BYTES)?;
        let hash = cursor.take(HASH_BYTES, "the hash")?;
        Ok(Self {
            version,
            method,
            total_size,
            expanded_size,
            hash,
            length: cursor.offset,
        })
    }

    /// Advances `stream` past what the decoder used. One byte too many is enough to show a wrong size.
    fn decode(&self, stream: &mut &[u8]) -> io::Result<Vec<u8>> {
        let mut expanded = Vec::new();
        expanded.try_reserve_exact(self.expanded_size + 1)?;
        let decoder: Box<dyn Read> = if self.method == ZLIB {
            Box::new(flate2::bufread::ZlibDecoder::new(stream))
        } else if let Ok(length) = zstd_safe::find_frame_compressed_size(stream) {
            // A whole frame needs no window, which can be as large as the bundle.
            let frame = stream.split_off(..length).unwrap_or_default();
            zstd::bulk::Decompressor::new()?.decompress_to_buffer(frame, &mut expanded)?;
            return Ok(expanded);
        } else {
            Box::new(zstd::Decoder::with_buffer(stream)?.single_frame())
        };
        decoder
            .take(self.expanded_size as u64 + 1)
            .read_to_end(&mut expanded)?;
        Ok(expanded)
    }

    fn verify(&self, expanded: Vec<u8>) -> Result<Vec<u8>, Error> {
        if expanded.len() != self.expanded_size {
            let message = format!(
                "it does not expand to the {} bytes that its header says",
                self.expanded_size
            );
            return Err(ErrorKind::Damaged.at(0, message));
        }
        if hash(&expanded) != self.hash {
            return Err(ErrorKind::Damaged.at(
                self.length - HASH_BYTES,
                "the hash is not that of the expanded data",
            ));
        }
        Ok(expanded)
    }
}

/// Whether there is more here than the magic, which turns up by chance.
pub(super) fn is_plausible(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) && Header::parse(bytes).is_ok()
}

/// Whether a size that can be right and the start of a stream follow, which chance does not give.
pub(super) fn is_certain(bytes: &[u8]) -> bool {
    let starts_stream = |header: Header| match (header.method, &bytes[header.length..]) {
        (ZLIB, stream) => stream.starts_with(ZLIB_MAGIC),
        (_, stream) => stream.starts_with(ZSTD_MAGIC),
    };
    bytes.starts_with(MAGIC)
        && stated_length(bytes).is_some()
        && Header::parse(bytes).is_ok_and(starts_stream)
}

/// The length of the bundle that `bytes` starts with, if its header gives one that can be right.
pub(super) fn stated_length(bytes: &[u8]) -> Option<usize> {
    let header = Header::parse(bytes).ok()?;
    header
        .total_size
        .filter(|size| (header.length..=bytes.len()).contains(size))
}

/// As the header says. 0 if there is none.
pub(super) fn expanded_size(bytes: &[u8]) -> usize {
    Header::parse(bytes).map_or(0, |header| header.expanded_size)
}

/// What the bundle that `bytes` starts with holds, and how many bytes it took to find out.
pub(super) fn expand(bytes: &[u8]) -> (Contents, usize) {
    let mut stream = &bytes[MAGIC.len()..];
    let contents = match decompress(bytes, &mut stream) {
        Ok(expanded) => Contents {
            rows: rows_of(&expanded),
            expanded: Some(expanded),
        },
        Err(damage) => Contents {
            rows: vec![Err(damage)],
            expanded: None,
        },
    };
    (contents, bytes.len() - stream.len())
}

/// Leaves in `stream` what follows the last byte that it used.
fn decompress<'a>(bytes: &'a [u8], stream: &mut &'a [u8]) -> Result<Vec<u8>, Error> {
    let header = Header::parse(bytes)?;
    *stream = &bytes[header.length..];
    if let Some(size) = header.total_size
        && stated_length(bytes).is_none()
    {
        let left = bytes.len();
        let message = format!(
            "its size is given as {size}, with {left} bytes left; the file is cut or corrupt"
        );
        return Err(ErrorKind::Damaged.at(0, message));
    }
    let corrupt = |error| {
        let size = header.expanded_size;
        let message =
            format!("it cannot be decompressed to the {size} bytes that its header says: {error}");
        ErrorKind::Damaged.at(header.length, message)
    };
    header.verify(header.decode(stream).map_err(corrupt)?)
}

fn rows_of(expanded: &[u8]) -> Rows {
    let rows = if expanded.starts_with(plain::MAGIC) {
        plain::read(expanded).0
    } else if text::is_bundle(expanded) {
        text::read(expanded)
    } else {
        vec![Err(ErrorKind::Damaged.at(0, "there is no bundle"))]
    };
    let located = rows.into_iter().map(|row| row.map_err(once_expanded));
    located.collect()
}

impl Form {
    /// What LLVM 22 writes.
    pub const NEWEST: Self = Self {
        version: 3,
        method: ZSTD,
    };

    pub fn of(bundle: &[u8]) -> Result<Self, Error> {
        let Header {
            version, method, ..
        } = Header::parse(bundle)?;
        Ok(Self { version, method })
    }
}

pub(super) fn write(bundle: &[u8], form: Form, level: Level) -> Result<Vec<u8>, Error> {
    // This also keeps the sizes within the 32 bits of versions 1 and 2.
    if bundle.len() > DECOMPRESSED_BYTES.most {
        return Err(ErrorKind::Limit.about(DECOMPRESSED_BYTES.to_string()));
    }
    let stream = compress(bundle, form.method, level)
        .map_err(|error| ErrorKind::Unsupported.about(format!("cannot compress: {error}")))?;
    let header = |total_size: usize| {
        let size_width = if form.version < 3 { 4 } else { 8 };
        let mut fields = vec![(form.version, 2), (form.method, 2)];
        if form.version > 1 {
            fields.push((total_size, size_width));
        }
        fields.push((bundle.len(), size_width));
        let mut header = MAGIC.to_vec();
        for (number, width) in fields {
            header.extend(&(number as u64).to_le_bytes()[..width]);
        }
        header
    };
    let total_size = header(0).len() + HASH_BYTES + stream.len();
    Ok([header(total_size), hash(bundle), stream].concat())
}

fn compress(bundle: &[u8], method: usize, level: Level) -> io::Result<Vec<u8>> {
    let (zlib_level, zstd_level) = match level {
        Level::Usual => (6, 3),
        Level::High => (8, 11),
        Level::Highest => (9, 19),
    };
    if method == ZLIB {
        let level = flate2::Compression::new(zlib_level);
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), level);
        encoder.write_all(bundle)?;
        return encoder.finish();
    }
    let mut compressor = zstd::bulk::Compressor::new(zstd_level)?;
    // The code objects of a bundle resemble each other, from far apart.
    compressor.long_distance_matching(true)?;
    compressor.compress(bundle)
}

fn hash(expanded: &[u8]) -> Vec<u8> {
    Md5::digest(expanded)[..HASH_BYTES].to_vec()
}
