//! Changes the payloads of an ELF file's notes, and finds notes as the segments give them.

use std::collections::BTreeMap;

use object::LittleEndian as Le;
use object::elf::{self as names, NoteHeader32};
use object::read::elf::{FileHeader, NoteIterator, ProgramHeader, SectionHeader};

use super::file::{Elf, File, damaged};
use super::note_room;
use super::read::notes_in;
use super::tables::{Tables, section_range};
use crate::diagnostic::{Error, ErrorKind};
use crate::model::Note;

/// What a note's name and payload are each padded to.
const PADDING: usize = 4;

/// The file with other payloads for some notes, which are numbered as
/// [`CodeObject::notes`](crate::CodeObject::notes) has them.
pub(crate) fn with_payloads(
    bytes: &[u8],
    payloads: &BTreeMap<usize, Vec<u8>>,
) -> Result<Vec<u8>, Error> {
    let file = File::parse(bytes)?;
    let mut tables = Tables::of(&file)?;
    let mut payloads = (0..).map(|number| payloads.get(&number));
    for (index, section) in file.sections.enumerate() {
        let range = section_range(section);
        if section.sh_type(Le) != names::SHT_NOTE || range.is_empty() {
            continue;
        }
        let old = &bytes[range.clone()];
        let new =
            section_with(old, &mut payloads).map_err(damaged(range.start as u64, "a note"))?;
        if new == old {
            continue;
        }
        let relocates_it =
            |table: &_| is_relocation_table(table) && table.sh_info(Le) as usize == index.0;
        if file.sections.iter().any(relocates_it) {
            let message =
                "the notes hold a value that the linker fills in; link the object, and patch that";
            return Err(ErrorKind::Unsupported.at(range.start, message));
        }
        note_room::replace(&mut tables, index.0, &new)?;
    }
    Ok(tables.into_bytes())
}

fn is_relocation_table(section: &names::SectionHeader64<Le>) -> bool {
    matches!(section.sh_type(Le), names::SHT_RELA | names::SHT_REL)
}

/// Takes one item of `payloads` for each note. A note that gets no payload keeps every byte.
fn section_with<'p>(
    section: &[u8],
    payloads: &mut impl Iterator<Item = Option<&'p Vec<u8>>>,
) -> object::Result<Vec<u8>> {
    let mut new = Vec::with_capacity(section.len());
    let mut rest = section;
    for note in NoteIterator::<Elf>::new(Le, PADDING as u64, section)? {
        let note = note?;
        let name_end = size_of::<NoteHeader32<Le>>() + note.name_bytes().len();
        let end = name_end.next_multiple_of(PADDING) + note.desc().len().next_multiple_of(PADDING);
        let (old, after) = rest.split_at(end.min(rest.len()));
        rest = after;
        let Some(payload) = payloads.next().flatten() else {
            new.extend(old);
            continue;
        };
        let words = [note.n_namesz(Le), payload.len() as u32, note.n_type(Le).0];
        let header = words.map(u32::to_le_bytes);
        for part in [header.as_flattened(), note.name_bytes(), payload] {
            new.extend(part);
            new.resize(new.len().next_multiple_of(PADDING), 0);
        }
    }
    Ok(new)
}

/// The notes of the note segments, where comgr looks before it tries the sections.
pub(crate) fn notes_in_segments(bytes: &[u8]) -> Result<Vec<Note<'_>>, Error> {
    let header = File::parse(bytes)?.header;
    let table = header.e_phoff(Le);
    let segments = header
        .program_headers(Le, bytes)
        .map_err(damaged(table, "the segment table"))?;
    let mut notes = Vec::new();
    let mut total = 0;
    for segment in segments {
        if segment.p_type(Le) != names::PT_NOTE {
            continue;
        }
        let offset = segment.p_offset(Le);
        let contents = segment.data(Le, bytes).unwrap_or_default();
        total += contents.len();
        if total > bytes.len() {
            return Err(ErrorKind::Damaged.at(offset as usize, "the note segments overlap"));
        }
        for note in notes_in(contents) {
            notes.push(note.map_err(damaged(offset, "a note segment"))?);
        }
    }
    Ok(notes)
}
