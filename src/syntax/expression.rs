//! Expressions in postfix order, and what their operators compute.

use crate::source::Extent;

/// One step of an expression. `Name` is how it refers to symbols and functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Term<Symbol = Extent, Function = Extent> {
    Number(i64),
    Symbol(Symbol),
    Unary(Unary),
    Binary(Binary),
    /// Takes this many arguments.
    Call(Function, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unary {
    Negate,
    Plus,
    Invert,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binary {
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    Or,
    And,
    Xor,
    OrNot,
    Add,
    Subtract,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    LogicalAnd,
    LogicalOr,
}

impl Unary {
    pub fn spelling(self) -> &'static str {
        match self {
            Self::Negate => "-",
            Self::Plus => "+",
            Self::Invert => "~",
            Self::Not => "!",
        }
    }

    pub fn apply(self, value: i64) -> i64 {
        match self {
            Self::Negate => value.wrapping_neg(),
            Self::Plus => value,
            Self::Invert => !value,
            Self::Not => (value == 0).into(),
        }
    }
}

impl Binary {
    pub fn spelling(self) -> &'static str {
        match self {
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Remainder => "%",
            Self::ShiftLeft => "<<",
            Self::ShiftRight => ">>",
            Self::Or => "|",
            Self::And => "&",
            Self::Xor => "^",
            Self::OrNot => "!",
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
            Self::LogicalAnd => "&&",
            Self::LogicalOr => "||",
        }
    }

    pub fn is_comparison(self) -> bool {
        use Binary::*;
        matches!(
            self,
            Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual
        )
    }

    /// `None` on division by zero. A comparison that holds is -1, and `>>` shifts in zeros.
    pub fn apply(self, left: i64, right: i64) -> Option<i64> {
        let all_ones_if = |holds: bool| -i64::from(holds);
        Some(match self {
            Self::Divide | Self::Remainder if right == 0 => return None,
            Self::Multiply => left.wrapping_mul(right),
            Self::Divide => left.wrapping_div(right),
            Self::Remainder => left.wrapping_rem(right),
            Self::ShiftLeft => left.wrapping_shl(right as u32),
            Self::ShiftRight => (left as u64).wrapping_shr(right as u32) as i64,
            Self::Or => left | right,
            Self::And => left & right,
            Self::Xor => left ^ right,
            Self::OrNot => left | !right,
            Self::Add => left.wrapping_add(right),
            Self::Subtract => left.wrapping_sub(right),
            Self::Equal => all_ones_if(left == right),
            Self::NotEqual => all_ones_if(left != right),
            Self::Less => all_ones_if(left < right),
            Self::LessOrEqual => all_ones_if(left <= right),
            Self::Greater => all_ones_if(left > right),
            Self::GreaterOrEqual => all_ones_if(left >= right),
            Self::LogicalAnd => (left != 0 && right != 0).into(),
            Self::LogicalOr => (left != 0 || right != 0).into(),
        })
    }
}

/// The value of an expression of numbers and of symbols that `value_of` knows. `stack` is scratch.
pub(crate) fn fold(
    terms: &[Term],
    stack: &mut Vec<i64>,
    value_of: impl Fn(Extent) -> Option<i64>,
) -> Option<i64> {
    stack.clear();
    for term in terms {
        let value = match *term {
            Term::Number(number) => number,
            Term::Symbol(name) => value_of(name)?,
            Term::Unary(operator) => operator.apply(stack.pop()?),
            Term::Binary(operator) => {
                let right = stack.pop()?;
                operator.apply(stack.pop()?, right)?
            }
            Term::Call(..) => return None,
        };
        stack.push(value);
    }
    stack.pop()
}
