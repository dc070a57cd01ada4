//! Gives a toolchain's object the marks that only an earlier release could have written.

use object::LittleEndian as Le;
use object::elf::Sym64;
use object::read::elf::Sym;

use super::elf;
use super::file::{Elf, File};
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
