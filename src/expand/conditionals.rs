//! `.if` and its relatives.

use super::{Call, Consumer, Interrupt, Log, Parsed};
use crate::diagnostic::{Mistake, codes};
use crate::source::Extent;
use crate::spec::{Action, Sign, Test};
use crate::syntax::operands::Operands;
use crate::syntax::token::{Token, tokens};

/// The open `.if`s, outermost first.
#[derive(Default)]
pub(super) struct Conditionals {
    open: Vec<Conditional>,
    buffer: Operands,
}

struct Conditional {
    /// In the source map.
    written: Extent,
    state: State,
    has_else: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Running,
    /// No branch has been taken yet.
    Searching,
    /// A branch was taken, the test was faulty, or an outer condition is false.
    Done,
    /// The test has no known value, so any branch may be the one that is taken.
    Uncertain,
    /// Not a conditional, but the body of a repetition whose count is unknown.
    Uncounted,
}

/// Whether the directive is looked at even in a branch that is not taken.
pub(super) fn is_conditional(action: Action) -> bool {
    matches!(
        action,
        Action::If(_) | Action::ElseIf | Action::Else | Action::EndIf
    )
}

impl Conditionals {
    #[inline]
    pub fn is_skipping(&self) -> bool {
        self.state().is_some_and(|state| state != State::Running)
    }

    /// Whether the statements that are skipped may run all the same.
    pub fn is_uncertain(&self) -> bool {
        matches!(self.state(), Some(State::Uncertain | State::Uncounted))
    }

    /// Whether they do run, only not a known number of times.
    pub fn is_uncounted(&self) -> bool {
        self.state() == Some(State::Uncounted)
    }

    pub fn open_uncounted(&mut self, call: Call<'_>) {
        self.push(call, State::Uncounted);
    }

    fn state(&self) -> Option<State> {
        self.open.last().map(|conditional| conditional.state)
    }

    pub fn run<C: Consumer>(
        &mut self,
        call: Call<'_>,
        consumer: &mut C,
    ) -> Result<(), Interrupt<C::Stop>> {
        match call.directive.action {
            Action::If(_) if self.is_uncertain() => self.push(call, State::Uncertain),
            Action::If(_) if self.is_skipping() => self.open_skipped(call),
            Action::If(test) => {
                let state = self.test(call, test, consumer)?;
                self.push(call, state);
            }
            Action::ElseIf => {
                let state = match self.state() {
                    Some(State::Searching) => {
                        self.test(call, Test::Sign(Sign::NotZero), consumer)?
                    }
                    Some(State::Uncertain) => State::Uncertain,
                    _ => State::Done,
                };
                self.innermost(call)?.state = state;
            }
            Action::Else => {
                let conditional = self.innermost(call)?;
                conditional.has_else = true;
                conditional.state = match conditional.state {
                    State::Searching => State::Running,
                    State::Uncertain => State::Uncertain,
                    _ => State::Done,
                };
                self.require_no_operands(call)?;
            }
            _ => {
                self.open.pop().ok_or_else(|| unbalanced(call))?;
                self.require_no_operands(call)?;
            }
        }
        Ok(())
    }

    /// Opens a conditional of which no branch is taken.
    pub fn open_skipped(&mut self, call: Call<'_>) {
        self.push(call, State::Done);
    }

    fn push(&mut self, call: Call<'_>, state: State) {
        self.open.push(Conditional {
            written: call.text.locate(call.word),
            state,
            has_else: false,
        });
    }

    /// The conditional that `call` starts another branch of.
    fn innermost(&mut self, call: Call<'_>) -> Result<&mut Conditional, Mistake> {
        match self.open.last_mut() {
            Some(conditional) if !conditional.has_else => Ok(conditional),
            _ => Err(unbalanced(call)),
        }
    }

    /// `.else if x` must not pass for `.else`.
    fn require_no_operands(&mut self, call: Call<'_>) -> Result<(), Mistake> {
        if !call.operands.is_empty() {
            call.parse(&mut self.buffer)?;
        }
        Ok(())
    }

    /// A faulty test is reported here and takes neither branch, so that they add no more errors.
    fn test<C: Consumer>(
        &mut self,
        call: Call<'_>,
        test: Test,
        consumer: &mut C,
    ) -> Result<State, Interrupt<C::Stop>> {
        let answer = match call.parse(&mut self.buffer) {
            Ok(operands) => answer(operands, test, consumer),
            Err(mistake) => Err(mistake.into()),
        };
        match answer {
            Ok(Some(true)) => Ok(State::Running),
            Ok(Some(false)) => Ok(State::Searching),
            Ok(None) => Ok(State::Uncertain),
            Err(Interrupt::Mistake(mistake)) => {
                call.text.report(mistake);
                call.text.log.note_missing_text();
                Ok(State::Done)
            }
            Err(stop) => Err(stop),
        }
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// Forgets the conditionals inside a body that is left early.
    pub fn unwind_to(&mut self, depth: usize) {
        self.open.truncate(depth);
    }

    pub fn report_unclosed(&self, log: &Log) {
        for conditional in self.open.iter().rev() {
            let finding =
                codes::UNBALANCED.at(conditional.written.into(), "this `.if` is never closed");
            log.record(finding.help("end it with `.endif`"));
        }
    }
}

fn unbalanced(call: Call<'_>) -> Mistake {
    codes::UNBALANCED.at(call.word, format!("`{}` has no open `.if`", call.name()))
}

fn answer<C: Consumer>(
    operands: Parsed<'_>,
    test: Test,
    consumer: &mut C,
) -> Result<Option<bool>, Interrupt<C::Stop>> {
    Ok(Some(match test {
        Test::Sign(sign) => match consumer.number_if_known(operands.get(0))? {
            Some(number) => sign.holds_for(number),
            None => return Ok(None),
        },
        Test::Defined(wanted) => consumer.is_defined(operands.get(0)) == wanted,
        Test::Blank(wanted) => operands.call.operands.is_empty() == wanted,
        Test::SameText(wanted) => are_same_texts(operands.call)? == wanted,
        Test::SameString(wanted) => {
            let are_same = operands.get(0).contents() == operands.get(1).contents();
            are_same == wanted
        }
    }))
}

fn are_same_texts(call: Call<'_>) -> Result<bool, Mistake> {
    let Call { text, operands, .. } = call;
    let comma = tokens(text.bytes, operands).find(|(token, _)| *token == Token::Comma);
    let Some((_, comma)) = comma else {
        return Err(codes::SYNTAX.at(
            call.extent(),
            "expected two texts with a comma between them",
        ));
    };
    let left = &text.bytes[operands.start()..comma.start()];
    // A comment before the second text is no part of it.
    let first = tokens(text.bytes, Extent::new(comma.end(), operands.end())).next();
    let right = &text.bytes[first.map_or(operands.end(), |(_, at)| at.start())..operands.end()];
    Ok(left.trim_ascii() == right.trim_ascii())
}
