//! The symbol table.

use std::cell::Cell;
use std::ops::{Index, IndexMut};

use bstr::ByteSlice;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::sections::Location;
use super::value::{Formula, Unresolved, Value};
use crate::source::Span;
use crate::spec::{Binding, Processor};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct SymbolId(u32);

#[derive(Default)]
pub(super) struct Symbols {
    /// A name leads to its latest symbol. Expressions that wait may still refer to earlier ones.
    names: IndexMap<Box<[u8]>, SymbolId, FxBuildHasher>,
    all: Vec<Symbol>,
    /// How often each numbered label has been defined.
    numbered: FxHashMap<Box<[u8]>, usize>,
    /// Changes with every definition, which makes remembered values stale.
    pub generation: u32,
    pub steps: Cell<usize>,
}

#[derive(Default)]
pub(super) struct Symbol {
    name: Option<u32>,
    pub definition: Definition,
    /// Where it was defined, if it is a label or waits for other symbols.
    pub span: Span,
    pub kind: u8,
    /// Whether `.type` made it a function, even if `.amdgpu_hsa_kernel` overrules that.
    pub is_function: bool,
    pub binding: Option<Binding>,
    pub visibility: u8,
    pub size: u64,
    /// Whether an expression that waits refers to it.
    pub is_awaited: bool,
    pub is_predefined: bool,
    pub is_assigned: bool,
    pub is_fixed: bool,
}

#[derive(Default)]
pub(super) enum Definition {
    #[default]
    Undefined,
    Constant(i64),
    Waiting(Box<Waiting>),
    Label(Location),
    /// Left for the linker to place, in the special section with this index.
    Common {
        section: u16,
        alignment: u64,
    },
    /// A register count while registers are not being scanned.
    Uncounted,
    /// Its definition or its absence has been reported, so its uses say nothing more.
    Poisoned,
}

/// An expression that had no value yet when it was assigned.
#[derive(Default)]
pub(super) struct Waiting {
    pub formula: Formula,
    /// Its value in one generation.
    pub remembered: Cell<Option<(u32, Value)>>,
    /// Whether it is being evaluated, so that reaching it again is a cycle.
    pub is_running: Cell<bool>,
}

impl Symbols {
    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn steps(&self) -> usize {
        self.steps.get()
    }

    pub fn find(&self, name: &[u8]) -> Option<SymbolId> {
        self.names.get(name).copied()
    }

    pub fn intern(&mut self, name: &[u8]) -> SymbolId {
        self.find(name).unwrap_or_else(|| {
            let id = self.anonymous(Definition::Undefined);
            self[id].name = Some(self.names.insert_full(name.into(), id).0 as u32);
            id
        })
    }

    pub fn anonymous(&mut self, definition: Definition) -> SymbolId {
        self.all.push(Symbol {
            definition,
            ..Symbol::default()
        });
        SymbolId(self.all.len() as u32 - 1)
    }

    /// Moves a name to a new symbol, so that what waits for the old one keeps the old value.
    pub fn supersede(&mut self, old: SymbolId) -> SymbolId {
        let Symbol {
            name,
            kind,
            binding,
            visibility,
            size,
            ..
        } = self[old];
        let new = self.anonymous(Definition::Undefined);
        self[new] = Symbol {
            name,
            kind,
            binding,
            visibility,
            size,
            ..Symbol::default()
        };
        if let Some(name) = name {
            self.names[name as usize] = new;
        }
        new
    }

    /// The symbol of the last (`1b`) or the next (`1f`) definition of a numbered label.
    pub fn numbered(&mut self, digits: &[u8], is_next: bool) -> SymbolId {
        let digits = without_leading_zeros(digits);
        let instance = self.numbered.get(digits).unwrap_or(&0) + usize::from(is_next);
        self.intern(&[b".L", digits, format!(" #{instance}").as_bytes()].concat())
    }

    pub fn define_numbered(&mut self, digits: &[u8]) -> SymbolId {
        *self
            .numbered
            .entry(without_leading_zeros(digits).into())
            .or_default() += 1;
        self.numbered(digits, false)
    }

    pub fn define(&mut self, id: SymbolId, definition: Definition) {
        self.generation = self.generation.wrapping_add(1);
        self[id].definition = definition;
    }

    pub fn name(&self, id: SymbolId) -> &[u8] {
        self[id]
            .name
            .and_then(|index| self.names.get_index(index as usize))
            .map_or(b".", |(name, _)| name)
    }

    /// The symbols that names lead to, in the order of their first mention.
    pub fn named(&self) -> impl Iterator<Item = (&[u8], SymbolId)> {
        self.names.iter().map(|(name, id)| (&name[..], *id))
    }

    pub fn ids(&self) -> impl Iterator<Item = SymbolId> + use<> {
        (0..self.all.len() as u32).map(SymbolId)
    }

    /// As `.ifdef` sees it: a symbol that waits for an undefined one is undefined too.
    pub fn is_defined(&self, name: &[u8], processor: &Processor) -> bool {
        self.find(name).is_some_and(|id| match self[id].definition {
            Definition::Undefined | Definition::Common { .. } => false,
            Definition::Waiting(_) => !matches!(
                self.value(id, processor)
                    .and_then(|value| self.number(value)),
                Err(Unresolved::Undefined(_))
            ),
            _ => true,
        })
    }

    /// The value of a plain constant. Every other symbol needs the evaluator's attention.
    pub fn constant(&self, name: &[u8], takes_predefined: bool) -> Option<i64> {
        match self[self.find(name)?] {
            Symbol {
                definition: Definition::Constant(value),
                is_predefined,
                ..
            } if takes_predefined || !is_predefined => Some(value),
            _ => None,
        }
    }

    pub fn location(&self, id: SymbolId) -> Option<Location> {
        match self[id].definition {
            Definition::Label(location) => Some(location),
            _ => None,
        }
    }
}

fn without_leading_zeros(digits: &[u8]) -> &[u8] {
    &digits[digits
        .iter()
        .position(|digit| *digit != b'0')
        .unwrap_or(digits.len().saturating_sub(1))..]
}

/// The number of a numbered label, from the name that it is filed under.
pub(super) fn label_number(name: &[u8]) -> Option<&[u8]> {
    name.strip_prefix(b".L")?
        .split_once_str(" #")
        .map(|(digits, _)| digits)
}

/// Whether a label is the assembler's own, and stays out of the object.
pub(super) fn is_temporary(name: &[u8]) -> bool {
    name.starts_with(b".L")
}

impl Index<SymbolId> for Symbols {
    type Output = Symbol;

    fn index(&self, id: SymbolId) -> &Symbol {
        &self.all[id.0 as usize]
    }
}

impl IndexMut<SymbolId> for Symbols {
    fn index_mut(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.all[id.0 as usize]
    }
}
