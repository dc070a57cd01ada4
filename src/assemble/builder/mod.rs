//! What the handlers work on: the target, sections and symbols of one run, and the steps that they share.

mod evaluate;
mod unknown;
mod unresolved;

pub(crate) use evaluate::{Evaluated, SPECIFIERS, split_specifier, truncation};
pub(crate) use unknown::Unknowns;

use super::contents::{
    Deferred, Definition, Destination, Formula, SectionKey, Sections, SymbolId, Symbols,
};
use super::observer::{Event, Observer, Scene};
use super::resolve::Resolver;
use crate::diagnostic::{Mistake, codes};
use crate::expand::{Log, Operand};
use crate::source::{Extent, Span};
use crate::spec::Behaviour;
use crate::syntax::statement::symbol_name;
use crate::target::Setup;
use crate::text::shown;

pub(crate) struct Builder<'a> {
    pub log: &'a Log,
    pub target: Resolver,
    pub sections: Sections,
    pub symbols: Symbols<'a>,
    pub deferred: Vec<Deferred>,
    /// Whether the sections lack bytes that only an encoder can give.
    pub has_instructions: bool,
    unknowns: Unknowns,
    observer: Option<&'a mut dyn Observer>,
    /// Scratch for expressions.
    stack: Vec<i64>,
}

impl<'a> Builder<'a> {
    pub fn new(
        log: &'a Log,
        target: Resolver,
        unknowns: Unknowns,
        observer: Option<&'a mut dyn Observer>,
    ) -> Self {
        Self {
            log,
            symbols: Symbols::new(target.setup().target.processor, &log.budget),
            target,
            sections: Sections::new(),
            deferred: Vec::new(),
            has_instructions: false,
            unknowns,
            observer,
            stack: Vec::new(),
        }
    }

    pub fn setup(&self) -> &Setup {
        self.target.setup()
    }

    /// For events that are costly to prepare.
    pub fn is_observed(&self) -> bool {
        self.observer.is_some()
    }

    #[inline(always)]
    pub fn tell(&mut self, event: Event<'_>) {
        if let Some(observer) = &mut self.observer {
            let scene = Scene {
                setup: self.target.setup(),
                sections: &self.sections,
                symbols: &self.symbols,
                budget: &self.log.budget,
            };
            observer.observe(event, scene);
        }
    }

    /// The symbol that a directive declares or defines.
    pub fn declare(&mut self, name: Operand<'_>) -> Result<SymbolId, Mistake> {
        let spelling = name.spelling();
        let bytes = symbol_name(spelling);
        let is_name = match spelling {
            [b'0'..=b'9', ..] => false,
            [b'"', ..] if bytes.contains(&0) => false,
            _ => !matches!(*bytes, [] | [b'.']),
        };
        if !is_name {
            return Err(codes::SYNTAX.at(
                name.at,
                format!("`{}` cannot be a symbol's name", shown(spelling)),
            ));
        }
        Ok(self.symbols.intern(&bytes))
    }

    /// Makes `id` a label at the current location.
    pub fn place_label(&mut self, id: SymbolId, at: Span) {
        let symbol = &self.symbols[id];
        let is_free = match symbol.definition {
            Definition::Undefined | Definition::Poisoned | Definition::Unknown => true,
            Definition::Constant(_) => !symbol.is_fixed && !symbol.is_predefined,
            _ => false,
        };
        if !is_free {
            return self.report_redefinition(id, at);
        }
        self.symbols
            .define(id, Definition::Label(self.sections.here()));
        self.symbols[id].span = at;
        self.tell(Event::Label(id));
    }

    pub fn report_redefinition(&self, id: SymbolId, at: Span) {
        let first = &self.symbols[id];
        let message = format!("`{}` is already defined", shown(self.symbols.name(id)));
        let finding = codes::REDEFINED.at(at, message);
        let has_place = !first.span.written.is_empty();
        let finding = if has_place && first.span.written == at.written {
            finding.help("this line runs more than once; put `\\@` in a label that a macro defines")
        } else if has_place {
            finding.also(first.span, "first defined here")
        } else if first.is_fixed {
            finding.help(format!(
                "in {}, a symbol from `--defsym`, `.equiv` or the assembler cannot be assigned; \
                 use another name",
                Behaviour::ConstantsAreFixed.releases()
            ))
        } else {
            finding
        };
        self.log.record(finding);
    }

    /// Appends `count` copies of `bytes` to the current section, for the statement at `at`.
    pub fn emit(&mut self, bytes: &[u8], count: u64, at: Extent) -> Result<(), Mistake> {
        if self.sections.stores_nothing() && bytes.iter().any(|byte| *byte != 0) {
            return Err(self.holds_only_zeros(at));
        }
        self.sections
            .emit(bytes, count)
            .map_err(|limit| limit.exceeded_at(at))
    }

    pub fn holds_only_zeros(&self, at: Extent) -> Mistake {
        let name = shown(&self.sections.get(self.sections.current()).name);
        codes::CONFLICT
            .at(
                at,
                format!("`{name}` has no bytes in the file, so it can hold only zeros"),
            )
            .help("put this in `.data` or `.rodata`")
    }

    /// Pads to a multiple of `alignment` with `pattern`, unless that takes more than `most` bytes.
    pub fn align(
        &mut self,
        alignment: u64,
        pattern: &[u8],
        most: Option<u64>,
        at: Extent,
    ) -> Result<(), Mistake> {
        let from = self.sections.here();
        self.sections
            .align(alignment, pattern, most)
            .map_err(|limit| limit.exceeded_at(at))?;
        self.tell(Event::Aligned {
            from,
            alignment,
            pattern,
            most,
        });
        Ok(())
    }

    /// The index of the section called `name`. `flags` count only if it is new.
    pub fn open_section(
        &mut self,
        key: SectionKey,
        flags: Option<u64>,
        at: Extent,
    ) -> Result<usize, Mistake> {
        if let Some(index) = self.sections.find(&key) {
            return Ok(index);
        }
        let index = self
            .sections
            .add(key)
            .map_err(|limit| limit.exceeded_at(at))?;
        if let Some(flags) = flags {
            self.sections.get_mut(index).flags = flags;
        }
        Ok(index)
    }

    /// Runs `emit` in another section, and comes back.
    pub fn in_section<E>(
        &mut self,
        index: usize,
        emit: impl FnOnce(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        self.sections.save_position();
        self.sections.switch_to(index);
        self.tell(Event::Detour);
        let result = emit(self);
        self.sections.restore_position();
        self.tell(Event::DetourEnded);
        result
    }

    /// Leaves an expression for the end of the file.
    pub fn defer(&mut self, expression: Operand<'_>, formula: Formula, destination: Destination) {
        self.log.budget.keep_records(1);
        self.tell(Event::Deferred {
            expression,
            destination,
        });
        self.deferred.push(Deferred {
            formula,
            span: expression.span(),
            destination,
        });
    }
}
