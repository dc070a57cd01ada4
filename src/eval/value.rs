//! Evaluates expressions that involve labels, functions or symbols that wait.

use super::functions::Function;
use super::symbols::{Definition, SymbolId, Symbols};
use crate::limits;
use crate::spec::Processor;
use crate::syntax::expression::{Binary, Term, Unary};

/// An expression that no longer refers to its text.
pub(super) type Formula = Box<[Term<SymbolId, &'static Function>]>;

/// `plus - minus + constant`, where the symbols are labels or undefined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Value {
    pub plus: Option<SymbolId>,
    pub minus: Option<SymbolId>,
    pub constant: i64,
}

/// Why an expression is not a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unresolved {
    Undefined(SymbolId),
    Address(SymbolId),
    /// A distance with instructions in it.
    CodeSize,
    DivisionByZero,
    Circular(SymbolId),
    LongChain,
    Poisoned,
}

impl From<i64> for Value {
    fn from(constant: i64) -> Self {
        Self {
            constant,
            ..Self::default()
        }
    }
}

impl Symbols {
    pub fn evaluate(&self, formula: &Formula, processor: &Processor) -> Result<Value, Unresolved> {
        self.evaluate_nested(formula, processor, 0)
    }

    pub fn number(&self, value: Value) -> Result<i64, Unresolved> {
        let mut symbols = value.plus.into_iter().chain(value.minus);
        if let Some(id) = symbols
            .clone()
            .find(|id| matches!(self[*id].definition, Definition::Undefined))
        {
            return Err(Unresolved::Undefined(id));
        }
        let section = |id: Option<SymbolId>| Some(self.location(id?)?.section);
        match symbols.next() {
            None => Ok(value.constant),
            Some(_)
                if section(value.plus).is_some() && section(value.plus) == section(value.minus) =>
            {
                Err(Unresolved::CodeSize)
            }
            Some(id) => Err(Unresolved::Address(id)),
        }
    }

    fn evaluate_nested(
        &self,
        formula: &Formula,
        processor: &Processor,
        depth: usize,
    ) -> Result<Value, Unresolved> {
        self.steps.set(self.steps.get() + formula.len());
        let mut stack: Vec<Value> = Vec::new();
        for term in formula {
            let mut pop = || stack.pop().unwrap_or_default();
            let value = match *term {
                Term::Number(number) => number.into(),
                Term::Symbol(id) => self.value_nested(id, processor, depth)?,
                Term::Unary(Unary::Plus) => pop(),
                Term::Unary(Unary::Negate) => negated(pop()),
                Term::Unary(operator) => operator.apply(self.number(pop())?).into(),
                Term::Binary(operator) => {
                    let (right, left) = (pop(), pop());
                    match operator {
                        Binary::Add => self.sum(left, right)?,
                        Binary::Subtract => self.sum(left, negated(right))?,
                        _ => operator
                            .apply(self.number(left)?, self.number(right)?)
                            .ok_or(Unresolved::DivisionByZero)?
                            .into(),
                    }
                }
                Term::Call(function, count) => {
                    let arguments = stack.drain(stack.len().saturating_sub(count as usize)..);
                    let arguments: Vec<i64> = arguments
                        .map(|value| self.number(value))
                        .collect::<Result<_, _>>()?;
                    (function.compute)(&arguments, processor)
                        .ok_or(Unresolved::DivisionByZero)?
                        .into()
                }
            };
            stack.push(value);
        }
        Ok(stack.pop().unwrap_or_default())
    }

    pub fn value(&self, id: SymbolId, processor: &Processor) -> Result<Value, Unresolved> {
        self.value_nested(id, processor, 0)
    }

    fn value_nested(
        &self,
        id: SymbolId,
        processor: &Processor,
        depth: usize,
    ) -> Result<Value, Unresolved> {
        match &self[id].definition {
            Definition::Constant(number) => Ok((*number).into()),
            Definition::Poisoned | Definition::Uncounted => Err(Unresolved::Poisoned),
            Definition::Undefined | Definition::Label(_) | Definition::Common { .. } => Ok(Value {
                plus: Some(id),
                ..Value::default()
            }),
            Definition::Waiting(waiting) if waiting.is_running.get() => {
                Err(Unresolved::Circular(id))
            }
            Definition::Waiting(_) if depth > limits::SYMBOL_CHAIN.most => {
                Err(Unresolved::LongChain)
            }
            // Remembering keeps a symbol that is used twice at each level from taking forever.
            Definition::Waiting(waiting) => match waiting.remembered.get() {
                Some((generation, value)) if generation == self.generation => Ok(value),
                _ => {
                    waiting.is_running.set(true);
                    let value = self.evaluate_nested(&waiting.formula, processor, depth + 1);
                    waiting.is_running.set(false);
                    let value = value?;
                    waiting.remembered.set(Some((self.generation, value)));
                    Ok(value)
                }
            },
        }
    }

    /// Labels cancel where the distance between them is known.
    fn sum(&self, left: Value, right: Value) -> Result<Value, Unresolved> {
        let (mut plus, mut minus) = ([left.plus, right.plus], [left.minus, right.minus]);
        let mut constant = left.constant.wrapping_add(right.constant);
        for (to, from) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            if let Some(distance) = plus[to]
                .zip(minus[from])
                .and_then(|(to, from)| self.distance(from, to))
            {
                (plus[to], minus[from], constant) = (None, None, constant.wrapping_add(distance));
            }
        }
        if let ([Some(id), Some(_)], _) | (_, [Some(id), Some(_)]) = (plus, minus) {
            self.number(left).and(self.number(right))?;
            return Err(Unresolved::Address(id));
        }
        Ok(Value {
            plus: plus[0].or(plus[1]),
            minus: minus[0].or(minus[1]),
            constant,
        })
    }

    fn distance(&self, from: SymbolId, to: SymbolId) -> Option<i64> {
        if from == to {
            Some(0)
        } else {
            self.location(from)?.distance_to(self.location(to)?)
        }
    }
}

fn negated(value: Value) -> Value {
    Value {
        plus: value.minus,
        minus: value.plus,
        constant: value.constant.wrapping_neg(),
    }
}
