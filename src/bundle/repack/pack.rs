//! Makes one bundle anew, in the form that it had.

use super::job::{Job, Part};
use super::pieces::{self, Piece, Splices};
use crate::bundle::{Format, Region, compressed, offloading, plain, text};
use crate::diagnostic::{Error, ErrorKind};

/// What clang aligns bundles and their entries to.
pub(super) const PAGE_BYTES: usize = 4096;

/// A loader reads an ELF file's tables where they lie, so entries stay aligned for those.
const TIGHT_ALIGNMENT: usize = 16;

/// How hard to try to make bundles small.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effort {
    /// As clang would write them.
    Usual,
    /// The edited ones lose their padding, or are compressed harder.
    Tight,
    /// The other plain ones lose their padding too, and compression takes what time it needs.
    Utmost,
}

impl Effort {
    pub const ALL: [Self; 3] = [Self::Usual, Self::Tight, Self::Utmost];

    fn level(self) -> compressed::Level {
        match self {
            Self::Usual => compressed::Level::Usual,
            Self::Tight => compressed::Level::High,
            Self::Utmost => compressed::Level::Highest,
        }
    }
}

/// A plain, compressed, text or offloading bundle with its edits made.
pub(super) fn pack(job: &Job, effort: Effort) -> Result<Vec<Piece>, Error> {
    let is_squeezed = effort == Effort::Utmost && job.bundle.format() == Format::Plain;
    if !job.is_edited() && !is_squeezed {
        return Ok(vec![Piece::Kept(job.bundle.range())]);
    }
    pack_without(job, effort, None)
}

/// The same, less the entries for one target.
pub(super) fn pack_without(
    job: &Job,
    effort: Effort,
    target: Option<&str>,
) -> Result<Vec<Piece>, Error> {
    let copy = job.bundle.expandable_copy();
    let bundle = copy.as_ref().unwrap_or(&job.bundle);
    let mut parts = job.parts(bundle)?;
    for part in &mut parts {
        if Some(part.target.as_str()) == target {
            part.new = None;
        }
    }
    let stored = bundle.region;
    let packed = match &bundle.contents().expanded {
        Some(expanded) => recompressed(stored.bytes, expanded, parts, effort),
        None if bundle.format() == Format::Offloading => offload_binaries(stored, parts),
        None => uncompressed(stored, parts, effort),
    };
    (job.release)(stored.range());
    packed.map_err(|error| job.about(error))
}

/// The largest power of two, up to a page, that divides each offset.
pub(super) fn alignment_of(offsets: impl Iterator<Item = usize>) -> usize {
    1 << offsets
        .fold(PAGE_BYTES, |bits, offset| bits | offset)
        .trailing_zeros()
}

fn recompressed(
    stored: &[u8],
    expanded: &[u8],
    parts: Vec<Part>,
    effort: Effort,
) -> Result<Vec<Piece>, Error> {
    // Padding costs next to nothing once it is compressed.
    let inner = uncompressed(Region::whole(expanded), parts, Effort::Usual)?;
    let inner = pieces::joined(expanded, &inner);
    let form = compressed::Form::of(stored)?;
    let packed = compressed::write(&inner, form, effort.level())?;
    Ok(vec![Piece::New(packed)])
}

fn uncompressed(bundle: Region, parts: Vec<Part>, effort: Effort) -> Result<Vec<Piece>, Error> {
    if parts.iter().all(|part| part.new.is_none()) {
        return Err(ErrorKind::Invalid.about("it would be left with no entry"));
    }
    if bundle.bytes.starts_with(plain::MAGIC) {
        Ok(binary_bundle(bundle, parts, effort))
    } else {
        text_bundle(bundle, parts)
    }
}

fn binary_bundle(bundle: Region, parts: Vec<Part>, effort: Effort) -> Vec<Piece> {
    let filled = parts.iter().filter(|part| !part.old.is_empty());
    let mut alignment = alignment_of(filled.map(|part| part.old.start - bundle.file_offset));
    if effort != Effort::Usual {
        alignment = alignment.min(TIGHT_ALIGNMENT);
    }
    let kept = parts
        .into_iter()
        .filter_map(|part| Some((part.id, part.new?)));
    let (ids, payloads): (Vec<_>, Vec<_>) = kept.unzip();
    let sizes = payloads.iter().map(|payload| pieces::length(payload));
    let rows: Vec<_> = ids.iter().map(String::as_str).zip(sizes).collect();
    let (table, offsets) = plain::table(&rows, alignment);

    let mut end = table.len();
    let mut packed = vec![Piece::New(table)];
    for (offset, payload) in offsets.into_iter().zip(payloads) {
        packed.push(Piece::Zeros(offset - end));
        end = offset + pieces::length(&payload);
        packed.extend(payload);
    }
    packed
}

fn text_bundle(bundle: Region, parts: Vec<Part>) -> Result<Vec<Piece>, Error> {
    let mut splices = Splices::default();
    let mut start = bundle.file_offset;
    for part in parts {
        let rest = bundle.after(part.old.end - bundle.file_offset);
        let end = rest.file_offset + text::end_marker_length(rest.bytes);
        match part.new {
            Some(new) => splices.replace(part.old, new),
            None => splices.replace(start..end, Vec::new()),
        }
        start = end;
    }
    bundle.spliced(splices)
}

fn offload_binaries(bundle: Region, parts: Vec<Part>) -> Result<Vec<Piece>, Error> {
    let mut splices = Splices::default();
    let mut parts = parts.into_iter();
    for record in offloading::records(bundle.bytes) {
        let whole = bundle.part(record.range.start, record.range.len());
        let images: Vec<Part> = parts.by_ref().take(record.size_fields.len()).collect();
        if images.iter().all(|image| image.new.is_none()) {
            splices.replace(whole.range(), Vec::new());
            continue;
        }
        let is_alone = images.len() == 1;
        for (image, size_field) in images.into_iter().zip(record.size_fields) {
            match image.new {
                Some(new) if pieces::length(&new) == image.old.len() => {
                    splices.replace(image.old, new);
                }
                Some(mut new) if is_alone && is_last(whole, image.old.end) => {
                    let size = pieces::length(&new);
                    let end = image.old.start - whole.file_offset + size;
                    let length = end.next_multiple_of(offloading::ALIGNMENT);
                    splices.set(whole.part(size_field, 8).range(), size)?;
                    splices.set(whole.part(offloading::SIZE_FIELD, 8).range(), length)?;
                    new.push(Piece::Zeros(length - end));
                    splices.replace(image.old.start..whole.range().end, new);
                }
                _ => {
                    return Err(ErrorKind::Unsupported.about(
                        "an image that shares its offload binary has to stay, and to keep its size",
                    ));
                }
            }
        }
    }
    bundle.spliced(splices)
}

/// Whether only padding follows an image that ends here.
fn is_last(record: Region, end: usize) -> bool {
    let rest = record.after(end - record.file_offset);
    rest.bytes.iter().all(|byte| *byte == 0)
}
