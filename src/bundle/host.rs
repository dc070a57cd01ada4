//! Finds the bundles in what surrounds them: archives and host files.

use std::iter::once;
use std::ops::Range;

use object::read::archive::{ArchiveFile, ArchiveMember, ArchiveSymbol};

use super::cursor::saturated;
use super::kind::Kind;
use super::sequence::Sequence;
use super::{Bundle, Format, Region, Rows, entry, in_member, kpack, offloading, sections, text};
use crate::diagnostic::{Error, ErrorKind};

pub(super) type Bundles<'a> = Box<dyn Iterator<Item = Result<Bundle<'a>, Error>> + Send + 'a>;

/// Is told of each long stretch of the file that has been searched.
pub(super) type Searched<'a> = &'a (dyn Fn(Range<usize>) + Sync);

pub(super) fn bundles_of_file<'a>(bytes: &'a [u8], searched: Searched<'a>) -> Bundles<'a> {
    let file = Region::whole(bytes);
    match Kind::of(bytes) {
        Some(Kind::Archive) => bundles_of_archive(file, searched),
        Some(Kind::Kpack) => match kpack::bundles(file) {
            Ok(bundles) => Box::new(bundles.into_iter()),
            Err(error) => failure(error),
        },
        Some(_) => bundles_of_member(file, None, searched),
        None if bytes.is_empty() => failure(ErrorKind::Unrecognized.about("the file is empty")),
        None => failure(ErrorKind::Unrecognized.at(
            0,
            "this is no code object, offload bundle, host binary or archive",
        )),
    }
}

fn bundles_of_archive<'a>(file: Region<'a>, searched: Searched<'a>) -> Bundles<'a> {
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
    let lost = has_lost_members(&archive, file.bytes.len()).then(|| {
        let message = "the archive lacks members that its index names; the file is cut or corrupt";
        Err(ErrorKind::Damaged.at(file.bytes.len(), message))
    });
    let mut end_of_previous = object::archive::MAGIC.len();
    let bundles = archive.members().flat_map(move |member| match member {
        Ok(member) => {
            let (region, cut) = region_of_member(file, &member);
            end_of_previous = region.file_offset + region.bytes.len();
            let bundles = bundles_of_member(region, Some(member.name()), searched);
            Box::new(bundles.chain(cut.map(Err)))
        }
        Err(error) => failure(corrupt(end_of_previous, error)),
    });
    Box::new(bundles.chain(lost))
}

/// Only the index of symbols shows a cut that is not inside a member.
fn has_lost_members(archive: &ArchiveFile, length: usize) -> bool {
    let is_past_the_end = |symbol: ArchiveSymbol| saturated(symbol.offset().0) >= length;
    let names_too_much = match archive.symbols() {
        Ok(symbols) => symbols.into_iter().flatten().flatten().any(is_past_the_end),
        Err(_) => archive.members().next().is_none(),
    };
    let is_whole = |member: object::Result<ArchiveMember>| {
        let range = member.map(|member| member.file_range());
        range.is_ok_and(|(offset, size)| saturated(offset.saturating_add(size)) <= length)
    };
    names_too_much && archive.members().all(is_whole)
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
fn bundles_of_member<'a>(
    region: Region<'a>,
    member: Option<&'a [u8]>,
    searched: Searched<'a>,
) -> Bundles<'a> {
    let bundles = match Kind::of(region.bytes) {
        Some(Kind::CodeObject) => single(
            region,
            Format::CodeObject,
            vec![entry::bare_row(region.bytes)],
        ),
        Some(Kind::Host) => sections::bundles(region, searched),
        Some(Kind::Sequence) => Box::new(Sequence::new(region, searched)),
        Some(Kind::Offloading) => {
            single(region, Format::Offloading, offloading::read(region.bytes))
        }
        Some(Kind::Text) => single(region, Format::Text, text::read(region.bytes)),
        Some(Kind::Archive | Kind::Kpack) | None => Box::new(std::iter::empty()),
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

pub(super) fn single(region: Region<'_>, format: Format, rows: Rows) -> Bundles<'_> {
    Box::new(once(Ok(Bundle::uncompressed(region, format, rows))))
}

pub(super) fn failure<'a>(error: Error) -> Bundles<'a> {
    Box::new(once(Err(error)))
}
