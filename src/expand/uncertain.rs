//! Statements that may or may not run, because a condition or a count is unknown.

use super::{Operand, Text};
use crate::spec::{self, Action, Data, Directive};
use crate::syntax::statement::{Statement, leading_name};

const INSTRUCTION_UNIT: u64 = 4;

/// What is no longer known after such a statement.
pub(crate) enum Effect<'a> {
    /// The address, except that it has moved by a multiple of this.
    Bytes(u64),
    Value(Operand<'a>),
    Label(Operand<'a>),
    /// It may have defined a kernel, a macro or any other name.
    Anything,
}

pub(super) fn effect<'a>(text: &'a Text<'a>, statement: Statement) -> Option<Effect<'a>> {
    let (word, operands) = match statement {
        Statement::Empty | Statement::Unreadable => return None,
        Statement::Label { name, .. } => return Some(Effect::Label(Operand::name(text, name))),
        Statement::Assignment { name, .. } if &text[name] == b"." => return Some(Effect::Bytes(1)),
        Statement::Assignment { name, .. } => {
            return Some(Effect::Value(Operand::name(text, name)));
        }
        Statement::Command { word, operands } => (word, operands),
    };
    let Some(directive) = Directive::find(&text[word]) else {
        let is_instruction = spec::is_mnemonic(&text[word]);
        return Some(if is_instruction {
            Effect::Bytes(INSTRUCTION_UNIT)
        } else {
            Effect::Anything
        });
    };
    Some(match directive.action {
        Action::Message(_) | Action::Nothing | Action::Repeat(_) | Action::EndRepeat => {
            return None;
        }
        Action::Data(Data::Integers(size) | Data::Floats(size)) => Effect::Bytes(size as u64),
        Action::Data(_) | Action::Align(..) => Effect::Bytes(1),
        Action::Set | Action::SetOnce => {
            Effect::Value(Operand::name(text, leading_name(text.bytes, operands)))
        }
        _ => Effect::Anything,
    })
}
