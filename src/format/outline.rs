//! Follows the blocks that statements open and close, to say what each is and how far in it goes.

use crate::source::Extent;
use crate::spec::{Action, Directive, Schema};
use crate::syntax::statement::{Statement, name_length};

/// Deeper blocks are not indented further, so that the output grows in step with the input.
const DEEPEST_LEVEL: usize = 24;

#[derive(Clone, Copy)]
pub(super) enum Role {
    /// A line with no code.
    Comment,
    /// Nothing follows the labels.
    Labels,
    Assignment,
    Directive(&'static Directive),
    HeaderEntry,
    DescriptorEntry,
    /// The `.end_` directive of a kernel or metadata block.
    Closer,
    /// An instruction or a macro call, or something unreadable.
    Call,
    /// Metadata, or what follows the `.end` of the file.
    Foreign,
}

pub(super) struct Place {
    pub role: Role,
    pub level: usize,
    /// The code after any labels.
    pub code: Extent,
    pub statement: Statement,
    /// Whether a macro or repetition will substitute in it.
    pub is_in_body: bool,
}

#[derive(Default)]
pub(super) struct Outline {
    /// The directives whose blocks are open, innermost last.
    open: Vec<&'static Directive>,
    bodies: usize,
    /// The blanks before a metadata block's closer are part of its text. Whether that shows.
    closer_is_content: bool,
    has_ended: bool,
}

impl Outline {
    pub fn place(&mut self, text: &[u8], whole: Extent) -> Place {
        let (mut code, mut statement) = (whole, Statement::read_unexpanded(text, whole));
        let is_in_body = self.bodies > 0;
        let (role, level) = match self.open.last().copied() {
            _ if self.has_ended => (Role::Foreign, 0),
            Some(
                block @ Directive {
                    action: Action::Metadata(_),
                    ..
                },
            ) => self.metadata(block, &text[code]),
            _ if code.is_empty() => (Role::Comment, self.open.len()),
            _ => {
                let label_level = self.code_level() - 1;
                while let Statement::Label { rest, .. } = statement {
                    (code, statement) = (rest, Statement::read_unexpanded(text, rest));
                }
                let (role, level) = self.statement(text, statement);
                (role, if code == whole { level } else { label_level })
            }
        };
        Place {
            role,
            level: level.min(DEEPEST_LEVEL),
            code,
            statement,
            is_in_body,
        }
    }

    /// The level of instructions and data, which leave room for labels.
    fn code_level(&self) -> usize {
        self.open.len().max(1)
    }

    fn metadata(&mut self, block: &Directive, code: &[u8]) -> (Role, usize) {
        if &code[..name_length(code)] != block.closer.as_bytes() {
            // A block scalar that comes last takes in the blanks after it.
            self.closer_is_content |= memchr::memchr2(b'|', b'>', code).is_some();
            return (Role::Foreign, 0);
        }
        self.open.pop();
        (
            if self.closer_is_content {
                Role::Foreign
            } else {
                Role::Closer
            },
            self.open.len(),
        )
    }

    fn statement(&mut self, text: &[u8], statement: Statement) -> (Role, usize) {
        let word = statement.word(text).unwrap_or_default();
        if let Some(directive) = Directive::find(word) {
            return (Role::Directive(directive), self.directive(directive));
        }
        if let Some(block) = Directive::closed_by(word) {
            self.open.pop_if(|open| open.closer == block.closer);
            return (Role::Closer, self.open.len());
        }
        match (statement, self.open.last().map(|block| block.action)) {
            (Statement::Empty, _) => (Role::Labels, 0),
            (Statement::Assignment { .. }, Some(Action::Header)) => {
                (Role::HeaderEntry, self.open.len())
            }
            (Statement::Command { .. }, Some(Action::Descriptor)) => {
                (Role::DescriptorEntry, self.open.len())
            }
            (Statement::Assignment { .. }, _) => (Role::Assignment, self.open.len()),
            _ => (Role::Call, self.code_level()),
        }
    }

    /// Opens or closes the directive's block, and gives the directive's own level.
    fn directive(&mut self, directive: &'static Directive) -> usize {
        match directive.action {
            Action::Data(_) => return self.code_level(),
            Action::Else | Action::ElseIf => {
                let is_in_conditional = self.open.last().is_some_and(|block| is_conditional(block));
                return self.open.len() - usize::from(is_in_conditional);
            }
            Action::EndIf => {
                self.open
                    .pop_if(|block| matches!(block.action, Action::Header | Action::Descriptor));
                self.open.pop_if(|block| is_conditional(block));
            }
            // The end of a body also ends whatever the body left open.
            Action::EndMacro | Action::EndRepeat if self.bodies > 0 => {
                self.open.truncate(
                    self.open
                        .iter()
                        .rposition(|block| has_body(block))
                        .unwrap_or(0),
                );
                self.bodies -= 1;
            }
            Action::End => self.has_ended = self.open.is_empty(),
            Action::Metadata(schema) => {
                self.closer_is_content = matches!(schema, Schema::Runtime | Schema::CodeObject);
            }
            _ => {}
        }
        let level = self.open.len();
        if !directive.closer.is_empty() {
            self.bodies += usize::from(has_body(directive));
            self.open.push(directive);
        }
        level
    }
}

fn is_conditional(directive: &Directive) -> bool {
    matches!(directive.action, Action::If(_))
}

fn has_body(directive: &Directive) -> bool {
    matches!(directive.action, Action::Macro | Action::Repeat(_))
}
