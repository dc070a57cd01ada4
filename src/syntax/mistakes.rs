//! Says what is wrong with operands that the grammar refuses.

use lalrpop_util::ParseError;

use super::plan::{Refusal, TooDeep};
use super::token::Token;
use crate::diagnostic::{Mistake, codes};
use crate::limits;
use crate::source::Extent;
use crate::spec::Shape;
use crate::text::shown;

/// A token as the grammar names it and as a message does, the most telling first.
const EXPECTATIONS: [(&str, &str); 7] = [
    ("~", "a value"),
    (")", "`)`"),
    ("]", "`]`"),
    ("=", "`=`"),
    (",", "`,`"),
    ("name", "a name"),
    ("string", "a string"),
];

/// `text` ends where the operands do. `places` has the place of each of the `kinds`.
pub(super) fn describe(
    refusal: Refusal,
    text: &[u8],
    kinds: &[Token],
    places: &[Extent],
) -> Mistake {
    let unexpected = |number: u32| {
        let place = places[number as usize];
        codes::SYNTAX.at(place, format!("unexpected `{}`", shown(&text[place])))
    };
    match refusal {
        ParseError::User {
            error: TooDeep(number),
        } => limits::EXPRESSION_NESTING.exceeded_at(places[number as usize]),
        ParseError::UnrecognizedToken {
            token: (number, Token::Invalid, _),
            ..
        }
        | ParseError::InvalidToken { location: number } => {
            stray_character(text, places[number as usize].start())
        }
        ParseError::UnrecognizedToken {
            token: (number, ..),
            expected,
        } => unexpected(number).label(expectation(&expected, &kinds[..number as usize])),
        ParseError::ExtraToken {
            token: (number, ..),
        } => unexpected(number),
        ParseError::UnrecognizedEof { expected, .. } => codes::SYNTAX
            .at(
                Extent::new(text.len(), text.len()),
                "the line ends too early",
            )
            .label(expectation(&expected, kinds)),
    }
}

/// The parser's states are shared, so it lists closers and commas that cannot follow `before`.
fn expectation(expected: &[String], before: &[Token]) -> String {
    let is_in_brackets = before.iter().map(|token| token.nesting()).sum::<isize>() > 0;
    let is_lone_expression = before.first() == Some(&Token::Start(Shape::Expression));
    let can_follow = |token: &str| match token {
        ")" | "]" if !is_in_brackets => false,
        "," if is_lone_expression => false,
        _ => expected.iter().any(|name| name.trim_matches('"') == token),
    };
    match EXPECTATIONS
        .into_iter()
        .find(|(token, _)| can_follow(token))
    {
        Some((_, words)) => format!("expected {words}"),
        None => "expected the end of the line".to_owned(),
    }
}

/// Names a character that starts no token, which is often one that an editor put in.
pub(crate) fn stray_character(text: &[u8], at: usize) -> Mistake {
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
