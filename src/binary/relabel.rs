//! Gives a toolchain's object what its own release would not have written.

use object::LittleEndian as Le;
use object::elf::Rela64;
use object::read::elf::{SectionHeader, Sym};
use rustc_hash::FxHashMap;

use super::file::{Elf, File, damaged};
use crate::diagnostic::Error;
use crate::target::ElfIdentity;

pub(crate) fn set_identity(object: &mut [u8], identity: ElfIdentity) -> Result<(), Error> {
    // With that, the header is known to be whole.
    File::parse(object)?;
    object[std::mem::offset_of!(Elf, e_ident.os_abi)] = identity.os_abi;
    object[std::mem::offset_of!(Elf, e_ident.abi_version)] = identity.abi_version;
    let flags = identity.flags.to_le_bytes();
    object[std::mem::offset_of!(Elf, e_flags)..][..flags.len()].copy_from_slice(&flags);
    Ok(())
}

/// The relocation that starts `size` bytes before a label is to have the type `kind`.
#[derive(Clone, Copy)]
pub(crate) struct Retyping {
    pub size: u64,
    pub kind: u32,
}

/// `labelled` is the same object with more labels, and `wanted` tells from its name what one stands for.
pub(crate) fn retype_relocations(
    object: &mut [u8],
    labelled: &[u8],
    wanted: impl Fn(&[u8]) -> Option<Retyping>,
) -> Result<(), Error> {
    let labelled = File::parse(labelled)?;
    let labels = labelled.symbols()?;
    let mut kinds = FxHashMap::default();
    for (index, label) in labels.table.enumerate() {
        if let Some(Retyping { size, kind }) = wanted(labels.name(label)?)
            && let Some(end) = labels.place(index)?
        {
            kinds.insert((end.section, end.offset.wrapping_sub(size)), kind);
        }
    }

    let file = File::parse(object)?;
    let damaged = damaged(0, "a table of relocations");
    let mut changes = Vec::new();
    for table in file.sections.iter() {
        let Some((entries, _)) = table.rela(Le, file.bytes).map_err(&damaged)? else {
            continue;
        };
        for (index, entry) in entries.iter().enumerate() {
            let place = (table.sh_info(Le) as usize, entry.r_offset.get(Le));
            if let Some(kind) = kinds.get(&place) {
                let start = table.sh_offset(Le) as usize + index * size_of::<Rela64<Le>>();
                changes.push((start, kind.to_le_bytes()));
            }
        }
    }
    // The tables have been read, so these places are within the file.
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
