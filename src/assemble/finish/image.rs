//! Turns the sections and symbols into an ELF image.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::assemble::contents::{
    Block, Definition, Location, Sections, SymbolId, Symbols, Value, is_temporary,
};
use crate::binary::{self, Image, Placement, Relocation, elf};
use crate::spec::{Binding, descriptor};
use crate::target::{ElfIdentity, Target};

/// A relocation whose symbol has no number yet.
pub(crate) struct Reference {
    pub at: Location,
    pub kind: u32,
    pub symbol: SymbolId,
    pub addend: i64,
}

/// Each `.amdhsa_kernel` holds the distance from its own start to its kernel.
pub(crate) fn entry_references(blocks: &[Block]) -> impl Iterator<Item = Reference> {
    let field = descriptor::KERNEL_CODE_ENTRY_BYTE_OFFSET.bytes().start;
    blocks.iter().filter_map(move |block| {
        let mut at = block.location;
        at.offset += field;
        Some(Reference {
            at,
            kind: elf::R_AMDGPU_REL64,
            symbol: block.symbol?,
            addend: field as i64,
        })
    })
}

pub(crate) fn image(
    target: &Target,
    sections: Sections,
    symbols: &Symbols<'_>,
    mut references: Vec<Reference>,
) -> Image {
    references.sort_by_key(|reference| (reference.at.section, reference.at.offset));
    let mut sections = sections.into_contents();
    let mut table = SymbolTable::new(symbols, &sections, &references);
    for Reference {
        at,
        kind,
        symbol,
        addend,
    } in references
    {
        if let Some((symbol, addend)) = table.relocation_target(symbol, addend, &sections) {
            let offset = at.offset as u64;
            sections[at.section].relocations.push(Relocation {
                offset,
                kind,
                symbol,
                addend,
            });
        }
    }
    Image {
        identity: ElfIdentity::of(target),
        sections,
        symbols: table.listed,
    }
}

/// The symbols that go into the object.
struct SymbolTable<'a> {
    symbols: &'a Symbols<'a>,
    listed: Vec<binary::Symbol>,
    /// Where each symbol, and each section's own symbol, is in `listed`.
    numbers: FxHashMap<SymbolId, usize>,
    section_numbers: FxHashMap<usize, usize>,
}

impl<'a> SymbolTable<'a> {
    fn new(
        symbols: &'a Symbols<'a>,
        sections: &[binary::Section],
        references: &[Reference],
    ) -> Self {
        let referenced: FxHashSet<SymbolId> = references
            .iter()
            .map(|reference| reference.symbol)
            .collect();
        let mut table = Self {
            symbols,
            listed: Vec::new(),
            numbers: FxHashMap::default(),
            section_numbers: FxHashMap::default(),
        };
        for (_, id) in symbols.named() {
            if table.is_kept(id, referenced.contains(&id), sections)
                && let Some(symbol) = table.elf_symbol(id)
            {
                table.numbers.insert(id, table.listed.len());
                table.listed.push(symbol);
            }
        }
        table
    }

    fn is_kept(&self, id: SymbolId, is_referenced: bool, sections: &[binary::Section]) -> bool {
        let symbol = &self.symbols[id];
        if symbol.is_predefined && !symbol.is_assigned {
            return false;
        }
        if symbol.binding.is_some() {
            return true;
        }
        if is_temporary(self.symbols.name(id)) {
            let label = self.symbols.location(id);
            return is_referenced && label.is_some_and(|label| is_merged(&sections[label.section]));
        }
        let is_described =
            symbol.visibility != 0 || matches!(symbol.kind, elf::STT_OBJECT | elf::STT_FUNC);
        !symbol.is_undefined() || is_referenced || symbol.is_awaited || is_described
    }

    /// `None` if ELF cannot express its value.
    fn elf_symbol(&self, id: SymbolId) -> Option<binary::Symbol> {
        let symbol = &self.symbols[id];
        let resolved = self.symbols.value(id).ok()?;
        let (placement, value) = match (&symbol.definition, resolved) {
            (Definition::Common { section, alignment }, _) => {
                (Placement::Special(*section), *alignment)
            }
            (Definition::Undefined, _) => (Placement::Special(elf::SHN_UNDEF), 0),
            (_, Value { minus: Some(_), .. }) => return None,
            (
                _,
                Value {
                    plus: None,
                    constant,
                    ..
                },
            ) => (Placement::Special(elf::SHN_ABS), constant as u64),
            (
                _,
                Value {
                    plus: Some(label),
                    constant,
                    ..
                },
            ) => {
                let location = self.symbols.location(label)?;
                let offset = (location.offset as u64).wrapping_add(constant as u64);
                (Placement::Section(location.section), offset)
            }
        };
        // An alias of a label is of the label's type and size, unless it has its own.
        let base = resolved.plus.map_or(symbol, |label| &self.symbols[label]);
        let takes_type = symbol.kind == elf::STT_NOTYPE && base.kind <= elf::STT_FUNC;
        Some(binary::Symbol {
            name: self.symbols.name(id).into(),
            placement,
            value,
            size: if symbol.size == 0 {
                base.size
            } else {
                symbol.size
            },
            kind: if takes_type { base.kind } else { symbol.kind },
            binding: symbol.final_binding(),
            visibility: symbol.visibility,
        })
    }

    /// The symbol's number and the addend. A local label is given as an offset in its section.
    fn relocation_target(
        &mut self,
        id: SymbolId,
        addend: i64,
        sections: &[binary::Section],
    ) -> Option<(usize, i64)> {
        let by_name = self.numbers.get(&id).map(|number| (*number, addend));
        let Some(label) = self.symbols.location(id) else {
            return by_name;
        };
        // The linker moves the pieces of a merged section, so there the label must be named.
        let may_move = addend != 0 && is_merged(&sections[label.section]);
        if by_name.is_some() && (self.symbols[id].is_global() || may_move) {
            return by_name;
        }
        Some((
            self.section_symbol(label.section),
            addend.wrapping_add(label.offset as i64),
        ))
    }

    fn section_symbol(&mut self, section: usize) -> usize {
        *self.section_numbers.entry(section).or_insert_with(|| {
            self.listed.push(binary::Symbol {
                name: Box::default(),
                placement: Placement::Section(section),
                value: 0,
                size: 0,
                kind: elf::STT_SECTION,
                binding: Binding::Local,
                visibility: 0,
            });
            self.listed.len() - 1
        })
    }
}

fn is_merged(section: &binary::Section) -> bool {
    section.flags & elf::SHF_MERGE != 0
}
