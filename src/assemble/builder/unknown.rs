//! Going on past a value that depends on the size of code.

use super::{Builder, Evaluated};
use crate::assemble::contents::{Definition, Unresolved, is_temporary};
use crate::assemble::interrupt::Handled;
use crate::diagnostic::{Finding, Severity, codes};
use crate::expand::{Effect, Operand};
use crate::source::Span;
use crate::spec::Field;

/// What a run does about such a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unknowns {
    /// It is an error, which tells a caller that has a toolchain to measure the code.
    Refuse,
    /// The same, but a field that is only a hint is left at 0, with a warning.
    LeaveHints,
    /// It is marked, and the run goes on. The sections are then of no use.
    Mark,
}

impl Builder<'_> {
    /// The value of an expression that is needed at once, unless the run goes on without it.
    pub fn number_if_known(&mut self, expression: Operand<'_>) -> Handled<Option<i64>> {
        match self.evaluate(expression)? {
            Evaluated::Now(number) => Ok(Some(number)),
            Evaluated::Later(_, reason) => self.go_on_without(expression, reason).map(|()| None),
        }
    }

    pub fn go_on_without(&mut self, expression: Operand<'_>, reason: Unresolved) -> Handled {
        if reason != Unresolved::CodeSize || self.unknowns != Unknowns::Mark {
            return Err(self.needed_now(expression, reason).into());
        }
        expression.text.report(unknown_value(expression.at));
        Ok(())
    }

    pub fn may_leave_unknown(&self, field: &Field) -> bool {
        match self.unknowns {
            Unknowns::Refuse => false,
            Unknowns::LeaveHints => field.hint,
            Unknowns::Mark => true,
        }
    }

    /// Compilers give each kernel such a hint, so it is worth a word only where bytes are written.
    pub fn report_unknown_field(&mut self, field: &Field, at: Span) {
        if self.unknowns != Unknowns::Mark {
            let finding = self.never_known(at, Unresolved::CodeSize);
            let help = "it is left at 0, which only costs speed; `kdasm build` fills it in";
            self.log
                .record(finding.severity(Severity::Warning).help(help));
        } else if !field.hint {
            self.log.record(unknown_value(at));
        }
    }

    /// Forgets what a statement may have changed.
    pub fn pass_over(&mut self, effect: Effect<'_>) -> Handled {
        match effect {
            Effect::Bytes(unit) => self.sections.skip_unknown(unit),
            Effect::Value(name) => self.forget(name)?,
            Effect::Label(name) if name.spelling().iter().all(u8::is_ascii_digit) => {
                let id = self.symbols.define_numbered(name.spelling());
                self.symbols.define(id, Definition::Unknown);
            }
            Effect::Label(name) => {
                self.forget(name)?;
                if !is_temporary(name.spelling()) {
                    self.log.note_missing_text();
                }
            }
            Effect::Anything => {
                self.sections.skip_unknown(1);
                self.log.note_missing_text();
            }
        }
        Ok(())
    }

    fn forget(&mut self, name: Operand<'_>) -> Handled {
        // A name may still hold the parameter of an `.irp` that was not expanded.
        let Ok(id) = self.declare(name) else {
            return Ok(());
        };
        self.use_symbol(id)?;
        if self.symbols.location(id).is_none() {
            self.symbols.define(id, Definition::Unknown);
        }
        Ok(())
    }
}

pub(super) fn unknown_value<Place>(place: Place) -> Box<Finding<Place>> {
    codes::DEPENDS_ON_CODE
        .at(
            place,
            "this value is unknown, as it depends on the size of instructions",
        )
        .severity(Severity::Note)
        .help("what follows from it is left out; the object that `kdasm build` writes has it")
}
