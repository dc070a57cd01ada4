//! Converts between margins and the tabs and spaces that make them.

use super::Row;
use crate::format::habits::HABIT;

pub(super) const TAB_MARGIN: u16 = 4;

/// A wider margin is not kept.
const WIDEST_MARGIN: u16 = 1024;

/// The blanks that a line starts with.
#[derive(Clone, Copy, Default, PartialEq)]
pub(in crate::format) struct Blanks {
    pub tabs: u16,
    pub spaces: u16,
}

impl Blanks {
    pub(super) fn for_margin(margin: u16, uses_tabs: bool) -> Self {
        let tabs = if uses_tabs { margin / TAB_MARGIN } else { 0 };
        Self {
            tabs,
            spaces: margin - tabs * TAB_MARGIN,
        }
    }
}

#[inline]
pub(super) fn written_margin(blanks: &[u8]) -> Option<u16> {
    let mut margin = 0u16;
    for &blank in blanks {
        margin += 1;
        if blank == b'\t' {
            margin = margin.next_multiple_of(TAB_MARGIN);
        }
        if margin > WIDEST_MARGIN {
            return None;
        }
    }
    Some(margin)
}

/// Only the statements that stay in place count, so that formatting cannot change the answer.
pub(super) fn has_mostly_tabs(rows: &[Row]) -> bool {
    let mut with_tab = 0;
    let mut with_spaces = 0;
    for row in rows {
        if !row.is_statement() || row.has_moved() || row.margin < TAB_MARGIN {
            continue;
        }
        if row.starts_with_tab {
            with_tab += 1;
        } else {
            with_spaces += 1;
        }
    }
    with_tab >= HABIT && with_tab > with_spaces
}
