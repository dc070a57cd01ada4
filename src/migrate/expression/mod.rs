//! Expressions that the port builds on without knowing their values.
//!
//! Every operation here holds for all values of the symbols.

mod display;

use crate::expand::is_parameter_byte;
use crate::source::Extent;
use crate::spec::Predefined;
use crate::syntax::expression::{Binary, Term, Unary};
use crate::syntax::operands::Operands;

/// A longer expression is kept whole, so that no walk of a tree runs deep.
const MOST_TERMS: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Expression {
    Number(i64),
    Symbol(String),
    /// A name with a macro's parameter in it. It stands for any text, operators included.
    Parameter(String),
    Unary(Unary, Box<Self>),
    Binary(Box<Self>, Binary, Box<Self>),
    Call(String, Vec<Self>),
    /// Prints as the author spelled it. It has no tree if only its expansion can be read.
    Written {
        spelling: String,
        tree: Option<Box<Self>>,
    },
}

impl From<u64> for Expression {
    fn from(number: u64) -> Self {
        Self::Number(number as i64)
    }
}

impl Expression {
    /// Reads an expression of the original. v2's predefined symbols get their current names.
    pub fn read(text: &[u8]) -> Self {
        let spelling = with_current_names(text);
        let tree = tree_of(&spelling).map(Box::new);
        Self::Written { spelling, tree }
    }

    pub fn call(function: &str, arguments: impl Into<Vec<Self>>) -> Self {
        Self::Call(function.to_owned(), arguments.into())
    }

    /// Its value, if no symbol or parameter has a say in it.
    pub fn number(&self) -> Option<i64> {
        self.value(&|_| None)
    }

    pub fn value(&self, of_symbol: &dyn Fn(&str) -> Option<i64>) -> Option<i64> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Symbol(name) => of_symbol(name),
            Self::Unary(operator, operand) => Some(operator.apply(operand.value(of_symbol)?)),
            Self::Binary(left, operator, right) => {
                operator.apply(left.value(of_symbol)?, right.value(of_symbol)?)
            }
            Self::Written { tree, .. } => tree.as_ref()?.value(of_symbol),
            Self::Parameter(_) | Self::Call(..) => None,
        }
    }

    /// `None` if a macro's argument can bring in others.
    pub fn symbols(&self) -> Option<Vec<&str>> {
        let parts: Vec<&Self> = match self {
            Self::Number(_) => Vec::new(),
            Self::Symbol(name) => return Some(vec![name]),
            Self::Parameter(_) => return None,
            Self::Unary(_, operand) => vec![operand],
            Self::Binary(left, _, right) => vec![left, right],
            Self::Call(_, arguments) => arguments.iter().collect(),
            Self::Written { tree, .. } => vec![tree.as_ref()?],
        };
        let mut symbols = Vec::new();
        for part in parts {
            symbols.extend(part.symbols()?);
        }
        Some(symbols)
    }

    pub fn has_parameter(&self) -> bool {
        self.symbols().is_none()
    }

    /// The tree under the spelling, unless an argument's operators could regroup it.
    fn structure(&self) -> &Self {
        match self {
            Self::Written {
                tree: Some(tree), ..
            } if !tree.has_parameter() => tree,
            _ => self,
        }
    }

    /// Numbers are worked out, so that the port shows a number where the original had one.
    pub fn combined(&self, operator: Binary, right: &Self) -> Self {
        let whole = Self::Binary(self.clone().into(), operator, right.clone().into());
        match whole.number() {
            Some(number) => Self::Number(number),
            None => whole,
        }
    }

    pub fn with(&self, operator: Binary, number: u64) -> Self {
        match (operator, number) {
            (Binary::ShiftRight, 0) | (Binary::Multiply, 1) => self.clone(),
            _ => self.combined(operator, &number.into()),
        }
    }

    /// Adds to the number that it ends in: `n - 1` plus 1 is `n`.
    pub fn plus(&self, number: i64) -> Self {
        if let Some(own) = self.number() {
            return Self::Number(own.wrapping_add(number));
        }
        let (rest, own) = self.as_sum();
        match own.wrapping_add(number) {
            0 => rest.clone(),
            sum @ 1.. => rest.with(Binary::Add, sum as u64),
            sum => rest.with(Binary::Subtract, sum.unsigned_abs()),
        }
    }

    /// The `x` and the number of `x + number`, which may be 0.
    pub fn as_sum(&self) -> (&Self, i64) {
        let Self::Binary(left, operator, right) = self.structure() else {
            return (self, 0);
        };
        let last = match (operator, right.number()) {
            (Binary::Add, Some(number)) => number,
            (Binary::Subtract, Some(number)) => number.wrapping_neg(),
            _ => return (self, 0),
        };
        let (rest, earlier) = left.as_sum();
        (rest, earlier.wrapping_add(last))
    }

    /// The `x` of `x / divisor`.
    pub fn dividend(&self, divisor: u64) -> Option<Self> {
        let Self::Written { spelling, tree } = self else {
            return None;
        };
        let Self::Binary(left, Binary::Divide, right) = tree.as_deref()? else {
            return None;
        };
        if right.number() != Some(divisor as i64) {
            return None;
        }
        if !left.has_parameter() {
            return Some(*left.clone());
        }
        // Only parentheses keep an argument's own operators out of the division.
        let (text, _) = spelling.rsplit_once('/')?;
        let inside = text.trim_end().strip_prefix('(')?.strip_suffix(')')?;
        tree_of(inside).map(|_| Self::read(inside.as_bytes()))
    }

    /// Whether the two are known to be equal, however they are spelled.
    pub fn is_same_as(&self, other: &Self) -> bool {
        match (self.number(), other.number()) {
            (Some(own), Some(theirs)) => own == theirs,
            _ => self.structure() == other.structure(),
        }
    }

    pub fn at_least(&self, least: &Self) -> Self {
        match (self.number(), least.number()) {
            (Some(own), Some(other)) => Self::Number(own.max(other)),
            _ if self.is_same_as(least) => self.clone(),
            _ => Self::call("max", [self.clone(), least.clone()]),
        }
    }

    /// The next multiple of an alignment, for which 0 stands for 1.
    pub fn rounded_up_to(&self, alignment: &Self) -> Self {
        let alignment = alignment.at_least(&1.into());
        match (self.number(), alignment.number()) {
            (Some(0), _) | (_, Some(1)) => self.clone(),
            (Some(own), Some(step)) => (own as u64)
                .checked_next_multiple_of(step as u64)
                .unwrap_or(0)
                .into(),
            _ => Self::call("alignto", [self.clone(), alignment]),
        }
    }

    /// LLVM has `max`, but no `min`.
    pub fn at_most(&self, most: u64) -> Self {
        let (rest, added) = self.as_sum();
        let room = Self::Number((most as i64).wrapping_sub(added)).combined(Binary::Subtract, rest);
        Self::from(most).combined(Binary::Subtract, &room.at_least(&0.into()))
    }

    /// Whether its value shows what a comparison that holds comes to, beyond being true.
    /// `is_tested` says that only its own truth matters.
    pub fn shows_truth(&self, is_tested: bool) -> bool {
        match self {
            Self::Binary(left, operator, right) => {
                let is_logical = matches!(operator, Binary::LogicalAnd | Binary::LogicalOr);
                (operator.is_comparison() && !is_tested)
                    || left.shows_truth(is_logical)
                    || right.shows_truth(is_logical)
            }
            Self::Unary(operator, operand) => operand.shows_truth(*operator == Unary::Not),
            Self::Written {
                tree: Some(tree), ..
            } => tree.shows_truth(is_tested),
            _ => false,
        }
    }

    /// Whether it is one parameter, or one name that a parameter is part of.
    pub fn is_lone_parameter(&self) -> bool {
        matches!(self, Self::Written { tree: Some(tree), .. } if matches!(**tree, Self::Parameter(_)))
    }

    /// Its low bits, as a field with this mask stores them.
    pub fn cut_to(&self, mask: u64) -> Self {
        let fits = |number: i64| number as u64 <= mask;
        let always_fits = match self.structure() {
            Self::Unary(Unary::Not, _) => true,
            Self::Binary(_, Binary::LogicalAnd | Binary::LogicalOr, _) => true,
            Self::Binary(_, Binary::And, right) => right.number().is_some_and(fits),
            other => other.number().is_some_and(fits),
        };
        if always_fits {
            return self.clone();
        }
        self.with(Binary::And, mask)
    }
}

fn with_current_names(text: &[u8]) -> String {
    let mut spelling = Vec::new();
    for run in text.chunk_by(|a, b| is_parameter_byte(*a) == is_parameter_byte(*b)) {
        spelling.extend(Predefined::current_name(run).map_or(run, str::as_bytes));
    }
    String::from_utf8_lossy(&spelling).into_owned()
}

/// The text with each `\parameter` and `\()` made part of a name, at the same offsets.
pub(super) fn with_parameters_as_names(text: &[u8]) -> Vec<u8> {
    let mut plain = text.to_vec();
    for at in memchr::memchr_iter(b'\\', text) {
        let length = match text[at..] {
            [_, b'(', b')', ..] => 3,
            [_, b'+', ..] => 2,
            _ => 1,
        };
        plain[at..at + length].fill(b'_');
    }
    plain
}

fn tree_of(spelling: &str) -> Option<Expression> {
    let plain = with_parameters_as_names(spelling.as_bytes());
    let mut operands = Operands::default();
    let whole = Extent::new(0, plain.len());
    let terms = operands.expression(&plain, whole)?;
    if terms.len() > MOST_TERMS {
        return None;
    }
    let name_at = |at: Extent| spelling.get(at.start()..at.end()).map(str::to_owned);
    let mut stack = Vec::new();
    for term in terms {
        let node = match *term {
            Term::Number(number) => Expression::Number(number),
            Term::Symbol(at) => match name_at(at)? {
                name if name.contains('\\') => Expression::Parameter(name),
                name => Expression::Symbol(name),
            },
            Term::Unary(operator) => Expression::Unary(operator, Box::new(stack.pop()?)),
            Term::Binary(operator) => {
                let right = stack.pop()?;
                Expression::Binary(Box::new(stack.pop()?), operator, Box::new(right))
            }
            Term::Call(at, count) => {
                let first = stack.len().checked_sub(count as usize)?;
                Expression::Call(name_at(at)?, stack.split_off(first))
            }
        };
        stack.push(node);
    }
    stack.pop()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn read(text: &str) -> Expression {
        Expression::read(text.as_bytes())
    }

    #[test]
    fn a_quotient_gives_its_dividend_only_if_no_argument_can_regroup_it() {
        let dividend = |text| read(text).dividend(4).map(|x| x.plus(1).to_string());
        assert_eq!(dividend("(N - 1) / 4").as_deref(), Some("N"));
        assert_eq!(dividend("N/4").as_deref(), Some("N + 1"));
        assert_eq!(dividend("(N + 2*3 - 7) / 4").as_deref(), Some("N"));
        assert_eq!(dividend("(\\n - 1) / 4").as_deref(), Some("(\\n - 1) + 1"));
        for text in ["\\n / 4", "1 + N / 4", "N / 8", "(\\a) * (2) / 4"] {
            assert_eq!(dividend(text), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_sum_prints_as_what_it_means(
            text in r"-?(N|3|\(N - 2\))( (\+|-|\*|&|\||<<|==|&&) (N|5|\(1 \+ N\)|\(N \| 2\))){0,4}",
            added in -9..9i64,
            value in -20..20i64,
        ) {
            let of_symbol = |_: &str| Some(value);
            let printed = read(&text)
                .plus(added)
                .with(Binary::Multiply, 3)
                .to_string();
            let expected = read(&text)
                .value(&of_symbol)
                .map(|x| x.wrapping_add(added).wrapping_mul(3));
            prop_assert_eq!(read(&printed).value(&of_symbol), expected);
        }
    }
}
