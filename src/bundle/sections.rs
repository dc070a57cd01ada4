//! Finds the bundles in the sections of a host file: ELF, COFF or PE.

use std::iter::{empty, once_with};
use std::ops::Range;

use object::{Object, ObjectSection};

use super::cursor::saturated;
use super::host::{Bundles, Searched, failure, single};
use super::kpack::KpackReference;
use super::sequence::Sequence;
use super::{Format, Region, Row, Rows, embedded, kind, offloading, plain};
use crate::diagnostic::{Error, ErrorKind};
use crate::limits::{BUNDLE_ENTRIES, ENTRY_ID_BYTES};

/// Why the section table cannot be used.
type Reason = Box<dyn std::error::Error>;

/// What a section is for.
#[derive(Clone, Copy, PartialEq)]
enum Role<'a> {
    FatBinary,
    Offloading,
    /// The entry with this id, in a section bundle.
    Entry(&'a [u8]),
    /// The records that lead the runtime to the bundles.
    Wrappers,
    KpackReference,
    /// It can be large, and holds no code object but as a copy.
    Foreign,
    Other,
}

impl<'a> Role<'a> {
    /// In a DLL or Windows program, a name has only 8 bytes.
    fn of(name: &'a [u8]) -> Self {
        let is_foreign = |start: &&str| name.starts_with(start.as_bytes());
        match name {
            b".hip_fatbin" | b".hip_fat" => Self::FatBinary,
            b".llvm.offloading" | b".llvm.of" => Self::Offloading,
            b".hipFatBinSegment" | b".hipFatB" => Self::Wrappers,
            b".rocm_kpack_ref" | b".kpackrf" => Self::KpackReference,
            _ if [".debug", ".llvm", ".nv_fat"].iter().any(is_foreign) => Self::Foreign,
            _ => name
                .strip_prefix(plain::MAGIC)
                .map_or(Self::Other, Self::Entry),
        }
    }
}

struct Section<'a> {
    role: Role<'a>,
    /// From the start of the host file, which can be a member of an archive.
    offset: usize,
    size: usize,
    /// As much of it as there is.
    region: Region<'a>,
}

pub(super) fn bundles<'a>(host: Region<'a>, searched: Searched<'a>) -> Bundles<'a> {
    // DOS programs and old fonts start in the same way.
    if kind::is_windows_image(host.bytes) && object::FileKind::parse(host.bytes).is_err() {
        return Box::new(empty());
    }
    match sections_of(host).and_then(|sections| bundles_in(host, &sections, searched)) {
        Ok(bundles) => bundles,
        // ELF's section table comes last, so it is what a cut file loses first.
        Err(reason) => {
            let message =
                format!("the sections cannot be read ({reason}); the file is cut or corrupt");
            let damage = ErrorKind::Damaged.at(host.file_offset + host.bytes.len(), message);
            Box::new(Sequence::salvage(host, searched).chain(failure(damage)))
        }
    }
}

pub(super) fn kpack_reference(host: Region<'_>) -> Option<Result<KpackReference, Error>> {
    reference_in(&sections_of(host).ok()?)
}

/// Where the sections of plain and compressed bundles are in the file, in order.
pub(super) fn fat_binaries(host: Region<'_>) -> Vec<Range<usize>> {
    let mut sections = sections_of(host).unwrap_or_default();
    sections.retain(|section| section.role == Role::FatBinary);
    sections.sort_by_key(|section| section.offset);
    sections
        .iter()
        .map(|section| section.region.range())
        .collect()
}

/// Those that have bytes in the file.
fn sections_of(host: Region<'_>) -> Result<Vec<Section<'_>>, Reason> {
    let mut sections = Vec::new();
    let mut unclaimed = host.bytes.len();
    for section in object::File::parse(host.bytes)?.sections() {
        let Some((offset, size)) = section.file_range() else {
            continue;
        };
        let (offset, size) = (saturated(offset), saturated(size));
        let region = host.part(offset, size);
        let role = Role::of(section.name_bytes()?);
        unclaimed = unclaimed
            .checked_sub(region.bytes.len())
            .ok_or("they overlap")?;
        sections.push(Section {
            role,
            offset,
            size,
            region,
        });
    }
    Ok(sections)
}

fn bundles_in<'a>(
    host: Region<'a>,
    sections: &[Section<'a>],
    searched: Searched<'a>,
) -> Result<Bundles<'a>, Reason> {
    if sections.is_empty() {
        return Ok(Box::new(Sequence::salvage(host, searched)));
    }
    let reference = reference_in(sections);
    let mut bundles: Vec<Bundles> = Vec::new();
    let mut rows = Rows::new();
    let mut others = Vec::new();
    for section in sections {
        let region = section.region;
        match section.role {
            // What is left of it once its code has moved is not used.
            Role::FatBinary if reference.is_some() => {}
            Role::FatBinary | Role::Offloading if region.bytes.len() < section.size => {
                return Err("the device code's section ends past the file".into());
            }
            Role::FatBinary => bundles.push(Box::new(Sequence::new(region, searched))),
            Role::Offloading => {
                let rows = offloading::read(region.bytes);
                bundles.push(single(region, Format::Offloading, rows));
            }
            Role::Entry(_) if rows.len() == BUNDLE_ENTRIES.most => {
                return Err(BUNDLE_ENTRIES.to_string().into());
            }
            Role::Entry(id) if id.len() > ENTRY_ID_BYTES.most => {
                return Err(ENTRY_ID_BYTES.to_string().into());
            }
            Role::Entry(id) => {
                rows.push(Row::new(id, section.offset, section.size, host.bytes.len()));
            }
            Role::Other if region.bytes.len() < section.size => {
                return Err("a section ends past the file".into());
            }
            Role::Other => others.push(region),
            Role::Wrappers | Role::KpackReference | Role::Foreign => {}
        }
    }
    if !rows.is_empty() {
        bundles.push(section_bundle(host, rows));
    }
    if let Some(reference) = reference {
        let error = reference.map_or_else(|damage| damage, |moved| moved.as_error());
        bundles.push(failure(error));
    }
    let embedded = once_with(move || embedded::bundles(host, &others, searched)).flatten();
    Ok(Box::new(bundles.into_iter().flatten().chain(embedded)))
}

fn section_bundle(host: Region<'_>, mut rows: Rows) -> Bundles<'_> {
    // The host's section is a placeholder: its code is the object itself.
    if let Some(row) = rows
        .iter_mut()
        .flatten()
        .find(|row| row.id.starts_with("host-"))
    {
        row.payload = 0..host.bytes.len();
    }
    single(host, Format::Sections, rows)
}

fn reference_in(sections: &[Section]) -> Option<Result<KpackReference, Error>> {
    let find = |role| {
        let section = sections.iter().find(|section| section.role == role)?;
        Some(section.region)
    };
    let marker = find(Role::KpackReference)?;
    let wrappers = find(Role::Wrappers).map_or(&[][..], |region| region.bytes);
    let has_own_code = find(Role::FatBinary).is_some_and(|region| !region.bytes.is_empty());
    KpackReference::read(marker, wrappers, has_own_code)
}
