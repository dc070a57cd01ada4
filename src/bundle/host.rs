//! Finds the bundles in what surrounds them: archives and host ELF files.

use std::iter::once;

use object::read::archive::{ArchiveFile, ArchiveMember};
use object::{Object, ObjectSection};

use super::cursor::saturated;
use super::sequence::Sequence;
use super::{
    Bundle, Format, Region, Row, Rows, compressed, entry, in_member, offloading, plain, text,
};
use crate::diagnostic::{Error, ErrorKind};
use crate::limits::{BUNDLE_ENTRIES, ENTRY_ID_BYTES};

type Bundles<'a> = Box<dyn Iterator<Item = Result<Bundle<'a>, Error>> + Send + 'a>;

/// What a file or an archive member is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Archive,
    CodeObject,
    Host,
    Sequence,
    Offloading,
    Text,
}

impl Kind {
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let starts = |magic: &[u8]| bytes.starts_with(magic);
        if starts(&object::archive::MAGIC) || starts(&object::archive::THIN_MAGIC) {
            Some(Self::Archive)
        } else if entry::is_code_object(bytes) {
            Some(Self::CodeObject)
        } else if starts(&object::elf::ELFMAG) {
            Some(Self::Host)
        } else if starts(plain::MAGIC) || starts(compressed::MAGIC) {
            Some(Self::Sequence)
        } else if starts(offloading::MAGIC) {
            Some(Self::Offloading)
        } else if text::is_bundle(bytes) {
            Some(Self::Text)
        } else {
            None
        }
    }
}

pub(super) fn bundles_of_file(bytes: &[u8]) -> Bundles<'_> {
    let file = Region {
        bytes,
        file_offset: 0,
    };
    match Kind::of(bytes) {
        Some(Kind::Archive) => bundles_of_archive(file),
        Some(_) => bundles_of_member(file, None),
        None if bytes.is_empty() => failure(ErrorKind::Unrecognized.about("the file is empty")),
        None => failure(ErrorKind::Unrecognized.at(
            0,
            "this is no code object, offload bundle, ELF file or archive",
        )),
    }
}

fn bundles_of_archive(file: Region<'_>) -> Bundles<'_> {
    let corrupt = |offset, error| {
        ErrorKind::Damaged.at(offset, format!("the archive is cut or corrupt ({error})"))
    };
    let archive = match ArchiveFile::parse(file.bytes) {
        Ok(archive) if archive.is_thin() => {
            return failure(
                ErrorKind::Unsupported
                    .about("a thin archive only names its members; read those files"),
            );
        }
        Ok(archive) => archive,
        Err(error) => return failure(corrupt(0, error)),
    };
    let mut end_of_previous = object::archive::MAGIC.len();
    Box::new(archive.members().flat_map(move |member| match member {
        Ok(member) => {
            let (region, cut) = region_of_member(file, &member);
            end_of_previous = region.file_offset + region.bytes.len();
            Box::new(bundles_of_member(region, Some(member.name())).chain(cut.map(Err)))
        }
        Err(error) => failure(corrupt(end_of_previous, error)),
    }))
}

/// What there is of a member, and the error if that is not all of it.
fn region_of_member<'a>(file: Region<'a>, member: &ArchiveMember) -> (Region<'a>, Option<Error>) {
    let (offset, size) = member.file_range();
    let region = file.part(saturated(offset), saturated(size));
    if region.bytes.len() == saturated(size) {
        return (region, None);
    }
    let cut = ErrorKind::Damaged.at(file.bytes.len(), "the archive ends inside it");
    (region, Some(in_member(cut, Some(member.name()))))
}

/// A file that is no archive is its own only member, with no name.
fn bundles_of_member<'a>(region: Region<'a>, member: Option<&'a [u8]>) -> Bundles<'a> {
    let bundles = match Kind::of(region.bytes) {
        Some(Kind::CodeObject) => single(
            region,
            Format::CodeObject,
            vec![entry::bare_row(region.bytes)],
        ),
        Some(Kind::Host) => bundles_of_host(region),
        Some(Kind::Sequence) => Box::new(Sequence::new(region)),
        Some(Kind::Offloading) => {
            single(region, Format::Offloading, offloading::read(region.bytes))
        }
        Some(Kind::Text) => single(region, Format::Text, text::read(region.bytes)),
        Some(Kind::Archive) | None => Box::new(std::iter::empty()),
    };
    let mut indices = 0..;
    Box::new(bundles.map(move |bundle| match bundle {
        Ok(bundle) => Ok(Bundle {
            member,
            index: indices.next().unwrap_or_default(),
            ..bundle
        }),
        Err(error) => Err(in_member(error, member)),
    }))
}

fn bundles_of_host(host: Region<'_>) -> Bundles<'_> {
    match bundles_of_sections(host) {
        Ok(bundles) => bundles,
        // The section table comes last, so it is what a cut file loses first.
        Err(reason) => {
            let message =
                format!("the sections cannot be read ({reason}); the file is cut or corrupt");
            let damage = ErrorKind::Damaged.at(host.file_offset + host.bytes.len(), message);
            Box::new(Sequence::salvage(host).chain(failure(damage)))
        }
    }
}

fn bundles_of_sections(host: Region<'_>) -> Result<Bundles<'_>, Box<dyn std::error::Error>> {
    let elf = object::File::parse(host.bytes)?;
    if elf.sections().next().is_none() {
        return Ok(Box::new(Sequence::salvage(host)));
    }
    let mut bundles: Vec<Bundles> = Vec::new();
    let mut rows = Rows::new();
    let mut unclaimed = host.bytes.len();
    for section in elf.sections() {
        let Some((offset, size)) = section.file_range() else {
            continue;
        };
        let (offset, size) = (saturated(offset), saturated(size));
        let region = host.part(offset, size);
        match section.name_bytes()? {
            b".hip_fatbin" | b".llvm.offloading" if region.bytes.len() < size => {
                return Err("the device code's section ends past the file".into());
            }
            b".hip_fatbin" => bundles.push(Box::new(Sequence::new(region))),
            b".llvm.offloading" => bundles.push(single(
                region,
                Format::Offloading,
                offloading::read(region.bytes),
            )),
            name => match name.strip_prefix(plain::MAGIC) {
                None => continue,
                Some(_) if rows.len() == BUNDLE_ENTRIES.most => {
                    return Err(BUNDLE_ENTRIES.to_string().into());
                }
                Some(id) if id.len() > ENTRY_ID_BYTES.most => {
                    return Err(ENTRY_ID_BYTES.to_string().into());
                }
                Some(id) => rows.push(Row::new(id, offset, size, host.bytes.len())),
            },
        }
        unclaimed = unclaimed
            .checked_sub(region.bytes.len())
            .ok_or("they overlap")?;
    }
    // The host's section is a placeholder: its code is the object itself.
    if let Some(row) = rows
        .iter_mut()
        .flatten()
        .find(|row| row.id.starts_with("host-"))
    {
        row.payload = 0..host.bytes.len();
    }
    if !rows.is_empty() {
        bundles.push(single(host, Format::Sections, rows));
    }
    Ok(Box::new(bundles.into_iter().flatten()))
}

fn single(region: Region<'_>, format: Format, rows: Rows) -> Bundles<'_> {
    Box::new(once(Ok(Bundle::uncompressed(region, format, rows))))
}

fn failure<'a>(error: Error) -> Bundles<'a> {
    Box::new(once(Err(error)))
}
