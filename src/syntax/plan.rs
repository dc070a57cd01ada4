//! Runs the grammar on the kinds of a statement's tokens.
//!
//! The result names tokens by number, so it serves every statement whose tokens are of the same
//! kinds. That is how a macro's body is parsed once, whatever its arguments are.

use lalrpop_util::ParseError;

use super::depth::Depth;
use super::expression::{Binary, Unary};
use super::grammar::StatementParser;
use super::operands::Form;
use super::token::Token;
use crate::limits;

/// How to make operands of a sequence of tokens.
#[derive(Default)]
pub(crate) struct Plan {
    steps: Vec<Step>,
}

/// A term of an expression, in postfix order, or the end of an operand.
#[derive(Clone, Copy)]
pub(crate) enum Step {
    Number(u32),
    Symbol(u32),
    Unary(Unary),
    Binary(Binary),
    /// The function's name, and how many arguments it gets.
    Call(u32, u32),
    /// Its first token, and the one after its last.
    Operand(Form, u32, u32),
}

/// The token at which an expression nests past the limit.
pub(crate) struct TooDeep(pub u32);

pub(super) type Refusal = ParseError<u32, Token, TooDeep>;

impl Plan {
    /// With a refusal, the plan covers the tokens before it.
    pub(super) fn of(kinds: &[Token]) -> (Self, Option<Refusal>) {
        let mut depth = Depth::default();
        let numbered = (0..).zip(kinds).map(|(number, &kind)| {
            if depth.after(kind) > limits::EXPRESSION_NESTING.most {
                return Err(TooDeep(number));
            }
            Ok((number, kind, number + 1))
        });
        let mut plan = Self::default();
        let refusal = StatementParser::new().parse(&mut plan, numbered).err();
        (plan, refusal)
    }

    pub(super) fn steps(&self) -> &[Step] {
        &self.steps
    }

    pub(super) fn step(&mut self, step: Step) {
        self.steps.push(step);
    }

    pub(super) fn operand(&mut self, form: Form, first: u32, end: u32) {
        self.steps.push(Step::Operand(form, first, end));
    }
}
