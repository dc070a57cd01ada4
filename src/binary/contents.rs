//! What an ELF file holds besides its kernels and notes.

use std::collections::BTreeMap;

use object::elf as names;
use object::read::elf::{Crel, SectionHeader, Sym};
use object::{LittleEndian as Le, SymbolIndex};

use super::elf;
use super::file::{File, Place, Symbols};
use crate::limits;
use crate::spec::Binding;

/// The sections of a file that are loaded, its symbols and its relocations.
#[derive(Default)]
pub(crate) struct Contents<'a> {
    /// By their numbers.
    pub sections: BTreeMap<usize, Loaded<'a>>,
    /// The name and the bytes of each other section that holds data, such as debug information.
    pub unloaded: Vec<(&'a [u8], &'a [u8])>,
    /// Of those that share a name, the last, which is the global one if any is.
    pub symbols: BTreeMap<&'a [u8], Named<'a>>,
    /// All of them, in the file's order.
    pub symbol_table: Vec<Named<'a>>,
    pub relocations: BTreeMap<Place, Fixup<'a>>,
    pub is_linked: bool,
    /// The address and the number of each section of a linked file that takes memory.
    by_address: BTreeMap<u64, usize>,
}

pub(crate) struct Loaded<'a> {
    pub name: &'a [u8],
    pub size: u64,
    /// Empty if the file stores none.
    pub bytes: &'a [u8],
    pub is_code: bool,
    pub kind: u32,
    pub flags: u64,
    pub alignment: u64,
    /// 0 in a relocatable file.
    pub address: u64,
    pub file_offset: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct Named<'a> {
    pub name: &'a [u8],
    pub referent: Referent<'a>,
    pub binding: Binding,
    pub kind: u8,
    pub visibility: u8,
    pub size: u64,
    /// For a symbol that the linker places: the special section, and the alignment.
    pub common: Option<(u16, u64)>,
}

#[derive(Clone, Copy)]
pub(crate) struct Fixup<'a> {
    pub kind: u32,
    /// The symbol's name, unless it is local.
    pub global: Option<&'a [u8]>,
    pub addend: i64,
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

impl Named<'_> {
    pub fn is_global(&self) -> bool {
        self.binding != Binding::Local
    }
}

impl<'a> Contents<'a> {
    /// `None` if a table is damaged, or its names are past the limit.
    pub fn of(bytes: &'a [u8]) -> Option<Self> {
        let file = File::parse(bytes).ok()?;
        let mut contents = Self {
            is_linked: file.is_linked(),
            ..Self::default()
        };
        // Sections can share their bytes, and symbols one long name, which would make the work quadratic.
        let mut budget = limits::SECTION_BYTES.most;
        contents.read_sections(&file, &mut budget)?;
        contents.read_symbols(&file, &mut budget)?;
        contents.read_relocations(&file, &mut budget)?;
        Some(contents)
    }

    fn read_sections(&mut self, file: &File<'a>, budget: &mut usize) -> Option<()> {
        for (index, section) in file.sections.enumerate() {
            let (flags, kind) = (section.sh_flags(Le).0, section.sh_type(Le).0);
            let name = file.sections.section_name(Le, section).ok()?;
            let size = section.sh_size(Le);
            *budget = budget.checked_sub(name.len())?;
            if flags & elf::SHF_ALLOC == 0 || kind == elf::SHT_NOTE {
                if kind == elf::SHT_PROGBITS && size > 0 {
                    self.unloaded
                        .push((name, section.data(Le, file.bytes).unwrap_or_default()));
                }
                continue;
            }
            let loaded = Loaded {
                name,
                size,
                bytes: section.data(Le, file.bytes).ok()?,
                is_code: flags & elf::SHF_EXECINSTR != 0,
                kind,
                flags,
                alignment: section.sh_addralign(Le),
                address: file.start_address(section),
                file_offset: section.sh_offset(Le),
            };
            if self.is_linked && size > 0 {
                self.by_address.insert(loaded.address, index.0);
            }
            self.sections.insert(index.0, loaded);
        }
        Some(())
    }

    fn read_symbols(&mut self, file: &File<'a>, budget: &mut usize) -> Option<()> {
        let symbols = file.symbols().ok()?;
        for (index, symbol) in symbols.table.enumerate() {
            let section = symbol.st_shndx(Le).0;
            let is_common = matches!(section, elf::SHN_COMMON | elf::SHN_AMDGPU_LDS);
            let named = Named {
                name: symbols.name(symbol).ok()?,
                referent: referent(&symbols, index, 0)?,
                binding: match (symbol.is_local(), symbol.is_weak()) {
                    (true, _) => Binding::Local,
                    (_, true) => Binding::Weak,
                    _ => Binding::Global,
                },
                kind: symbol.st_type().0,
                visibility: symbol.st_visibility().0,
                size: symbol.st_size(Le),
                common: is_common.then(|| (section, symbol.st_value(Le))),
            };
            *budget = budget.checked_sub(named.name.len())?;
            self.symbols.insert(named.name, named);
            self.symbol_table.push(named);
        }
        Some(())
    }

    fn read_relocations(&mut self, file: &File<'a>, budget: &mut usize) -> Option<()> {
        for section in file.sections.iter() {
            // What a linker has applied and kept is not loaded.
            if self.is_linked && section.sh_flags(Le).0 & elf::SHF_ALLOC == 0 {
                continue;
            }
            let (entries, has_addends) = relocation_entries(section, file.bytes).ok()?;
            if entries.is_empty() {
                continue;
            }
            let link = section.link(Le);
            let table = file.sections.symbol_table_by_index(Le, file.bytes, link);
            let symbols = Symbols {
                file,
                table: table.unwrap_or_default(),
                file_offset: 0,
            };
            for mut entry in entries {
                let offset = entry.r_offset;
                let place = if self.is_linked {
                    self.place_at(offset)?
                } else {
                    let section = section.sh_info(Le) as usize;
                    Place { section, offset }
                };
                if !has_addends {
                    entry.r_addend = self.stored_addend(place, entry.r_type.0).unwrap_or(0);
                }
                let fixup = self.fixup(&symbols, &entry)?;
                let name_length = fixup.global.map_or(0, <[u8]>::len);
                *budget = budget.checked_sub(size_of_val(&entry) + name_length)?;
                self.relocations.insert(place, fixup);
            }
        }
        Some(())
    }

    /// Objects for PAL and Mesa keep an addend in the bytes that the relocation fills.
    fn stored_addend(&self, place: Place, kind: u32) -> Option<i64> {
        let section = self.sections.get(&place.section)?;
        let bytes = section.bytes.get(place.offset as usize..)?;
        Some(match size_of_relocated(kind) {
            // A branch counts words from its end.
            2 => 4 * i64::from(i16::from_le_bytes(*bytes.first_chunk()?)) + 4,
            4 => i32::from_le_bytes(*bytes.first_chunk()?).into(),
            _ => i64::from_le_bytes(*bytes.first_chunk()?),
        })
    }

    fn fixup(&self, symbols: &Symbols<'_, 'a>, entry: &Crel) -> Option<Fixup<'a>> {
        let (kind, addend) = (entry.r_type.0, entry.r_addend);
        let index = SymbolIndex(entry.r_sym as usize);
        let symbol = symbols.table.symbol(index).ok();
        let global = symbol.filter(|symbol| !symbol.is_local());
        let referent = match self.place_at(addend as u64) {
            Some(place) if kind == elf::R_AMDGPU_RELATIVE64 => Referent::Place(place),
            _ => referent(symbols, index, addend as u64)?,
        };
        Some(Fixup {
            kind,
            global: global.and_then(|symbol| symbols.name(symbol).ok()),
            addend,
            referent,
        })
    }

    /// The place that an address of a linked file stands for. It may be the end of its section.
    pub fn place_at(&self, address: u64) -> Option<Place> {
        let (start, &section) = self.by_address.range(..=address).next_back()?;
        let offset = address - start;
        (offset <= self.sections[&section].size).then_some(Place { section, offset })
    }

    pub fn place_of(&self, name: &[u8]) -> Option<Place> {
        match self.symbols.get(name)?.referent {
            Referent::Place(place) => Some(place),
            _ => None,
        }
    }
}

/// The relocations of a table of any form, and whether it holds their addends.
fn relocation_entries(
    table: &names::SectionHeader64<Le>,
    file: &[u8],
) -> object::Result<(Vec<Crel>, bool)> {
    if let Some((entries, _)) = table.rela(Le, file)? {
        let entries = entries.iter().map(|it| Crel::from_rela(it, Le, false));
        return Ok((entries.collect(), true));
    }
    if let Some((entries, _)) = table.crel(Le, file)? {
        let has_addends = entries.is_rela();
        return Ok((entries.collect::<Result<_, _>>()?, has_addends));
    }
    let entries = table.rel(Le, file)?.map_or(&[][..], |(entries, _)| entries);
    let entries = entries.iter().map(|it| Crel::from_rel(it, Le));
    Ok((entries.collect(), false))
}

/// How many bytes a relocation of this type fills.
pub(crate) fn size_of_relocated(kind: u32) -> u64 {
    match kind {
        elf::R_AMDGPU_ABS64 | elf::R_AMDGPU_REL64 | elf::R_AMDGPU_RELATIVE64 => 8,
        elf::R_AMDGPU_REL16 => 2,
        _ => 4,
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
