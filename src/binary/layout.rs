//! What a loader goes by besides the kernels: the ELF header, segments, symbols and relocations.

use object::elf::{self as names, Sym64};
use object::read::StringTable;
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, Sym};
use object::{LittleEndian as Le, SymbolIndex};
use rustc_hash::FxHashMap;

use super::file::File;
use super::read::may_name_data;
use super::{Image, Placement, elf, notes_in};
use crate::model::{DESCRIPTOR_SUFFIX, Note};
use crate::spec::Binding;
use crate::target::ElfIdentity;

/// The ELF side of a code object, whether it was assembled or read.
pub(crate) struct Layout<'a> {
    pub identity: ElfIdentity,
    /// `e_type` and `e_version`.
    pub kind: u16,
    pub elf_version: u32,
    /// Code object v1 has segments of its own types, even where it calls itself relocatable.
    pub is_v1: bool,
    /// The contents of each note section, in order.
    note_sections: Vec<&'a [u8]>,
    /// Of a file, only those that can name data.
    definitions: FxHashMap<&'a [u8], Definition>,
    /// `None` for a source or a relocatable object.
    pub linked: Option<Linked<'a>>,
}

/// A symbol that is in a section.
#[derive(Clone, Copy)]
pub(crate) struct Definition {
    pub kind: u8,
    pub is_local: bool,
    /// Whether the linker will make it local.
    pub is_hidden: bool,
    /// Whether its section takes memory at run time.
    pub is_allocated: bool,
}

/// What the linker adds.
pub(crate) struct Linked<'a> {
    pub file_size: u64,
    /// Empty if their table cannot be read.
    pub segments: Vec<Segment>,
    /// Whether `.symtab` is there, and not only `.dynsym`.
    pub has_symbol_table: bool,
    /// Those that are left to the loader. `None` if they have no section.
    pub relocations: Option<Vec<DynamicRelocation<'a>>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Segment {
    pub kind: u32,
    pub file_offset: u64,
    pub file_size: u64,
    pub address: u64,
    pub memory_size: u64,
}

pub(crate) struct DynamicRelocation<'a> {
    pub address: u64,
    pub kind: u32,
    pub symbol: Option<Reference<'a>>,
}

/// The symbol of a relocation. Its name is read only on demand, as many can share a long one.
#[derive(Clone, Copy)]
pub(crate) struct Reference<'a> {
    symbol: &'a Sym64<Le>,
    names: StringTable<'a>,
}

impl<'a> Layout<'a> {
    pub fn of_image(image: &'a Image) -> Self {
        let define = |symbol: &'a super::Symbol| {
            let Placement::Section(section) = symbol.placement else {
                return None;
            };
            let definition = Definition {
                kind: symbol.kind,
                is_local: symbol.binding == Binding::Local,
                is_hidden: hides(symbol.visibility),
                is_allocated: image.sections[section].flags & elf::SHF_ALLOC != 0,
            };
            Some((&*symbol.name, definition))
        };
        let sections = image.sections.iter();
        let note_sections = sections.filter(|section| section.kind == elf::SHT_NOTE);
        Self {
            identity: image.identity,
            kind: elf::ET_REL,
            elf_version: elf::EV_CURRENT,
            is_v1: false,
            note_sections: note_sections.map(|section| &section.bytes[..]).collect(),
            definitions: image.symbols.iter().filter_map(define).collect(),
            linked: None,
        }
    }

    /// Takes a file that [`CodeObject::parse`](crate::CodeObject::parse) has accepted.
    pub fn of_file(bytes: &'a [u8]) -> Option<Self> {
        let file = File::parse(bytes).ok()?;
        let sections = file.sections.iter();
        let note_sections = sections
            .filter(|section| section.sh_type(Le) == names::SHT_NOTE)
            .filter_map(|section| section.data(Le, bytes).ok());
        Some(Self {
            identity: file.identity(),
            kind: file.header.e_type(Le).0,
            elf_version: file.header.e_version(Le),
            is_v1: segments(&file)
                .any(|segment| segment.kind == elf::PT_AMDGPU_HSA_LOAD_CODE_AGENT),
            note_sections: note_sections.collect(),
            definitions: definitions(&file)?,
            linked: file.is_linked().then(|| Linked::of(&file)),
        })
    }

    pub fn definition(&self, name: &[u8]) -> Option<Definition> {
        self.definitions.get(name).copied()
    }

    /// The names of the variables that a program can look up, in no order.
    pub fn variables(&self) -> impl Iterator<Item = &'a [u8]> {
        let is_variable = |(name, definition): &(&&[u8], &Definition)| {
            definition.kind == elf::STT_OBJECT
                && definition.is_registered()
                && !name.ends_with(DESCRIPTOR_SUFFIX)
        };
        let variables = self.definitions.iter().filter(is_variable);
        variables.map(|(name, _)| *name)
    }

    /// ROCr reads only the last note section. Before linking, any may become that one.
    pub fn loader_notes(&self) -> impl Iterator<Item = Note<'a>> {
        let count = if self.linked.is_some() { 1 } else { usize::MAX };
        let sections = self.note_sections.iter().rev().take(count).rev();
        sections.flat_map(|section| notes_in(section).map_while(Result::ok))
    }
}

impl Definition {
    /// Whether ROCr knows the symbol by its name once the object is linked.
    pub fn is_registered(self) -> bool {
        let is_exported = !self.is_local && !self.is_hidden;
        self.kind == elf::STT_AMDGPU_HSA_KERNEL || (self.kind == elf::STT_OBJECT && is_exported)
    }
}

fn hides(visibility: u8) -> bool {
    matches!(visibility, elf::STV_HIDDEN | elf::STV_INTERNAL)
}

/// Local symbols come first in a table, so a global one replaces those of the same name.
fn definitions<'a>(file: &File<'a>) -> Option<FxHashMap<&'a [u8], Definition>> {
    let symbols = file.symbols().ok()?;
    let mut definitions = FxHashMap::default();
    for (index, symbol) in symbols.table.enumerate() {
        if may_name_data(symbol)
            && let Ok(Some(place)) = symbols.place(index)
        {
            let flags = file.section(place.section).ok()?.sh_flags(Le).0;
            let definition = Definition {
                kind: symbol.st_type().0,
                is_local: symbol.is_local(),
                is_hidden: hides(symbol.st_visibility().0),
                is_allocated: flags & elf::SHF_ALLOC != 0,
            };
            definitions.insert(symbols.name(symbol).ok()?, definition);
        }
    }
    Some(definitions)
}

fn segments(file: &File) -> impl Iterator<Item = Segment> {
    let headers = file.header.program_headers(Le, file.bytes);
    headers.unwrap_or_default().iter().map(|header| Segment {
        kind: header.p_type(Le).0,
        file_offset: header.p_offset(Le),
        file_size: header.p_filesz(Le),
        address: header.p_vaddr(Le),
        memory_size: header.p_memsz(Le),
    })
}

impl<'a> Linked<'a> {
    fn of(file: &File<'a>) -> Self {
        let mut sections = file.sections.iter();
        Self {
            file_size: file.bytes.len() as u64,
            segments: segments(file).collect(),
            has_symbol_table: sections.any(|section| section.sh_type(Le) == names::SHT_SYMTAB),
            relocations: dynamic_relocations(file),
        }
    }

    /// The segments that are copied to the GPU.
    pub fn loaded_segments(&self) -> impl DoubleEndedIterator<Item = &Segment> {
        let segments = self.segments.iter();
        segments.filter(|segment| segment.kind == elf::PT_LOAD)
    }
}

/// A linker gathers them in one section, which names no section that they apply to.
fn dynamic_relocations<'a>(file: &File<'a>) -> Option<Vec<DynamicRelocation<'a>>> {
    let mut sections = file.sections.iter();
    let section = sections
        .find(|section| section.sh_type(Le) == names::SHT_RELA && section.sh_info(Le) == 0)?;
    let (entries, link) = section.rela(Le, file.bytes).ok()??;
    let table = file.sections.symbol_table_by_index(Le, file.bytes, link);
    let table = table.unwrap_or_default();
    let relocations = entries.iter().map(|entry| {
        let info = entry.r_info.get(Le);
        let symbol = table.symbol(SymbolIndex((info >> 32) as usize)).ok();
        DynamicRelocation {
            address: entry.r_offset.get(Le),
            kind: info as u32,
            symbol: symbol.map(|symbol| Reference {
                symbol,
                names: table.strings(),
            }),
        }
    });
    Some(relocations.collect())
}

impl<'a> Reference<'a> {
    pub fn name(self) -> &'a [u8] {
        self.symbol.name(Le, self.names).unwrap_or_default()
    }

    pub fn kind(self) -> u8 {
        self.symbol.st_type().0
    }

    pub fn is_defined(self) -> bool {
        !self.symbol.is_undefined(Le)
    }
}
