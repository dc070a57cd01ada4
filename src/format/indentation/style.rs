//! The indentation that a file uses as a rule, or that the settings ask for.

use super::blanks::TAB_MARGIN;
use super::{FLUSH_HABIT, Run};
use crate::format::habits::HABIT;
use crate::format::{FormatOptions, Indent};

const USUAL_STEP: u16 = 4;
/// A wider offset is never taken for the file's level.
const WIDEST_STEP: usize = 8;

/// In a file that shows a style otherwise, this many lines at their openers' margins are a habit.
const FLUSH_BODY_HABIT: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Style {
    /// One level.
    pub step: u16,
    /// How much further in than its opener the body of a macro, repetition or conditional is.
    pub body: u16,
    /// The margin of instructions outside all blocks.
    pub code: u16,
    /// Whether a body that was written at its opener's margin stays there.
    pub keeps_flush_bodies: bool,
    /// Whether the settings leave the indent to the file.
    pub follows_file: bool,
    /// As in the settings.
    pub flush_instructions: Option<bool>,
}

impl Style {
    pub fn of(runs: &[Run], options: &FormatOptions) -> Self {
        let code = match (options.flush_instructions, usual_code_margin(runs)) {
            (Some(true), _) => Some(0),
            (Some(false), Some(0)) => None,
            (_, usual) => usual,
        };
        let is_flush = code == Some(0);
        let follows_file = options.indent.is_none();
        let body = if follows_file {
            usual_body_offset(runs)
        } else {
            None
        };
        let step = match (options.indent, code) {
            (Some(Indent::Spaces(width)), _) => width.into(),
            (Some(Indent::Tab), _) => TAB_MARGIN,
            (None, Some(margin @ 1..)) => margin,
            (None, _) => body.unwrap_or(USUAL_STEP),
        };
        let has_style = code.is_some() || body.is_some();
        Self {
            step,
            body: body.unwrap_or(step),
            code: if is_flush { 0 } else { step },
            keeps_flush_bodies: follows_file && has_flush_bodies(runs, has_style),
            follows_file,
            flush_instructions: options.flush_instructions,
        }
    }

    pub fn is_level(self, offset: u16) -> bool {
        offset.is_multiple_of(self.step)
    }
}

fn usual_code_margin(runs: &[Run]) -> Option<u16> {
    let mut poll = Poll::default();
    for run in runs.iter().filter(|run| run.base.is_none()) {
        poll.add(Some(run.written), run.code_lines);
    }
    poll.winner()
}

/// Among the bodies that are indented at all.
fn usual_body_offset(runs: &[Run]) -> Option<u16> {
    let mut poll = Poll::default();
    for run in runs.iter().filter(|run| !run.is_flush_body()) {
        if let Some(base) = run.base {
            poll.add(run.written.checked_sub(base), run.lines());
        }
    }
    poll.winner()
}

fn has_flush_bodies(runs: &[Run], has_style: bool) -> bool {
    let flush = runs.iter().filter(|run| run.is_flush_body());
    let needed = if has_style {
        FLUSH_BODY_HABIT
    } else {
        FLUSH_HABIT
    };
    flush.map(Run::lines).sum::<usize>() >= needed
}

/// Counts lines by their offset.
#[derive(Default)]
struct Poll {
    lines: [usize; WIDEST_STEP + 1],
    total: usize,
}

impl Poll {
    fn add(&mut self, offset: Option<u16>, lines: usize) {
        self.total += lines;
        if let Some(count) = offset.and_then(|offset| self.lines.get_mut(usize::from(offset))) {
            *count += lines;
        }
    }

    /// The offset of more than half of the lines, if they are enough for a habit.
    fn winner(&self) -> Option<u16> {
        let offset = self
            .lines
            .iter()
            .position(|&count| 2 * count > self.total)?;
        let needed = if offset == 0 { FLUSH_HABIT } else { HABIT };
        (self.lines[offset] >= needed).then_some(offset as u16)
    }
}
