//! Says why an expression has no value.

use super::unknown::unknown_value;
use super::{Builder, Unknowns};
use crate::assemble::contents::{Definition, SymbolId, Unresolved, label_number};
use crate::diagnostic::{Finding, Mistake, codes};
use crate::expand::Operand;
use crate::limits;
use crate::source::{Extent, Span};
use crate::spec::Predefined;
use crate::syntax::expression::Term;
use crate::text::shown;

/// Comparing a name with more symbols than this would be slow.
const MOST_SYMBOLS_COMPARED: usize = 2000;

impl Builder<'_> {
    /// For a value that cannot wait for the end of the file.
    pub fn needed_now(&mut self, expression: Operand<'_>, reason: Unresolved) -> Mistake {
        if reason == Unresolved::CodeSize && self.unknowns == Unknowns::Mark {
            // The whole statement is left out.
            self.log.note_missing_text();
            return unknown_value(expression.at);
        }
        let place = self
            .blamed_name(expression, reason)
            .unwrap_or(expression.at);
        self.unresolved(place, reason, "is not defined at this point")
    }

    /// For a value that has waited in vain.
    pub fn never_known(&mut self, place: Span, reason: Unresolved) -> Box<Finding> {
        self.unresolved(place, reason, "is never defined")
    }

    /// Where the expression names the symbol that is to blame, if it does.
    fn blamed_name(&self, expression: Operand<'_>, reason: Unresolved) -> Option<Extent> {
        let (Unresolved::Undefined(id) | Unresolved::Address(id)) = reason else {
            return None;
        };
        expression.terms.iter().find_map(|term| match *term {
            Term::Symbol(name) if expression.text[name] == *self.symbols.name(id) => Some(name),
            _ => None,
        })
    }

    /// The symbol at fault is poisoned, so that it is reported only once.
    fn unresolved<Place>(
        &mut self,
        place: Place,
        reason: Unresolved,
        absence: &str,
    ) -> Box<Finding<Place>> {
        let name = |id: SymbolId| shown(self.symbols.name(id));
        let finding = match reason {
            Unresolved::Poisoned => return codes::CONSEQUENCE.about(""),
            Unresolved::Undefined(_) | Unresolved::Circular(_) if self.log.has_missing_text() => {
                return codes::CONSEQUENCE.about("");
            }
            Unresolved::Undefined(id) => match label_number(self.symbols.name(id)) {
                Some(number) => codes::UNDEFINED_SYMBOL
                    .at(
                        place,
                        format!(
                            "the label `{}:` that this refers to {absence}",
                            shown(number)
                        ),
                    )
                    .help("`b` looks backwards, and `f` forwards"),
                None => codes::UNDEFINED_SYMBOL
                    .at(place, format!("`{}` {absence}", name(id)))
                    .help(self.advice_on_undefined(self.symbols.name(id))),
            },
            Unresolved::Circular(id) => {
                codes::NOT_CONSTANT.at(place, format!("`{}` depends on itself", name(id)))
            }
            Unresolved::Address(id) => codes::NOT_CONSTANT
                .at(
                    place,
                    format!("`{}` is an address, which only the linker knows", name(id)),
                )
                .help("subtract another label of the same section to get a number"),
            Unresolved::CodeSize => codes::DEPENDS_ON_CODE
                .at(
                    place,
                    "this distance spans instructions, whose size kdasm does not know",
                )
                .help(
                    "`kdasm build` asks LLVM for the sizes; otherwise write the value as a number",
                ),
            Unresolved::DivisionByZero => codes::NOT_CONSTANT.at(place, "division by zero"),
            Unresolved::LongChain => limits::SYMBOL_CHAIN.exceeded_at(place),
        };
        if let Unresolved::Undefined(id) | Unresolved::Circular(id) = reason {
            self.symbols.define(id, Definition::Poisoned);
        }
        finding
    }

    fn advice_on_undefined(&self, name: &[u8]) -> String {
        if let Some(counterpart) = Predefined::in_other_dialect(name) {
            let version = self.setup().target.version;
            return format!("in code object v{version}, it is called `{counterpart}`");
        }
        let constants = self
            .symbols
            .named()
            .take(MOST_SYMBOLS_COMPARED)
            .filter(|(_, id)| self.symbols[*id].constant().is_some())
            .filter_map(|(name, _)| str::from_utf8(name).ok());
        match self.log.closest(name, constants) {
            Some(likely) => format!("did you mean `{}`?", shown(likely)),
            None => format!(
                "set it above this line, or pass `--defsym {}=VALUE`",
                shown(name)
            ),
        }
    }
}
