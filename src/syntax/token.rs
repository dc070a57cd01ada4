//! The tokens of operands. A token is only a kind: its text stays in the source.

use std::hash::{Hash, Hasher};

use logos::Logos;

use crate::source::Extent;
use crate::spec::Shape;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(utf8 = false)]
#[logos(skip r"[ \t]+")]
#[logos(skip r"(?-u)/\*([^*]|\*+[^*/])*\*+/")]
pub(crate) enum Token {
    #[regex(r"[A-Za-z_.$][A-Za-z0-9_.$?@]*")]
    Name,
    /// Anything that starts like a number or is a character; `literal` says whether it is one.
    #[regex(r"[0-9][0-9A-Za-z_]*")]
    #[regex(r"([0-9]+\.[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?", priority = 10)]
    #[regex(r"[0-9]+[eE][+-][0-9]+")]
    #[regex(r"0[xX][0-9A-Fa-f]*(\.[0-9A-Fa-f]*[pP][+-]?|[pP][+-])[0-9]+")]
    #[regex(r"(?-u)'([^\\]|\\[^\n])'")]
    Number,
    #[regex(r#"(?-u)"([^"\\]|\\[^\n])*""#)]
    String,
    #[token("(")]
    OpenParenthesis,
    #[token(")")]
    CloseParenthesis,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token(",")]
    Comma,
    #[token(":")]
    Colon,
    #[token("=")]
    Assign,
    #[token("@")]
    At,
    #[token("#")]
    Hash,
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("*")]
    Star,
    #[token("/")]
    Slash,
    #[token("%")]
    Percent,
    #[token("~")]
    Tilde,
    #[token("!")]
    Bang,
    #[token("^")]
    Caret,
    #[token("&")]
    Ampersand,
    #[token("|")]
    Bar,
    #[token("&&")]
    AndAnd,
    #[token("||")]
    OrOr,
    #[token("<<")]
    ShiftLeft,
    #[token(">>")]
    ShiftRight,
    #[token("==")]
    Equal,
    #[token("!=")]
    #[token("<>")]
    NotEqual,
    #[token("<")]
    Less,
    #[token("<=")]
    LessOrEqual,
    #[token(">")]
    Greater,
    #[token(">=")]
    GreaterOrEqual,
    /// Bytes that start no token.
    Invalid,
    /// Selects a rule of the grammar.
    Start(Shape),
}

const _: () = assert!(size_of::<Token>() == 1);

impl Token {
    pub fn is_operator(self) -> bool {
        use Token::*;
        matches!(
            self,
            Plus | Minus
                | Star
                | Slash
                | Percent
                | Tilde
                | Bang
                | Caret
                | Ampersand
                | Bar
                | AndAnd
                | OrOr
        ) || matches!(self, ShiftLeft | ShiftRight)
            || self.is_comparison()
    }

    pub fn is_comparison(self) -> bool {
        use Token::*;
        matches!(
            self,
            Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual
        )
    }

    /// Whether an operand can end with it, which makes an operator after it a binary one.
    pub fn ends_operand(self) -> bool {
        matches!(
            self,
            Self::Name | Self::Number | Self::String | Self::CloseParenthesis | Self::CloseBracket
        )
    }

    /// How it changes the depth of brackets.
    pub fn nesting(self) -> isize {
        match self {
            Self::OpenParenthesis | Self::OpenBracket => 1,
            Self::CloseParenthesis | Self::CloseBracket => -1,
            _ => 0,
        }
    }
}

/// The shape that `Start` holds is left out, which only makes a few more hashes alike.
impl Hash for Token {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        std::mem::discriminant(self).hash(hasher);
    }
}

pub(crate) fn tokens(text: &[u8], within: Extent) -> impl Iterator<Item = (Token, Extent)> + Clone {
    let mut lexer = Token::lexer(&text[..within.end()]);
    lexer.bump(within.start());
    std::iter::from_fn(move || {
        let token = lexer.next()?.unwrap_or(Token::Invalid);
        Some((token, Extent::new(lexer.span().start, lexer.span().end)))
    })
}
