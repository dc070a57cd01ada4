//! A bound on how deep the parser recurses, kept as its tokens go in.

use super::token::Token;
use crate::limits;

/// No more binary operators than this can wait for their right operand in one bracket.
const PRECEDENCE_LEVELS: u8 = 6;

/// Counts the open brackets, and the operators and commas that wait for their next operand.
pub(super) struct Depth {
    /// For each open bracket, the binary and unary operators before it.
    open: [(u8, u8); limits::EXPRESSION_NESTING.most + 1],
    brackets: usize,
    binary: u8,
    unary: u8,
    follows_operand: bool,
    total: usize,
}

impl Default for Depth {
    fn default() -> Self {
        let open = [(0, 0); limits::EXPRESSION_NESTING.most + 1];
        Self {
            open,
            brackets: 0,
            binary: 0,
            unary: 0,
            follows_operand: false,
            total: 0,
        }
    }
}

impl Depth {
    /// The depth once `token` is read. The caller stops as soon as it is past the limit.
    pub fn after(&mut self, token: Token) -> usize {
        match token.nesting() {
            1 => {
                self.open[self.brackets] = (self.binary, self.unary);
                self.total += 1 + usize::from(self.binary + self.unary);
                (self.brackets, self.binary, self.unary) = (self.brackets + 1, 0, 0);
            }
            -1 if self.brackets > 0 => {
                self.brackets -= 1;
                let (binary, unary) = self.open[self.brackets];
                self.total -= 1 + usize::from(binary + unary);
                (self.binary, self.unary) = (binary, 0);
            }
            _ if token == Token::Comma => {
                (self.binary, self.unary) = (u8::from(self.brackets > 0), 0)
            }
            _ if !token.is_operator() => self.unary = 0,
            _ if self.follows_operand => self.binary = PRECEDENCE_LEVELS.min(self.binary + 1),
            _ => self.unary += 1,
        }
        self.follows_operand = token.ends_operand();
        self.total + usize::from(self.binary + self.unary)
    }
}
