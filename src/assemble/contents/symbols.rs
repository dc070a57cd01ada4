//! The symbol table.

use std::cell::Cell;
use std::ops::{Index, IndexMut};

use bstr::ByteSlice;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::sections::Location;
use crate::expand::Budget;
use crate::source::Span;
use crate::spec::{Binding, Function, Processor};
use crate::syntax::expression::Term;
use crate::syntax::literal::without_leading_zeros;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SymbolId(u32);

/// An expression that no longer refers to its text.
pub(crate) type Formula = Box<[Term<SymbolId, &'static Function>]>;

/// `plus - minus + constant`, where the symbols are labels or undefined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Value {
    pub plus: Option<SymbolId>,
    pub minus: Option<SymbolId>,
    pub constant: i64,
}

pub(crate) struct Symbols<'a> {
    /// A name leads to its latest symbol. Expressions that wait may still refer to earlier ones.
    names: IndexMap<Box<[u8]>, SymbolId, FxBuildHasher>,
    all: Vec<Symbol>,
    /// How often each numbered label has been defined.
    numbered: FxHashMap<Box<[u8]>, usize>,
    /// Changes with every definition, which makes remembered values stale.
    pub(super) generation: u32,
    /// Some functions count registers.
    pub(super) processor: &'static Processor,
    pub(super) budget: &'a Budget,
}

#[derive(Default)]
pub(crate) struct Symbol {
    name: Option<u32>,
    pub definition: Definition,
    /// Where it was defined, if it is a label or waits for other symbols.
    pub span: Span,
    pub kind: u8,
    pub binding: Option<Binding>,
    pub visibility: u8,
    pub size: u64,
    /// Whether `.size` gave it 0, which is also the size of a symbol that was given none.
    pub is_empty: bool,
    /// Whether an expression that waits refers to it.
    pub is_awaited: bool,
    pub is_predefined: bool,
    pub is_assigned: bool,
    /// Whether the latest releases refuse to assign it.
    pub is_fixed: bool,
}

#[derive(Default)]
pub(crate) enum Definition {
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
    /// A statement that may or may not have run gives it a value.
    Unknown,
    /// A register count while instructions are passed over unread.
    Uncounted,
    /// Its definition or its absence has been reported, so its uses say nothing more.
    Poisoned,
}

/// An expression that had no value yet when it was assigned.
#[derive(Default)]
pub(crate) struct Waiting {
    pub(super) formula: Formula,
    /// Its value in one generation.
    pub(super) remembered: Cell<Option<(u32, Value)>>,
    /// Whether it is being evaluated, so that reaching it again is a cycle.
    pub(super) is_running: Cell<bool>,
}

impl Definition {
    pub fn waiting_for(formula: Formula) -> Self {
        Self::Waiting(Box::new(Waiting {
            formula,
            ..Waiting::default()
        }))
    }
}

impl Symbol {
    pub fn is_undefined(&self) -> bool {
        matches!(self.definition, Definition::Undefined)
    }

    pub fn set_size(&mut self, size: u64) {
        self.size = size;
        self.is_empty = size == 0;
    }

    pub fn constant(&self) -> Option<i64> {
        match self.definition {
            Definition::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// Other code could call any label that has a type or a binding.
    pub fn is_declared(&self) -> bool {
        self.kind != crate::binary::elf::STT_NOTYPE || self.binding.is_some()
    }

    pub fn is_global(&self) -> bool {
        matches!(self.binding, Some(Binding::Global | Binding::Weak))
    }

    /// Its binding in the object: with none given, only an undefined symbol is global.
    pub fn final_binding(&self) -> Binding {
        let unbound = if self.is_undefined() {
            Binding::Global
        } else {
            Binding::Local
        };
        self.binding.unwrap_or(unbound)
    }
}

impl<'a> Symbols<'a> {
    pub fn new(processor: &'static Processor, budget: &'a Budget) -> Self {
        Self {
            names: IndexMap::default(),
            all: Vec::new(),
            numbered: FxHashMap::default(),
            generation: 0,
            processor,
            budget,
        }
    }

    #[inline]
    pub fn find(&self, name: &[u8]) -> Option<SymbolId> {
        self.names.get(name).copied()
    }

    #[inline]
    pub fn get(&self, name: &[u8]) -> Option<&Symbol> {
        self.find(name).map(|id| &self[id])
    }

    pub fn intern(&mut self, name: &[u8]) -> SymbolId {
        if let Some(id) = self.find(name) {
            return id;
        }
        let id = self.add(Symbol {
            name: Some(self.names.len() as u32),
            ..Symbol::default()
        });
        self.names.insert(name.into(), id);
        id
    }

    /// A label with no name, as `.` is.
    pub fn anonymous_label(&mut self, location: Location) -> SymbolId {
        self.add(Symbol {
            definition: Definition::Label(location),
            ..Symbol::default()
        })
    }

    fn add(&mut self, symbol: Symbol) -> SymbolId {
        self.budget.keep_records(1);
        self.all.push(symbol);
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
        let new = self.add(Symbol {
            name,
            kind,
            binding,
            visibility,
            size,
            ..Symbol::default()
        });
        if let Some(name) = name {
            self.names[name as usize] = new;
        }
        new
    }

    /// The symbol of the last (`1b`) or the next (`1f`) definition of a numbered label.
    pub fn numbered(&mut self, digits: &[u8], is_next: bool) -> SymbolId {
        self.intern(&self.numbered_name(digits, is_next))
    }

    /// The name that this definition is filed under.
    pub fn numbered_name(&self, digits: &[u8], is_next: bool) -> Vec<u8> {
        let digits = without_leading_zeros(digits);
        let instance = self.numbered.get(digits).unwrap_or(&0) + usize::from(is_next);
        [b".L", digits, format!(" #{instance}").as_bytes()].concat()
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
        let named = self[id]
            .name
            .and_then(|index| self.names.get_index(index as usize));
        named.map_or(b".", |(name, _)| name)
    }

    /// The symbols that names lead to, in the order of their first mention.
    pub fn named(&self) -> impl Iterator<Item = (&[u8], SymbolId)> {
        self.names.iter().map(|(name, id)| (&name[..], *id))
    }

    pub fn ids(&self) -> impl Iterator<Item = SymbolId> + use<> {
        (0..self.all.len() as u32).map(SymbolId)
    }

    pub fn location(&self, id: SymbolId) -> Option<Location> {
        match self[id].definition {
            Definition::Label(location) => Some(location),
            _ => None,
        }
    }
}

/// The number of a numbered label, from the name that it is filed under.
pub(crate) fn label_number(name: &[u8]) -> Option<&[u8]> {
    let (digits, _) = name.strip_prefix(b".L")?.split_once_str(" #")?;
    Some(digits)
}

/// Whether a label is the assembler's own, and stays out of the object.
pub(crate) fn is_temporary(name: &[u8]) -> bool {
    name.starts_with(b".L")
}

impl Index<SymbolId> for Symbols<'_> {
    type Output = Symbol;

    fn index(&self, id: SymbolId) -> &Symbol {
        &self.all[id.0 as usize]
    }
}

impl IndexMut<SymbolId> for Symbols<'_> {
    fn index_mut(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.all[id.0 as usize]
    }
}
