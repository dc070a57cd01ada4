//! Gives a toolchain's object what its own release would not have written.

use object::LittleEndian as Le;
use object::elf::{Rela64, Sym64};
use object::read::elf::{SectionHeader, Sym};
use rustc_hash::FxHashMap;

use super::file::{Elf, File, damaged};
use super::{Section, elf};
use crate::diagnostic::Error;
use crate::target::ElfIdentity;

/// Sets the ELF identity, and the type of the symbols that `is_kernel` picks by name.
pub(crate) fn relabel(
    object: &mut [u8],
    identity: ElfIdentity,
    is_kernel: impl Fn(&[u8]) -> bool,
) -> Result<(), Error> {
    let file = File::parse(object)?;
    let symbols = file.symbols()?;
    let mut kernels = Vec::new();
    for (index, symbol) in symbols.table.iter().enumerate() {
        if !symbol.is_undefined(Le) && is_kernel(symbols.name(symbol)?) {
            kernels.push(symbols.file_offset as usize + index * size_of::<Sym64<Le>>());
        }
    }
    // The tables have been read, so these places are within the file.
    for start in kernels {
        let info = &mut object[start + std::mem::offset_of!(Sym64<Le>, st_info)];
        *info = *info & 0xf0 | elf::STT_AMDGPU_HSA_KERNEL;
    }
    object[std::mem::offset_of!(Elf, e_ident.os_abi)] = identity.os_abi;
    object[std::mem::offset_of!(Elf, e_ident.abi_version)] = identity.abi_version;
    let flags = identity.flags.to_le_bytes();
    object[std::mem::offset_of!(Elf, e_flags)..][..flags.len()].copy_from_slice(&flags);
    Ok(())
}

/// Gives each relocation the type that `expected` has at its place. Up to LLVM 16, `x - .` in data
/// silently becomes an absolute address.
pub(crate) fn retype_relocations(object: &mut [u8], expected: &[Section]) -> Result<(), Error> {
    let file = File::parse(object)?;
    let damaged = damaged(0, "a table of relocations");
    let by_name: FxHashMap<&[u8], &Section> = expected
        .iter()
        .map(|section| (&section.name[..], section))
        .collect();
    let mut changes = Vec::new();
    for table in file.sections.iter() {
        let Some((entries, _)) = table.rela(Le, file.bytes).map_err(&damaged)? else {
            continue;
        };
        let section = file.section(table.sh_info(Le) as usize).map_err(&damaged)?;
        let name = file.sections.section_name(Le, section).map_err(&damaged)?;
        // Instructions would have moved the places, and made the section longer.
        let has_same_size = |ours: &&&Section| ours.bytes.len() as u64 == section.sh_size(Le);
        let Some(ours) = by_name.get(name).filter(has_same_size) else {
            continue;
        };
        let kinds: FxHashMap<u64, u32> = ours
            .relocations
            .iter()
            .map(|one| (one.offset, one.kind))
            .collect();
        for (index, entry) in entries.iter().enumerate() {
            let start = table.sh_offset(Le) as usize + index * size_of::<Rela64<Le>>();
            changes.extend(
                kinds
                    .get(&entry.r_offset.get(Le))
                    .map(|kind| (start, kind.to_le_bytes())),
            );
        }
    }
    for (start, kind) in changes {
        object[start + std::mem::offset_of!(Rela64<Le>, r_info)..][..kind.len()]
            .copy_from_slice(&kind);
    }
    Ok(())
}

/// The names that the object leaves to the linker.
pub(crate) fn undefined_symbols(object: &[u8]) -> Result<Vec<&[u8]>, Error> {
    let file = File::parse(object)?;
    let symbols = file.symbols()?;
    let undefined = symbols
        .table
        .iter()
        .filter(|symbol| symbol.is_undefined(Le));
    undefined.map(|symbol| symbols.name(symbol)).collect()
}
