//! An absolute expression of the assembler, over names that may have no value.

use super::Undecided;
use crate::assemble::contents::compute;
use crate::diagnostic::{Error, ErrorKind};
use crate::source::Extent;
use crate::spec::{Function, Processor, Shape};
use crate::syntax::expression::{Binary, Term};
use crate::syntax::literal;
use crate::syntax::operands::Operands;
use crate::syntax::token::{Token, tokens};
use crate::text::shown;

#[derive(Clone, Debug)]
pub(crate) struct Formula<Name> {
    pub text: String,
    terms: Vec<Term<(Name, Extent), &'static Function>>,
}

/// A number, or the reason why there is none.
type Value = Result<i64, Undecided>;

impl<Name> Formula<Name> {
    /// `resolve` says what each name stands for, or refuses it.
    pub fn parse(text: &str, resolve: impl Fn(&str) -> Result<Name, Error>) -> Result<Self, Error> {
        let text = text.trim().replace(['\r', '\n'], " ");
        let mut operands = Operands::default();
        operands
            .parse(
                Shape::Expression,
                text.as_bytes(),
                Extent::new(0, text.len()),
            )
            .map_err(|mistake| ErrorKind::Invalid.about(mistake.message))?;
        refuse_floats(&text)?;
        let spelling = |at: Extent| String::from_utf8_lossy(&text.as_bytes()[at]);
        let resolved = |term: &Term| {
            Ok(match *term {
                Term::Number(number) => Term::Number(number),
                Term::Symbol(at) => Term::Symbol((resolve(&spelling(at))?, at)),
                Term::Unary(operator) => Term::Unary(operator),
                Term::Binary(operator) => Term::Binary(operator),
                Term::Call(at, count) => Term::Call(function(&spelling(at), count)?, count),
            })
        };
        let written = operands
            .list
            .iter()
            .flat_map(|&operand| operands.terms(operand));
        let terms = written.map(resolved).collect::<Result<Vec<_>, Error>>()?;
        refuse_chains(&terms)?;
        Ok(Self { text, terms })
    }

    /// Whether its value is other than 0.
    pub fn holds(
        &self,
        processor: &Processor,
        value_of: impl Fn(&Name) -> Option<i64>,
    ) -> Result<bool, Undecided> {
        Ok(self.value(processor, value_of)? != 0)
    }

    pub fn value(&self, processor: &Processor, value_of: impl Fn(&Name) -> Option<i64>) -> Value {
        let mut stack: Vec<Value> = Vec::new();
        let pop = |stack: &mut Vec<Value>| stack.pop().unwrap_or(Ok(0));
        for term in &self.terms {
            let value = match term {
                Term::Number(number) => Ok(*number),
                Term::Symbol((name, at)) => value_of(name)
                    .ok_or_else(|| Undecided::NoValue(shown(&self.text.as_bytes()[*at]))),
                Term::Unary(operator) => pop(&mut stack).map(|value| operator.apply(value)),
                Term::Binary(operator) => {
                    let right = pop(&mut stack);
                    combine(pop(&mut stack), *operator, right)
                }
                Term::Call(function, count) => {
                    let first = stack.len().saturating_sub(*count as usize);
                    call(function, stack.split_off(first), processor)
                }
            };
            stack.push(value);
        }
        pop(&mut stack)
    }

    /// What each of its names stands for.
    pub fn names(&self) -> impl Iterator<Item = &Name> {
        self.terms.iter().filter_map(|term| match term {
            Term::Symbol((name, _)) => Some(name),
            _ => None,
        })
    }
}

/// To the assembler, `1.1` is the bits of a double, which nobody means in a condition.
fn refuse_floats(text: &str) -> Result<(), Error> {
    let text = text.as_bytes();
    for (token, at) in tokens(text, Extent::new(0, text.len())) {
        if token == Token::Number && literal::is_float(&text[at]) {
            return Err(ErrorKind::Invalid.about(format!(
                "`{}` is not an integer; for a ratio, multiply both sides, as in `10 * a > 11 * b`",
                shown(&text[at])
            )));
        }
    }
    Ok(())
}

/// A true comparison is -1, so `8 < vgprs < 64` would hold for every kernel.
///
/// Two comparisons may still be asked whether they agree.
fn refuse_chains<Symbol, Call>(terms: &[Term<Symbol, Call>]) -> Result<(), Error> {
    let mut are_comparisons: Vec<bool> = Vec::new();
    for term in terms {
        let operand_count = match term {
            Term::Number(_) | Term::Symbol(_) => 0,
            Term::Unary(_) => 1,
            Term::Binary(_) => 2,
            Term::Call(_, count) => *count as usize,
        };
        let first = are_comparisons.len().saturating_sub(operand_count);
        let operands = are_comparisons.split_off(first);
        let is_comparison = matches!(term, Term::Binary(operator) if operator.is_comparison());
        let is_equality = matches!(term, Term::Binary(Binary::Equal | Binary::NotEqual));
        let asks_agreement = is_equality && !operands.contains(&false);
        if is_comparison && operands.contains(&true) && !asks_agreement {
            let message = "a comparison is compared again; join comparisons with `&&` or `||`";
            return Err(ErrorKind::Invalid.about(message));
        }
        are_comparisons.push(is_comparison);
    }
    Ok(())
}

fn function(name: &str, count: u32) -> Result<&'static Function, Error> {
    let function = Function::find(name.as_bytes(), count).ok_or_else(|| {
        ErrorKind::Invalid.about(format!("no function is called `{}`", shown(name)))
    })?;
    match function.refusal_of(count) {
        Some(message) => Err(ErrorKind::Invalid.about(message)),
        None => Ok(function),
    }
}

/// One side can decide `&&` and `||`, whatever the other is.
fn combine(left: Value, operator: Binary, right: Value) -> Value {
    let mut known = left.iter().chain(&right);
    match operator {
        Binary::LogicalAnd if known.any(|&value| value == 0) => Ok(0),
        Binary::LogicalOr if known.any(|&value| value != 0) => Ok(1),
        _ => operator
            .apply(left?, right?)
            .ok_or(Undecided::DivisionByZero),
    }
}

fn call(function: &Function, arguments: Vec<Value>, processor: &Processor) -> Value {
    let arguments = arguments.into_iter().collect::<Result<Vec<_>, _>>()?;
    compute(function, &arguments, processor).ok_or(Undecided::DivisionByZero)
}
