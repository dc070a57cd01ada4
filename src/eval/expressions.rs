//! Gets numbers, names and strings out of parsed operands, and says why when there is none.

use super::data::without_specifier;
use super::functions::FUNCTIONS;
use super::symbols::{Definition, SymbolId, label_number};
use super::value::{Formula, Unresolved};
use super::{Evaluator, Stop};
use crate::diagnostic::{Fault, Finding, codes};
use crate::limits;
use crate::source::Extent;
use crate::spec::{Behaviour, Dialect, Predefined, Shape};
use crate::syntax::expression::{self, Term, Unary};
use crate::syntax::literal;
use crate::syntax::operands::Form;
use crate::syntax::statement::symbol_name;
use crate::target::Claims;
use crate::text::shown;

/// The value of an expression, now or at the end of the file.
pub(super) enum Eventually {
    Now(i64),
    Later(Formula, Unresolved),
}

impl Evaluator<'_> {
    pub(super) fn parse_number(&mut self, text: &[u8], expression: Extent) -> Result<i64, Fault> {
        self.operands.parse(Shape::Expression, text, expression)?;
        self.number(text, 0)
    }

    /// The value of operand `index`, which is needed at once.
    pub(super) fn number(&mut self, text: &[u8], index: usize) -> Result<i64, Fault> {
        match self.eventually(text, index)? {
            Eventually::Now(number) => Ok(number),
            Eventually::Later(_, reason) => Err(self.needed_now(text, index, reason)),
        }
    }

    /// As [`number`](Self::number), for an operand that may be left out.
    pub(super) fn optional_number(
        &mut self,
        text: &[u8],
        index: usize,
    ) -> Result<Option<i64>, Fault> {
        let is_given = self
            .operands
            .list
            .get(index)
            .is_some_and(|operand| operand.form != Form::Gap);
        is_given.then(|| self.number(text, index)).transpose()
    }

    #[inline(always)]
    pub(super) fn eventually(&mut self, text: &[u8], index: usize) -> Result<Eventually, Fault> {
        match self.operands.terms(self.operands.list[index]) {
            [Term::Number(number)] => Ok(Eventually::Now(*number)),
            _ => self.compute(text, index),
        }
    }

    fn compute(&mut self, text: &[u8], index: usize) -> Result<Eventually, Fault> {
        let (terms, takes_predefined) = (
            self.operands.terms(self.operands.list[index]),
            !self.is_tracing(),
        );
        let value_of = |name| self.symbols.constant(&text[name], takes_predefined);
        if !self.setup.release.has(Behaviour::TrueIsOne)
            && let Some(number) = expression::fold(terms, &mut self.stack, value_of)
        {
            return Ok(Eventually::Now(number));
        }
        let formula = self.formula(text, index)?;
        let value = self.symbols.evaluate(&formula, self.setup.target.processor);
        Ok(match value.and_then(|value| self.symbols.number(value)) {
            Ok(number) => Eventually::Now(number),
            Err(reason) => {
                self.usage.records += formula.len() / 8;
                Eventually::Later(formula, reason)
            }
        })
    }

    /// A constant is taken as it is now; any other symbol is looked at again later.
    fn formula(&mut self, text: &[u8], index: usize) -> Result<Formula, Fault> {
        let mut terms = Vec::new();
        for &term in self.operands.terms(self.operands.list[index]) {
            let is_comparison = matches!(term, Term::Binary(operator) if operator.is_comparison());
            terms.push(term);
            terms.extend(
                (is_comparison && self.setup.release.has(Behaviour::TrueIsOne))
                    .then_some(Term::Unary(Unary::Negate)),
            );
        }
        let resolved = terms.into_iter().map(|term| {
            Ok(match term {
                Term::Number(number) => Term::Number(number),
                Term::Unary(operator) => Term::Unary(operator),
                Term::Binary(operator) => Term::Binary(operator),
                Term::Call(name, count) => Term::Call(self.function(text, name, count)?, count),
                Term::Symbol(name) => {
                    let id = self.referenced_symbol(text, name)?;
                    match self.symbols[id].definition {
                        Definition::Constant(number) => Term::Number(number),
                        _ => Term::Symbol(id),
                    }
                }
            })
        });
        resolved.collect()
    }

    fn referenced_symbol(&mut self, text: &[u8], name: Extent) -> Result<SymbolId, Fault> {
        let id = match &text[name] {
            b"." => self
                .symbols
                .anonymous(Definition::Label(self.sections.here())),
            [digits @ .., direction] if literal::is_label_reference(&text[name]) => {
                self.symbols.numbered(digits, *direction == b'f')
            }
            quoted @ [b'"', ..] => self.symbols.intern(&symbol_name(quoted)),
            spelling => match without_specifier(spelling) {
                (symbol, None) if symbol.contains(&b'@') && self.symbols.find(symbol).is_none() => {
                    let message =
                        format!("`{}` has no known relocation after its `@`", shown(symbol));
                    return Err(codes::SYNTAX
                        .at(name, message)
                        .help("a name with `@` in it needs quotes"));
                }
                (symbol, _) => self.symbols.intern(symbol),
            },
        };
        self.notice_use(id, name);
        // A file whose only sign of its age is one of v2's symbols is a v2 file.
        if self.claims.dialect.is_none()
            && matches!(self.symbols[id].definition, Definition::Undefined)
            && Predefined::in_other_dialect(&text[name]).is_some()
        {
            self.learn(Claims {
                dialect: Some(Dialect::Legacy),
                ..Claims::default()
            });
        }
        self.symbols[id].is_awaited |=
            !matches!(self.symbols[id].definition, Definition::Constant(_));
        Ok(id)
    }

    /// A register count that is wanted after all starts the assembly over, this time counting.
    pub(super) fn notice_use(&mut self, id: SymbolId, name: Extent) {
        if matches!(self.symbols[id].definition, Definition::Uncounted) {
            (self.scans_registers, self.stop) = (true, Some(Stop::Restart));
        }
        if self.symbols[id].is_predefined && self.is_tracing() {
            let span = self.span(name);
            if self
                .trace
                .predefined_uses
                .last()
                .is_none_or(|last| last.written != span.written)
            {
                self.usage.records += 1;
                self.trace.predefined_uses.push(span);
            }
        }
    }

    fn function(
        &self,
        text: &[u8],
        name: Extent,
        count: u32,
    ) -> Result<&'static super::functions::Function, Fault> {
        let function = FUNCTIONS
            .iter()
            .find(|function| function.name.as_bytes() == &text[name])
            .ok_or_else(|| {
                let likely =
                    self.closest(&text[name], FUNCTIONS.iter().map(|function| function.name));
                codes::SYNTAX
                    .at(
                        name,
                        format!("no function is called `{}`", shown(&text[name])),
                    )
                    .suggest(likely)
            })?;
        if !self.setup.allows(Behaviour::Functions) {
            return Err(self.not_in_release(
                name,
                &format!("`{}`", function.name),
                Behaviour::Functions.releases(),
            ));
        }
        if !function.arity.contains(&count) {
            return Err(codes::SYNTAX.at(
                name,
                format!(
                    "`{}` takes {} arguments, not {count}",
                    function.name,
                    function.arity.start()
                ),
            ));
        }
        Ok(function)
    }

    /// Points at the symbol to blame, if the operand names it.
    pub(super) fn needed_now(&mut self, text: &[u8], index: usize, reason: Unresolved) -> Fault {
        let operand = self.operands.list[index];
        let blamed = self
            .operands
            .terms(operand)
            .iter()
            .find_map(|term| match (term, reason) {
                (Term::Symbol(name), Unresolved::Undefined(id) | Unresolved::Address(id))
                    if text[*name] == *self.symbols.name(id) =>
                {
                    Some(*name)
                }
                _ => None,
            });
        self.unresolved(
            blamed.unwrap_or(operand.at),
            reason,
            "is not defined at this point",
        )
    }

    pub(super) fn unresolved<Place>(
        &mut self,
        place: Place,
        reason: Unresolved,
        absence: &str,
    ) -> Box<Finding<Place>> {
        let name = |id: SymbolId| shown(self.symbols.name(id));
        match reason {
            Unresolved::Poisoned => codes::CONSEQUENCE.about(""),
            Unresolved::Undefined(_) | Unresolved::Circular(_) if self.has_missing_text => {
                codes::CONSEQUENCE.about("")
            }
            Unresolved::Undefined(id) => {
                let finding = match label_number(self.symbols.name(id)) {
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
                        .help(self.advice_on_undefined(id)),
                };
                self.symbols.define(id, Definition::Poisoned);
                finding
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
                .help("write the value as a number, or assemble this file with llvm-mc"),
            Unresolved::DivisionByZero => codes::NOT_CONSTANT.at(place, "division by zero"),
            Unresolved::LongChain => limits::SYMBOL_CHAIN.exceeded_at(place),
            Unresolved::Circular(id) => {
                let finding =
                    codes::NOT_CONSTANT.at(place, format!("`{}` depends on itself", name(id)));
                self.symbols.define(id, Definition::Poisoned);
                finding
            }
        }
    }

    fn advice_on_undefined(&self, id: SymbolId) -> String {
        let name = self.symbols.name(id);
        if let Some(counterpart) = Predefined::in_other_dialect(name) {
            return format!(
                "in code object v{}, it is called `{counterpart}`",
                self.setup.target.version
            );
        }
        let defined = self
            .symbols
            .named()
            .take(2000)
            .filter(|(name, _)| self.symbols.constant(name, true).is_some());
        match self.closest(
            name,
            defined.filter_map(|(name, _)| std::str::from_utf8(name).ok()),
        ) {
            Some(likely) => format!("did you mean `{}`?", shown(likely)),
            None => format!(
                "set it above this line, or pass `--defsym {}=VALUE`",
                shown(name)
            ),
        }
    }

    pub(super) fn string(&self, text: &[u8], index: usize) -> Result<Vec<u8>, Fault> {
        let at = self.operands.list[index].at;
        literal::string(&text[at])
            .map_err(|reason| codes::SYNTAX.at(at, format!("this string {reason}")))
    }

    /// The symbol that a directive declares or defines.
    pub(super) fn declared_symbol(&mut self, text: &[u8], at: Extent) -> Result<SymbolId, Fault> {
        let name = symbol_name(&text[at]);
        if text[at].first().is_some_and(u8::is_ascii_digit)
            || matches!(*name, [] | [b'.'])
            || (text[at].starts_with(b"\"") && name.contains(&0))
        {
            return Err(codes::SYNTAX.at(
                at,
                format!("`{}` cannot be a symbol's name", shown(&text[at])),
            ));
        }
        Ok(self.symbols.intern(&name))
    }
}
