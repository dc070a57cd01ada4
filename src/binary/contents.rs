//! What an ELF file holds besides its kernels and notes.

use std::collections::BTreeMap;

use object::elf as names;
use object::read::elf::{SectionHeader, Sym};
use object::{LittleEndian as Le, SymbolIndex};

use super::elf;
use super::file::{File, Place, Symbols};

/// The sections of a relocatable file that are loaded, its symbols and its relocations.
#[derive(Default)]
pub(crate) struct Contents<'a> {
    /// By their numbers.
    pub sections: BTreeMap<usize, Loaded<'a>>,
    pub symbols: BTreeMap<&'a [u8], Named<'a>>,
    pub relocations: BTreeMap<Place, Fixup<'a>>,
}

pub(crate) struct Loaded<'a> {
    pub name: &'a [u8],
    pub size: u64,
    /// Empty if the file stores none.
    pub bytes: &'a [u8],
    pub is_code: bool,
}

pub(crate) struct Named<'a> {
    pub referent: Referent<'a>,
    pub is_global: bool,
}

pub(crate) struct Fixup<'a> {
    pub kind: u32,
    /// With the addend.
    pub referent: Referent<'a>,
}

/// What a symbol or a relocation stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Referent<'a> {
    Place(Place),
    Number(u64),
    /// A distance from a symbol that the linker places.
    External(&'a [u8], u64),
}

impl<'a> Contents<'a> {
    pub fn of(bytes: &'a [u8]) -> Option<Self> {
        let file = File::parse(bytes).ok()?;
        let symbols = file.symbols().ok()?;
        let mut contents = Self::default();
        for (index, section) in file.sections.enumerate() {
            let flags = section.sh_flags(Le).0;
            if flags & elf::SHF_ALLOC != 0 && section.sh_type(Le) != names::SHT_NOTE {
                let loaded = Loaded {
                    name: file.sections.section_name(Le, section).ok()?,
                    size: section.sh_size(Le),
                    bytes: section.data(Le, bytes).ok()?,
                    is_code: flags & elf::SHF_EXECINSTR != 0,
                };
                contents.sections.insert(index.0, loaded);
            }
            let table = section.rela(Le, bytes).ok()?;
            for entry in table.into_iter().flat_map(|(entries, _)| entries) {
                let place = Place {
                    section: section.sh_info(Le) as usize,
                    offset: entry.r_offset.get(Le),
                };
                let info = entry.r_info.get(Le);
                let (symbol, kind) = (SymbolIndex((info >> 32) as usize), info as u32);
                let referent = referent(&symbols, symbol, entry.r_addend.get(Le) as u64)?;
                contents.relocations.insert(place, Fixup { kind, referent });
            }
        }
        for (index, symbol) in symbols.table.enumerate() {
            let named = Named {
                referent: referent(&symbols, index, 0)?,
                is_global: !symbol.is_local(),
            };
            contents.symbols.insert(symbols.name(symbol).ok()?, named);
        }
        Some(contents)
    }

    pub fn place_of(&self, name: &[u8]) -> Option<Place> {
        match self.symbols.get(name)?.referent {
            Referent::Place(place) => Some(place),
            _ => None,
        }
    }
}

fn referent<'a>(
    symbols: &Symbols<'_, 'a>,
    index: SymbolIndex,
    addend: u64,
) -> Option<Referent<'a>> {
    if index.0 == 0 {
        return Some(Referent::Number(addend));
    }
    let symbol = symbols.table.symbol(index).ok()?;
    Some(match symbols.place(index).ok()? {
        Some(place) => Referent::Place(place.plus(addend)),
        None if symbol.is_absolute(Le) => {
            Referent::Number(symbol.st_value(Le).wrapping_add(addend))
        }
        None => Referent::External(symbols.name(symbol).ok()?, addend),
    })
}

/// The offset in the file and the bytes of each section that holds code.
pub(crate) fn executable_sections(bytes: &[u8]) -> Option<Vec<(usize, &[u8])>> {
    let file = File::parse(bytes).ok()?;
    let mut sections = Vec::new();
    for section in file.sections.iter() {
        if section.sh_flags(Le).0 & elf::SHF_EXECINSTR != 0 {
            let contents = section.data(Le, bytes).ok()?;
            sections.push((section.sh_offset(Le) as usize, contents));
        }
    }
    Some(sections)
}

/// The names that a linked file defines among its dynamic symbols.
pub(crate) fn exported_symbols(bytes: &[u8]) -> Option<Vec<&[u8]>> {
    let file = File::parse(bytes).ok()?;
    let table = file.sections.symbols(Le, bytes, names::SHT_DYNSYM).ok()?;
    let defined = table.iter().filter(|symbol| !symbol.is_undefined(Le));
    defined
        .map(|symbol| table.symbol_name(Le, symbol).ok())
        .collect()
}
