//! Decides how far in each line goes.
//!
//! The [`reader`] notes how the lines are written, and gathers statements into runs. The [`style`]
//! is what most runs agree on. The [`statements`] follow it, unless their run is plainly meant to
//! differ. The labels and comments in [`between`] then follow the statements.
//!
//! A margin is a number of columns, in which a tab counts as four. An offset is the difference
//! between the margin of a block's body and that of its opener.

mod between;
mod blanks;
mod reader;
mod statements;
mod style;

pub(super) use self::blanks::Blanks;
pub(super) use self::reader::Reader;
use self::style::Style;
use super::{FormatOptions, Indent};

/// Lines at column 0 may just have been typed in haste, so it takes more of them to show a habit.
const FLUSH_HABIT: usize = 32;

/// Deeper blocks are not indented further, so that the output grows in step with the input.
const DEEPEST_LEVEL: u16 = 24;

pub(super) struct Indentation {
    /// One for each line of the outline.
    rows: Vec<Row>,
    uses_tabs: bool,
    /// Whether the settings leave the indent to the file.
    follows_file: bool,
}

#[derive(Clone, Copy)]
struct Row {
    kind: Kind,
    /// The line's margin in the input, unless that is no evidence of a choice.
    written: Option<u16>,
    starts_with_tab: bool,
    /// The margin that the line gets.
    margin: u16,
    /// The row that opens the block around this one, or the block that this one closes.
    opener: Option<u32>,
    /// Only a statement whose written margin counts as evidence is in a run.
    run: Option<u32>,
    /// Whether it opens a header or descriptor.
    has_fields: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Protected,
    Blank,
    Comment,
    /// Starts with a label, whatever follows.
    Label,
    /// An instruction, a macro call or data.
    Code,
    /// An assignment, a setting or a directive that is no data.
    Directive,
    /// Ends a block or one of its branches.
    Closer,
}

/// Statements of one block that follow each other at one margin.
#[derive(Default)]
struct Run {
    written: u16,
    /// The written margin of the block's opener, or `None` outside all blocks.
    base: Option<u16>,
    code_lines: usize,
    /// Includes the closers of the blocks that the run opens, wherever they were written.
    directive_lines: usize,
    /// The closers that were not written at the run's margin.
    stray_closers: usize,
    /// The lines of code that start with `_`.
    underscore_lines: usize,
    /// Whether any of its code is known not to be a macro call.
    has_instruction: bool,
    /// Whether it has code, or comes right after a label or code.
    is_in_kernel: bool,
}

impl Run {
    fn lines(&self) -> usize {
        self.code_lines + self.directive_lines
    }

    /// Whether it is in a block, and was written at the margin of the opener.
    fn is_flush_body(&self) -> bool {
        self.base == Some(self.written)
    }
}

impl Indentation {
    fn decide(mut rows: Vec<Row>, runs: &[Run], options: &FormatOptions) -> Self {
        let style = Style::of(runs, options);
        statements::place(&mut rows, runs, style);
        between::place(&mut rows, style);
        let uses_tabs = match options.indent {
            Some(indent) => indent == Indent::Tab,
            None => blanks::has_mostly_tabs(&rows),
        };
        Self {
            rows,
            uses_tabs,
            follows_file: style.follows_file,
        }
    }

    /// `None` for a line that must be copied as it is.
    #[inline]
    pub fn blanks(&self, number: usize) -> Option<Blanks> {
        let row = &self.rows[number];
        if row.kind == Kind::Protected {
            return None;
        }
        // Nothing says how wide the author's tabs are, so spaces that are in place stay spaces.
        let keeps_spaces = self.follows_file && !row.starts_with_tab && !row.has_moved();
        let uses_tabs = self.uses_tabs && !keeps_spaces;
        Some(Blanks::for_margin(row.margin, uses_tabs))
    }
}

impl Row {
    fn is_statement(&self) -> bool {
        matches!(self.kind, Kind::Code | Kind::Directive | Kind::Closer)
    }

    fn opener_in<'a>(&self, rows: &'a [Self]) -> Option<&'a Self> {
        self.opener.map(|number| &rows[number as usize])
    }

    fn has_moved(&self) -> bool {
        self.written != Some(self.margin)
    }
}
