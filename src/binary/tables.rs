//! A copy of an ELF file whose headers can be changed, and whose notes can be given more room.
//!
//! Nothing that the GPU reads ever gets another address.

use std::ops::Range;

use object::elf::{self as names, ProgramHeader64, SectionHeader64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader};
use object::{LittleEndian as Le, pod};

use super::file::{Elf, File, damaged};
use crate::diagnostic::{Error, ErrorKind};

type Section = SectionHeader64<Le>;
type Segment = ProgramHeader64<Le>;

/// That of the section table, and enough for any note.
const ALIGNMENT: usize = 8;

/// Program headers for the loader of a host, in the order in which they give up their room.
/// No GPU runtime reads them.
const SPARE_SEGMENTS: [names::ProgramType; 3] =
    [names::PT_GNU_STACK, names::PT_GNU_RELRO, names::PT_PHDR];

pub(super) struct Tables {
    pub bytes: Vec<u8>,
    header: Elf,
    pub sections: Vec<Section>,
    segments: Vec<Segment>,
}

/// Notes that move as one: those of a note segment, or a section that is in none.
struct Run {
    range: Range<usize>,
    sections: Vec<usize>,
    segments: Vec<usize>,
}

impl Tables {
    pub fn of(file: &File) -> Result<Self, Error> {
        let header = *file.header;
        let segments = header
            .program_headers(Le, file.bytes)
            .map_err(damaged(header.e_phoff(Le), "the segment table"))?;
        let tables = Self {
            bytes: file.bytes.to_vec(),
            header,
            sections: file.sections.iter().copied().collect(),
            segments: segments.to_vec(),
        };
        let stored = tables.sections.iter().map(section_range);
        let stored = stored.chain(tables.segments.iter().map(segment_range));
        for range in stored.filter(|range| !range.is_empty()) {
            if range.end > file.bytes.len() {
                let message = "a section or segment ends past the file";
                return Err(ErrorKind::Damaged.at(range.start, message));
            }
        }
        Ok(tables)
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        for (range, bytes) in [
            (0..size_of::<Elf>(), pod::bytes_of(&self.header)),
            (self.segment_table(), pod::bytes_of_slice(&self.segments)),
            (self.section_table(), pod::bytes_of_slice(&self.sections)),
        ] {
            self.bytes[range].copy_from_slice(bytes);
        }
        self.bytes
    }

    /// Gives a note section new contents, where both the sections and the segments lead to them.
    pub fn replace_notes(&mut self, index: usize, contents: &[u8]) -> Result<(), Error> {
        let old = section_range(&self.sections[index]);
        let run = self.run_around(&old);
        if self.taken(&run).any(|taken| overlap(&taken, &run.range)) {
            return Err(
                ErrorKind::Damaged.at(old.start, "the notes overlap another part of the file")
            );
        }
        let before = &self.bytes[run.range.start..old.start];
        let notes = [before, contents, &self.bytes[old.end..run.range.end]].concat();
        self.bytes[run.range.clone()].fill(0);

        let growth = contents.len().wrapping_sub(old.len());
        for &section in &run.sections {
            if section_range(&self.sections[section]).start >= old.end {
                self.shift_section(section, growth);
            }
        }
        self.sections[index].sh_size.set(Le, contents.len() as u64);
        self.place(&run, &notes);
        Ok(())
    }

    fn place(&mut self, run: &Run, notes: &[u8]) {
        let size = notes.len();
        if !self.is_pinned(run) {
            self.resize(run, run.range.clone(), size);
            self.settle(run, run.range.start, notes);
        } else if let Some(start) = self.room_nearby(run, size) {
            self.settle(run, start, notes);
            self.drop_segments_past(start);
        } else {
            let start = self.room_at_end(run, size);
            self.settle(run, start, notes);
            self.unload(run);
        }
    }

    /// Writes the notes at `start`, and points their headers there.
    fn settle(&mut self, run: &Run, start: usize, notes: &[u8]) {
        self.bytes[start..][..notes.len()].copy_from_slice(notes);
        let distance = start.wrapping_sub(run.range.start);
        for &section in &run.sections {
            self.shift_section(section, distance);
        }
        for &index in &run.segments {
            let segment = &mut self.segments[index];
            segment.p_offset.set(Le, start as u64);
            segment.p_filesz.set(Le, notes.len() as u64);
            if segment.p_memsz(Le) != 0 {
                segment.p_memsz.set(Le, notes.len() as u64);
                add(&mut segment.p_vaddr, distance);
                add(&mut segment.p_paddr, distance);
            }
        }
    }

    /// `distance` may be a negative number's bits.
    fn shift_section(&mut self, index: usize, distance: usize) {
        let section = &mut self.sections[index];
        add(&mut section.sh_offset, distance);
        if section.sh_addr(Le) != 0 {
            add(&mut section.sh_addr, distance);
        }
    }

    /// Says that the notes are in the file, but no longer in memory.
    fn unload(&mut self, run: &Run) {
        for &index in &run.sections {
            let section = &mut self.sections[index];
            let flags = names::SectionFlags(section.sh_flags(Le).0 & !names::SHF_ALLOC.0);
            section.sh_flags.set(Le, flags);
            section.sh_addr.set(Le, 0);
        }
        for &index in &run.segments {
            let segment = &mut self.segments[index];
            segment.p_memsz.set(Le, 0);
            segment.p_vaddr.set(Le, 0);
            segment.p_paddr.set(Le, 0);
        }
    }

    fn run_around(&self, section: &Range<usize>) -> Run {
        let is_note = |segment: &Segment| segment.p_type(Le) == names::PT_NOTE;
        let notes = self.segments.iter().filter(|segment| is_note(segment));
        let range = notes
            .map(segment_range)
            .find(|range| contains(range, section));
        let range = range.unwrap_or(section.clone());
        let sections = indices(&self.sections, |section| {
            section.sh_type(Le) == names::SHT_NOTE && contains(&range, &section_range(section))
        });
        let segments = indices(&self.segments, |segment| {
            is_note(segment) && segment_range(segment) == range
        });
        Run {
            range,
            sections,
            segments,
        }
    }

    /// The headers, the tables and the contents of the other sections.
    fn taken(&self, run: &Run) -> impl Iterator<Item = Range<usize>> {
        let sections = self.sections.iter().enumerate();
        let others = sections.filter(|(index, _)| run.sections.binary_search(index).is_err());
        let headers = [
            0..size_of::<Elf>(),
            self.segment_table(),
            self.section_table(),
        ];
        let all = others
            .map(|(_, section)| section_range(section))
            .chain(headers);
        all.filter(|range| !range.is_empty())
    }

    /// Whether a segment needs the bytes after the notes to stay where they are.
    fn is_pinned(&self, run: &Run) -> bool {
        let segments = self.segments.iter().enumerate();
        let others = segments.filter(|(index, _)| run.segments.binary_search(index).is_err());
        let mut fixed = others
            .map(|(_, segment)| segment_range(segment))
            .chain([self.segment_table()]);
        fixed.any(|range| !range.is_empty() && range.end > run.range.start)
    }

    /// Where `size` bytes fit between the neighbours of the notes, if need be over spare program headers.
    fn room_nearby(&self, run: &Run, size: usize) -> Option<usize> {
        let mut room = 0..self.bytes.len();
        let loaded = self
            .segments
            .iter()
            .filter(|segment| segment.p_type(Le) != names::PT_NOTE);
        let mut loaded = loaded.map(segment_range);
        if let Some(segment) = loaded.find(|range| contains(range, &run.range)) {
            room = segment;
        }
        for mut taken in self.taken(run) {
            if taken.start >= run.range.end {
                room.end = room.end.min(taken.start);
                continue;
            }
            if taken == self.segment_table() {
                taken.end -= self.spare_segments().count() * size_of::<Segment>();
            }
            room.start = room.start.max(taken.end);
        }
        let lacking = (run.range.start + size).saturating_sub(room.end);
        let start = run
            .range
            .start
            .checked_sub(lacking.next_multiple_of(ALIGNMENT))?;
        (start >= room.start).then_some(start)
    }

    fn spare_segments(&self) -> impl Iterator<Item = usize> {
        let position = |kind| {
            self.segments
                .iter()
                .position(|segment| segment.p_type(Le) == kind)
        };
        SPARE_SEGMENTS.into_iter().filter_map(position)
    }

    /// Drops spare program headers until their table no longer reaches over `offset`.
    fn drop_segments_past(&mut self, offset: usize) {
        while self.segment_table().contains(&offset) {
            let Some(spare) = self.spare_segments().next() else {
                return;
            };
            self.segments.remove(spare);
            let table = self.segment_table();
            self.bytes[table.end.min(offset)..offset].fill(0);
            self.header.e_phnum.set(Le, self.segments.len() as u16);
            for segment in &mut self.segments {
                if segment.p_type(Le) == names::PT_PHDR {
                    segment.p_filesz.set(Le, table.len() as u64);
                    segment.p_memsz.set(Le, table.len() as u64);
                }
            }
        }
    }

    /// Makes room after everything else, but before a section table that ends the file: some
    /// programs take that table's end for the size of a code object.
    fn room_at_end(&mut self, run: &Run, size: usize) -> usize {
        let table = self.section_table();
        let is_last = table.end == self.bytes.len();
        let end = if is_last {
            table.start
        } else {
            self.bytes.len()
        };
        let start = end.next_multiple_of(ALIGNMENT);
        self.resize(run, end..end, start - end + size);
        start
    }

    /// Makes `range` hold `size` zeros, and lays out again the sections and the table after it.
    fn resize(&mut self, run: &Run, range: Range<usize>, size: usize) {
        let rest = self.bytes.split_off(range.end);
        self.bytes.resize(range.start + size, 0);

        // `None` stands for the section table.
        let others =
            (0..self.sections.len()).filter(|index| run.sections.binary_search(index).is_err());
        let mut parts: Vec<_> = others
            .map(|index| (section_range(&self.sections[index]), Some(index)))
            .collect();
        parts.push((self.section_table(), None));
        parts.retain(|(old, _)| old.start >= range.end && old.end <= range.end + rest.len());
        parts.sort_by_key(|(old, _)| (old.start, old.end));

        let mut copied = range.end;
        for (old, index) in parts {
            let wanted = index.map_or(ALIGNMENT, |index| {
                self.sections[index].sh_addralign(Le) as usize
            });
            // A part gets no more alignment than it had, and one that overlaps another stays with it.
            let alignment = wanted.clamp(1, 1 << old.start.trailing_zeros());
            if old.start >= copied {
                self.bytes
                    .resize(self.bytes.len().next_multiple_of(alignment), 0);
                copied = old.start;
            }
            let start = self.bytes.len() - (copied - old.start);
            let end = old.end.max(copied);
            self.bytes
                .extend(&rest[copied - range.end..end - range.end]);
            copied = end;
            match index {
                Some(index) => self.sections[index].sh_offset.set(Le, start as u64),
                None => self.header.e_shoff.set(Le, start as u64),
            }
        }
        self.bytes.extend(&rest[copied - range.end..]);
    }

    fn segment_table(&self) -> Range<usize> {
        match self.segments.len() {
            0 => 0..0,
            count => range(
                self.header.e_phoff(Le),
                (count * size_of::<Segment>()) as u64,
            ),
        }
    }

    fn section_table(&self) -> Range<usize> {
        range(
            self.header.e_shoff(Le),
            size_of_val(&self.sections[..]) as u64,
        )
    }
}

/// The bytes that a section has in the file.
pub(super) fn section_range(section: &Section) -> Range<usize> {
    let has_none = matches!(section.sh_type(Le), names::SHT_NOBITS | names::SHT_NULL);
    range(
        section.sh_offset(Le),
        if has_none { 0 } else { section.sh_size(Le) },
    )
}

fn segment_range(segment: &Segment) -> Range<usize> {
    range(segment.p_offset(Le), segment.p_filesz(Le))
}

fn range(offset: u64, size: u64) -> Range<usize> {
    offset as usize..offset.saturating_add(size) as usize
}

fn contains(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

fn overlap(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start < other.end && other.start < one.end
}

fn indices<T>(items: &[T], is_wanted: impl Fn(&T) -> bool) -> Vec<usize> {
    (0..items.len())
        .filter(|&index| is_wanted(&items[index]))
        .collect()
}

fn add(field: &mut object::U64<Le>, distance: usize) {
    field.set(Le, field.get(Le).wrapping_add(distance as isize as u64));
}
