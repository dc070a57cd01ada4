//! Columns of text, without borders, so that `grep`, `sort` and `awk` work on them.

use std::fmt::Write;

/// A cell longer than this sticks out, rather than widening every row.
const WIDEST: usize = 100;

#[derive(Clone, Copy)]
pub enum Column {
    Left(&'static str),
    Right(&'static str),
}

/// A column whose cells are all empty is left out, and other empty cells show as `-`.
pub fn render<const N: usize>(columns: [Column; N], rows: &[[String; N]]) -> String {
    let headings =
        columns.map(|(Column::Left(heading) | Column::Right(heading))| heading.to_owned());
    let widths: [usize; N] = std::array::from_fn(|index| {
        let widest = rows
            .iter()
            .map(|row| row[index].chars().count())
            .max()
            .unwrap_or(0);
        if widest == 0 {
            0
        } else {
            widest.clamp(headings[index].len(), WIDEST)
        }
    });
    let mut text = String::new();
    for row in [&headings]
        .into_iter()
        .chain(rows)
        .filter(|_| !rows.is_empty())
    {
        for ((cell, column), width) in row
            .iter()
            .zip(columns)
            .zip(widths)
            .filter(|(_, width)| *width > 0)
        {
            let cell = if cell.is_empty() { "-" } else { cell };
            let _ = match column {
                Column::Left(_) => write!(text, "{cell:width$}  "),
                Column::Right(_) => write!(text, "{cell:>width$}  "),
            };
        }
        text.truncate(text.trim_end().len());
        text.push('\n');
    }
    text
}
