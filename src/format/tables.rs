//! Finds the directives and assignments whose operands the author lined up by hand.

use std::collections::VecDeque;

use crate::source::Extent;
use crate::spec::{Directive, Shape, descriptor};
use crate::syntax::line::is_blank;
use crate::syntax::outline::{Block, Item, Role};
use crate::syntax::statement::Statement;

/// A row is compared with this many rows above it, to see past those too long for the column.
const REACH: usize = 3;

#[derive(Default)]
pub(super) struct Tables<'a> {
    /// One for each line read so far.
    is_in_table: Vec<bool>,
    /// Blank lines and other statements do not clear these, since a table can go on after them.
    recent: VecDeque<Row>,
    /// The line numbers of the last statements of one kind that stand together.
    stretch: Vec<usize>,
    /// The directive of the stretch, or `=`.
    kind: &'a [u8],
}

#[derive(Clone, Copy)]
struct Row {
    number: usize,
    code: Extent,
    /// Where the `=` of an assignment may be padded without making a table: the page aligns that.
    name_end: Option<usize>,
    is_padded: bool,
}

impl<'a> Tables<'a> {
    /// Passes over a line that cannot be in a table.
    #[inline]
    pub fn skip(&mut self) {
        self.is_in_table.push(false);
        if !self.stretch.is_empty() {
            self.end_stretch();
        }
    }

    #[inline]
    pub fn read(&mut self, text: &'a [u8], item: &Item) {
        if let Some(kind) = kind(text, item) {
            self.read_row(text, item, kind);
        } else if item.line.code.is_empty() && !item.line.trailing(text).is_empty() {
            // A comment does not end the stretch.
            self.is_in_table.push(false);
        } else {
            self.skip();
        }
    }

    pub fn finish(mut self) -> Vec<bool> {
        self.end_stretch();
        self.is_in_table
    }

    fn read_row(&mut self, text: &[u8], item: &Item, kind: &'a [u8]) {
        if kind != self.kind {
            self.end_stretch();
            self.kind = kind;
        }
        let row = Row {
            number: self.is_in_table.len(),
            code: item.code,
            name_end: match item.statement {
                Statement::Assignment { name, .. } => Some(text[name].len()),
                _ => None,
            },
            is_padded: is_padded(&text[item.code]),
        };
        self.is_in_table.push(false);
        self.stretch.push(row.number);
        for above in &self.recent {
            let is_known = self.is_in_table[row.number] && self.is_in_table[above.number];
            let may_line_up = row.is_padded || above.is_padded;
            if may_line_up && !is_known && Stops::of(text, &row).line_up(&Stops::of(text, above)) {
                self.is_in_table[row.number] = true;
                self.is_in_table[above.number] = true;
            }
        }
        if self.recent.len() == REACH {
            self.recent.pop_front();
        }
        self.recent.push_back(row);
    }

    /// Where half of the rows line up, the others belong to the table too.
    fn end_stretch(&mut self) {
        let rows = self.stretch.iter();
        let lined_up = rows.filter(|&&number| self.is_in_table[number]).count();
        if 2 * lined_up >= self.stretch.len() {
            for &number in &self.stretch {
                self.is_in_table[number] = true;
            }
        }
        self.stretch.clear();
    }
}

/// What the rows of one table have in common, if the line can be in one.
#[inline]
fn kind<'a>(text: &'a [u8], item: &Item) -> Option<&'a [u8]> {
    match item.role {
        _ if item.has_labels() => None,
        Role::Assignment | Role::HeaderSetting => Some(b"="),
        Role::DescriptorSetting => Some(descriptor::PREFIX.as_bytes()),
        Role::Directive(directive) if is_heading(directive) => None,
        Role::Directive(_) => item.statement.word(text),
        _ => None,
    }
}

/// Such as `.macro` or `.amdhsa_kernel`, whose operands are never respaced.
fn is_heading(directive: &Directive) -> bool {
    directive.shape == Shape::Text && Block::opened_by(directive).is_some()
}

/// A quick test that spares most lines the search for their [`Stops`].
fn is_padded(code: &[u8]) -> bool {
    code.contains(&b'\t') || code.windows(2).any(|pair| pair == b"  ")
}

/// The columns of a row's words and commas, counted from the start of its code.
#[derive(Default)]
struct Stops {
    starts: Columns,
    /// Numbers can be aligned to the right.
    number_ends: Columns,
    /// How wide a tab is depends on the editor, so any two rows with tabs line up.
    has_tab: bool,
}

/// Sets of columns, with one bit for each column.
#[derive(Default)]
struct Columns {
    all: u128,
    /// Those that the row reaches with more than one space.
    padded: u128,
}

impl Stops {
    fn of(text: &[u8], row: &Row) -> Self {
        let mut stops = Self::default();
        let is_in_word = |byte: u8| !is_blank(byte) && byte != b',';
        let mut column = 0;
        let mut gap = 0;
        let pieces = text[row.code].chunk_by(|&a, &b| is_in_word(a) && is_in_word(b));
        for piece in pieces {
            let start = column;
            column += piece.len();
            if is_blank(piece[0]) {
                stops.has_tab |= piece[0] == b'\t';
                gap += 1;
                continue;
            }
            let is_padded = gap > 1 && row.name_end != Some(start - gap);
            if start > 0 {
                stops.starts.add(start, is_padded);
            }
            if piece[0].is_ascii_digit() {
                stops.number_ends.add(column, is_padded);
            }
            // The blanks in a string are not padding.
            if piece.contains(&b'"') {
                break;
            }
            gap = 0;
        }
        stops
    }

    fn line_up(&self, other: &Self) -> bool {
        self.starts.line_up(&other.starts)
            || self.number_ends.line_up(&other.number_ends)
            || (self.has_tab && other.has_tab)
    }
}

impl Columns {
    fn add(&mut self, column: usize, is_padded: bool) {
        if column < u128::BITS as usize {
            self.all |= 1 << column;
            self.padded |= u128::from(is_padded) << column;
        }
    }

    /// Whether one row was padded to reach a column of the other.
    fn line_up(&self, other: &Self) -> bool {
        (self.padded & other.all) | (self.all & other.padded) != 0
    }
}
