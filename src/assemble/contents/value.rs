//! Evaluates expressions that involve labels, functions or symbols that wait.

use super::functions::compute;
use super::symbols::{Definition, Formula, SymbolId, Symbols, Value, Waiting};
use crate::limits;
use crate::syntax::expression::{Binary, Term, Unary};

/// Why an expression is not a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unresolved {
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

impl Value {
    fn negated(self) -> Self {
        Self {
            plus: self.minus,
            minus: self.plus,
            constant: self.constant.wrapping_neg(),
        }
    }
}

impl Symbols<'_> {
    pub fn evaluate(&self, formula: &Formula) -> Result<Value, Unresolved> {
        self.evaluate_nested(formula, 0)
    }

    pub fn evaluate_number(&self, formula: &Formula) -> Result<i64, Unresolved> {
        self.number(self.evaluate(formula)?)
    }

    pub fn value(&self, id: SymbolId) -> Result<Value, Unresolved> {
        self.value_nested(id, 0)
    }

    /// What a symbol comes to as things stand, if that is a number.
    pub fn current_number(&self, id: SymbolId) -> Option<i64> {
        self.number(self.value(id).ok()?).ok()
    }

    pub fn number(&self, value: Value) -> Result<i64, Unresolved> {
        let Some(first) = value.plus.or(value.minus) else {
            return Ok(value.constant);
        };
        let mut symbols = [value.plus, value.minus].into_iter().flatten();
        if let Some(undefined) = symbols.find(|id| self[*id].is_undefined()) {
            return Err(Unresolved::Undefined(undefined));
        }
        let section = |id: Option<SymbolId>| Some(self.location(id?)?.section);
        match (section(value.plus), section(value.minus)) {
            (Some(to), Some(from)) if to == from => Err(Unresolved::CodeSize),
            _ => Err(Unresolved::Address(first)),
        }
    }

    /// As `.ifdef` sees it: a symbol that waits for an undefined one is undefined too.
    pub fn is_defined(&self, id: SymbolId) -> bool {
        match self[id].definition {
            Definition::Undefined | Definition::Common { .. } => false,
            Definition::Waiting(_) => {
                let number = self.value(id).and_then(|value| self.number(value));
                !matches!(number, Err(Unresolved::Undefined(_)))
            }
            _ => true,
        }
    }

    fn evaluate_nested(&self, formula: &Formula, depth: usize) -> Result<Value, Unresolved> {
        self.budget.spend_steps(formula.len());
        let mut stack: Vec<Value> = Vec::new();
        for term in formula {
            let mut pop = || stack.pop().unwrap_or_default();
            let value = match *term {
                Term::Number(number) => number.into(),
                Term::Symbol(id) => self.value_nested(id, depth)?,
                Term::Unary(operator) => self.unary(operator, pop())?,
                Term::Binary(operator) => {
                    let right = pop();
                    self.binary(operator, pop(), right)?
                }
                Term::Call(function, count) => {
                    let arguments = stack.drain(stack.len().saturating_sub(count as usize)..);
                    let numbers: Vec<i64> = arguments
                        .map(|value| self.number(value))
                        .collect::<Result<_, _>>()?;
                    let result = compute(function, &numbers, self.processor);
                    result.ok_or(Unresolved::DivisionByZero)?.into()
                }
            };
            stack.push(value);
        }
        Ok(stack.pop().unwrap_or_default())
    }

    fn unary(&self, operator: Unary, value: Value) -> Result<Value, Unresolved> {
        Ok(match operator {
            Unary::Plus => value,
            Unary::Negate => value.negated(),
            _ => operator.apply(self.number(value)?).into(),
        })
    }

    fn binary(&self, operator: Binary, left: Value, right: Value) -> Result<Value, Unresolved> {
        match operator {
            Binary::Add => self.sum(left, right),
            Binary::Subtract => self.sum(left, right.negated()),
            _ => match operator.apply(self.number(left)?, self.number(right)?) {
                Some(number) => Ok(number.into()),
                None => Err(Unresolved::DivisionByZero),
            },
        }
    }

    fn value_nested(&self, id: SymbolId, depth: usize) -> Result<Value, Unresolved> {
        match &self[id].definition {
            Definition::Constant(number) => Ok((*number).into()),
            Definition::Unknown => Err(Unresolved::CodeSize),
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
            Definition::Waiting(waiting) => self.value_of_waiting(waiting, depth),
        }
    }

    /// Remembering keeps a symbol that is used twice at each level from taking forever.
    fn value_of_waiting(&self, waiting: &Waiting, depth: usize) -> Result<Value, Unresolved> {
        if let Some((generation, value)) = waiting.remembered.get()
            && generation == self.generation
        {
            return Ok(value);
        }
        waiting.is_running.set(true);
        let value = self.evaluate_nested(&waiting.formula, depth + 1);
        waiting.is_running.set(false);
        waiting.remembered.set(Some((self.generation, value?)));
        value
    }

    /// Labels cancel where the distance between them is known.
    fn sum(&self, left: Value, right: Value) -> Result<Value, Unresolved> {
        let mut plus = [left.plus, right.plus];
        let mut minus = [left.minus, right.minus];
        let mut constant = left.constant.wrapping_add(right.constant);
        for to in &mut plus {
            for from in &mut minus {
                if let Some(distance) = self.distance(*from, *to) {
                    constant = constant.wrapping_add(distance);
                    *to = None;
                    *from = None;
                }
            }
        }
        if let ([Some(id), Some(_)], _) | (_, [Some(id), Some(_)]) = (plus, minus) {
            // No value holds two labels of one sign. An operand may have a better reason to give.
            self.number(left)?;
            self.number(right)?;
            return Err(Unresolved::Address(id));
        }
        Ok(Value {
            plus: plus[0].or(plus[1]),
            minus: minus[0].or(minus[1]),
            constant,
        })
    }

    fn distance(&self, from: Option<SymbolId>, to: Option<SymbolId>) -> Option<i64> {
        let (from, to) = (from?, to?);
        if from == to {
            return Some(0);
        }
        self.location(from)?.distance_to(self.location(to)?)
    }
}
