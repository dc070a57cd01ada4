//! What an ELF file holds besides its kernels and notes.

use object::LittleEndian as Le;
use object::elf as names;
use object::read::elf::{SectionHeader, Sym};

use super::elf;
use super::file::File;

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
