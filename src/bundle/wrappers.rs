//! The records of `.hipFatBinSegment`, through which HIP finds the bundles of a linked host file.
//!
//! HIP follows each record's pointer and never scans `.hip_fatbin`. So code that moves a bundle
//! has to move its pointers too.

use std::ops::Range;

use object::elf::{self as names, FileHeader64, ProgramHeader64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, SectionTable};
use object::{Endian, Endianness};
use rustc_hash::FxHashMap;

use super::cursor::saturated;
use super::{compressed, entry, plain};

type Elf = FileHeader64<Endianness>;

/// A magic number, a version, the pointer and a spare word.
const RECORD_BYTES: usize = 24;
const POINTER_OFFSET: usize = 8;
const RECORD_ALIGNMENT: usize = 8;

/// The wrappers of an executable or a shared library.
pub(crate) struct Wrappers {
    pub all: Vec<Wrapper>,
    /// Where `.hip_fatbin` is in the file. Empty if the file does not store it.
    pub section: Range<usize>,
}

/// One record.
pub(crate) struct Wrapper {
    pub magic: u32,
    pub version: u32,
    pub pointer: Pointer,
}

/// What a record's pointer holds once the file is loaded.
pub(crate) enum Pointer {
    /// An address in this file.
    Known {
        address: u64,
        /// Where the file stores it: in the record, or else as the addend of a relocation.
        stored_at: usize,
        /// The record's own slot, if that repeats the addend.
        repeated_at: Option<usize>,
        /// Where it leads in the file, if a segment loads that address from there.
        leads_to: Option<usize>,
    },
    /// The address of a symbol, which the dynamic linker looks up.
    Symbolic,
}

/// A dynamic relocation of a pointer.
struct Relocation {
    has_symbol: bool,
    addend: u64,
    addend_at: usize,
}

struct Host<'a> {
    bytes: &'a [u8],
    endian: Endianness,
    sections: SectionTable<'a, Elf>,
    /// The loaded ones, by address.
    segments: Vec<&'a ProgramHeader64<Endianness>>,
}

impl Wrappers {
    /// `None` unless the file is a linked 64-bit ELF file that stores wrappers.
    pub fn of(file: &[u8]) -> Option<Self> {
        let host = Host::parse(file)?;
        let (address, range) = host.section(b".hipFatBinSegment")?;
        let section = file.get(range.clone())?;
        let relocations = host.relocations(address..address.saturating_add(section.len() as u64));
        let read = |(start, record): (usize, &[u8; RECORD_BYTES])| {
            let offset = start + POINTER_OFFSET;
            let slot = host.endian.read_u64(record.as_chunks().0[1]);
            let pointer = match relocations.get(&address.wrapping_add(offset as u64)) {
                Some(relocation) if relocation.has_symbol => Pointer::Symbolic,
                Some(relocation) => {
                    let repeated_at = (slot == relocation.addend).then_some(range.start + offset);
                    host.pointer(relocation.addend, relocation.addend_at, repeated_at)
                }
                None => host.pointer(slot, range.start + offset, None),
            };
            Wrapper {
                magic: host.endian.read_u32(record.as_chunks().0[0]),
                version: host.endian.read_u32(record.as_chunks().0[1]),
                pointer,
            }
        };
        let bundles = host.section(b".hip_fatbin");
        Some(Self {
            all: records(section).map(read).collect(),
            section: bundles.map(|(_, range)| range).unwrap_or_default(),
        })
    }

    /// Where in the file its symbols lead, other than those of sections. `None` if that is not known.
    pub fn named_places(file: &[u8]) -> Option<Vec<usize>> {
        let host = Host::parse(file).filter(|host| host.endian.is_little_endian())?;
        let mut places = Vec::new();
        for kind in [names::SHT_SYMTAB, names::SHT_DYNSYM] {
            let symbols = host.sections.symbols(host.endian, file, kind).ok()?;
            let named = symbols
                .iter()
                .filter(|symbol| symbol.st_type() != names::STT_SECTION);
            places.extend(
                named.filter_map(|symbol| host.file_offset_of(symbol.st_value.get(host.endian))),
            );
        }
        Some(places)
    }
}

impl Wrapper {
    pub const MAGIC: u32 = u32::from_be_bytes(*b"HIPF");
    /// That of a record whose device code has been moved to a `.kpack` archive.
    pub const KPACK_MAGIC: u32 = u32::from_le_bytes(*b"HIPK");
    pub const VERSION: u32 = 1;
}

/// Each record of the section, with its offset. AddressSanitizer puts zeros between them.
pub(super) fn records(section: &[u8]) -> impl Iterator<Item = (usize, &[u8; RECORD_BYTES])> {
    let mut next = 0;
    std::iter::from_fn(move || {
        while section[next..].starts_with(&[0; RECORD_ALIGNMENT]) {
            next += RECORD_ALIGNMENT;
        }
        let start = next;
        let record = section[start..].first_chunk()?;
        next += RECORD_BYTES;
        Some((start, record))
    })
}

/// Whether HIP takes these bytes for device code: a bundle, or a bare code object.
pub(crate) fn starts_device_code(bytes: &[u8]) -> bool {
    bytes.starts_with(plain::MAGIC)
        || bytes.starts_with(compressed::MAGIC)
        || entry::is_code_object(bytes)
}

impl<'a> Host<'a> {
    fn parse(bytes: &'a [u8]) -> Option<Self> {
        let header = Elf::parse(bytes).ok()?;
        let endian = header.endian().ok()?;
        if header.e_type(endian) == names::ET_REL {
            return None;
        }
        let mut segments: Vec<_> = header.program_headers(endian, bytes).ok()?.iter().collect();
        segments.retain(|segment| segment.p_type(endian) == names::PT_LOAD);
        segments.sort_by_key(|segment| segment.p_vaddr(endian));
        Some(Self {
            bytes,
            endian,
            sections: header.sections(endian, bytes).ok()?,
            segments,
        })
    }

    /// A section's address, and where the file stores it.
    fn section(&self, name: &[u8]) -> Option<(u64, Range<usize>)> {
        let (_, section) = self.sections.section_by_name(self.endian, name)?;
        let (offset, size) = section.file_range(self.endian)?;
        let range = saturated(offset)..saturated(offset.checked_add(size)?);
        Some((section.sh_addr(self.endian), range))
    }

    /// The dynamic relocations of some addresses. Packed ones leave their addend in place.
    fn relocations(&self, addresses: Range<u64>) -> FxHashMap<u64, Relocation> {
        const ADDEND_OFFSET: usize = 16;
        let mut found = FxHashMap::default();
        let mut unclaimed = self.bytes.len();
        for section in self.sections.iter() {
            let is_dynamic = section.sh_flags(self.endian).0 & crate::binary::elf::SHF_ALLOC != 0;
            let table = section.rela(self.endian, self.bytes).ok().flatten();
            let Some((entries, _)) = table.filter(|_| is_dynamic) else {
                continue;
            };
            // Sections that overlap would make the work quadratic.
            let Some(left) = unclaimed.checked_sub(size_of_val(entries)) else {
                break;
            };
            unclaimed = left;
            let start = saturated(section.sh_offset(self.endian));
            for (index, entry) in entries.iter().enumerate() {
                let address = entry.r_offset.get(self.endian);
                if addresses.contains(&address) {
                    let relocation = Relocation {
                        has_symbol: entry.r_info.get(self.endian) >> 32 != 0,
                        addend: entry.r_addend.get(self.endian) as u64,
                        addend_at: start + index * size_of_val(entry) + ADDEND_OFFSET,
                    };
                    found.insert(address, relocation);
                }
            }
        }
        found
    }

    fn pointer(&self, address: u64, stored_at: usize, repeated_at: Option<usize>) -> Pointer {
        Pointer::Known {
            address,
            stored_at,
            repeated_at,
            leads_to: self.file_offset_of(address),
        }
    }

    fn file_offset_of(&self, address: u64) -> Option<usize> {
        let starts_before = |segment: &&ProgramHeader64<_>| segment.p_vaddr(self.endian) <= address;
        let segment = self.segments[..self.segments.partition_point(starts_before)].last()?;
        let distance = address - segment.p_vaddr(self.endian);
        let (start, size) = segment.file_range(self.endian);
        let offset = saturated(start.checked_add(distance)?);
        (distance < size && offset < self.bytes.len()).then_some(offset)
    }
}
