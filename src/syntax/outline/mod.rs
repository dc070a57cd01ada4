//! The structure of source as written: which lines open and close blocks.
//!
//! [`Body::find`] skips to the end of one block, as the assembler does before it expands it.
//! [`Outline`] reads a whole file, for the tools that expand nothing.

mod body;
mod walk;

pub(crate) use body::Body;
pub(crate) use walk::{Item, Outline, Role};

use crate::spec::{Action, Directive};

/// What stands between an opening directive and its closing one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Block {
    Macro,
    Repetition,
    Conditional,
    Header,
    Descriptor,
    FunctionInfo,
    Metadata,
}

impl Block {
    pub fn opened_by(directive: &Directive) -> Option<Self> {
        match directive.action {
            Action::Macro => Some(Self::Macro),
            Action::Repeat(_) => Some(Self::Repetition),
            Action::If(_) => Some(Self::Conditional),
            Action::Header => Some(Self::Header),
            Action::Descriptor => Some(Self::Descriptor),
            Action::FunctionInfo => Some(Self::FunctionInfo),
            Action::Metadata(_) => Some(Self::Metadata),
            _ => None,
        }
    }

    /// The `.end_` words of the other blocks are no directives: each belongs to its opener.
    pub fn closed_by(directive: &Directive) -> Option<Self> {
        match directive.action {
            Action::EndMacro => Some(Self::Macro),
            Action::EndRepeat => Some(Self::Repetition),
            Action::EndIf => Some(Self::Conditional),
            _ => None,
        }
    }

    /// Whether its lines are only text until they are expanded.
    pub fn is_template(self) -> bool {
        matches!(self, Self::Macro | Self::Repetition)
    }

    pub fn has_fields(self) -> bool {
        matches!(self, Self::Header | Self::Descriptor | Self::FunctionInfo)
    }
}
