//! The tables of an ELF file, with an error that names whichever part is damaged.

use object::elf::{self as names, FileHeader64, SectionHeader64, Sym64};
use object::read::elf::{FileHeader, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian as Le, SectionIndex, SymbolIndex};
use rustc_hash::FxHashSet;

use crate::diagnostic::{Error, ErrorKind};
use crate::target::ElfIdentity;

pub(super) type Elf = FileHeader64<Le>;

pub(super) struct File<'a> {
    pub bytes: &'a [u8],
    pub header: &'a Elf,
    pub sections: SectionTable<'a, Elf>,
}

/// An offset in a section. Places are ordered by section first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Place {
    pub section: usize,
    pub offset: u64,
}

impl Place {
    /// The place `distance` bytes on, which may be a negative number's bits.
    pub fn plus(self, distance: u64) -> Self {
        Self {
            offset: self.offset.wrapping_add(distance),
            ..self
        }
    }

    pub fn minus(self, distance: u64) -> Self {
        self.plus(distance.wrapping_neg())
    }
}

/// Names the part of the file that could not be read.
pub(super) fn damaged(offset: u64, part: &str) -> impl Fn(object::Error) -> Error {
    move |error| {
        let message = format!("{part} is cut short or corrupt ({error})");
        ErrorKind::Damaged.at(offset as usize, message)
    }
}

pub(crate) fn is_relocatable(bytes: &[u8]) -> bool {
    Elf::parse(bytes).is_ok_and(|header| header.e_type(Le) == names::ET_REL)
}

/// The offsets in a relocatable file at which the linker will write.
pub(crate) fn relocated_offsets(bytes: &[u8]) -> Result<FxHashSet<usize>, Error> {
    let file = File::parse(bytes)?;
    let mut offsets = FxHashSet::default();
    if file.is_linked() {
        return Ok(offsets);
    }
    let mut unclaimed = bytes.len();
    for table in file.sections.iter() {
        let damaged = damaged(table.sh_offset(Le), "a table of relocations");
        let Some((entries, _)) = table.rela(Le, bytes).map_err(&damaged)? else {
            continue;
        };
        // Tables that overlap would make the work quadratic.
        unclaimed = unclaimed
            .checked_sub(size_of_val(entries))
            .ok_or_else(|| ErrorKind::Damaged.about("the tables of relocations overlap"))?;
        let section = file.section(table.sh_info(Le) as usize).map_err(&damaged)?;
        for entry in entries {
            offsets.insert(section.sh_offset(Le).wrapping_add(entry.r_offset.get(Le)) as usize);
        }
    }
    Ok(offsets)
}

impl<'a> File<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let header = Elf::parse(bytes).map_err(damaged(0, "the ELF header"))?;
        if header.e_machine(Le) != names::EM_AMDGPU || !header.is_little_endian() {
            let message = "this ELF file is not an AMDGPU code object";
            return Err(ErrorKind::Unrecognized.about(message));
        }
        let sections = header
            .sections(Le, bytes)
            .map_err(damaged(header.e_shoff(Le), "the section table"))?;
        if sections.is_empty() {
            let message = "the code object has no section table, so its kernels cannot be found";
            return Err(ErrorKind::Unsupported.about(message));
        }
        Ok(Self {
            bytes,
            header,
            sections,
        })
    }

    pub fn identity(&self) -> ElfIdentity {
        let ident = self.header.e_ident();
        ElfIdentity {
            os_abi: ident.os_abi.0,
            abi_version: ident.abi_version,
            flags: self.header.e_flags(Le).0,
        }
    }

    pub fn is_linked(&self) -> bool {
        self.header.e_type(Le) != names::ET_REL
    }

    /// The full symbol table, or the dynamic one of a stripped file.
    pub fn symbols(&self) -> Result<Symbols<'_, 'a>, Error> {
        let read = |kind| {
            self.sections
                .symbols(Le, self.bytes, kind)
                .map_err(damaged(self.header.e_shoff(Le), "the symbol table"))
        };
        let mut table = read(names::SHT_SYMTAB)?;
        if table.is_empty() {
            table = read(names::SHT_DYNSYM)?;
        }
        let section = self.sections.section(table.section());
        Ok(Symbols {
            file: self,
            table,
            file_offset: section.map_or(0, |section| section.sh_offset(Le)),
        })
    }

    pub fn section(&self, index: usize) -> object::Result<&'a SectionHeader64<Le>> {
        self.sections.section(SectionIndex(index))
    }

    /// What the values of a section's symbols count from.
    pub fn start_address(&self, section: &SectionHeader64<Le>) -> u64 {
        if self.is_linked() {
            section.sh_addr(Le)
        } else {
            0
        }
    }
}

pub(super) struct Symbols<'f, 'a> {
    pub file: &'f File<'a>,
    pub table: SymbolTable<'a, Elf>,
    /// Where the table is.
    pub file_offset: u64,
}

impl<'a> Symbols<'_, 'a> {
    pub fn name(&self, symbol: &Sym64<Le>) -> Result<&'a [u8], Error> {
        self.table
            .symbol_name(Le, symbol)
            .map_err(damaged(self.file_offset, "a symbol's name"))
    }

    /// `None` for a symbol that is in no section.
    pub fn place(&self, index: SymbolIndex) -> Result<Option<Place>, Error> {
        let damaged = damaged(self.file_offset, "a symbol");
        let symbol = self.table.symbol(index).map_err(&damaged)?;
        let section = self.table.symbol_section(Le, symbol, index);
        let Some(SectionIndex(section)) = section.map_err(&damaged)? else {
            return Ok(None);
        };
        let header = self.file.section(section).map_err(&damaged)?;
        let start = self.file.start_address(header);
        let offset = symbol.st_value(Le).wrapping_sub(start);
        Ok(Some(Place { section, offset }))
    }
}
