//! Finds the kernels and notes of a relocatable, linked or stripped code object.

use object::elf::{self as names, Sym64};
use object::read::elf::{NoteIterator, SectionHeader, Sym};
use object::{LittleEndian as Le, SymbolIndex};

use super::elf;
use super::file::{Elf, File, Place, Symbols, damaged};
use crate::diagnostic::{Error, ErrorKind};
use crate::limits;
use crate::metadata;
use crate::model::note::{Isa, VERSION};
use crate::model::{
    CodeObject, DESCRIPTOR_SUFFIX, FileBytes, Kernel, Launch, LdsVariable, Note, Shader,
};
use crate::spec::{Dialect, Schema, descriptor, header};
use crate::target::{Setup, Target};
use crate::text::shown;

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
        let file = File::parse(bytes)?;
        let notes = read_notes(&file)?;
        let setup = setup_of(&file, &notes)?;
        let mut object = Self {
            shaders: Shader::all(&notes, setup.target),
            setup,
            kernels: Vec::new(),
            notes,
            lds_variables: Vec::new(),
            metadata_origins: Vec::new(),
            file: Some(FileBytes(bytes)),
        };
        object.read_symbols(&file.symbols()?)?;
        object.kernels.sort_by_key(|kernel| kernel.file_offset);
        Ok(object)
    }

    fn read_symbols(&mut self, symbols: &Symbols) -> Result<(), Error> {
        let mut name_bytes = 0;
        for (index, symbol) in symbols.table.enumerate() {
            if !may_name_data(symbol) {
                continue;
            }
            let name = symbols.name(symbol)?;
            // Symbols can share one long name, which would make the work quadratic.
            name_bytes += name.len() + header::SIZE;
            if name_bytes > limits::SECTION_BYTES.most {
                let message = format!("the symbols take {}", limits::SECTION_BYTES);
                return Err(ErrorKind::Limit.at(symbols.file_offset as usize, message));
            }
            if symbol.st_shndx(Le).0 == elf::SHN_AMDGPU_LDS {
                self.lds_variables.push(LdsVariable {
                    name: name.to_vec(),
                    size: symbol.st_size(Le),
                    alignment: symbol.st_value(Le),
                });
            }
            if let Some((kernel, _)) = symbols.kernel(index, symbol, name, self.target())? {
                self.kernels.push(kernel);
            }
        }
        Ok(())
    }
}

/// Whether a symbol of this type can be a header, a descriptor or an LDS variable.
pub(super) fn may_name_data(symbol: &Sym64<Le>) -> bool {
    matches!(
        symbol.st_type().0,
        elf::STT_NOTYPE | elf::STT_OBJECT | elf::STT_AMDGPU_HSA_KERNEL
    )
}

impl Symbols<'_, '_> {
    /// The kernel whose header or descriptor a symbol names, and the place of that block.
    pub(super) fn kernel(
        &self,
        index: SymbolIndex,
        symbol: &Sym64<Le>,
        name: &[u8],
        target: Target,
    ) -> Result<Option<(Kernel, Place)>, Error> {
        let is_header = symbol.st_type().0 == elf::STT_AMDGPU_HSA_KERNEL;
        let (name, size) = match (target.dialect(), name.strip_suffix(DESCRIPTOR_SUFFIX)) {
            (Dialect::Legacy, _) if is_header => (name, header::SIZE),
            (Dialect::Modern, _) if is_header => {
                let message = format!(
                    "`{}` is a v2 kernel, but the code object is v{}",
                    shown(name),
                    target.version
                );
                return Err(ErrorKind::Damaged.at(self.file_offset as usize, message));
            }
            (Dialect::Modern, Some(kernel)) => (kernel, descriptor::SIZE),
            _ => return Ok(None),
        };
        let Some(place) = self.place(index)? else {
            return Ok(None);
        };
        let section = self
            .file
            .section(place.section)
            .map_err(damaged(self.file_offset, "a symbol"))?;
        let contents = section
            .data(Le, self.file.bytes)
            .map_err(damaged(section.sh_offset(Le), "a kernel's section"))?;
        let start = place.offset as usize;
        let file_offset = (section.sh_offset(Le) as usize).saturating_add(start);
        let Some(block) = contents.get(start..start.saturating_add(size)) else {
            let message = format!(
                "the section ends before the {size} bytes that kernel `{}` is launched from",
                shown(name)
            );
            return Err(ErrorKind::Damaged.at(file_offset, message));
        };
        let kernel = Kernel {
            name: name.to_vec(),
            launch: Launch::decode(block, target)?,
            is_global: !symbol.is_local(),
            has_symbol: true,
            file_offset: Some(file_offset),
            address: self.file.is_linked().then_some(symbol.st_value(Le)),
            origin: None,
        };
        Ok(Some((kernel, place)))
    }
}

pub(crate) fn flags_of(file: &[u8]) -> Option<u32> {
    Some(File::parse(file).ok()?.identity().flags)
}

fn setup_of(file: &File, notes: &[Note]) -> Result<Setup, Error> {
    let mut identity = file.identity();
    // The first releases with descriptors left the ABI version at v2's.
    let is_modern = |note: &&Note| note.schema() == Some(Schema::Modern);
    let metadata = notes.iter().find(is_modern);
    if identity.abi_version == 0 && metadata.is_some() {
        identity.abi_version = 1;
    }
    let isa = notes.iter().find_map(Isa::decode).map(|isa| isa.version);
    let stated = metadata.and_then(|note| metadata::target_string(note.payload()));
    let mut setup = identity.setup(isa, stated)?;
    let version_note = notes.iter().find(|note| note.is(VERSION));
    let says_v1 = version_note
        .and_then(Note::words)
        .is_some_and(|words| words.first() == Some(&1));
    setup.target.is_v1 = says_v1 && setup.target.version == 2;
    Ok(setup)
}

fn read_notes<'a>(file: &File<'a>) -> Result<Vec<Note<'a>>, Error> {
    let mut notes = Vec::new();
    let mut total = 0;
    for section in file.sections.iter() {
        if section.sh_type(Le) != names::SHT_NOTE {
            continue;
        }
        let offset = section.sh_offset(Le);
        let damaged = damaged(offset, "a note");
        let contents = section.data(Le, file.bytes).map_err(&damaged)?;
        total += contents.len();
        if total > file.bytes.len() {
            return Err(ErrorKind::Damaged.at(offset as usize, "the note sections overlap"));
        }
        for note in notes_in(contents) {
            notes.push(note.map_err(&damaged)?);
        }
    }
    Ok(notes)
}
