//! From bytes to statements and operands. Nothing here knows a symbol's value or a target.
//!
//! [`line`] cuts the text into lines, [`statement`] says how a line starts, and [`operands`] runs
//! the grammar on the rest.

mod depth;
pub(crate) mod expression;
pub(crate) mod instruction;
pub(crate) mod line;
pub(crate) mod literal;
mod mistakes;
pub(crate) mod operands;
pub(crate) mod outline;
mod plan;
pub(crate) mod preprocessor;
pub(crate) mod registers;
mod scan;
pub(crate) mod statement;
pub(crate) mod token;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unreachable_pub, unused)]
    grammar,
    "/operands.rs"
);

use crate::diagnostic::{Finding, codes};
use crate::limits;
use crate::source::Source;

pub(crate) fn is_utf16(text: &[u8]) -> bool {
    matches!(
        text,
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, 1..=127, 0, ..] | [1..=127, 0, 1..=127, 0, ..]
    )
}

/// Refuses a file that cannot be assembly source, which starts at `start` in the source map.
pub(crate) fn require_text(source: &Source, start: usize) -> Result<(), Box<Finding>> {
    match source.text() {
        text if start + text.len() > limits::SOURCE_BYTES.most => {
            Err(codes::LIMIT.about(limits::SOURCE_BYTES.to_string()))
        }
        text if is_utf16(text) => Err(codes::ENCODING
            .about("the file is UTF-16")
            .help("save it as UTF-8")),
        [0x7f, b'E', b'L', b'F', ..] => Err(codes::ENCODING
            .about("the file is a binary, not source")
            .help("`kdasm dump` reads binaries")),
        _ => Ok(()),
    }
}
