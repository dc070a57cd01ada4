//! How many registers an operand names, and how to make it name another number of them.

use super::Evaluate;
use crate::edit::Edit;
use crate::source::Extent;
use crate::syntax::instruction::{Kind, Operand, Operands, Registers, tokens_with_parameters};
use crate::syntax::literal;
use crate::syntax::token::Token;

/// `None` if neither the text nor `evaluate` tells.
pub(super) fn width(text: &[u8], registers: Registers, evaluate: Evaluate<'_>) -> Option<i64> {
    match registers {
        Registers::Numbered(_) | Registers::Range { last: None, .. } => Some(1),
        Registers::Pair => Some(2),
        Registers::List { count, .. } => Some(count as i64),
        Registers::Range {
            first,
            last: Some(last),
        } => {
            let distance = written_distance(text, first, last)
                .or_else(|| evaluate(last)?.checked_sub(evaluate(first)?));
            distance?.checked_add(1)
        }
    }
}

/// The distance between two indices that differ only in a number that is added last.
fn written_distance(text: &[u8], first: Extent, last: Extent) -> Option<i64> {
    let (first, last) = (Index::read(text, first), Index::read(text, last));
    let words = |index: &Index| tokens_with_parameters(text, index.base).map(|(_, at)| &text[at]);
    if !words(&first).eq(words(&last)) {
        return None;
    }
    last.offset.checked_sub(first.offset)
}

/// A register's index as `base + offset`. The base is empty if the index is a number.
struct Index {
    base: Extent,
    offset: i64,
    /// Whether the base has an operator that binds less tightly than `+`.
    needs_parentheses: bool,
}

impl Index {
    fn read(text: &[u8], index: Extent) -> Self {
        let tokens: Vec<(Token, Extent)> = tokens_with_parameters(text, index).collect();
        let whole = Self {
            base: index,
            offset: 0,
            needs_parentheses: tokens
                .iter()
                .any(|(token, _)| binds_looser_than_sum(*token)),
        };
        let (base_end, number) = match tokens[..] {
            _ if whole.needs_parentheses => return whole,
            [(Token::Number, number)] => (index.start(), number),
            [.., (before, at), (Token::Plus, _), (Token::Number, number)]
                if before.ends_operand() =>
            {
                (at.end(), number)
            }
            _ => return whole,
        };
        match literal::integer(&text[number]) {
            Ok(offset) => Self {
                base: Extent::new(index.start(), base_end),
                offset,
                ..whole
            },
            Err(_) => whole,
        }
    }

    /// The text of the index that is `distance` further on.
    fn plus(&self, text: &[u8], distance: u8) -> Vec<u8> {
        let offset = self.offset.wrapping_add(distance.into()).to_string();
        match &text[self.base] {
            [] => offset.into(),
            base if self.needs_parentheses => [b"(", base, b")+", offset.as_bytes()].concat(),
            base => [base, b"+", offset.as_bytes()].concat(),
        }
    }
}

fn binds_looser_than_sum(token: Token) -> bool {
    token.is_comparison() || matches!(token, Token::AndAnd | Token::OrOr)
}

/// Makes `operand` name `width` vector registers from its first one on, however many it names now.
/// `None` if its text does not show the first one.
pub(super) fn resize(text: &[u8], operand: Operand, width: u8) -> Option<Edit> {
    let Kind::Vector(registers) = operand.kind else {
        return None;
    };
    let replacement = match registers {
        Registers::Numbered(digits) => match decimal(&text[digits]) {
            Some(first) => numbered(first, width),
            None => symbolic(text, digits, width),
        },
        Registers::Range { first, .. } => match literal::integer(&text[first]) {
            Ok(first) => numbered(first, width),
            Err(_) => symbolic(text, first, width),
        },
        Registers::List { first, .. } => {
            let first = Operands::read(&text[first]);
            resize_first_of_list(&first, width)?
        }
        Registers::Pair => return None,
    };
    Some(Edit::replace(operand.at, replacement))
}

fn resize_first_of_list(first: &Operands<'_>, width: u8) -> Option<Vec<u8>> {
    let edit = resize(first.text, *first.positional.first()?, width)?;
    Some(edit.replacement)
}

/// The digits of `v010` are not octal, as those of `v[010]` are.
fn decimal(digits: &[u8]) -> Option<i64> {
    str::from_utf8(digits).ok()?.parse().ok()
}

fn numbered(first: i64, width: u8) -> Vec<u8> {
    match width {
        1 => format!("v{first}").into(),
        _ => format!("v[{first}:{}]", first.saturating_add(i64::from(width) - 1)).into(),
    }
}

fn symbolic(text: &[u8], first: Extent, width: u8) -> Vec<u8> {
    if width == 1 {
        return [b"v[", &text[first], b"]"].concat();
    }
    let last = Index::read(text, first).plus(text, width - 1);
    [b"v[", &text[first], b":", &last, b"]"].concat()
}
