//! The macros that are defined, and what a call of one expands to.

use std::cell::Cell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::arguments::Arguments;
use super::template::{Expanded, Substitution, Template};
use super::{Call, Signature, Text};
use crate::diagnostic::{Mistake, codes};
use crate::source::{Extent, Span};
use crate::text::shown;

#[derive(Default)]
pub(super) struct Macros {
    defined: FxHashMap<Box<[u8]>, Rc<Macro>>,
    /// The value of `\@`.
    pub calls: usize,
    /// Whether `.altmacro` is on.
    pub is_alternate: bool,
}

pub(super) struct Macro {
    pub signature: Signature,
    pub name: Span,
    template: Rc<Template>,
    /// The value of `\+`.
    expansions: Cell<usize>,
}

impl Macro {
    pub fn new(name: Span, signature: Signature, template: Rc<Template>) -> Self {
        Self {
            signature,
            name,
            template,
            expansions: Cell::new(0),
        }
    }

    /// About as many symbols would take the same memory.
    fn records(&self) -> usize {
        8 + self.signature.parameter_count() + self.template.piece_count() / 4
    }
}

impl Macros {
    #[inline]
    pub fn find(&self, name: &[u8]) -> Option<&Rc<Macro>> {
        self.defined.get(name)
    }

    pub fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.defined.keys().map(|name| &name[..])
    }

    /// Of two macros with one name, the first stays.
    pub fn define(&mut self, text: &Text<'_>, name: Extent, definition: Macro) {
        text.log.budget.keep_records(definition.records());
        let Some(first) = self.find(&text[name]) else {
            self.defined.insert(text[name].into(), Rc::new(definition));
            return;
        };
        let message = format!("the macro `{}` is defined twice", shown(&text[name]));
        let finding = codes::REDEFINED
            .at(definition.name, message)
            .also(first.name, "first defined here")
            .help("forget the first one with `.purgem`, or guard the definition with `.ifndef`");
        text.log.record(finding);
    }

    pub fn purge(&mut self, call: Call<'_>) -> Result<(), Mistake> {
        let name = &call.text[call.operands];
        let Some(purged) = self.defined.remove(name) else {
            let message = format!("no macro is called `{}`", shown(name));
            return Err(codes::UNKNOWN_STATEMENT.at(call.operands, message));
        };
        call.text.log.budget.free_records(purged.records());
        Ok(())
    }

    /// Fills in the body for the call at `site`, and counts the call.
    pub fn expand(
        &mut self,
        called: &Macro,
        arguments: &Arguments,
        text: &Text<'_>,
        site: Extent,
    ) -> Result<Expanded, Mistake> {
        let substitution = Substitution {
            arguments,
            is_alternate: self.is_alternate,
            calls: Some(self.calls),
            repeats: called.expansions.get(),
        };
        self.calls += 1;
        called.expansions.update(|expansions| expansions + 1);
        called
            .template
            .expand(&substitution, &text.log.budget, site)
    }
}
