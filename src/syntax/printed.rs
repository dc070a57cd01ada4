//! A shortcut for header lines as compilers print them, which are most of a large file.

use super::line::skip_blanks;
use super::literal;
use crate::source::Extent;

/// A line that is exactly `name = integer`, for a name that is known beforehand.
#[derive(Debug, PartialEq)]
pub(crate) struct PrintedEntry {
    pub name: Extent,
    pub expression: Extent,
    pub value: i64,
    /// After the line break.
    pub next: usize,
}

impl PrintedEntry {
    /// `None` leaves the line to the grammar.
    #[inline(always)]
    pub fn at(text: &[u8], start: usize, name: &str) -> Option<Self> {
        let first = skip_blanks(text, start);
        let rest = text[first..].strip_prefix(name.as_bytes())?;
        let rest = rest[skip_blanks(rest, 0)..].strip_prefix(b"= ")?;
        let sign = usize::from(rest.first() == Some(&b'-'));
        let length = sign
            + rest[sign..]
                .iter()
                .position(|byte| !byte.is_ascii_digit())?;
        if rest[length] != b'\n' {
            return None;
        }
        let magnitude = literal::integer(&rest[sign..length]).ok()?;
        let expression = Extent::new(0, length).shifted(text.len() - rest.len());
        Some(Self {
            name: Extent::new(first, first + name.len()),
            expression,
            value: if sign == 1 {
                magnitude.wrapping_neg()
            } else {
                magnitude
            },
            next: expression.end() + 1,
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::PrintedEntry;
    use crate::spec::Shape;
    use crate::syntax::expression::literal_value;
    use crate::syntax::line::Line;
    use crate::syntax::operands::Operands;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn the_shortcut_agrees_with_the_grammar(text in "[ \t]{0,2}priv(ate)? {0,3}= -{0,2}[0-9]{0,21}(b|;| [+] 1)?\n") {
            let (text, mut operands) = (text.as_bytes(), Operands::default());
            if let Some(quick) = PrintedEntry::at(text, 0, "priv") {
                let line = Line::at(text, 0);
                prop_assert!(operands.parse(Shape::HeaderEntries, text, line.code).is_ok());
                let [name, expression] = operands.list[..] else { panic!("not one entry") };
                let value = literal_value(operands.terms(expression)).unwrap();
                prop_assert_eq!(quick, PrintedEntry { name: name.at, expression: expression.at, value, next: line.next });
            }
        }
    }
}
