//! Columns of text, without borders, so that `grep`, `sort` and `awk` work on them.

use std::fmt::Write;

/// A cell longer than this sticks out, rather than widening every row.
const WIDEST: usize = 100;

#[derive(Clone, Copy)]
pub enum Column {
    Left(&'static str),
    Right(&'static str),
}

impl Column {
    fn heading(self) -> &'static str {
        match self {
            Self::Left(heading) | Self::Right(heading) => heading,
        }
    }
}

/// A column whose cells are all empty is left out, and other empty cells show as `-`.
pub fn render<const N: usize>(columns: [Column; N], rows: &[[String; N]]) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let headings = columns.map(|column| column.heading().to_owned());
    let widths: [Option<usize>; N] =
        std::array::from_fn(|index| width(columns[index], rows.iter().map(|row| &row[index])));
    let mut text = String::new();
    for row in std::iter::once(&headings).chain(rows) {
        for (index, cell) in row.iter().enumerate() {
            let Some(width) = widths[index] else {
                continue;
            };
            let cell = if cell.is_empty() { "-" } else { cell };
            let _ = match columns[index] {
                Column::Left(_) => write!(text, "{cell:width$}  "),
                Column::Right(_) => write!(text, "{cell:>width$}  "),
            };
        }
        text.truncate(text.trim_end().len());
        text.push('\n');
    }
    text
}

/// `None` if every cell is empty.
fn width<'a>(column: Column, cells: impl Iterator<Item = &'a String>) -> Option<usize> {
    match cells.map(|cell| cell.chars().count()).max()? {
        0 => None,
        widest => Some(widest.clamp(column.heading().len(), WIDEST)),
    }
}
