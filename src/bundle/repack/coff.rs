//! Changes the size of sections in a COFF object.

use object::LittleEndian as Le;
use object::pe::{AnonObjectHeaderBigobj, ImageFileHeader};
use object::read::coff::{CoffHeader, Symbol};
use object::{FileKind, U32};
use rustc_hash::FxHashMap;

use super::corrupt;
use super::pieces::Splices;
use super::section::{self, Resized};
use crate::bundle::Region;
use crate::diagnostic::Error;

/// The format asks for none, but advises this.
const ALIGNMENT: usize = 4;

/// A section that goes stays as an empty one of this name, so that the others keep their numbers.
const REMOVED: &[u8; 8] = b".removed";

pub(super) fn resize(
    host: Region,
    resized: &[Resized],
    splices: &mut Splices,
) -> Result<(), Error> {
    if FileKind::parse(host.bytes).map_err(corrupt)? == FileKind::CoffBig {
        resize_as::<AnonObjectHeaderBigobj>(host, resized, splices, |header| {
            &header.pointer_to_symbol_table
        })
    } else {
        resize_as::<ImageFileHeader>(host, resized, splices, |header| {
            &header.pointer_to_symbol_table
        })
    }
}

fn resize_as<Header: CoffHeader>(
    host: Region,
    resized: &[Resized],
    splices: &mut Splices,
    symbol_table_of: fn(&Header) -> &U32<Le>,
) -> Result<(), Error> {
    let mut offset = 0;
    let header = Header::parse(host.bytes, &mut offset).map_err(corrupt)?;
    let sections = header.sections(host.bytes, offset).map_err(corrupt)?;
    for section in resized {
        // COFF keeps an addend among the bytes that it applies to. No compiler writes such a section.
        if section.moves_a_bundle() {
            return Err(section.refusal());
        }
        section.splice_into(splices, ALIGNMENT);
    }

    let shifts = splices.shifts();
    let in_file = |field: &U32<Le>| host.file_offset + field.get(Le) as usize;
    let mut offsets = vec![symbol_table_of(header)];
    let mut by_index = FxHashMap::default();
    for (index, section) in sections.enumerate() {
        let (start, size) = (&section.pointer_to_raw_data, &section.size_of_raw_data);
        offsets.extend([
            start,
            &section.pointer_to_relocations,
            &section.pointer_to_linenumbers,
        ]);
        if let Some(found) = section::find(resized, in_file(start), size.get(Le) as usize) {
            splices.set(host.place_of(size), found.size())?;
            if found.new.is_none() {
                splices.overwrite(host.place_of(&section.name).start, REMOVED.into());
            }
            by_index.insert(index, found);
        }
    }
    for field in offsets {
        let moved = shifts.moved(in_file(field));
        splices.set(host.place_of(field), moved.saturating_sub(host.file_offset))?;
    }

    let symbols = header.symbols(host.bytes).map_err(corrupt)?;
    for (index, symbol) in symbols.iter() {
        let Some(section) = symbol.section().and_then(|index| by_index.get(&index)) else {
            continue;
        };
        section.moved_start(symbol.value() as usize)?;
        if symbol.has_aux_section() {
            let definition = symbols.aux_section(index).map_err(corrupt)?;
            splices.set(host.place_of(&definition.length), section.size())?;
            // Zero means that there is none.
            splices.set(host.place_of(&definition.check_sum), 0)?;
        }
    }
    Ok(())
}
