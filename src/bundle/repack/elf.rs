//! Changes the size of sections in a relocatable ELF object, and keeps what refers to them right.

use object::LittleEndian as Le;
use object::elf::{self as names, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader, SectionTable};
use object::{SectionIndex, SymbolIndex};
use rustc_hash::FxHashMap;

use super::corrupt;
use super::pack::PAGE_BYTES;
use super::pieces::Splices;
use super::section::{self, Resized};
use crate::binary::elf::SHN_ABS;
use crate::bundle::Region;
use crate::bundle::cursor::saturated;
use crate::diagnostic::Error;

type Elf = FileHeader64<Le>;

/// What the table of sections has to be aligned to.
const LEAST_ALIGNMENT: usize = 8;

pub(super) fn is_object(bytes: &[u8]) -> bool {
    Elf::parse(bytes)
        .is_ok_and(|header| header.is_little_endian() && header.e_type(Le) == names::ET_REL)
}

pub(super) fn resize(
    host: Region,
    resized: &[Resized],
    splices: &mut Splices,
) -> Result<(), Error> {
    let header = Elf::parse(host.bytes).map_err(corrupt)?;
    let sections = header.sections(Le, host.bytes).map_err(corrupt)?;
    let in_file = |offset: u64| host.file_offset.saturating_add(saturated(offset));

    let first_end = resized.first().map_or(0, |first| first.old.end);
    let later = sections
        .iter()
        .filter(|section| in_file(section.sh_offset(Le)) >= first_end);
    let alignments = later.map(|section| saturated(section.sh_addralign(Le)).min(PAGE_BYTES));
    let alignment = alignments
        .fold(LEAST_ALIGNMENT, usize::max)
        .next_power_of_two();
    for section in resized {
        section.splice_into(splices, alignment);
    }

    let shifts = splices.shifts();
    let moved = |offset: u64| {
        shifts
            .moved(in_file(offset))
            .saturating_sub(host.file_offset)
    };
    splices.set(host.place_of(&header.e_shoff), moved(header.e_shoff(Le)))?;
    let mut by_index = FxHashMap::default();
    for (index, section) in sections.enumerate() {
        let range = section.file_range(Le);
        let found =
            range.and_then(|(at, size)| section::find(resized, in_file(at), saturated(size)));
        by_index.extend(found.map(|found| (index, found)));
        if found.is_some_and(|found| found.new.is_none()) {
            // A header of zeros is inactive, and lets the other sections keep their numbers.
            splices.overwrite(host.place_of(section).start, vec![0; size_of_val(section)]);
            continue;
        }
        splices.set(
            host.place_of(&section.sh_offset),
            moved(section.sh_offset(Le)),
        )?;
        if let Some(found) = found {
            splices.set(host.place_of(&section.sh_size), found.size())?;
        }
    }
    let symbols = move_symbols(host, &sections, &by_index, splices)?;
    move_addends(host, &sections, &symbols, splices)
}

/// A symbol in a resized section, with its old and new values.
struct Moved<'r> {
    section: &'r Resized,
    old: usize,
    new: usize,
}

fn move_symbols<'r>(
    host: Region,
    sections: &SectionTable<Elf>,
    resized: &FxHashMap<SectionIndex, &'r Resized>,
    splices: &mut Splices,
) -> Result<FxHashMap<SymbolIndex, Moved<'r>>, Error> {
    let symbols = sections
        .symbols(Le, host.bytes, names::SHT_SYMTAB)
        .map_err(corrupt)?;
    let mut moved = FxHashMap::default();
    for (index, symbol) in symbols.enumerate() {
        let section = symbols.symbol_section(Le, symbol, index).map_err(corrupt)?;
        let Some(&section) = section.and_then(|section| resized.get(&section)) else {
            continue;
        };
        let old = saturated(symbol.st_value.get(Le));
        let new = section
            .moved_start(old)
            .or_else(|_| section.moved_end(old))?;
        moved.insert(index, Moved { section, old, new });
        if section.new.is_none() {
            if symbol.st_type() != names::STT_SECTION {
                return Err(section.refusal());
            }
            // `ld -r` gives each section a symbol. As an absolute one with no type, it says nothing.
            splices.set(host.place_of(&symbol.st_info), 0)?;
            splices.set(host.place_of(&symbol.st_shndx), SHN_ABS.into())?;
            continue;
        }
        splices.set(host.place_of(&symbol.st_value), new)?;
        let size = saturated(symbol.st_size.get(Le));
        if size > 0 {
            let end = section.moved_end(old.saturating_add(size))?;
            splices.set(host.place_of(&symbol.st_size), end.saturating_sub(new))?;
        }
    }
    Ok(moved)
}

fn move_addends(
    host: Region,
    sections: &SectionTable<Elf>,
    symbols: &FxHashMap<SymbolIndex, Moved>,
    splices: &mut Splices,
) -> Result<(), Error> {
    let mut kinds = sections.iter().map(|table| table.sh_type(Le));
    if kinds.any(|kind| matches!(kind, names::SHT_REL | names::SHT_CREL)) {
        require_unmoved(symbols)?;
    }
    for table in sections.iter() {
        let Some((relocations, _)) = table.rela(Le, host.bytes).map_err(corrupt)? else {
            continue;
        };
        for relocation in relocations {
            let index = SymbolIndex(relocation.r_sym(Le, false) as usize);
            let Some(Moved { section, old, new }) = symbols.get(&index) else {
                continue;
            };
            if section.new.is_none() {
                return Err(section.refusal());
            }
            // Any other addend is that of an instruction, and follows its symbol.
            if let Ok(addend @ 1..) = usize::try_from(relocation.r_addend.get(Le)) {
                let start = section.moved_start(old.saturating_add(addend))?;
                let field = host.place_of(&relocation.r_addend);
                splices.set(field, start.saturating_sub(*new))?;
            }
        }
    }
    Ok(())
}

/// For relocations whose addends cannot be changed where they lie.
fn require_unmoved(symbols: &FxHashMap<SymbolIndex, Moved>) -> Result<(), Error> {
    for Moved { section, .. } in symbols.values() {
        if section.new.is_none() || section.moves_a_bundle() {
            return Err(section.refusal());
        }
    }
    Ok(())
}
