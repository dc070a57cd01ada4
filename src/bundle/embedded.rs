//! Searches a host's ordinary sections for code objects and bundles that it holds as plain data.

use memchr::memmem;
use object::LittleEndian as Le;
use object::elf::{ELFMAG, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader};

use super::cursor::saturated;
use super::host::Searched;
use super::{Bundle, Format, Region, Row, Rows, STRETCH_BYTES, compressed, entry, plain};
use crate::diagnostic::{Error, ErrorKind};
use crate::limits::{BUNDLE_ENTRIES, EMBEDDED_BUNDLES};

const MAGICS: [&[u8]; 3] = [&ELFMAG, plain::MAGIC, compressed::MAGIC];

struct Findings<'a> {
    host: Region<'a>,
    bundles: Vec<Result<Bundle<'a>, Error>>,
    code_objects: Rows,
}

/// The bare code objects make one bundle, since the host picks among them as a loader would.
pub(super) fn bundles<'a>(
    host: Region<'a>,
    sections: &[Region<'a>],
    searched: Searched,
) -> Vec<Result<Bundle<'a>, Error>> {
    let mut findings = Findings {
        host,
        bundles: Vec::new(),
        code_objects: Rows::new(),
    };
    let outcome = sections
        .iter()
        .try_for_each(|section| findings.search(*section, searched));
    let mut bundles = findings.bundles;
    if !findings.code_objects.is_empty() {
        let rows = findings.code_objects;
        bundles.push(Ok(Bundle::uncompressed(host, Format::Embedded, rows)));
    }
    bundles.extend(outcome.err().map(Err));
    bundles
}

impl<'a> Findings<'a> {
    fn search(&mut self, section: Region<'a>, searched: Searched) -> Result<(), Error> {
        let mut next = 0;
        while next < section.bytes.len() {
            let stretch = next;
            for start in magics_in_stretch(&section.bytes[stretch..]) {
                if stretch + start >= next {
                    next = stretch + start + self.take(section.after(stretch + start))?;
                }
            }
            next = next.max(stretch + STRETCH_BYTES);
            if section.bytes.len() >= STRETCH_BYTES {
                searched(section.part(stretch, next - stretch).range());
            }
        }
        Ok(())
    }

    /// Keeps what `rest` starts with, unless its magic is there by chance. Returns the bytes used up.
    fn take(&mut self, rest: Region<'a>) -> Result<usize, Error> {
        let full = |limit| Err(ErrorKind::Limit.at(rest.file_offset, format!("{limit}")));
        if self.code_objects.len() == BUNDLE_ENTRIES.most {
            return full(BUNDLE_ENTRIES);
        }
        if self.bundles.len() == EMBEDDED_BUNDLES.most {
            return full(EMBEDDED_BUNDLES);
        }
        Ok(if entry::is_code_object(rest.bytes) {
            self.take_code_object(rest)
        } else if plain::is_plausible(rest.bytes) {
            self.take_plain(rest)
        } else if compressed::is_certain(rest.bytes) {
            self.take_compressed(rest)
        } else {
            0
        })
    }

    fn take_code_object(&mut self, rest: Region<'a>) -> usize {
        let Some(length) = length_of_elf(rest.bytes) else {
            return 0;
        };
        let object = rest.part(0, length);
        let start = rest.file_offset - self.host.file_offset;
        let row = match entry::bare_row(object.bytes) {
            Ok(row) => Ok(Row {
                payload: start..start + object.bytes.len(),
                ..row
            }),
            Err(error) => Err(error.capped(object.bytes.len()).shifted(start)),
        };
        self.code_objects.push(row);
        object.bytes.len()
    }

    /// Code that reads bundles holds the magic string too, with anything after it.
    fn take_plain(&mut self, rest: Region<'a>) -> usize {
        let (rows, length) = plain::read(rest.bytes);
        if rows.iter().any(Result::is_ok) {
            let bundle = Bundle::uncompressed(rest.part(0, length), Format::Plain, rows);
            self.bundles.push(Ok(bundle));
        }
        length
    }

    fn take_compressed(&mut self, rest: Region<'a>) -> usize {
        let length = compressed::stated_length(rest.bytes).unwrap_or(0);
        let bundle = Bundle::new(rest.part(0, length), Format::Compressed, None);
        self.bundles.push(Ok(bundle));
        length
    }
}

/// Where a magic starts in the first stretch, in order.
fn magics_in_stretch(bytes: &[u8]) -> Vec<usize> {
    let mut starts = Vec::new();
    for magic in MAGICS {
        let end = bytes.len().min(STRETCH_BYTES + magic.len() - 1);
        starts.extend(memmem::find_iter(&bytes[..end], magic));
    }
    starts.sort_unstable();
    starts
}

/// An ELF file does not state its length. `None` for a header alone, as code that writes ELF has.
fn length_of_elf(bytes: &[u8]) -> Option<usize> {
    let header = FileHeader64::<Le>::parse(bytes).ok()?;
    let sections = header.section_headers(Le, bytes).ok()?;
    if sections.is_empty() {
        return None;
    }
    let table = (header.e_shoff(Le), size_of_val(sections) as u64);
    let contents = sections.iter().filter_map(|section| section.file_range(Le));
    let ends = contents
        .chain([table])
        .map(|(offset, size)| offset.saturating_add(size));
    ends.max().map(saturated)
}
