//! How far in each line goes.

use crate::spec::Action;
use crate::syntax::outline::{Item, Role};

/// Deeper blocks are not indented further, so that the output grows in step with the input.
const DEEPEST_LEVEL: usize = 24;

pub(super) fn level(item: &Item) -> usize {
    let level = match item.role {
        _ if item.has_labels() => item.open_blocks.saturating_sub(1),
        // Instructions and data leave room for labels.
        Role::Call => item.depth.max(1),
        Role::Directive(row) if matches!(row.action, Action::Data(_)) => item.depth.max(1),
        _ => item.depth,
    };
    level.min(DEEPEST_LEVEL)
}
