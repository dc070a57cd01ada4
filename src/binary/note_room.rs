//! Finds room for notes that change their size. Nothing that the GPU reads gets another address.

use std::ops::Range;

use object::LittleEndian as Le;
use object::elf as names;
use object::read::elf::{ProgramHeader, SectionHeader};

use super::file::Elf;
use super::tables::{ALIGNMENT, Segment, Tables, section_range, segment_range};
use crate::diagnostic::{Error, ErrorKind};

/// Program headers for the loader of a host, in the order in which they give up their room.
/// No GPU runtime reads them.
const SPARE_SEGMENTS: [names::ProgramType; 3] =
    [names::PT_GNU_STACK, names::PT_GNU_RELRO, names::PT_PHDR];

/// Notes that move as one: those of a note segment, or a section that is in none.
struct Group<'t> {
    file: &'t mut Tables,
    /// Where they were.
    range: Range<usize>,
    sections: Vec<usize>,
}

/// Gives a note section new contents, where both the sections and the segments lead to them.
pub(super) fn replace(file: &mut Tables, section: usize, contents: &[u8]) -> Result<(), Error> {
    let old = section_range(&file.sections[section]);
    let mut group = Group::around(file, &old);
    if group
        .neighbours()
        .any(|other| overlap(&other, &group.range))
    {
        let message = "the notes overlap another part of the file";
        return Err(ErrorKind::Damaged.at(old.start, message));
    }
    let notes = group.take_with(section, contents);
    group.place(&notes);
    Ok(())
}

impl<'t> Group<'t> {
    fn around(file: &'t mut Tables, section: &Range<usize>) -> Self {
        let notes = file.segments.iter().filter(|segment| is_note(segment));
        let segment = notes
            .map(segment_range)
            .find(|range| contains(range, section));
        let range = segment.unwrap_or(section.clone());
        let mut sections: Vec<usize> = (0..file.sections.len()).collect();
        sections.retain(|index| {
            let section = &file.sections[*index];
            section.sh_type(Le) == names::SHT_NOTE && contains(&range, &section_range(section))
        });
        Self {
            file,
            range,
            sections,
        }
    }

    /// Takes the notes out of the file, with new contents for one of their sections.
    fn take_with(&mut self, section: usize, contents: &[u8]) -> Vec<u8> {
        let Tables {
            bytes, sections, ..
        } = &mut *self.file;
        let old = section_range(&sections[section]);
        let (before, after) = (self.range.start..old.start, old.end..self.range.end);
        let notes = [&bytes[before], contents, &bytes[after]].concat();
        bytes[self.range.clone()].fill(0);

        let growth = contents.len().wrapping_sub(old.len());
        for &index in &self.sections {
            if section_range(&sections[index]).start >= old.end {
                shift(&mut sections[index], growth);
            }
        }
        sections[section].sh_size.set(Le, contents.len() as u64);
        notes
    }

    fn place(&mut self, notes: &[u8]) {
        let size = notes.len();
        if !self.is_pinned() {
            self.file.resize(self.range.clone(), size, &self.sections);
            self.settle(self.range.start, notes);
        } else if let Some(start) = self.room_nearby(size) {
            self.drop_segments_past(start);
            self.settle(start, notes);
        } else {
            let start = self.room_at_end(size);
            self.unload();
            self.settle(start, notes);
        }
    }

    /// Writes the notes at `start`, and points their headers there.
    fn settle(&mut self, start: usize, notes: &[u8]) {
        self.file.bytes[start..][..notes.len()].copy_from_slice(notes);
        let distance = start.wrapping_sub(self.range.start);
        for &index in &self.sections {
            shift(&mut self.file.sections[index], distance);
        }
        for segment in self.segments() {
            segment.p_offset.set(Le, start as u64);
            segment.p_filesz.set(Le, notes.len() as u64);
            if segment.p_memsz(Le) != 0 {
                segment.p_memsz.set(Le, notes.len() as u64);
                add(&mut segment.p_vaddr, distance);
                add(&mut segment.p_paddr, distance);
            }
        }
    }

    /// Says that the notes are in the file, but no longer in memory. No runtime reads them there.
    fn unload(&mut self) {
        for &index in &self.sections {
            let section = &mut self.file.sections[index];
            let flags = names::SectionFlags(section.sh_flags(Le).0 & !names::SHF_ALLOC.0);
            section.sh_flags.set(Le, flags);
            section.sh_addr.set(Le, 0);
        }
        for segment in self.segments() {
            segment.p_memsz.set(Le, 0);
            segment.p_vaddr.set(Le, 0);
            segment.p_paddr.set(Le, 0);
        }
    }

    fn segments(&mut self) -> impl Iterator<Item = &mut Segment> {
        let segments = self.file.segments.iter_mut();
        segments.filter(|segment| is_note_of(segment, &self.range))
    }

    /// The headers, the tables and the contents of the other sections.
    fn neighbours(&self) -> impl Iterator<Item = Range<usize>> {
        let sections = self.file.sections.iter().enumerate();
        let others = sections.filter(|(index, _)| self.sections.binary_search(index).is_err());
        let headers = [
            0..size_of::<Elf>(),
            self.file.segment_table(),
            self.file.section_table(),
        ];
        let all = others
            .map(|(_, section)| section_range(section))
            .chain(headers);
        all.filter(|range| !range.is_empty())
    }

    /// Whether a segment needs the bytes after the notes to stay where they are.
    fn is_pinned(&self) -> bool {
        let segments = self.file.segments.iter();
        let others = segments.filter(|segment| !is_note_of(segment, &self.range));
        let mut fixed = others.map(segment_range).chain([self.file.segment_table()]);
        fixed.any(|range| !range.is_empty() && range.end > self.range.start)
    }

    /// Where `size` bytes fit between the neighbours of the notes, if need be over spare program headers.
    fn room_nearby(&self, size: usize) -> Option<usize> {
        let loaded = self
            .file
            .segments
            .iter()
            .filter(|segment| !is_note(segment));
        let segment = loaded
            .map(segment_range)
            .find(|range| contains(range, &self.range));
        let mut room = segment.unwrap_or(0..self.file.bytes.len());
        for mut neighbour in self.neighbours() {
            if neighbour.start >= self.range.end {
                room.end = room.end.min(neighbour.start);
                continue;
            }
            if neighbour == self.file.segment_table() {
                neighbour.end -= self.spare_segments().count() * size_of::<Segment>();
            }
            room.start = room.start.max(neighbour.end);
        }
        let lacking = (self.range.start + size).saturating_sub(room.end);
        let start = self
            .range
            .start
            .checked_sub(lacking.next_multiple_of(ALIGNMENT))?;
        (start >= room.start).then_some(start)
    }

    fn spare_segments(&self) -> impl Iterator<Item = usize> {
        let position = |kind| {
            let mut segments = self.file.segments.iter();
            segments.position(|segment| segment.p_type(Le) == kind)
        };
        SPARE_SEGMENTS.into_iter().filter_map(position)
    }

    /// Drops spare program headers until their table no longer reaches over `offset`.
    fn drop_segments_past(&mut self, offset: usize) {
        while self.file.segment_table().contains(&offset) {
            let Some(spare) = self.spare_segments().next() else {
                return;
            };
            self.file.remove_segment(spare);
        }
    }

    /// Makes room after everything else, but before a section table that ends the file: some
    /// programs take that table's end for the size of a code object.
    fn room_at_end(&mut self, size: usize) -> usize {
        let (table, length) = (self.file.section_table(), self.file.bytes.len());
        let end = if table.end == length {
            table.start
        } else {
            length
        };
        let start = end.next_multiple_of(ALIGNMENT);
        self.file
            .resize(end..end, start - end + size, &self.sections);
        start
    }
}

fn is_note(segment: &Segment) -> bool {
    segment.p_type(Le) == names::PT_NOTE
}

fn is_note_of(segment: &Segment, range: &Range<usize>) -> bool {
    is_note(segment) && segment_range(segment) == *range
}

/// `distance` may be a negative number's bits.
fn shift(section: &mut names::SectionHeader64<Le>, distance: usize) {
    add(&mut section.sh_offset, distance);
    if section.sh_addr(Le) != 0 {
        add(&mut section.sh_addr, distance);
    }
}

fn contains(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

fn overlap(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start < other.end && other.start < one.end
}

fn add(field: &mut object::U64<Le>, distance: usize) {
    field.set(Le, field.get(Le).wrapping_add(distance as isize as u64));
}
