//! Places the labels and comments that stand between two statements.

use std::ops::Range;

use super::style::Style;
use super::{Kind, Row};

/// The statements around some rows, which already have their margins.
struct Neighbours {
    above: Option<Row>,
    below: Option<Row>,
    style: Style,
}

/// Goes from the end up, so that an opener with a label has its directive's margin while the labels
/// inside are placed.
pub(super) fn place(rows: &mut [Row], style: Style) {
    let mut below = None;
    let mut end = rows.len();
    for number in (0..rows.len()).rev() {
        if rows[number].is_statement() {
            let above = Some(rows[number]);
            Neighbours {
                above,
                below,
                style,
            }
            .place(rows, number + 1..end);
            below = above;
            end = number;
        }
    }
    Neighbours {
        above: None,
        below,
        style,
    }
    .place(rows, 0..end);
}

impl Neighbours {
    fn place(&self, rows: &mut [Row], between: Range<usize>) {
        // The margin of the next label or statement, unless the paragraph ends before it.
        let mut next_margin = self.below.map(|below| below.margin);
        for number in between.rev() {
            let row = rows[number];
            match row.kind {
                Kind::Label => {
                    rows[number].margin = self.label_margin(&row, row.opener_in(rows));
                    next_margin = Some(rows[number].margin);
                }
                Kind::Comment => rows[number].margin = self.comment_margin(&row, next_margin),
                _ => next_margin = None,
            }
        }
    }

    /// A margin that was chosen beside a statement says nothing once that statement moves.
    fn below_stays(&self) -> bool {
        self.below.is_none_or(|below| !below.has_moved())
    }

    fn label_margin(&self, label: &Row, opener: Option<&Row>) -> u16 {
        match label.written {
            Some(written) if self.below_stays() && self.style.is_level(written) => written,
            _ => opener.map_or(0, |opener| opener.margin),
        }
    }

    fn comment_margin(&self, comment: &Row, next_margin: Option<u16>) -> u16 {
        let usual = comment.margin.max(next_margin.unwrap_or(0));
        let Some(written) = comment.written else {
            return usual;
        };
        let is_far_out = written > usual + self.style.step;
        if self.below_stays() && (self.style.is_level(written) || is_far_out) {
            return written;
        }
        let Some(statement) = self.written_at(written) else {
            return usual;
        };
        if self.below_stays() && !statement.has_moved() {
            return written;
        }
        // A comment that ends its paragraph moves with the statement that it was in line with.
        if next_margin.is_none() && written > 0 {
            return statement.margin.max(usual);
        }
        usual
    }

    fn written_at(&self, margin: u16) -> Option<Row> {
        let mut statements = [self.below, self.above].into_iter().flatten();
        statements.find(|statement| statement.written == Some(margin))
    }
}
