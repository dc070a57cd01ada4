//! Finds the end of a block whose lines are not assembled where they stand.

use crate::source::Extent;
use crate::spec::{Action, Directive};
use crate::syntax::line::{Line, lines};
use crate::syntax::statement::name_length;

pub(crate) struct Body {
    /// The whole lines between the opening and the closing directive.
    pub text: Extent,
    pub closing: Line,
}

impl Body {
    /// The body of `opener` that starts at `start`, if it is closed. Macros and repetitions nest.
    pub fn find(text: &[u8], start: usize, opener: &Directive) -> Option<Self> {
        let mut depth = 0usize;
        for line in lines(text, start) {
            let code = &text[line.code];
            if !code.starts_with(b".") {
                continue;
            }
            let word = &code[..name_length(code)];
            // As in llvm-mc, only a lower-case directive opens or closes a body.
            let action = || {
                Directive::find(word)
                    .filter(|_| !word.iter().any(u8::is_ascii_uppercase))
                    .map(|row| row.action)
            };
            let (opens, closes) = match opener.action {
                Action::Macro => {
                    action().map(|a| (matches!(a, Action::Macro), matches!(a, Action::EndMacro)))
                }
                Action::Repeat(_) => action().map(|a| {
                    (
                        matches!(a, Action::Repeat(_)),
                        matches!(a, Action::EndRepeat),
                    )
                }),
                _ => Some((false, word == opener.closer.as_bytes())),
            }
            .unwrap_or_default();
            if closes && depth == 0 {
                return Some(Self {
                    text: Extent::new(start, line.start),
                    closing: line,
                });
            }
            depth = depth + usize::from(opens) - usize::from(closes);
        }
        None
    }
}
