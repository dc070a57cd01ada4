//! Prints an expression, with the parentheses that its readers need.

use std::fmt;

use super::Expression;
use crate::syntax::expression::Binary;

/// The operators that a reader groups alike. Any other mixture is printed in parentheses.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Grouping {
    Atom,
    Product,
    Sum,
    Other,
}

impl Grouping {
    fn of_operator(operator: Binary) -> Self {
        match operator {
            Binary::Multiply | Binary::Divide | Binary::Remainder => Self::Product,
            Binary::Add | Binary::Subtract => Self::Sum,
            _ => Self::Other,
        }
    }

    fn of(expression: &Expression) -> Self {
        match expression.structure() {
            Expression::Number(0..) | Expression::Symbol(_) | Expression::Call(..) => Self::Atom,
            Expression::Binary(_, operator, _) => Self::of_operator(*operator),
            _ => Self::Other,
        }
    }
}

/// Prints an expression, in parentheses if the flag is set.
struct Enclosed<'a>(&'a Expression, bool);

impl fmt::Display for Enclosed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self(expression, true) => write!(f, "({expression})"),
            Self(expression, false) => expression.fmt(f),
        }
    }
}

impl Expression {
    /// The text, fit to stand beside any operator.
    pub fn as_operand(&self) -> impl fmt::Display {
        Enclosed(self, Grouping::of(self) != Grouping::Atom)
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Symbol(text) | Self::Parameter(text) => f.write_str(text),
            Self::Written { spelling, .. } => f.write_str(spelling),
            Self::Unary(operator, operand) => {
                write!(f, "{}{}", operator.spelling(), operand.as_operand())
            }
            Self::Call(function, arguments) => {
                let arguments: Vec<String> = arguments.iter().map(Self::to_string).collect();
                write!(f, "{function}({})", arguments.join(", "))
            }
            Self::Binary(left, operator, right) => {
                let outer = Grouping::of_operator(*operator);
                let binds_tighter = |inner: Grouping| {
                    inner == Grouping::Atom || (inner, outer) == (Grouping::Product, Grouping::Sum)
                };
                let continues = Grouping::of(left) == outer && outer != Grouping::Other;
                let left = Enclosed(left, !(continues || binds_tighter(Grouping::of(left))));
                let right = Enclosed(right, !binds_tighter(Grouping::of(right)));
                write!(f, "{left} {} {right}", operator.spelling())
            }
        }
    }
}
