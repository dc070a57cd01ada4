//! Makes a relocatable ELF file look linked, and changes its fields, with no linker installed.

use object::read::elf::{ElfFile64, FileHeader, SectionHeader};
use object::{Endianness, Object, ObjectSection, elf};

/// Offsets in the ELF header.
pub const OS_ABI: usize = 7;
pub const ABI_VERSION: usize = 8;
pub const E_TYPE: usize = 16;
pub const E_VERSION: usize = 20;
pub const E_FLAGS: usize = 48;
pub const E_PHOFF: usize = 32;
pub const E_PHENTSIZE: usize = 54;

/// Offsets in a section header.
pub const SH_TYPE: usize = 4;
pub const SH_ADDR: usize = 16;
pub const SH_OFFSET: usize = 24;
pub const SH_INFO: usize = 44;

/// Where a segment is in the file and in memory, and its size in each.
#[derive(Clone, Copy)]
pub struct Segment {
    pub offset: u64,
    pub address: u64,
    pub stored: u64,
    pub size: u64,
}

/// A shared object in which each address is an offset in the file. No relocation is applied.
#[derive(Clone)]
pub struct Linked(pub Vec<u8>);

impl Segment {
    pub fn at(address: u64, size: u64) -> Self {
        Self {
            offset: address,
            address,
            stored: size,
            size,
        }
    }
}

impl Linked {
    pub fn new(relocatable: &[u8]) -> Self {
        let file = ElfFile64::<Endianness>::parse(relocatable).unwrap();
        let endian = file.endian();
        let sections = file.elf_section_table();
        let mut linked = Self(relocatable.to_vec()).with(E_TYPE, &[3]);
        for (index, section) in sections.enumerate() {
            let address = section.sh_offset(endian).to_le_bytes();
            let header = linked.header_at(index.0);
            linked = linked.with(header + SH_ADDR, &address);
        }
        let symbols = file.elf_symbol_table();
        let table = sections
            .section(symbols.section())
            .unwrap()
            .sh_offset(endian) as usize;
        for (index, symbol) in symbols.enumerate() {
            if let Some(section) = symbols.symbol_section(endian, symbol, index).unwrap() {
                let address = sections.section(section).unwrap().sh_offset(endian)
                    + symbol.st_value.get(endian);
                linked = linked.with(
                    table + index.0 * size_of_val(symbol) + 8,
                    &address.to_le_bytes(),
                );
            }
        }
        linked.with_segments(&[Segment::at(0, relocatable.len() as u64)])
    }

    pub fn with(mut self, offset: usize, bytes: &[u8]) -> Self {
        self.0[offset..offset + bytes.len()].copy_from_slice(bytes);
        self
    }

    /// Changes a field in the header of a section.
    pub fn with_section_field(self, name: &str, field: usize, value: u32) -> Self {
        let header = self.header_at(self.file().section_by_name(name).unwrap().index().0);
        self.with(header + field, &value.to_le_bytes())
    }

    pub fn with_segments(mut self, segments: &[Segment]) -> Self {
        self.0.resize(self.0.len().next_multiple_of(8), 0);
        let table = self.0.len() as u64;
        for &Segment {
            offset,
            address,
            stored,
            size,
        } in segments
        {
            let words = [
                elf::PT_LOAD.0.into(),
                offset,
                address,
                address,
                stored,
                size,
                1,
            ];
            self.0.extend(words.into_iter().flat_map(u64::to_le_bytes));
        }
        self.with(E_PHOFF, &table.to_le_bytes())
            .with(E_PHENTSIZE, &[56, 0, segments.len() as u8])
    }

    /// Where a section starts, in the file and in memory.
    pub fn start_of(&self, name: &str) -> usize {
        self.file()
            .section_by_name(name)
            .unwrap()
            .file_range()
            .unwrap()
            .0 as usize
    }

    fn file(&self) -> ElfFile64<'_> {
        ElfFile64::parse(&*self.0).unwrap()
    }

    fn header_at(&self, index: usize) -> usize {
        let file = self.file();
        file.elf_header().e_shoff(file.endian()) as usize + index * 64
    }
}
