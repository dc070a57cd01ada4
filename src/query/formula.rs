//! An absolute expression of the assembler, over names that may have no value.

use super::Undecided;
use crate::assemble::contents::compute;
use crate::diagnostic::{Error, ErrorKind};
use crate::source::Extent;
use crate::spec::{Function, Processor, Shape};
use crate::syntax::expression::{Binary, Term};
use crate::syntax::operands::Operands;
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
        let terms = written.map(resolved).collect::<Result<_, Error>>()?;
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
