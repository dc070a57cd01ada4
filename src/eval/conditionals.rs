//! `.if` and its relatives.

use super::Evaluator;
use super::dispatch::Call;
use crate::diagnostic::{Fault, codes};
use crate::spec::{Action, Test};
use crate::syntax::literal;
use crate::syntax::statement::symbol_name;
use crate::syntax::token::{Token, tokens};
use crate::text::shown;

impl Evaluator<'_> {
    pub(super) fn conditional(&mut self, call: Call<'_>) -> Result<(), Fault> {
        let is_balanced = match call.directive.action {
            Action::If(test) => {
                let holds = if self.conditions.is_skipping() {
                    None
                } else {
                    self.test(call, test)
                };
                self.conditions.open(self.origin().locate(call.word), holds);
                true
            }
            Action::ElseIf => {
                let holds = if self.conditions.is_searching() {
                    self.test(call, Test::Sign(i64::ne))
                } else {
                    None
                };
                self.conditions.branch(holds, false)
            }
            Action::Else => self.conditions.branch(Some(true), true),
            _ => self.conditions.close().is_some(),
        };
        if !is_balanced {
            return Err(codes::UNBALANCED.at(
                call.word,
                format!("`{}` has no open `.if`", shown(&call.text[call.word])),
            ));
        }
        // `.else if x` must not pass for `.else`.
        let has_surplus = matches!(call.directive.action, Action::Else | Action::EndIf)
            && !call.operands.is_empty();
        if has_surplus {
            self.parse(call)
        } else {
            Ok(())
        }
    }

    /// A faulty test is reported and has no answer, so that neither branch adds more errors.
    fn test(&mut self, call: Call<'_>, test: Test) -> Option<bool> {
        let answer = self.parse(call).and_then(|()| self.answer(call, test));
        answer
            .map_err(|fault| {
                self.report(fault);
                self.has_missing_text = true;
            })
            .ok()
    }

    fn answer(&mut self, call: Call<'_>, test: Test) -> Result<bool, Fault> {
        let Call { text, operands, .. } = call;
        let spelling = |index: usize| {
            self.operands
                .list
                .get(index)
                .map_or(&[][..], |operand| &text[operand.at])
        };
        Ok(match test {
            Test::Sign(compare) => compare(&self.number(text, 0)?, &0),
            Test::Defined(wanted) => {
                self.symbols
                    .is_defined(&symbol_name(spelling(0)), self.setup.target.processor)
                    == wanted
            }
            Test::Blank(wanted) => operands.is_empty() == wanted,
            Test::SameString(wanted) => {
                (literal::contents(spelling(0)) == literal::contents(spelling(1))) == wanted
            }
            Test::SameText(wanted) => {
                let comma = tokens(text, operands).find(|(token, _)| *token == Token::Comma);
                let (_, comma) = comma.ok_or_else(|| {
                    codes::SYNTAX.at(
                        call.extent(),
                        "expected two texts with a comma between them",
                    )
                })?;
                (text[operands.start()..comma.start()].trim_ascii()
                    == text[comma.end()..operands.end()].trim_ascii())
                    == wanted
            }
        })
    }
}
