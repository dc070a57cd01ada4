//! Columns of text, without borders, so that `grep`, `sort` and `awk` work on them.

use unicode_width::UnicodeWidthStr;

/// A cell longer than this sticks out, rather than widening every row.
const WIDEST: usize = 100;

/// What stands between two columns.
pub const GAP: &str = "  ";

#[derive(Clone, Copy)]
pub enum Column {
    Left(&'static str),
    Right(&'static str),
}

impl Column {
    pub fn heading(self) -> &'static str {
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
    let widths = widths(columns, rows);
    let mut text = String::new();
    for row in std::iter::once(&headings).chain(rows) {
        for (index, cell) in row.iter().enumerate() {
            let Some(width) = widths[index] else {
                continue;
            };
            let cell = if cell.is_empty() { "-" } else { cell };
            let padding = " ".repeat(width.saturating_sub(cell.width()));
            match columns[index] {
                Column::Left(_) => text.extend([cell, &padding, GAP]),
                Column::Right(_) => text.extend([&padding, cell, GAP]),
            }
        }
        text.truncate(text.trim_end().len());
        text.push('\n');
    }
    text
}

/// The width of each column, or `None` if all its cells are empty.
pub fn widths<const N: usize>(columns: [Column; N], rows: &[[String; N]]) -> [Option<usize>; N] {
    std::array::from_fn(
        |index| match rows.iter().map(|row| row[index].width()).max()? {
            0 => None,
            widest => Some(widest.clamp(columns[index].heading().len(), WIDEST)),
        },
    )
}
