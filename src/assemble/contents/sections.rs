//! The sections, and what can be known of a position in one when instructions have no size.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::binary::{self, elf};
use crate::limits::{self, Limit};
use crate::model::origin::Address;

/// Instructions are whole words.
const INSTRUCTION_ALIGNMENT: u64 = 4;

/// That of a kernel's code. Nothing asks for more of an address.
const LARGEST_ALIGNMENT: u64 = 256;

/// The modulus of an offset that is known exactly.
const EXACT: u64 = 1 << 63;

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

/// The flags of the sections that have them only under exactly this name.
const BY_WHOLE_NAME: [(&[u8], u64); 4] = [
    (b".init", elf::SHF_ALLOC | elf::SHF_EXECINSTR),
    (b".fini", elf::SHF_ALLOC | elf::SHF_EXECINSTR),
    (b".rodata1", elf::SHF_ALLOC),
    (b".data1", elf::SHF_ALLOC | elf::SHF_WRITE),
];

/// What tells one section from another.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct SectionKey {
    pub name: Vec<u8>,
    pub group: Vec<u8>,
    /// The symbol that the flag `o` names.
    pub link: Vec<u8>,
    pub unique: Option<i64>,
}

impl SectionKey {
    pub fn named(name: &[u8]) -> Self {
        Self {
            name: name.to_vec(),
            ..Self::default()
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Location {
    pub section: usize,
    /// With the gaps left out.
    pub offset: usize,
    /// How many gaps, stretches of unknown size, come before it.
    pub gaps_before: u32,
    /// The true offset equals `offset` modulo this.
    modulus: u64,
}

struct Section {
    contents: binary::Section,
    gap_count: u32,
    modulus: u64,
    /// Each offset at which there are gaps, with the number of the last one there.
    gaps: Vec<(usize, u32)>,
}

pub(crate) struct Sections {
    all: IndexMap<SectionKey, Section, FxBuildHasher>,
    position: Position,
    /// As each `.pushsection` found it.
    saved: Vec<Position>,
    total_bytes: usize,
}

#[derive(Clone, Copy, Default)]
struct Position {
    current: usize,
    previous: Option<usize>,
}

impl Location {
    /// The same for two locations exactly if they are known to be one address.
    pub fn key(self) -> (usize, usize, u32) {
        (self.section, self.offset, self.gaps_before)
    }

    pub fn start_of_section(self) -> Self {
        Self {
            offset: 0,
            gaps_before: 0,
            ..self
        }
    }

    /// Known only if no gap lies between them.
    pub fn distance_to(self, to: Self) -> Option<i64> {
        if self.section != to.section || self.gaps_before != to.gaps_before {
            return None;
        }
        Some(to.offset as i64 - self.offset as i64)
    }
}

impl Section {
    fn new(name: &[u8]) -> Self {
        let is_named = |known: &[u8]| matches!(name.strip_prefix(known), Some([] | [b'.', ..]));
        let by_start = BY_NAME.iter().find(|(known, ..)| is_named(known));
        let by_whole_name = BY_WHOLE_NAME.iter().find(|(known, _)| *known == name);
        let (kind, flags) = match (by_start, by_whole_name) {
            (Some(&(_, kind, flags)), _) => (kind, flags),
            (None, Some(&(_, flags))) => (elf::SHT_PROGBITS, flags),
            (None, None) => (elf::SHT_PROGBITS, 0),
        };
        let contents = binary::Section {
            name: name.to_vec(),
            kind,
            flags,
            alignment: 1,
            ..binary::Section::default()
        };
        Self {
            contents,
            gap_count: 0,
            modulus: EXACT,
            gaps: Vec::new(),
        }
    }

    fn add_gap(&mut self) {
        let offset = self.contents.bytes.len();
        match self.gaps.last_mut() {
            Some((last_offset, number)) if *last_offset == offset => *number = self.gap_count,
            _ => self.gaps.push((offset, self.gap_count)),
        }
        self.gap_count += 1;
    }
}

impl Sections {
    /// A source starts in `.text`.
    pub fn new() -> Self {
        let mut text = Section::new(b".text");
        text.contents.alignment = INSTRUCTION_ALIGNMENT;
        Self {
            all: IndexMap::from_iter([(SectionKey::named(&text.contents.name), text)]),
            position: Position::default(),
            saved: Vec::new(),
            total_bytes: 0,
        }
    }

    pub fn find(&self, key: &SectionKey) -> Option<usize> {
        self.all.get_index_of(key)
    }

    pub fn current_group(&self) -> &[u8] {
        let current = self.all.get_index(self.current());
        current.map_or(&[], |(key, _)| &key.group)
    }

    /// Adds a section whose key is new, with the type and flags that the name implies.
    pub fn add(&mut self, key: SectionKey) -> Result<usize, &'static Limit> {
        if self.all.len() >= limits::SECTIONS.most {
            return Err(&limits::SECTIONS);
        }
        let section = Section::new(&key.name);
        self.all.insert(key, section);
        Ok(self.all.len() - 1)
    }

    pub fn current(&self) -> usize {
        self.position.current
    }

    pub fn previous(&self) -> Option<usize> {
        self.position.previous
    }

    pub fn switch_to(&mut self, index: usize) {
        self.position = Position {
            current: index,
            previous: Some(self.position.current),
        };
    }

    pub fn save_position(&mut self) {
        self.saved.push(self.position);
    }

    /// `None` if none is saved.
    pub fn restore_position(&mut self) -> Option<()> {
        self.position = self.saved.pop()?;
        Some(())
    }

    pub fn get(&self, index: usize) -> &binary::Section {
        &self.all[index].contents
    }

    pub fn get_mut(&mut self, index: usize) -> &mut binary::Section {
        &mut self.all[index].contents
    }

    fn current_mut(&mut self) -> &mut Section {
        &mut self.all[self.position.current]
    }

    pub fn iter(&self) -> impl Iterator<Item = &binary::Section> {
        self.all.values().map(|section| &section.contents)
    }

    pub fn into_contents(self) -> Vec<binary::Section> {
        self.all
            .into_values()
            .map(|section| section.contents)
            .collect()
    }

    pub fn is_in_code(&self) -> bool {
        self.get(self.current()).flags & elf::SHF_EXECINSTR != 0
    }

    pub fn stores_nothing(&self) -> bool {
        self.get(self.current()).kind == elf::SHT_NOBITS
    }

    /// Whether nothing in the section reaches the GPU or the loader, as with debug information.
    pub fn is_in_remarks(&self) -> bool {
        let section = self.get(self.current());
        section.flags & elf::SHF_ALLOC == 0 && section.kind != elf::SHT_NOTE
    }

    pub fn here(&self) -> Location {
        self.end_of(self.current())
    }

    pub fn end_of(&self, index: usize) -> Location {
        let section = &self.all[index];
        Location {
            section: index,
            offset: section.contents.bytes.len(),
            gaps_before: section.gap_count,
            modulus: section.modulus,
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

    /// The bytes at a location, unless a gap is among them.
    pub fn known_bytes(&self, at: Location, size: usize) -> Option<&[u8]> {
        let Section { contents, gaps, .. } = &self.all[at.section];
        let next_gap = gaps.partition_point(|(_, number)| *number < at.gaps_before);
        let end = gaps
            .get(next_gap)
            .map_or(contents.bytes.len(), |(offset, _)| *offset);
        contents.bytes[..end].get(at.offset..at.offset + size)
    }

    pub fn overwrite(&mut self, at: Location, bytes: &[u8]) {
        let contents = &mut self.get_mut(at.section).bytes;
        if let Some(place) = contents.get_mut(at.offset..at.offset + bytes.len()) {
            place.copy_from_slice(bytes);
        }
    }

    pub fn skip_instruction(&mut self) {
        self.skip_unknown(INSTRUCTION_ALIGNMENT);
    }

    /// Passes over bytes whose number is known only to be a multiple of `unit`.
    pub fn skip_unknown(&mut self, unit: u64) {
        let section = self.current_mut();
        section.add_gap();
        section.modulus = section.modulus.min(unit);
    }

    /// Passes over an unknown number of bytes, up to an offset if that is known.
    pub fn skip_to(&mut self, offset: Option<i64>) {
        self.skip_unknown(1);
        if let Some(offset) = offset {
            let section = self.current_mut();
            let bytes = &mut section.contents.bytes;
            let padding = (offset as u64).wrapping_sub(bytes.len() as u64) % LARGEST_ALIGNMENT;
            bytes.resize(bytes.len() + padding as usize, 0);
            section.modulus = LARGEST_ALIGNMENT;
        }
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
            section.add_gap();
            if most.is_none() {
                section.modulus = alignment;
            }
        }
        let padding = (section.contents.bytes.len() as u64).wrapping_neg() % alignment;
        if most.is_some_and(|most| padding > most) {
            return Ok(());
        }
        self.emit(&[0], padding % pattern.len() as u64)?;
        self.emit(pattern, padding / pattern.len() as u64)
    }
}
