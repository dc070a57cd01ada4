//! Aligns the trailing comments of neighbouring statements.

use crate::format::habits::{Habits, WIDEST_PLAIN_GAP};

/// Longer code does not push the comments of its neighbours out.
const WIDEST_ALIGNED_CODE: usize = 72;
/// Nor does a comment further out than this draw others to its column.
const WIDEST_SHARED_COLUMN: usize = 160;
/// A comment is compared with this many on each side, to see past code too long for the column.
const REACH: usize = 3;

#[derive(Clone, Copy)]
pub(super) struct Comment {
    pub code_end: usize,
    /// Where it was written, as far as the code allows. After aligning, where it goes.
    pub column: usize,
    written_gap: usize,
    is_chosen: bool,
}

impl Comment {
    pub fn new(code_end: usize, written_column: usize, written_gap: usize) -> Self {
        Self {
            code_end,
            column: written_column.max(code_end + 1),
            written_gap,
            is_chosen: false,
        }
    }

    fn is_padded(&self) -> bool {
        self.written_gap > 1 && self.column > self.code_end + 1
    }

    fn keep_gap(&mut self) {
        self.column = self.code_end + self.written_gap.max(1);
    }

    /// Whether comments that have no column of their own may join this one's.
    fn leads(&self) -> bool {
        self.is_chosen && self.is_padded()
    }
}

pub(super) struct CommentColumns {
    /// Those of the group that can be moved.
    pub list: Vec<Comment>,
    is_ragged: bool,
    /// The column of the last padded comment in an earlier group.
    last_column: Option<usize>,
}

impl CommentColumns {
    pub fn new(habits: Habits) -> Self {
        Self {
            list: Vec::new(),
            is_ragged: habits.ragged_comments,
            last_column: None,
        }
    }

    pub fn align(&mut self, margin: usize) {
        if self.is_ragged {
            self.keep_plain_gaps();
        }
        for index in 0..self.list.len() {
            self.list[index].is_chosen = self.is_chosen(index);
        }
        self.place_the_rest(margin);
        let mut comments = self.list.iter().rev();
        if let Some(last) = comments.find(|comment| comment.column > comment.code_end + 1) {
            self.last_column = Some(last.column);
        }
    }

    fn keep_plain_gaps(&mut self) {
        for comment in &mut self.list {
            if comment.written_gap <= WIDEST_PLAIN_GAP {
                comment.keep_gap();
            }
        }
    }

    /// Each comment with no column of its own joins the leader above it, or else the first one.
    fn place_the_rest(&mut self, margin: usize) {
        let mut column = match self.list.iter().find(|comment| comment.leads()) {
            Some(first) => first.column,
            None => self.tight_column(margin),
        };
        for comment in &mut self.list {
            if comment.leads() {
                column = comment.column;
            }
            if comment.is_chosen {
                continue;
            }
            if self.is_ragged || column > margin + WIDEST_SHARED_COLUMN {
                comment.keep_gap();
            } else {
                comment.column = column.max(comment.code_end + 1);
            }
        }
    }

    /// Whether the author plainly chose the comment's column.
    fn is_chosen(&self, index: usize) -> bool {
        let comment = &self.list[index];
        let is_alone = self.list.len() == 1;
        if comment.is_padded() && (is_alone || self.last_column == Some(comment.column)) {
            return true;
        }
        let above = self.list[..index].iter().rev().take(REACH);
        let below = self.list[index + 1..].iter().take(REACH);
        let mut in_line = above
            .chain(below)
            .filter(|other| other.column == comment.column);
        in_line.any(|other| other.is_padded() || comment.is_padded())
    }

    /// One space after the widest code.
    fn tight_column(&self, margin: usize) -> usize {
        let ends = self.list.iter().map(|comment| comment.code_end);
        let aligned = ends.filter(|&end| end <= margin + WIDEST_ALIGNED_CODE);
        aligned.max().unwrap_or(0) + 1
    }
}
