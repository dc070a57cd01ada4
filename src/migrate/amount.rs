//! Expressions as text, which the port combines without evaluating them.

use crate::source::Extent;
use crate::spec::{Predefined, Shape};
use crate::syntax::expression::{Binary, Term, literal_value};
use crate::syntax::operands::Operands;
use crate::syntax::token::{Token, tokens};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Amount {
    pub text: String,
    /// The value, if no symbol or macro parameter has a say in it.
    pub literal: Option<i64>,
}

impl From<u64> for Amount {
    fn from(number: u64) -> Self {
        Self {
            text: number.to_string(),
            literal: Some(number as i64),
        }
    }
}

/// Each of v2's predefined symbols in `code`, and what it is called from v3 on.
pub(super) fn renamed_symbols(
    text: &[u8],
    code: Extent,
) -> impl Iterator<Item = (Extent, &'static str)> {
    let is_legacy = |name: &[u8]| {
        crate::spec::PREDEFINED
            .iter()
            .any(|row| row.legacy.is_some_and(|legacy| legacy.as_bytes() == name))
    };
    let names = tokens(text, code).filter(move |(token, at)| {
        *token == Token::Name && text[at.start()] == b'.' && is_legacy(&text[*at])
    });
    names.filter_map(|(_, at)| Some((at, Predefined::in_other_dialect(&text[at])?)))
}

impl Amount {
    /// An expression of the old source, in the new dialect.
    pub fn written(text: &[u8], expression: Extent) -> Self {
        let (mut ported, mut copied) = (String::new(), expression.start());
        for (at, name) in renamed_symbols(text, expression) {
            ported += &String::from_utf8_lossy(&text[copied..at.start()]);
            ported += name;
            copied = at.end();
        }
        Self::new(ported + &String::from_utf8_lossy(&text[copied..expression.end()]))
    }

    pub fn new(text: String) -> Self {
        let literal = Self::terms(&text).and_then(|terms| literal_value(&terms));
        Self { text, literal }
    }

    fn terms(text: &str) -> Option<Vec<Term>> {
        let mut operands = Operands::default();
        operands
            .parse(
                Shape::Expression,
                text.as_bytes(),
                Extent::new(0, text.len()),
            )
            .ok()?;
        Some(operands.terms(*operands.list.first()?).to_vec())
    }

    fn tokens(&self) -> impl Iterator<Item = (Token, &str)> {
        let spelled = |(token, at): (Token, Extent)| {
            (
                token,
                self.text.get(at.start()..at.end()).unwrap_or_default(),
            )
        };
        tokens(self.text.as_bytes(), Extent::new(0, self.text.len())).map(spelled)
    }

    pub fn symbols(&self) -> impl Iterator<Item = &str> {
        self.tokens()
            .filter(|(token, _)| *token == Token::Name)
            .map(|(_, name)| name)
    }

    pub fn has_parameter(&self) -> bool {
        self.text.contains('\\')
    }

    /// A comparison that holds is -1, which a header cuts to size and a descriptor refuses.
    pub fn compares(&self) -> bool {
        use Token::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
        self.tokens().any(|(token, _)| {
            matches!(
                token,
                Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual
            )
        })
    }

    /// The text, fit to stand beside any operator.
    pub fn operand(&self) -> String {
        let mut depth = 0;
        let has_outer_operator = self.tokens().any(|(token, _)| {
            depth += token.nesting();
            depth == 0 && (token.is_operator() || token == Token::Invalid)
        });
        if has_outer_operator {
            format!("({})", self.text)
        } else {
            self.text.clone()
        }
    }

    /// Literals are worked out, so that the port shows a number where the original had one.
    pub fn combined(&self, operator: &str, right: &Self) -> Self {
        let combined = Self::new(format!("{} {operator} {}", self.operand(), right.operand()));
        combined.literal.map_or(combined, |number| Self {
            text: number.to_string(),
            literal: Some(number),
        })
    }

    pub fn with(&self, operator: &str, number: u64) -> Self {
        if number == 0 && matches!(operator, "+" | "-" | ">>") {
            self.clone()
        } else {
            self.combined(operator, &number.into())
        }
    }

    /// The `x` and the number of `x + number`.
    pub fn as_sum(&self) -> Option<(Self, u64)> {
        let [.., Term::Number(number), Term::Binary(Binary::Add)] = Self::terms(&self.text)?[..]
        else {
            return None;
        };
        let left = Self::new(self.text.rsplit_once('+')?.0.trim_end().to_owned());
        Self::terms(&left.text).map(|_| (left, number as u64))
    }
}
