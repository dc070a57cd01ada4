//! Gives each statement its margin.

use super::style::Style;
use super::{DEEPEST_LEVEL, FLUSH_HABIT, Kind, Row, Run};
use crate::format::habits::HABIT;

/// This many lines show that whole levels were meant. Any other offset takes a habit.
const LINES_FOR_A_LEVEL: usize = 2;

/// A label or comment gets the margin that a directive would have in its place.
pub(super) fn place(rows: &mut [Row], runs: &[Run], style: Style) {
    let deepest = DEEPEST_LEVEL * style.step.max(style.body);
    for number in 0..rows.len() {
        let row = &rows[number];
        let run = row.run.map(|index| &runs[index as usize]);
        let mut margin = match row.opener_in(rows) {
            Some(opener) => margin_inside(row, run, opener, style),
            None => margin_outside(row, run, style),
        };
        if style.follows_file && run.is_some_and(|run| hangs(run, margin)) {
            margin -= 1;
        }
        rows[number].margin = margin.min(deepest);
    }
}

fn margin_inside(row: &Row, run: Option<&Run>, opener: &Row, style: Style) -> u16 {
    if row.kind == Kind::Closer {
        return opener.margin;
    }
    if opener.has_fields {
        return opener.margin + style.step;
    }
    if let Some(run) = run {
        if run.is_flush_body() && style.keeps_flush_bodies {
            return opener.margin;
        }
        let offset = run.written.saturating_sub(opener.margin);
        if !opener.has_moved() && offset > 0 && is_chosen_offset(offset, run, style) {
            return run.written;
        }
    }
    opener.margin + style.body
}

fn margin_outside(row: &Row, run: Option<&Run>, style: Style) -> u16 {
    if let Some(run) = run {
        if is_chosen_outside(run, style) {
            return run.written;
        }
        // What was indented along with a kernel's instructions is part of the kernel.
        if run.written > 0 && run.is_in_kernel {
            return style.code;
        }
    }
    if row.kind == Kind::Code {
        style.code
    } else {
        0
    }
}

fn is_chosen_outside(run: &Run, style: Style) -> bool {
    if run.written > 0 {
        let must_be_flush = run.is_in_kernel && style.flush_instructions == Some(true);
        return !must_be_flush && is_chosen_offset(run.written, run, style);
    }
    // Macros that declare or assert something are written where directives are.
    if !run.has_instruction {
        return true;
    }
    style.flush_instructions.is_none() && run.code_lines >= FLUSH_HABIT
}

fn is_chosen_offset(offset: u16, run: &Run, style: Style) -> bool {
    let needed = if style.is_level(offset) {
        LINES_FOR_A_LEVEL
    } else {
        HABIT
    };
    style.follows_file && run.lines() - run.stray_closers >= needed
}

/// A macro such as `_v_add_u32` is often set one column out, to line up with the instructions.
fn hangs(run: &Run, margin: u16) -> bool {
    // Another statement at the same margin shows that the margin has another reason.
    run.underscore_lines == run.lines() && run.written + 1 == margin
}
