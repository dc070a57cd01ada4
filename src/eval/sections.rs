//! The sections, and what can be known of a position in one when instructions have no size.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::binary::{self, elf};
use crate::limits::{self, Limit};
use crate::model::origin::Address;

/// Instructions are whole words.
const INSTRUCTION_ALIGNMENT: u64 = 4;

/// The type and flags that a section has by its name, or by a name that starts so.
const BY_NAME: [(&[u8], u32, u64); 7] = [
    (
        b".text",
        elf::SHT_PROGBITS,
        elf::SHF_ALLOC | elf::SHF_EXECINSTR,
    ),
    (
        b".init_array",
        elf::SHT_INIT_ARRAY,
        elf::SHF_ALLOC | elf::SHF_WRITE,
    ),
    (
        b".fini_array",
        elf::SHT_FINI_ARRAY,
        elf::SHF_ALLOC | elf::SHF_WRITE,
    ),
    (b".rodata", elf::SHT_PROGBITS, elf::SHF_ALLOC),
    (b".data", elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_WRITE),
    (b".bss", elf::SHT_NOBITS, elf::SHF_ALLOC | elf::SHF_WRITE),
    (b".note", elf::SHT_NOTE, 0),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Location {
    pub section: usize,
    /// With the instructions left out.
    pub offset: usize,
    /// How many stretches of unknown size come before it. Distances are known within one run.
    pub run: u32,
    /// The true offset equals `offset` modulo this.
    modulus: u64,
}

pub(super) struct Section {
    pub contents: binary::Section,
    run: u32,
    modulus: u64,
    /// The offsets at which bytes of unknown number are left out, each with the run that ends there.
    gaps: Vec<(usize, u32)>,
    /// The region of the trace that its instructions now belong to.
    pub region: Option<usize>,
}

pub(super) struct Sections {
    all: IndexMap<Vec<u8>, Section, FxBuildHasher>,
    /// The current and the previous section, as each `.pushsection` left them.
    pub stack: Vec<(usize, Option<usize>)>,
    pub current: usize,
    pub previous: Option<usize>,
    total_bytes: usize,
}

impl Location {
    pub fn distance_to(self, to: Self) -> Option<i64> {
        ((self.section, self.run) == (to.section, to.run))
            .then(|| to.offset as i64 - self.offset as i64)
    }
}

impl Section {
    fn end_run(&mut self) {
        let offset = self.contents.bytes.len();
        self.gaps.pop_if(|(last, _)| *last == offset);
        self.gaps.push((offset, self.run));
        self.run += 1;
    }
}

impl Sections {
    pub fn new() -> Self {
        let mut sections = Self {
            all: IndexMap::default(),
            stack: Vec::new(),
            current: 0,
            previous: None,
            total_bytes: 0,
        };
        let _ = sections.open(b".text");
        sections.current_mut().contents.alignment = INSTRUCTION_ALIGNMENT;
        sections
    }

    /// The section's index, and whether it is new.
    pub fn open(&mut self, name: &[u8]) -> Result<(usize, bool), &'static Limit> {
        if let Some(index) = self.all.get_index_of(name) {
            return Ok((index, false));
        }
        if self.all.len() >= limits::SECTIONS.most {
            return Err(&limits::SECTIONS);
        }
        let is_like = |known: &[u8]| {
            name.strip_prefix(known)
                .is_some_and(|rest| matches!(rest, [] | [b'.', ..]))
        };
        let (kind, flags) = BY_NAME
            .iter()
            .find(|(known, ..)| is_like(known))
            .map_or((elf::SHT_PROGBITS, 0), |&(_, kind, flags)| (kind, flags));
        let contents = binary::Section {
            name: name.to_vec(),
            kind,
            flags,
            alignment: 1,
            ..binary::Section::default()
        };
        Ok((
            self.all
                .insert_full(
                    name.to_vec(),
                    Section {
                        contents,
                        run: 0,
                        modulus: 1 << 63,
                        gaps: Vec::new(),
                        region: None,
                    },
                )
                .0,
            true,
        ))
    }

    pub fn switch_to(&mut self, index: usize) {
        self.previous = Some(std::mem::replace(&mut self.current, index));
    }

    pub fn get(&self, index: usize) -> &binary::Section {
        &self.all[index].contents
    }

    pub fn get_mut(&mut self, index: usize) -> &mut binary::Section {
        &mut self.all[index].contents
    }

    pub fn current_mut(&mut self) -> &mut Section {
        &mut self.all[self.current]
    }

    pub fn iter(&self) -> impl Iterator<Item = &binary::Section> {
        self.all.values().map(|section| &section.contents)
    }

    pub fn take_all(&mut self) -> Vec<binary::Section> {
        std::mem::take(&mut self.all)
            .into_values()
            .map(|section| section.contents)
            .collect()
    }

    pub fn is_in_code(&self) -> bool {
        self.get(self.current).flags & elf::SHF_EXECINSTR != 0
    }

    pub fn stores_nothing(&self) -> bool {
        self.get(self.current).kind == elf::SHT_NOBITS
    }

    /// Whether nothing in the section reaches the GPU or the loader, as with debug information.
    pub fn is_in_remarks(&self) -> bool {
        let section = self.get(self.current);
        section.flags & elf::SHF_ALLOC == 0 && section.kind != elf::SHT_NOTE
    }

    pub fn here(&self) -> Location {
        let Section {
            contents,
            run,
            modulus,
            ..
        } = &self.all[self.current];
        Location {
            section: self.current,
            offset: contents.bytes.len(),
            run: *run,
            modulus: *modulus,
        }
    }

    pub fn address(&self, location: Location) -> Address {
        Address {
            offset: location.offset as u64,
            modulus: location.modulus.min(self.get(location.section).alignment),
        }
    }

    /// Appends `count` copies of `bytes`.
    pub fn emit(&mut self, bytes: &[u8], count: u64) -> Result<(), &'static Limit> {
        let length = usize::try_from(count)
            .unwrap_or(usize::MAX)
            .saturating_mul(bytes.len());
        self.total_bytes = self.total_bytes.saturating_add(length);
        if self.total_bytes > limits::SECTION_BYTES.most {
            return Err(&limits::SECTION_BYTES);
        }
        let contents = &mut self.current_mut().contents.bytes;
        match (bytes, count) {
            (_, 1) => contents.extend_from_slice(bytes),
            ([byte], _) => contents.resize(contents.len() + length, *byte),
            _ => contents.extend(bytes.iter().cycle().take(length)),
        }
        Ok(())
    }

    /// The bytes at a location, unless an instruction is among them.
    pub fn known_bytes(&self, at: Location, size: usize) -> Option<&[u8]> {
        let Section { contents, gaps, .. } = &self.all[at.section];
        let next_gap = gaps.get(gaps.partition_point(|(_, run)| *run < at.run));
        contents.bytes[..next_gap.map_or(contents.bytes.len(), |(offset, _)| *offset)]
            .get(at.offset..at.offset + size)
    }

    pub fn overwrite(&mut self, at: Location, bytes: &[u8]) {
        if let Some(place) = self
            .get_mut(at.section)
            .bytes
            .get_mut(at.offset..at.offset + bytes.len())
        {
            place.copy_from_slice(bytes);
        }
    }

    pub fn skip_instruction(&mut self) {
        self.skip_unknown(INSTRUCTION_ALIGNMENT);
    }

    /// Passes over bytes whose number is known only to be a multiple of `unit`.
    pub fn skip_unknown(&mut self, unit: u64) {
        let section = self.current_mut();
        section.end_run();
        section.modulus = section.modulus.min(unit);
    }

    /// Pads with `pattern`, after as many zeros as do not make up a whole copy of it.
    pub fn align(
        &mut self,
        alignment: u64,
        pattern: &[u8],
        most: Option<u64>,
    ) -> Result<(), &'static Limit> {
        let section = self.current_mut();
        section.contents.alignment = section.contents.alignment.max(alignment);
        if alignment > section.modulus {
            section.end_run();
            section.modulus = if most.is_some() {
                section.modulus
            } else {
                alignment
            };
        }
        let padding = (section.contents.bytes.len() as u64).wrapping_neg() % alignment;
        if most.is_some_and(|most| padding > most) {
            return Ok(());
        }
        self.emit(&[0], padding % pattern.len() as u64)?;
        self.emit(pattern, padding / pattern.len() as u64)
    }
}
