//! Turns the sections and symbols into an ELF image.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Evaluator;
use super::sections::Location;
use super::symbols::{Definition, SymbolId, is_temporary};
use super::value::Value;
use crate::binary::{self, Image, Placement, Relocation, elf};
use crate::spec::{Binding, descriptor};
use crate::target::ElfIdentity;

/// A relocation whose symbol has no number yet.
pub(super) struct Reference {
    pub at: Location,
    pub kind: u32,
    pub symbol: SymbolId,
    pub addend: i64,
}

impl Evaluator<'_> {
    pub(super) fn image(&mut self, mut references: Vec<Reference>) -> Image {
        references.sort_by_key(|reference| (reference.at.section, reference.at.offset));
        let referenced: FxHashSet<SymbolId> = references
            .iter()
            .map(|reference| reference.symbol)
            .collect();
        let (mut symbols, mut numbers) = (Vec::new(), FxHashMap::default());
        for (name, id) in self.symbols.named() {
            if let Some(symbol) = self.elf_symbol(name, id, referenced.contains(&id)) {
                numbers.insert(id, symbols.len());
                symbols.push(symbol);
            }
        }
        let mut sections = self.sections.take_all();
        let mut section_symbols = FxHashMap::default();
        for Reference {
            at,
            kind,
            symbol,
            addend,
        } in references
        {
            let label = self.symbols.location(symbol);
            // The linker moves the pieces of a merged section, so there the label must be named.
            let is_offset_enough =
                matches!(self.symbols[symbol].binding, None | Some(Binding::Local))
                    && label.is_some_and(|label| {
                        addend == 0 || sections[label.section].flags & elf::SHF_MERGE == 0
                    });
            let (symbol, addend) = match (numbers.get(&symbol).filter(|_| !is_offset_enough), label)
            {
                (Some(number), _) => (*number, addend),
                (None, Some(label)) => {
                    let number = section_symbols.entry(label.section).or_insert_with(|| {
                        symbols.push(section_symbol(label.section));
                        symbols.len() - 1
                    });
                    (*number, addend.wrapping_add(label.offset as i64))
                }
                (None, None) => continue,
            };
            sections[at.section].relocations.push(Relocation {
                offset: at.offset as u64,
                kind,
                symbol,
                addend,
            });
        }
        Image {
            identity: ElfIdentity::of(&self.setup.target),
            sections,
            symbols,
        }
    }

    /// Each descriptor holds the distance from its own start to its kernel.
    pub(super) fn entry_references(&self) -> impl Iterator<Item = Reference> {
        let field = descriptor::KERNEL_CODE_ENTRY_BYTE_OFFSET.bytes().start;
        let written = self
            .blocks
            .iter()
            .filter(|block| block.launch.declared_registers().is_some());
        written.filter_map(move |block| {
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

    fn elf_symbol(&self, name: &[u8], id: SymbolId, is_referenced: bool) -> Option<binary::Symbol> {
        let symbol = &self.symbols[id];
        let is_merged =
            |label: Location| self.sections.get(label.section).flags & elf::SHF_MERGE != 0;
        let is_needed = symbol.binding.is_some()
            || (is_referenced && self.symbols.location(id).is_some_and(is_merged));
        if (symbol.is_predefined && !symbol.is_assigned) || (is_temporary(name) && !is_needed) {
            return None;
        }
        let is_mentioned = is_referenced
            || symbol.is_awaited
            || symbol.binding.is_some()
            || symbol.visibility != 0
            || matches!(symbol.kind, elf::STT_OBJECT | elf::STT_FUNC);
        let resolved = self.symbols.value(id, self.setup.target.processor).ok()?;
        // An alias of a label is of the label's type and size, unless it has its own.
        let base = resolved.plus.map_or(symbol, |label| &self.symbols[label]);
        let (placement, value) = match (&symbol.definition, resolved) {
            (Definition::Common { section, alignment }, _) => {
                (Placement::Special(*section), *alignment)
            }
            (Definition::Undefined, _) if is_mentioned => (Placement::Special(elf::SHN_UNDEF), 0),
            (
                _,
                Value {
                    plus: None,
                    minus: None,
                    constant,
                },
            ) => (Placement::Special(elf::SHN_ABS), constant as u64),
            (
                _,
                Value {
                    plus: Some(label),
                    minus: None,
                    constant,
                },
            ) => {
                let location = self.symbols.location(label)?;
                (
                    Placement::Section(location.section),
                    (location.offset as u64).wrapping_add(constant as u64),
                )
            }
            _ => return None,
        };
        let unbound = if placement == Placement::Special(elf::SHN_UNDEF) {
            Binding::Global
        } else {
            Binding::Local
        };
        let binding = symbol.binding.unwrap_or(unbound);
        Some(binary::Symbol {
            name: name.into(),
            placement,
            value,
            size: if symbol.size == 0 {
                base.size
            } else {
                symbol.size
            },
            kind: if symbol.kind == elf::STT_NOTYPE && base.kind <= elf::STT_FUNC {
                base.kind
            } else {
                symbol.kind
            },
            binding,
            visibility: symbol.visibility,
        })
    }
}

fn section_symbol(section: usize) -> binary::Symbol {
    let placement = Placement::Section(section);
    binary::Symbol {
        name: Box::default(),
        placement,
        value: 0,
        size: 0,
        kind: elf::STT_SECTION,
        binding: Binding::Local,
        visibility: 0,
    }
}
