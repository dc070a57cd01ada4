//! Finds the kernels and notes of a relocatable, linked or stripped code object.

use object::LittleEndian as Le;
use object::elf::{self as names, FileHeader64};
use object::read::elf::{FileHeader, NoteIterator, SectionHeader, SectionTable, Sym, SymbolTable};

use super::elf;
use crate::diagnostic::Error;
use crate::limits;
use crate::model::note::Isa;
use crate::model::{CodeObject, DESCRIPTOR_SUFFIX, Kernel, Launch, LdsVariable, Note};
use crate::spec::{Dialect, descriptor, header};
use crate::target::ElfIdentity;
use crate::text::shown;

type Elf = FileHeader64<Le>;

/// The notes that a section holds. The first malformed one is an error, and the last item.
pub(crate) fn notes_in(section: &[u8]) -> impl Iterator<Item = object::Result<Note<'_>>> {
    NoteIterator::<Elf>::new(Le, 4, section)
        .into_iter()
        .flatten()
        .map(|note| {
            note.map(|note| Note {
                owner: note.name().into(),
                kind: note.n_type(Le).0,
                payload: note.desc().into(),
            })
        })
}

/// Names the part of the file that could not be read.
fn corrupt(offset: u64, part: &str) -> impl Fn(object::Error) -> Error {
    move |error| {
        Error::at(
            offset as usize,
            format!("{part} is cut short or corrupt ({error})"),
        )
    }
}

impl<'a> CodeObject<'a> {
    /// Reads an AMDGPU ELF file of any code object version.
    ///
    /// ```
    /// use kdasm::{CodeObject, NoIncludes, Options, Source};
    ///
    /// let text = ".hsa_code_object_isa 8,0,3,\"AMD\",\"AMDGPU\"";
    /// let elf = kdasm::assemble(&Source::new("k.s", text), &Options::default(), &NoIncludes)?.to_elf();
    /// assert_eq!(CodeObject::parse(&elf)?.target().processor(), "gfx803");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let file = Elf::parse(bytes).map_err(corrupt(0, "the ELF header"))?;
        if file.e_machine(Le) != names::EM_AMDGPU || !file.is_little_endian() {
            return Err(Error::new("this ELF file is not an AMDGPU code object"));
        }
        let sections = file
            .sections(Le, bytes)
            .map_err(corrupt(file.e_shoff(Le), "the section table"))?;
        if sections.is_empty() {
            return Err(Error::new(
                "the code object has no section table, so its kernels cannot be found",
            ));
        }
        let notes = read_notes(&sections, bytes)?;
        let ident = file.e_ident();
        let identity = ElfIdentity {
            os_abi: ident.os_abi.0,
            abi_version: ident.abi_version,
            flags: file.e_flags(Le).0,
        };
        let mut claims =
            identity.claims(notes.iter().find_map(Isa::decode).map(|isa| isa.version))?;
        // The first releases with descriptors left the ABI version at v2's.
        if claims.version == Some(2)
            && notes
                .iter()
                .any(|note| note.schema() == Some(crate::spec::Schema::Modern))
        {
            claims.version = Some(3);
        }
        let mut object = Self {
            setup: claims.setup(),
            kernels: Vec::new(),
            notes,
            lds_variables: Vec::new(),
            metadata_origins: Vec::new(),
        };

        let table = |kind| {
            sections
                .symbols(Le, bytes, kind)
                .map_err(corrupt(file.e_shoff(Le), "the symbol table"))
        };
        let symbols = table(names::SHT_SYMTAB)?;
        let symbols = if symbols.is_empty() {
            table(names::SHT_DYNSYM)?
        } else {
            symbols
        };
        object.read_symbols(&symbols, &sections, bytes, file.e_type(Le) != names::ET_REL)?;
        object.kernels.sort_by_key(|kernel| kernel.file_offset);
        Ok(object)
    }

    fn read_symbols(
        &mut self,
        symbols: &SymbolTable<'_, Elf>,
        sections: &SectionTable<'_, Elf>,
        bytes: &[u8],
        is_linked: bool,
    ) -> Result<(), Error> {
        let table_offset = sections
            .section(symbols.section())
            .map_or(0, |section| section.sh_offset(Le));
        let mut name_bytes = 0;
        for (index, symbol) in symbols.enumerate() {
            let is_header = symbol.st_type().0 == elf::STT_AMDGPU_HSA_KERNEL;
            if !is_header && symbol.st_type().0 > elf::STT_OBJECT {
                continue;
            }
            let name = symbols
                .symbol_name(Le, symbol)
                .map_err(corrupt(table_offset, "a symbol's name"))?;
            // Symbols can share one long name, which would make the work quadratic.
            name_bytes += name.len() + header::SIZE;
            if name_bytes > limits::SECTION_BYTES.most {
                return Err(Error::at(
                    table_offset as usize,
                    format!("the symbols take {}", limits::SECTION_BYTES),
                ));
            }
            let address = symbol.st_value(Le);
            if symbol.st_shndx(Le).0 == elf::SHN_AMDGPU_LDS {
                self.lds_variables.push(LdsVariable {
                    name: name.to_vec(),
                    size: symbol.st_size(Le),
                    alignment: address,
                });
            }
            let (name, size) = match name.strip_suffix(DESCRIPTOR_SUFFIX) {
                _ if is_header && self.target().dialect() == Dialect::Modern => {
                    let (name, version) = (shown(name), self.target().version);
                    let message =
                        format!("`{name}` is a v2 kernel, but the code object is v{version}");
                    return Err(Error::at(table_offset as usize, message));
                }
                _ if is_header => (name, header::SIZE),
                Some(kernel) if self.target().dialect() == Dialect::Modern => {
                    (kernel, descriptor::SIZE)
                }
                _ => continue,
            };
            let Some(section) = symbols
                .symbol_section(Le, symbol, index)
                .map_err(corrupt(table_offset, "a symbol"))?
            else {
                continue;
            };
            let section = sections
                .section(section)
                .map_err(corrupt(table_offset, "a symbol"))?;
            let contents = section
                .data(Le, bytes)
                .map_err(corrupt(section.sh_offset(Le), "a kernel's section"))?;
            let start =
                address.wrapping_sub(if is_linked { section.sh_addr(Le) } else { 0 }) as usize;
            let file_offset = (section.sh_offset(Le) as usize).saturating_add(start);
            let block = contents.get(start..).and_then(|rest| rest.get(..size)).ok_or_else(|| {
                Error::at(
                    file_offset,
                    format!(
                        "the section ends before the {size} bytes that kernel `{}` is launched from",
                        shown(name)
                    ),
                )
            })?;
            self.kernels.push(Kernel {
                name: name.to_vec(),
                launch: Launch::decode(block, self.target())?,
                is_global: !symbol.is_local(),
                has_symbol: true,
                file_offset: Some(file_offset),
                address: is_linked.then_some(address),
                origin: None,
            });
        }
        Ok(())
    }
}

fn read_notes<'a>(
    sections: &SectionTable<'a, Elf>,
    bytes: &'a [u8],
) -> Result<Vec<Note<'a>>, Error> {
    let (mut notes, mut total) = (Vec::new(), 0);
    for section in sections
        .iter()
        .filter(|section| section.sh_type(Le) == names::SHT_NOTE)
    {
        let corrupt = corrupt(section.sh_offset(Le), "a note");
        let contents = section.data(Le, bytes).map_err(&corrupt)?;
        total += contents.len();
        if total > bytes.len() {
            return Err(Error::at(
                section.sh_offset(Le) as usize,
                "the note sections overlap",
            ));
        }
        for note in notes_in(contents) {
            notes.push(note.map_err(&corrupt)?);
        }
    }
    Ok(notes)
}
