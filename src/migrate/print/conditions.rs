//! The conditionals that a port adds.

use super::Line;
use crate::migrate::names::GENERATION;

pub(in crate::migrate) fn error(message: &str) -> Line {
    format!("    .error \"{message}\"").into()
}

/// Stops the assembly of a port where `test`, a whole `.if` line, holds.
pub(in crate::migrate) fn stop(test: &str, message: &str) -> Vec<Line> {
    vec![test.into(), error(message), ".endif".into()]
}

/// Opens the branch with this number, for the generations below `next` or else for the rest.
pub(in crate::migrate) fn generation_branch(index: usize, next: Option<u32>) -> Line {
    match (index, next) {
        (_, None) => ".else".into(),
        (0, Some(next)) => format!(".if {GENERATION} < {next}").into(),
        (_, Some(next)) => format!(".elseif {GENERATION} < {next}").into(),
    }
}
