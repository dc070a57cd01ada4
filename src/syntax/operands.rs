//! Runs the grammar on one statement's operands.

use lalrpop_util::ParseError;

use super::depth::Depth;
use super::expression::Term;
use super::grammar::StatementParser;
use super::literal;
use super::statement::is_name_byte;
use super::token::{Malformed, Token, tokens};
use crate::diagnostic::{Fault, codes};
use crate::limits;
use crate::source::Extent;
use crate::spec::Shape;
use crate::text::shown;

/// The operands of the statement parsed last. It is reused, so parsing seldom allocates.
#[derive(Default, Debug, PartialEq)]
pub(crate) struct Operands {
    pub list: Vec<Operand>,
    pub(super) terms: Vec<Term>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Operand {
    pub form: Form,
    pub at: Extent,
    /// Where an expression's steps are in `terms`.
    terms: (u32, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Expression,
    Name,
    String,
    /// Left out between two commas.
    Gap,
}

impl Operands {
    #[inline(always)]
    pub fn parse(&mut self, shape: Shape, text: &[u8], within: Extent) -> Result<(), Fault> {
        self.list.clear();
        self.terms.clear();
        if matches!(shape, Shape::Expression | Shape::Expressions)
            && self.take_lone_term(text, within)
        {
            return Ok(());
        }
        self.parse_with_grammar(shape, text, within)
    }

    /// Most values are one number or one symbol, which is too little work for a parser.
    #[inline(always)]
    fn take_lone_term(&mut self, text: &[u8], within: Extent) -> bool {
        let term = match &text[within] {
            digits @ [b'0'..=b'9', ..] => match literal::integer(digits) {
                Ok(number) => Term::Number(number),
                Err(_) => return false,
            },
            name @ [b'A'..=b'Z' | b'a'..=b'z' | b'_', ..]
                if name.iter().all(|&byte| is_name_byte(byte)) =>
            {
                Term::Symbol(within)
            }
            _ => return false,
        };
        self.terms.push(term);
        self.push(Form::Expression, within.start(), within.end());
        true
    }

    #[inline(never)]
    fn parse_with_grammar(
        &mut self,
        shape: Shape,
        text: &[u8],
        within: Extent,
    ) -> Result<(), Fault> {
        if within.end() - within.start() > limits::STATEMENT_BYTES.most {
            return Err(
                limits::STATEMENT_BYTES.exceeded_at(Extent::new(within.start(), within.start()))
            );
        }
        let mut depth = Depth::default();
        let guarded = tokens(text, within).map(|(token, at)| match depth.after(token) {
            levels if levels > limits::EXPRESSION_NESTING.most => Err(Malformed::TooDeep(at)),
            _ => Ok((at.start(), token, at.end())),
        });
        let start = std::iter::once(Ok((within.start(), Token::Start(shape), within.start())));
        StatementParser::new()
            .parse(text, self, start.chain(guarded))
            .map_err(|error| describe(error, shape, text, within))
    }

    pub fn terms(&self, operand: Operand) -> &[Term] {
        &self.terms[operand.terms.0 as usize..operand.terms.1 as usize]
    }

    #[inline]
    pub(super) fn push(&mut self, form: Form, start: usize, end: usize) {
        let first_term = self.list.last().map_or(0, |previous| previous.terms.1);
        self.list.push(Operand {
            form,
            at: Extent::new(start, end),
            terms: (first_term, self.terms.len() as u32),
        });
    }

    pub(super) fn push_literal(&mut self, text: &[u8], at: Extent) -> Result<(), Malformed> {
        self.terms.push(match literal::number(&text[at]) {
            Ok(number) => Term::Number(number),
            Err(_) if literal::is_label_reference(&text[at]) => Term::Symbol(at),
            Err(reason) => return Err(Malformed::Literal(at, reason)),
        });
        Ok(())
    }
}

fn describe(
    error: ParseError<usize, Token, Malformed>,
    shape: Shape,
    text: &[u8],
    within: Extent,
) -> Fault {
    let expectation = |expected: &[String], at: usize| {
        // The parser's states are shared, so it lists closers and commas that cannot come here.
        let before = tokens(text, Extent::new(within.start(), at));
        let is_in_brackets = before.map(|(token, _)| token.nesting()).sum::<isize>() > 0;
        let takes = |token: &str| match token {
            ")" | "]" if !is_in_brackets => false,
            "," if shape == Shape::Expression => false,
            _ => expected.iter().any(|name| name.trim_matches('"') == token),
        };
        let wishes = [
            ("~", "a value"),
            (")", "`)`"),
            ("]", "`]`"),
            ("=", "`=`"),
            (",", "`,`"),
            ("name", "a name"),
            ("string", "a string"),
        ];
        wishes
            .into_iter()
            .find(|(token, _)| takes(token))
            .map_or("the end of the line", |(_, words)| words)
    };
    match error {
        ParseError::User {
            error: Malformed::TooDeep(at),
        } => limits::EXPRESSION_NESTING.exceeded_at(at),
        ParseError::User {
            error: Malformed::Literal(at, reason),
        } => codes::SYNTAX.at(at, format!("`{}` is {reason}", shown(&text[at]))),
        ParseError::UnrecognizedToken {
            token: (start, Token::Invalid, _),
            ..
        }
        | ParseError::InvalidToken { location: start } => {
            stray_character(&text[..within.end()], start)
        }
        ParseError::UnrecognizedToken {
            token: (start, _, end),
            expected,
        } => {
            let found = shown(&text[start..end]);
            codes::SYNTAX
                .at(Extent::new(start, end), format!("unexpected `{found}`"))
                .label(format!("expected {}", expectation(&expected, start)))
        }
        ParseError::ExtraToken {
            token: (start, _, end),
        } => codes::SYNTAX.at(
            Extent::new(start, end),
            format!("unexpected `{}`", shown(&text[start..end])),
        ),
        ParseError::UnrecognizedEof { expected, .. } => {
            let end = Extent::new(within.end(), within.end());
            codes::SYNTAX
                .at(end, "the line ends too early")
                .label(format!("expected {}", expectation(&expected, within.end())))
        }
    }
}

/// Names a character that starts no token, which is often one that an editor put in.
pub(crate) fn stray_character(text: &[u8], at: usize) -> Fault {
    let (character, length) = bstr::decode_utf8(&text[at..]);
    let place = Extent::new(at, at + length);
    match character {
        Some('"') => codes::SYNTAX.at(place, "this string is never closed"),
        Some('\\') => codes::SYNTAX
            .at(place, "stray `\\`")
            .help("no enclosing macro has a parameter of that name"),
        Some(ascii) if ascii.is_ascii_graphic() => {
            codes::SYNTAX.at(place, format!("unexpected `{ascii}`"))
        }
        Some(other) => codes::SYNTAX
            .at(
                place,
                format!("unexpected character U+{:04X}", u32::from(other)),
            )
            .help("outside comments and strings, use plain ASCII spaces, quotes and signs"),
        None => codes::SYNTAX.at(
            place,
            format!(
                "unexpected byte `{}` outside a comment",
                shown(&text[place])
            ),
        ),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn the_shortcut_agrees_with_the_grammar(text in "(0[xXb]?)?[0-9a-fA-F]{0,17}[uUlL]{0,2}|[a-zA-Z_.$][a-z0-9_.$?@+ ]{0,6}") {
            let all = Extent::new(0, text.len());
            let (mut quick, mut full) = (Operands::default(), Operands::default());
            let quick_result = quick.parse(Shape::Expression, text.as_bytes(), all);
            let full_result = full.parse_with_grammar(Shape::Expression, text.as_bytes(), all);
            prop_assert_eq!(quick_result.is_ok(), full_result.is_ok());
            prop_assert_eq!(quick, full);
        }
    }
}
