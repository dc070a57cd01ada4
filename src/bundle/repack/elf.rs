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
    move_references(host, &sections, &by_index, splices)
}

fn move_references(
    host: Region,
    sections: &SectionTable<Elf>,
    resized: &FxHashMap<SectionIndex, &Resized>,
    splices: &mut Splices,
) -> Result<(), Error> {
    let symbols = sections
        .symbols(Le, host.bytes, names::SHT_SYMTAB)
        .map_err(corrupt)?;
    let mut inside = FxHashMap::default();
    for (index, symbol) in symbols.enumerate() {
        let section = symbols.symbol_section(Le, symbol, index).map_err(corrupt)?;
        let Some(&section) = section.and_then(|section| resized.get(&section)) else {
            continue;
        };
        if section.new.is_none() {
            return Err(section.refusal());
        }
        let old = saturated(symbol.st_value.get(Le));
        let new = section
            .moved_start(old)
            .or_else(|_| section.moved_end(old))?;
        splices.set(host.place_of(&symbol.st_value), new)?;
        let size = saturated(symbol.st_size.get(Le));
        if size > 0 {
            let end = section.moved_end(old.saturating_add(size))?;
            splices.set(host.place_of(&symbol.st_size), end.saturating_sub(new))?;
        }
        inside.insert(index, (section, old, new));
    }
    for table in sections.iter() {
        let relocations = table.rela(Le, host.bytes).map_err(corrupt)?;
        for relocation in relocations.map_or(&[][..], |(relocations, _)| relocations) {
            let symbol = SymbolIndex(relocation.r_sym(Le, false) as usize);
            // Any other addend is that of an instruction, and follows its symbol.
            if let Some((section, old, new)) = inside.get(&symbol)
                && let Ok(addend @ 1..) = usize::try_from(relocation.r_addend.get(Le))
            {
                let start = section.moved_start(old.saturating_add(addend))?;
                splices.set(
                    host.place_of(&relocation.r_addend),
                    start.saturating_sub(*new),
                )?;
            }
        }
        // Compact relocations cannot be changed where they lie.
        let moves_a_bundle = |section: &&&Resized| section.moves_a_bundle();
        if [names::SHT_REL, names::SHT_CREL].contains(&table.sh_type(Le))
            && let Some(section) = resized.values().find(moves_a_bundle)
        {
            return Err(section.refusal());
        }
    }
    Ok(())
}
