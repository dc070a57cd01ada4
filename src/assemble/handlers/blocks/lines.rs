//! What the reading of headers and descriptors shares: the loop over the lines, and the settings.

use crate::assemble::builder::{Builder, Evaluated};
use crate::assemble::contents::{Formula, Unresolved};
use crate::assemble::interrupt::{Handled, Interrupt};
use crate::diagnostic::{Mistake, codes};
use crate::expand::{Call, Following, Operand};
use crate::model::origin::Setting;
use crate::source::{Extent, Span};
use crate::spec::{self, Action, Behaviour, Directive, Field};
use crate::syntax::operands::stray_character;
use crate::syntax::outline::Body;
use crate::syntax::statement::{Statement, leading_name, name_length};
use crate::text::{NEWER_KDASM, shown};

const CLOSER_START: &[u8] = b".end_";

/// The settings of one block so far.
#[derive(Default)]
pub(super) struct Reading {
    pub settings: Vec<Setting>,
    /// The settings, by index, whose values wait for the end of the file.
    pub waiting: Vec<(usize, Formula)>,
}

impl Reading {
    pub fn clear(&mut self) {
        self.settings.clear();
        self.waiting.clear();
    }

    #[inline(always)]
    pub fn add(
        &mut self,
        builder: &mut Builder<'_>,
        field: &'static Field,
        name: Extent,
        expression: Operand<'_>,
    ) -> Handled {
        let value = match builder.evaluate(expression)? {
            Evaluated::Now(value) => value,
            Evaluated::Later(formula, Unresolved::Undefined(_))
                if field.late && builder.setup().allows(Behaviour::LateValues) =>
            {
                self.waiting.push((self.settings.len(), formula));
                0
            }
            Evaluated::Later(formula, Unresolved::CodeSize) if builder.may_leave_unknown(field) => {
                self.waiting.push((self.settings.len(), formula));
                0
            }
            Evaluated::Later(_, reason) => {
                return Err(builder.needed_now(expression, reason).into());
            }
        };
        self.add_number(field, expression.text.span(name), expression.span(), value);
        Ok(())
    }

    #[inline(always)]
    pub fn add_number(&mut self, field: &'static Field, name: Span, expression: Span, value: i64) {
        self.settings.push(Setting {
            field,
            name,
            expression,
            value,
        });
    }
}

/// Gives `read` the code of each line up to the block's end, and returns whether none was faulty.
///
/// `code` is what follows the opening on its own line.
#[inline(always)]
pub(super) fn read_block(
    call: Call<'_>,
    mut code: Extent,
    following: &mut Following<'_>,
    mut read: impl FnMut(Extent, &Following<'_>) -> Handled,
) -> Handled<bool> {
    let (text, log) = (call.text, call.text.log);
    let closer = call.directive.closer.as_bytes();
    let mut line_start = following.position();
    let mut is_sound = true;
    let mut is_known_closed = false;
    loop {
        log.budget.spend_steps(1);
        if is_closed_by(&text[code], closer) {
            // What follows on the line is scanned again.
            log.budget.spend_scanning(code);
            following.resume_after_closer(code);
            return Ok(is_sound);
        }
        let result = if code.is_empty() {
            Ok(())
        } else {
            read(code, following)
        };
        match result {
            Ok(()) => {}
            Err(Interrupt::Mistake(mistake)) => {
                if mistake.code == codes::UNKNOWN_FIELD.name && !is_known_closed {
                    if !Body::is_closed(text.bytes, line_start, call.directive) {
                        // The block ended here, and this line is an ordinary one or the mistyped end.
                        if !text[code].starts_with(CLOSER_START) {
                            following.go_back_to(line_start);
                        }
                        break;
                    }
                    is_known_closed = true;
                }
                is_sound = false;
                text.report(mistake);
            }
            Err(stop) => return Err(stop),
        }
        if log.is_past_limit() {
            return Ok(false);
        }
        let Some(line) = following.next_line() else {
            break;
        };
        code = line.code;
        line_start = line.start;
    }
    text.report(call.never_closed());
    Ok(false)
}

#[inline(always)]
fn is_closed_by(code: &[u8], closer: &[u8]) -> bool {
    // The first test is the quick one.
    code.starts_with(CLOSER_START) && code[..name_length(code)] == *closer
}

/// For a line in a block that is none of its fields. It may be a slip for `prefix` and one of `known`.
pub(super) fn unknown_field<'n>(
    call: Call<'_>,
    code: Extent,
    following: &Following<'_>,
    prefix: &str,
    known: impl Iterator<Item = &'n str>,
) -> Mistake {
    let text = call.text;
    let name = leading_name(text.bytes, code);
    if name.is_empty() {
        return stray_character(text.bytes, code.start());
    }
    let spelling = &text[name];
    let message = format!(
        "`{}` is not a field of `{}`",
        shown(spelling),
        call.directive.name
    );
    let mistake = codes::UNKNOWN_FIELD.at(name, message);
    let action = Directive::find(spelling).map(|directive| directive.action);
    let is_statement = match Statement::read(text.bytes, code) {
        _ if action.is_some() || following.is_macro(spelling) => true,
        Statement::Label { .. } => true,
        Statement::Assignment { .. } => false,
        _ => spec::is_mnemonic(spelling),
    };
    match action {
        Some(Action::ElseIf | Action::Else | Action::EndIf) if text.log.findings().has_errors() => {
            codes::CONSEQUENCE.about("")
        }
        Some(Action::If(_)) => {
            mistake.help("set a symbol under the condition above the block, and use it here")
        }
        _ if is_statement => {
            mistake.help("only fields can stand inside the block; move this line out")
        }
        _ => {
            let typed = spelling.strip_prefix(prefix.as_bytes()).unwrap_or(spelling);
            let likely = text.log.closest(typed, known);
            let mistake = mistake.help(NEWER_KDASM);
            mistake.suggest(likely.map(|likely| format!("{prefix}{likely}")))
        }
    }
}
