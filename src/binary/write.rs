//! Writes a relocatable ELF file.

use object::write::elf::{FileHeader, Rel, SectionHeader, Sym, Writer};
use object::{Endianness, elf as names};

use super::elf;
use crate::spec::Binding;
use crate::target::ElfIdentity;

/// A relocatable object before it is laid out. No name holds a zero byte.
#[derive(Clone, Debug)]
pub(crate) struct Image {
    pub identity: ElfIdentity,
    pub sections: Vec<Section>,
    pub symbols: Vec<Symbol>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Section {
    pub name: Vec<u8>,
    pub kind: u32,
    pub flags: u64,
    pub entry_size: u64,
    pub alignment: u64,
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Relocation {
    pub offset: u64,
    pub kind: u32,
    /// An index into the image's symbols.
    pub symbol: usize,
    pub addend: i64,
}

#[derive(Clone, Debug)]
pub(crate) struct Symbol {
    pub name: Box<[u8]>,
    pub placement: Placement,
    pub value: u64,
    pub size: u64,
    pub kind: u8,
    pub binding: Binding,
    pub visibility: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Placement {
    /// An index into the image's sections.
    Section(usize),
    /// One of the `SHN_` numbers.
    Special(u16),
}

impl Section {
    fn stored_bytes(&self) -> &[u8] {
        if self.kind == elf::SHT_NOBITS {
            &[]
        } else {
            &self.bytes
        }
    }

    /// In the file only; the address gets the whole alignment.
    fn file_alignment(&self) -> u64 {
        self.alignment.clamp(1, 256)
    }
}

impl Image {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        // Writing to memory fails only if the string tables pass 4 GiB, which the limits rule out.
        let _ = self.write(&mut bytes);
        bytes
    }

    fn write(&self, bytes: &mut Vec<u8>) -> object::write::Result<()> {
        let relocation_names: Vec<Vec<u8>> = self
            .sections
            .iter()
            .map(|section| [b".rela", &section.name[..]].concat())
            .collect();
        let mut writer = Writer::new(Endianness::Little, true, bytes);
        writer.reserve_file_header();
        let mut layout = Vec::new();
        for (section, relocation_name) in self.sections.iter().zip(&relocation_names) {
            let index = writer.reserve_section_index();
            let offset = writer.reserve(
                section.stored_bytes().len() as u64,
                section.file_alignment(),
            );
            let relocations = (!section.relocations.is_empty()).then(|| {
                writer.reserve_section_index();
                (
                    writer.add_section_name(relocation_name),
                    writer.reserve_relocations(section.relocations.len(), true),
                )
            });
            layout.push((
                index,
                writer.add_section_name(&section.name),
                offset,
                relocations,
            ));
        }
        let section_of = |symbol: &Symbol| match symbol.placement {
            Placement::Section(section) => Some(layout[section].0),
            Placement::Special(_) => None,
        };

        let is_local = |index: &usize| self.symbols[*index].binding == Binding::Local;
        let (mut order, others): (Vec<usize>, Vec<usize>) =
            (0..self.symbols.len()).partition(is_local);
        let local_count = order.len() as u32 + 1;
        order.extend(others);
        writer.reserve_null_symbol_index();
        let mut numbers = vec![(0, None); self.symbols.len()];
        for &index in &order {
            let symbol = &self.symbols[index];
            let name = (!symbol.name.is_empty()).then(|| writer.add_string(&symbol.name));
            numbers[index] = (writer.reserve_symbol_index(section_of(symbol)).0, name);
        }
        let symbol_table = writer.reserve_symtab_section_index();
        writer.reserve_symtab();
        writer.require_strtab();
        writer.reserve_strtab_section_index();
        writer.reserve_strtab()?;
        writer.reserve_shstrtab_section_index();
        writer.reserve_shstrtab()?;
        writer.reserve_section_headers();

        writer.write_file_header(&FileHeader {
            os_abi: names::OsAbi(self.identity.os_abi),
            abi_version: self.identity.abi_version,
            e_type: names::ET_REL,
            e_machine: names::EM_AMDGPU,
            e_entry: 0,
            e_flags: names::FileFlags(self.identity.flags),
        })?;
        for section in &self.sections {
            writer.write_align(section.file_alignment());
            writer.write(section.stored_bytes());
            if !section.relocations.is_empty() {
                writer.write_align_relocation();
            }
            for &Relocation {
                offset,
                kind,
                symbol,
                addend,
            } in &section.relocations
            {
                writer.write_relocation(
                    true,
                    &Rel {
                        r_offset: offset,
                        r_sym: numbers[symbol].0,
                        r_type: names::RelocationType(kind),
                        r_addend: addend,
                    },
                );
            }
        }
        writer.write_null_symbol();
        for &index in &order {
            let symbol = &self.symbols[index];
            writer.write_symbol(&Sym {
                section: section_of(symbol).map(|section| section.0),
                st_name: writer.string_offset(numbers[index].1),
                st_info: names::SymbolInfo((symbol.binding as u8) << 4 | symbol.kind),
                st_other: names::SymbolOther(symbol.visibility),
                st_shndx: names::SymbolSection(
                    if let Placement::Special(number) = symbol.placement {
                        number
                    } else {
                        0
                    },
                ),
                st_value: symbol.value,
                st_size: symbol.size,
            });
        }
        writer.write_strtab();
        writer.write_shstrtab();

        writer.write_null_section_header();
        for (section, &(index, name, offset, relocations)) in self.sections.iter().zip(&layout) {
            writer.write_section_header(&SectionHeader {
                sh_name: writer.section_name_offset(Some(name)),
                sh_type: names::SectionType(section.kind),
                sh_flags: names::SectionFlags(section.flags),
                sh_addr: 0,
                sh_offset: offset,
                sh_size: section.bytes.len() as u64,
                sh_link: 0,
                sh_info: 0,
                sh_addralign: section.alignment,
                sh_entsize: section.entry_size,
            });
            if let Some((name, offset)) = relocations {
                writer.write_relocation_section_header(
                    name,
                    index,
                    symbol_table,
                    offset,
                    section.relocations.len(),
                    true,
                );
            }
        }
        writer.write_symtab_section_header(local_count);
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
        Ok(())
    }
}
