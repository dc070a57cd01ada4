//! The file's symbols, and a name for every other place that needs one.

use super::plan::{Plan, plus};
use crate::binary::{Named, Place, Referent, elf};
use crate::lower::Declaration;
use crate::source::Extent;
use crate::spec::Binding;
use crate::syntax::literal;
use crate::syntax::registers::mentions;

pub(super) struct Symbol<'a> {
    pub named: Named<'a>,
    /// As the text spells it. It is another name if source cannot define the file's.
    pub spelling: String,
    /// Its size is 0 if a mark gives that.
    pub declaration: Declaration,
    /// Whether `.amdhsa_kernel` defines it.
    pub is_implied: bool,
}

impl Symbol<'_> {
    pub fn place(&self) -> Option<Place> {
        match self.named.referent {
            Referent::Place(place) => Some(place),
            _ => None,
        }
    }

    /// A linker refuses a distance to a symbol that another file could replace.
    fn is_final(&self) -> bool {
        match self.named.binding {
            Binding::Local => true,
            Binding::Global => self.named.visibility != 0,
            Binding::Weak => false,
        }
    }

    fn reads_as_register(&self) -> bool {
        let text = self.spelling.as_bytes();
        mentions(text, Extent::new(0, text.len())).next().is_some()
    }
}

/// A name, and a distance from it.
pub(super) struct Reference {
    pub name: String,
    pub distance: i64,
}

impl Reference {
    /// With a specifier such as `@rel32@lo`, or with none.
    pub fn spelled(&self, specifier: &str) -> String {
        format!("{}{specifier}{}", self.name, plus(self.distance))
    }
}

impl<'a> Plan<'a> {
    /// Global symbols go first, so that a local one of the same name is the one to be renamed.
    pub fn add_symbols(&mut self) {
        for is_global in [true, false] {
            for named in &self.contents.symbol_table {
                if named.is_global() == is_global && self.is_worth_keeping(named) {
                    self.add_symbol(*named);
                }
            }
        }
    }

    /// A local number is what is left of a `.set`, and its name could be read as an operand's.
    fn is_worth_keeping(&self, named: &Named<'_>) -> bool {
        if named.name.is_empty() || matches!(named.kind, elf::STT_SECTION | elf::STT_FILE) {
            return false;
        }
        match named.referent {
            Referent::Place(place) => self.sections.contains_key(&place.section),
            Referent::Number(_) => named.is_global(),
            Referent::External(..) => true,
        }
    }

    pub fn add_symbol(&mut self, named: Named<'a>) -> usize {
        let name = self.printer.claim_name(named.name, &[b""]);
        let index = self.add_spelled(named, literal::symbol(&name));
        self.symbols_by_name.entry(named.name).or_insert(index);
        index
    }

    fn add_spelled(&mut self, named: Named<'a>, spelling: String) -> usize {
        let index = self.symbols.len();
        let mut declaration = Declaration {
            kind: named.kind,
            binding: named.is_global().then_some(named.binding),
            visibility: named.visibility,
            size: named.size,
            common: named.common,
        };
        if let Referent::Place(place) = named.referent {
            self.mark(place).starts.push(index);
            let section = self.sections[&place.section];
            let room = section.size.saturating_sub(place.offset);
            if (1..=room).contains(&named.size) {
                self.mark(place.plus(named.size)).ends.push(index);
                declaration.size = 0;
            }
        }
        self.symbols.push(Symbol {
            named,
            spelling,
            declaration,
            is_implied: false,
        });
        index
    }

    /// `None` if the source does not give that section.
    pub fn reference_to(&mut self, place: Place) -> Option<Reference> {
        let place = self.in_source(place)?;
        let size = self.sections[&place.section].size;
        let is_before_start = (place.offset as i64) < 0;
        let offset = if is_before_start {
            0
        } else {
            place.offset.min(size)
        };
        let inside = Place { offset, ..place };
        let base = self.variable_over(inside).unwrap_or(inside);
        Some(Reference {
            name: self.name_of(base),
            distance: place.offset.wrapping_sub(base.offset) as i64,
        })
    }

    /// The start of a section that the source lacks can be the end of one that it gives.
    fn in_source(&self, place: Place) -> Option<Place> {
        if self.sections.contains_key(&place.section) {
            return Some(place);
        }
        let address = self.contents.sections.get(&place.section)?.address;
        let before = self.contents.place_at(address.checked_sub(1)?)?;
        let size = self.sections.get(&before.section)?.size;
        let end = before.plus(1);
        (place.offset == 0 && end.offset == size).then_some(end)
    }

    pub fn symbols_at(&self, place: Place) -> impl Iterator<Item = &Symbol<'a>> {
        let starts = self.marks.get(&place).map_or(&[][..], |mark| &mark.starts);
        starts.iter().map(|index| &self.symbols[*index])
    }

    /// The start of the variable that a place is in, if no other mark lies between them.
    pub fn variable_over(&self, place: Place) -> Option<Place> {
        let (start, _) = self.marks.range(..=place).next_back()?;
        let mut symbols = self.symbols_at(*start).map(|symbol| symbol.named);
        let covers =
            |named: Named<'_>| named.kind == elf::STT_OBJECT && place < start.plus(named.size);
        symbols.any(covers).then_some(*start)
    }

    /// A symbol that is at the place, or else a label.
    pub fn name_of(&mut self, place: Place) -> String {
        let is_usable = |symbol: &&Symbol<'_>| symbol.is_final() && !symbol.reads_as_register();
        let symbol = self.symbols_at(place).find(is_usable);
        let name = symbol.map(|symbol| symbol.spelling.clone());
        name.unwrap_or_else(|| self.label(place))
    }

    /// A name by which code can ask for a slot of the global offset table that holds a place.
    ///
    /// An assembler turns a local name into its section and an addend, which leads past the slot.
    /// So the name is global, and hidden unless it was exported.
    pub fn name_for_slot(&mut self, place: Place) -> Option<String> {
        let place = self.in_source(place)?;
        let starts = self.mark(place).starts.clone();
        let known = starts.into_iter().find(|index| {
            let symbol = &self.symbols[*index];
            symbol.is_final() && symbol.named.visibility != 0 && !symbol.is_implied
        });
        let index = known.unwrap_or_else(|| {
            let named = Named {
                visibility: elf::STV_HIDDEN,
                ..local(b"", place, elf::STT_NOTYPE)
            };
            let spelling = self.new_label("slot", place);
            self.add_spelled(named, spelling)
        });
        let symbol = &mut self.symbols[index];
        symbol.declaration.binding = Some(Binding::Global);
        Some(symbol.spelling.clone())
    }

    fn label(&mut self, place: Place) -> String {
        if let Some(label) = &self.mark(place).label {
            return label.clone();
        }
        let label = self.new_label(".L", place);
        self.mark(place).label.insert(label).clone()
    }

    /// Named after the address that a disassembler shows.
    pub fn new_label(&mut self, prefix: &str, place: Place) -> String {
        let name = if self.contents.is_linked {
            format!("{prefix}_{:x}", self.address_of(place))
        } else {
            format!("{prefix}{}_{:x}", place.section, place.offset)
        };
        literal::symbol(&self.printer.claim_name(name.as_bytes(), &[b""]))
    }
}

/// A symbol that the file does not have.
pub(super) fn local(name: &[u8], place: Place, kind: u8) -> Named<'_> {
    Named {
        name,
        referent: Referent::Place(place),
        binding: Binding::Local,
        kind,
        visibility: 0,
        size: 0,
        common: None,
    }
}
