//! The arguments whose places in the kernarg segment are known.

use std::fmt;

use crate::model::{Argument, KernelMetadata};
use crate::source::Span;
use crate::spec::Key;
use crate::text::shown;

/// The bytes of one argument. It displays as the argument's name, or else its position.
#[derive(Clone, Copy)]
pub(super) struct Slot<'a> {
    pub argument: Argument<'a>,
    pub offset: u64,
    pub size: u64,
}

pub(super) fn slots(kernel: KernelMetadata<'_>) -> impl Iterator<Item = Slot<'_>> {
    kernel.arguments().filter_map(|argument| {
        Some(Slot {
            argument,
            offset: argument.offset()?,
            size: argument.size()?,
        })
    })
}

impl Slot<'_> {
    pub fn end(&self) -> u64 {
        self.offset.saturating_add(self.size)
    }

    /// Where the source gives its offset.
    pub fn place(&self) -> Option<Span> {
        self.argument.map.place(Key::ARG_OFFSET)
    }

    /// The label for that place.
    pub fn bytes(&self) -> String {
        format!("bytes {} to {}", self.offset, self.end().saturating_sub(1))
    }
}

impl fmt::Display for Slot<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.argument.name() {
            Some(name) => write!(f, "argument `{}`", shown(name)),
            None => write!(f, "argument {}", self.argument.index + 1),
        }
    }
}
