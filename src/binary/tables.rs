//! A copy of an ELF file whose section and program headers can be changed.

use std::ops::Range;

use object::elf::{self as names, ProgramHeader64, SectionHeader64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader};
use object::{LittleEndian as Le, pod};

use super::file::{Elf, File, damaged};
use crate::diagnostic::{Error, ErrorKind};

type Section = SectionHeader64<Le>;
pub(super) type Segment = ProgramHeader64<Le>;

/// That of the section table, and enough for any note.
pub(super) const ALIGNMENT: usize = 8;

pub(super) struct Tables {
    pub bytes: Vec<u8>,
    header: Elf,
    pub sections: Vec<Section>,
    pub segments: Vec<Segment>,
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

    /// Takes a program header out of the table, and zeroes the room that this frees.
    pub fn remove_segment(&mut self, index: usize) {
        let old_end = self.segment_table().end;
        self.segments.remove(index);
        self.bytes[old_end - size_of::<Segment>()..old_end].fill(0);
        self.header.e_phnum.set(Le, self.segments.len() as u16);
        let size = self.segment_table().len() as u64;
        for segment in &mut self.segments {
            if segment.p_type(Le) == names::PT_PHDR {
                segment.p_filesz.set(Le, size);
                segment.p_memsz.set(Le, size);
            }
        }
    }

    /// Makes `range` hold `size` zeros, and lays out again the sections and the table after it.
    /// The sections in `left_out`, which is sorted, are for the caller to place.
    pub fn resize(&mut self, range: Range<usize>, size: usize, left_out: &[usize]) {
        let rest = self.bytes.split_off(range.end);
        self.bytes.resize(range.start + size, 0);

        // `None` stands for the section table.
        let others =
            (0..self.sections.len()).filter(|index| left_out.binary_search(index).is_err());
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

    pub fn segment_table(&self) -> Range<usize> {
        match self.segments.len() {
            0 => 0..0,
            count => range(
                self.header.e_phoff(Le),
                (count * size_of::<Segment>()) as u64,
            ),
        }
    }

    pub fn section_table(&self) -> Range<usize> {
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

pub(super) fn segment_range(segment: &Segment) -> Range<usize> {
    range(segment.p_offset(Le), segment.p_filesz(Le))
}

fn range(offset: u64, size: u64) -> Range<usize> {
    offset as usize..offset.saturating_add(size) as usize
}
