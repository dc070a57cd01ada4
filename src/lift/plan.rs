//! What stands at each place of the sections that the source is to give.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::blocks::Block;
use super::instruction::Instruction;
use super::symbols::Symbol;
use crate::binary::{Contents, Loaded, Place, elf};
use crate::diagnostic::{Findings, codes};
use crate::print::Printer;
use crate::text::{listed, shown};

/// A linker makes these itself.
const LINKER_SECTIONS: [&[u8]; 2] = [b".got", b".relro_padding"];

/// These describe the code by its offsets, as debug information does.
const UNWIND_SECTIONS: [&[u8]; 2] = [b".eh_frame", b".eh_frame_hdr"];

/// It names the compiler, and its loss is not worth a word.
const COMMENT_SECTION: &[u8] = b".comment";

/// It is not loaded, but Mesa reads the values of its registers from it.
pub(super) const CONFIG_SECTION: &[u8] = b".AMDGPU.config";

pub(super) const WORD: u64 = 4;

pub(super) struct Plan<'a> {
    pub contents: &'a Contents<'a>,
    /// Those of the file that the source gives, by their numbers.
    pub sections: BTreeMap<usize, &'a Loaded<'a>>,
    pub symbols: Vec<Symbol<'a>>,
    /// By their names in the file. Of those that share one, the global one.
    pub symbols_by_name: FxHashMap<&'a [u8], usize>,
    /// No two overlap.
    pub items: BTreeMap<Place, Item<'a>>,
    pub marks: BTreeMap<Place, Mark>,
    pub printer: Printer,
    pub findings: Findings,
}

/// Bytes that are one statement or block.
pub(super) struct Item<'a> {
    pub size: u64,
    pub body: Body<'a>,
}

pub(super) enum Body<'a> {
    Instruction(Instruction),
    /// An instruction of which only the size is known.
    Opaque,
    Block(Block<'a>),
    /// The expression of a `.long` or `.quad`.
    Address(String),
}

/// What the source says at a place without adding bytes, padding apart.
#[derive(Default)]
pub(super) struct Mark {
    /// The symbols that end here, and those that start here.
    pub ends: Vec<usize>,
    pub starts: Vec<usize>,
    pub label: Option<String>,
    pub alignment: u64,
    /// For the first instruction of a kernel, whether its waves have 32 lanes.
    pub is_wave32: Option<bool>,
    /// For the entry of a launch that preloads arguments, the name of the kernel's first entry.
    pub first_entry: Option<String>,
    pub warnings: Vec<&'static str>,
}

impl<'a> Plan<'a> {
    pub fn new(contents: &'a Contents<'a>, printer: Printer) -> Self {
        let sections = contents.sections.iter();
        let sections = sections.filter(|(_, section)| fate(section) == Fate::Given);
        let mut plan = Self {
            contents,
            sections: sections.map(|(index, section)| (*index, section)).collect(),
            symbols: Vec::new(),
            symbols_by_name: FxHashMap::default(),
            items: BTreeMap::new(),
            marks: BTreeMap::new(),
            printer,
            findings: Findings::default(),
        };
        plan.note_what_is_left_out();
        plan
    }

    fn note_what_is_left_out(&mut self) {
        let loaded = self.contents.sections.values();
        let loaded = loaded.filter(|section| fate(section) == Fate::LeftOut);
        let loaded = loaded.map(|section| section.name);
        let unloaded = self.contents.unloaded.iter().map(|(name, _)| *name);
        let unloaded = unloaded.filter(|name| ![COMMENT_SECTION, CONFIG_SECTION].contains(name));
        let names = loaded.chain(unloaded);
        let names = listed(names.map(shown));
        if !names.is_empty() {
            let message = format!("the source leaves out {}", shown(names));
            self.findings.push(codes::LEFT_OUT.about(message));
        }
    }

    pub fn mark(&mut self, place: Place) -> &mut Mark {
        self.marks.entry(place).or_default()
    }

    /// Says what an edit would break at a place.
    pub fn warn(&mut self, place: Place, problem: &'static str) {
        self.mark(place).warnings.push(problem);
    }

    /// One finding for each kind of problem. The text has a comment at every place.
    pub fn report_warnings(&mut self) {
        let mut kinds: IndexMap<&str, (Place, usize)> = IndexMap::new();
        for (place, mark) in &self.marks {
            for problem in &mark.warnings {
                kinds.entry(problem).or_insert((*place, 0)).1 += 1;
            }
        }
        for (problem, (first, count)) in kinds {
            let mut places = self.in_words(first);
            if count > 1 {
                places += &format!(", and {} more", count - 1);
            }
            let help = "look for `; Warning:` in the source; a distance to another section \
                        can be wrong even with no edit";
            let finding = codes::FIXED_DISTANCE.about(format!("{places}: {problem}"));
            self.findings.push(finding.help(help));
        }
    }

    /// Such as `.text at 0x1a04`, with the address that a disassembler shows.
    pub fn in_words(&self, place: Place) -> String {
        let name = shown(self.contents.sections[&place.section].name);
        format!("{name} at {:#x}", self.address_of(place))
    }

    pub fn address_of(&self, place: Place) -> u64 {
        let section = &self.contents.sections[&place.section];
        section.address.wrapping_add(place.offset)
    }

    /// Empty unless the file stores all of them.
    pub fn bytes(&self, place: Place, size: u64) -> &'a [u8] {
        let section = self.sections.get(&place.section);
        let rest = section.and_then(|section| section.bytes.get(place.offset as usize..));
        rest.and_then(|rest| rest.get(..size as usize))
            .unwrap_or_default()
    }

    /// The item that holds the byte at a place, and where it starts.
    pub fn item_over(&self, place: Place) -> Option<(Place, &Item<'a>)> {
        let (start, item) = self.items.range(..=place).next_back()?;
        (place < start.plus(item.size)).then_some((*start, item))
    }

    /// Whether these bytes are stored, and no item has any of them.
    pub fn is_free(&self, place: Place, size: u64) -> bool {
        !self.bytes(place, size).is_empty()
            && self.item_over(place).is_none()
            && self.items.range(place..place.plus(size)).next().is_none()
    }
}

/// What becomes of a loaded section.
#[derive(PartialEq)]
enum Fate {
    Given,
    MadeByLinker,
    LeftOut,
}

fn fate(section: &Loaded<'_>) -> Fate {
    match section.kind {
        _ if LINKER_SECTIONS.contains(&section.name) => Fate::MadeByLinker,
        _ if UNWIND_SECTIONS.contains(&section.name) => Fate::LeftOut,
        elf::SHT_PROGBITS | elf::SHT_NOBITS | elf::SHT_INIT_ARRAY | elf::SHT_FINI_ARRAY => {
            Fate::Given
        }
        elf::SHT_STRTAB
        | elf::SHT_RELA
        | elf::SHT_HASH
        | elf::SHT_DYNAMIC
        | elf::SHT_DYNSYM
        | elf::SHT_GNU_HASH => Fate::MadeByLinker,
        _ => Fate::LeftOut,
    }
}

/// `+8` or `-8`, and nothing for 0.
pub(super) fn plus(distance: i64) -> String {
    match distance {
        0 => String::new(),
        _ => format!("{distance:+}"),
    }
}
