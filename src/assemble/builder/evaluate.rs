//! Gets numbers out of operands.

use super::Builder;
use crate::assemble::contents::{Definition, Formula, SymbolId, Unresolved};
use crate::assemble::interrupt::{Handled, Restart};
use crate::binary::elf;
use crate::diagnostic::{Finding, Mistake, codes};
use crate::expand::{Operand, Text};
use crate::source::Extent;
use crate::spec::{Behaviour, FUNCTIONS, Function};
use crate::syntax::expression::{self, Term, Unary};
use crate::syntax::literal;
use crate::syntax::statement::symbol_name;
use crate::text::{NEWER_KDASM, shown};

/// What can follow a symbol's name, and the relocation that it asks for.
pub(crate) const SPECIFIERS: [(&str, u32); 10] = [
    ("@abs32@lo", elf::R_AMDGPU_ABS32_LO),
    ("@abs32@hi", elf::R_AMDGPU_ABS32_HI),
    ("@abs64", elf::R_AMDGPU_ABS64),
    ("@rel32", elf::R_AMDGPU_REL32),
    ("@rel64", elf::R_AMDGPU_REL64),
    ("@gotpcrel", elf::R_AMDGPU_GOTPCREL),
    ("@gotpcrel32@lo", elf::R_AMDGPU_GOTPCREL32_LO),
    ("@gotpcrel32@hi", elf::R_AMDGPU_GOTPCREL32_HI),
    ("@rel32@lo", elf::R_AMDGPU_REL32_LO),
    ("@rel32@hi", elf::R_AMDGPU_REL32_HI),
];

/// The value of an expression, now or at the end of the file.
pub(crate) enum Evaluated {
    Now(i64),
    Later(Formula, Unresolved),
}

impl Evaluated {
    pub fn number(&self) -> Option<i64> {
        match self {
            Self::Now(number) => Some(*number),
            Self::Later(..) => None,
        }
    }
}

/// The symbol's name, and the relocation that follows it.
pub(crate) fn split_specifier(spelling: &[u8]) -> (&[u8], Option<u32>) {
    let Some(sign) = memchr::memchr(b'@', spelling) else {
        return (spelling, None);
    };
    let (name, suffix) = spelling.split_at(sign);
    let known = SPECIFIERS
        .iter()
        .find(|(specifier, _)| specifier.as_bytes().eq_ignore_ascii_case(suffix));
    match known {
        Some(&(_, relocation)) => (name, Some(relocation)),
        None => (spelling, None),
    }
}

/// The warning for a value that fits in `size` bytes neither as a signed nor as an unsigned number.
pub(crate) fn truncation<Place>(
    value: i64,
    size: usize,
    place: Place,
) -> Option<Box<Finding<Place>>> {
    let bits = 8 * size;
    if bits >= 64 || matches!(value >> (bits - 1), -1..=1) {
        return None;
    }
    let stored = value as u64 & (u64::MAX >> (64 - bits));
    let message = format!("{value} does not fit in {bits} bits, so {stored} is stored");
    Some(codes::TRUNCATED_VALUE.at(place, message))
}

impl Builder<'_> {
    /// The value of an expression that is needed at once.
    #[inline]
    pub fn number(&mut self, expression: Operand<'_>) -> Handled<i64> {
        match self.evaluate(expression)? {
            Evaluated::Now(number) => Ok(number),
            Evaluated::Later(_, reason) => Err(self.needed_now(expression, reason).into()),
        }
    }

    pub fn optional_number(&mut self, expression: Option<Operand<'_>>) -> Handled<Option<i64>> {
        expression
            .map(|expression| self.number(expression))
            .transpose()
    }

    /// A number of which only the low `size` bytes will be stored.
    pub fn stored_number(&mut self, expression: Operand<'_>, size: usize) -> Handled<i64> {
        let value = self.number(expression)?;
        if let Some(warning) = truncation(value, size, expression.at) {
            expression.text.report(warning);
        }
        Ok(value)
    }

    /// The value to fill with, which is 0 if it is left out.
    pub fn fill(&mut self, expression: Option<Operand<'_>>, size: usize) -> Handled<i64> {
        expression.map_or(Ok(0), |expression| self.stored_number(expression, size))
    }

    #[inline(always)]
    pub fn evaluate(&mut self, expression: Operand<'_>) -> Handled<Evaluated> {
        match expression.terms {
            [Term::Number(number)] => Ok(Evaluated::Now(*number)),
            _ => self.compute(expression),
        }
    }

    fn compute(&mut self, expression: Operand<'_>) -> Handled<Evaluated> {
        if let Some(number) = self.fold_constants(expression) {
            return Ok(Evaluated::Now(number));
        }
        let formula = self.formula(expression)?;
        match self.symbols.evaluate_number(&formula) {
            Ok(number) => Ok(Evaluated::Now(number)),
            Err(reason) => {
                self.log.budget.keep_records(formula.len() / 8);
                Ok(Evaluated::Later(formula, reason))
            }
        }
    }

    /// Most expressions have only numbers and the source's own constants, and need no formula.
    fn fold_constants(&mut self, expression: Operand<'_>) -> Option<i64> {
        if self.setup().release.has(Behaviour::TrueIsOne) {
            return None;
        }
        expression::fold(expression.terms, &mut self.stack, |name| {
            let symbol = self.symbols.get(&expression.text[name])?;
            if symbol.is_predefined {
                None
            } else {
                symbol.constant()
            }
        })
    }

    /// A constant is taken as it is now; any other symbol is looked at again later.
    fn formula(&mut self, expression: Operand<'_>) -> Handled<Formula> {
        let true_is_one = self.setup().release.has(Behaviour::TrueIsOne);
        let mut formula = Vec::with_capacity(expression.terms.len());
        for &term in expression.terms {
            formula.push(match term {
                Term::Number(number) => Term::Number(number),
                Term::Unary(operator) => Term::Unary(operator),
                Term::Binary(operator) => Term::Binary(operator),
                Term::Call(name, count) => {
                    Term::Call(self.function(expression.text, name, count)?, count)
                }
                Term::Symbol(name) => self.symbol_term(Operand::name(expression.text, name))?,
            });
            if true_is_one && matches!(term, Term::Binary(operator) if operator.is_comparison()) {
                formula.push(Term::Unary(Unary::Negate));
            }
        }
        Ok(formula.into())
    }

    fn symbol_term(&mut self, name: Operand<'_>) -> Handled<Term<SymbolId, &'static Function>> {
        let id = self.referenced_symbol(name)?;
        self.use_symbol(id)?;
        let symbol = &mut self.symbols[id];
        if let Some(number) = symbol.constant() {
            return Ok(Term::Number(number));
        }
        if symbol.is_undefined()
            && let Some(restart) = self.target.restart_for_undefined(name.spelling())
        {
            return Err(restart.into());
        }
        symbol.is_awaited = true;
        Ok(Term::Symbol(id))
    }

    /// For a symbol that is about to be read or assigned. A register count needs a run that counts.
    pub fn use_symbol(&self, id: SymbolId) -> Result<(), Restart> {
        let symbol = &self.symbols[id];
        if let Definition::Uncounted = symbol.definition {
            return Err(Restart::ReadingOperands);
        }
        Ok(())
    }

    fn referenced_symbol(&mut self, name: Operand<'_>) -> Result<SymbolId, Mistake> {
        Ok(match name.spelling() {
            b"." => self.symbols.anonymous_label(self.sections.here()),
            spelling @ [digits @ .., direction] if literal::is_label_reference(spelling) => {
                self.symbols.numbered(digits, *direction == b'f')
            }
            quoted @ [b'"', ..] => self.symbols.intern(&symbol_name(quoted)),
            spelling => {
                let (bare, _) = split_specifier(spelling);
                if bare.contains(&b'@') && self.symbols.find(bare).is_none() {
                    let message =
                        format!("`{}` has no known relocation after its `@`", shown(bare));
                    return Err(codes::SYNTAX
                        .at(name.at, message)
                        .help("a name with `@` in it needs quotes"));
                }
                self.symbols.intern(bare)
            }
        })
    }

    fn function(
        &mut self,
        text: &Text<'_>,
        name: Extent,
        count: u32,
    ) -> Handled<&'static Function> {
        let spelling = &text[name];
        let Some(function) = Function::find(spelling, count) else {
            let likely = self
                .log
                .closest(spelling, FUNCTIONS.iter().map(|function| function.name));
            let message = format!("no function is called `{}`", shown(spelling));
            let mistake = codes::SYNTAX.at(name, message).help(NEWER_KDASM);
            return Err(mistake.suggest(likely).into());
        };
        if let Some(message) = function.refusal_of(count) {
            return Err(codes::SYNTAX.at(name, message).into());
        }
        let is_in_release = |row: &Function| row.releases.contains(self.setup().release);
        if self.setup().is_strict && !is_in_release(function) {
            let mut what = format!("`{}`", function.name);
            if Function::named(spelling).any(is_in_release) {
                what += &format!(" with {count} arguments");
            }
            let mistake = self.target.not_in_release(name, &what, function.releases);
            return Err(mistake.into());
        }
        self.target.learn_release(function.releases)?;
        Ok(function)
    }
}
