//! Finds the parts of the usual spacing that a file does without.

use std::mem::{Discriminant, discriminant};

use crate::syntax::line::{is_blank, skip_blanks};
use crate::syntax::outline::{Item, Role};
use crate::syntax::statement::{Statement, is_name_byte};

/// Something that a file does this often is no slip.
pub(super) const HABIT: usize = 3;

/// Operators are often typed tight in haste, so it takes more of them to show a habit.
const TIGHT_HABIT: usize = 8;

/// A comment this close to its code was not moved out to a column.
pub(super) const WIDEST_PLAIN_GAP: usize = 2;

/// What the formatter would otherwise change all over the file.
#[derive(Clone, Copy)]
pub(super) struct Habits {
    /// The `=` follows the name, whatever the neighbours' names are.
    pub ragged_equals: bool,
    /// A trailing comment follows the code, whatever the neighbours' code is.
    pub ragged_comments: bool,
    /// It has `base+1` more often than `base + 1`.
    pub tight_operators: bool,
}

/// The evidence for the [`Habits`].
#[derive(Default)]
pub(super) struct Tally {
    /// The depth and the kind of the last line.
    group: Option<(usize, Discriminant<Role>)>,
    equals: Raggedness,
    comments: Raggedness,
    tight_operators: usize,
    spaced_operators: usize,
}

/// Counts the neighbours that differ in width and were not padded to make up for it.
#[derive(Default)]
struct Raggedness {
    pairs: usize,
    above: Option<Lead>,
}

/// What comes before an `=` or a trailing comment.
#[derive(Clone, Copy)]
struct Lead {
    width: usize,
    /// The blanks after it, or 0 for a plain gap.
    padding: usize,
}

impl Raggedness {
    fn is_habit(&self) -> bool {
        self.pairs >= HABIT
    }

    fn add(&mut self, lead: Lead) {
        if let Some(above) = self.above
            && above.width != lead.width
            && above.padding == lead.padding
        {
            self.pairs += 1;
        }
        self.above = Some(lead);
    }
}

impl Tally {
    #[inline]
    pub fn read(&mut self, text: &[u8], item: &Item) {
        // Only lines that the page would align are neighbours.
        let is_blank_line = item.line.code.start() == item.line.end;
        let group = (item.depth, discriminant(&item.role));
        if is_blank_line || self.group != Some(group) {
            self.equals.above = None;
            self.comments.above = None;
            self.group = Some(group);
        }
        if let Some(lead) = before_plain_equals(text, item) {
            self.equals.add(lead);
        }
        if !self.comments.is_habit()
            && let Some(lead) = before_comment(text, item)
        {
            self.comments.add(lead);
        }
        // Instructions are never respaced, so they say nothing about what the author would accept.
        if !matches!(item.role, Role::Call) {
            self.count_operators(&text[item.code]);
        }
    }

    fn count_operators(&mut self, code: &[u8]) {
        for at in memchr::memchr3_iter(b'+', b'-', b'*', code) {
            let (Some(&before), Some(&after)) = (code[..at].last(), code.get(at + 1)) else {
                continue;
            };
            if is_name_byte(before) || before == b')' {
                self.tight_operators += 1;
            } else if is_blank(before) && is_blank(after) {
                self.spaced_operators += 1;
            }
        }
    }

    pub fn habits(&self) -> Habits {
        Habits {
            ragged_equals: self.equals.is_habit(),
            ragged_comments: self.comments.is_habit(),
            tight_operators: self.tight_operators >= TIGHT_HABIT
                && self.tight_operators > self.spaced_operators,
        }
    }
}

fn before_plain_equals(text: &[u8], item: &Item) -> Option<Lead> {
    match item.statement {
        Statement::Assignment { name, .. } if text[name.end()..].starts_with(b" =") => {
            let width = text[name].len();
            Some(Lead { width, padding: 0 })
        }
        _ => None,
    }
}

fn before_comment(text: &[u8], item: &Item) -> Option<Lead> {
    let code = item.line.code;
    let comment = skip_blanks(text, code.end());
    let gap = comment - code.end();
    if code.is_empty() || comment == item.line.end || gap == 0 {
        return None;
    }
    let padding = if gap > WIDEST_PLAIN_GAP { gap } else { 0 };
    if matches!(item.role, Role::Call) {
        let width = text[code].len();
        return Some(Lead { width, padding });
    }
    // Formatting changes the blanks in other statements, and their padding, so neither counts.
    if padding > 0 {
        return None;
    }
    let width = text[code].iter().filter(|&&byte| !is_blank(byte)).count();
    Some(Lead { width, padding })
}
