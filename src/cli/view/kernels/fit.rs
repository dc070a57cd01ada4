//! Makes the table of kernels fit a terminal, and gives up the least that it can for that.

use super::{COLUMNS, Cells};
use crate::view::table::{self, GAP};
use crate::view::width::Width;

/// Columns are given up until the names have this much room.
const LEAST_NAME_WIDTH: usize = 28;

/// What the path of a file or a member is cut to.
const PATH_WIDTH: Width = Width(18);

/// The columns in the order in which they are given up.
const DISPENSABLE: [&str; 17] = [
    "WAVE",
    "KERNARG",
    "LIMIT",
    "V-ALLOC",
    "SGPRS",
    "AGPRS",
    "LDS",
    "OCCUPANCY",
    "S-SPILLS",
    "VGPRS",
    "BUNDLE",
    "V-SPILLS",
    "SCRATCH",
    "STAGE",
    "MEMBER",
    "TARGET",
    "FILE",
];

const NAME: usize = COLUMNS.len() - 1;

/// The table, and the room that each of its columns takes.
struct Layout<'a> {
    rows: &'a mut [Cells],
    widths: [Option<usize>; COLUMNS.len()],
    available: usize,
}

/// Shortens and empties cells. The columns that are `kept` go only if nothing else is left.
pub(super) fn fit(rows: &mut [Cells], kept: &[&str], width: Width) {
    if width == Width::UNLIMITED {
        return;
    }
    let mut layout = Layout {
        widths: table::widths(COLUMNS, rows),
        rows,
        available: width.0,
    };
    if layout.is_cramped() {
        layout.shorten_paths();
    }
    let mut order = DISPENSABLE;
    order.sort_by_cached_key(|heading| (kept.contains(heading), !layout.says_little(heading)));
    for heading in order {
        if layout.is_cramped() {
            layout.give_up(heading);
        }
    }
    layout.shorten_names();
}

fn index_of(heading: &str) -> usize {
    let index = COLUMNS
        .iter()
        .position(|column| column.heading() == heading);
    index.expect("the table has this column")
}

impl Layout<'_> {
    fn room_for_names(&self) -> usize {
        let widths = self.widths[..NAME].iter().flatten();
        let taken = widths.map(|width| width + GAP.len()).sum();
        self.available.saturating_sub(taken)
    }

    fn is_cramped(&self) -> bool {
        self.room_for_names() < self.widths[NAME].unwrap_or(0).min(LEAST_NAME_WIDTH)
    }

    /// Whether a column has only zeros, or the same place in each of several rows.
    fn says_little(&self, heading: &str) -> bool {
        let index = index_of(heading);
        let mut cells = self.rows.iter().map(|row| row[index].as_str());
        if index <= index_of("TARGET") {
            return self.rows.len() > 1 && cells.all(|cell| cell == self.rows[0][index]);
        }
        cells.all(|cell| matches!(cell, "" | "0"))
    }

    fn give_up(&mut self, heading: &str) {
        self.change(index_of(heading), |_| String::new());
        self.widths[index_of(heading)] = None;
    }

    fn shorten_paths(&mut self) {
        for heading in ["FILE", "MEMBER"] {
            self.change(index_of(heading), |path| PATH_WIDTH.cut_start(path));
        }
        self.widths = table::widths(COLUMNS, self.rows);
    }

    /// Every kernel returns `void`, so that is the first to go.
    fn shorten_names(&mut self) {
        let room = Width(self.room_for_names());
        self.change(NAME, |name| match name.strip_prefix("void ") {
            Some(rest) if !room.holds(&name) => room.cut(rest.to_owned()),
            _ => room.cut(name),
        });
    }

    fn change(&mut self, index: usize, change: impl Fn(String) -> String) {
        for row in self.rows.iter_mut() {
            row[index] = change(std::mem::take(&mut row[index]));
        }
    }
}

#[cfg(test)]
mod tests {
    use unicode_width::UnicodeWidthStr;

    use super::*;

    fn table(width: usize, kept: &[&str]) -> String {
        let long = format!("void 行列<{}>(float*)", "float, ".repeat(300));
        let rows = [
            "build/of/last/night/libfoo.so||7|gfx90a:xnack-||128|0||96|4096|48|24|64|12|0|4/8|VGPRs|",
            "libbar.so||8|gfx90a:xnack-||8|0||16|0|0|16|64|0|0|8/8||",
        ];
        let mut rows = rows.map(|row| {
            let cells: Vec<String> = row.split('|').map(str::to_owned).collect();
            Cells::try_from(cells).unwrap()
        });
        (rows[0][NAME], rows[1][NAME]) = (long, "void add<int>(int*)".to_owned());
        fit(&mut rows, kept, Width(width));
        table::render(COLUMNS, &rows)
    }

    fn headings(table: &str) -> String {
        let words = table.lines().next().unwrap().split_whitespace();
        words.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn no_line_is_wider_than_the_terminal() {
        for width in 10..250 {
            let table = table(width, &[]);
            assert!(table.lines().all(|line| line.width() <= width), "{table}");
        }
    }

    #[test]
    fn what_says_least_is_given_up_first() {
        let narrow = table(80, &[]);
        assert_eq!(headings(&narrow), "FILE BUNDLE SCRATCH V-SPILLS KERNEL");
        assert!(
            narrow.contains("…t/night/libfoo.so") && narrow.contains("  行列<float, "),
            "{narrow}"
        );
        assert!(headings(&table(80, &["LDS"])).contains("LDS"));
        assert!(!headings(&table(140, &[])).contains("AGPRS"));
        assert!(headings(&table(200, &[])).contains("AGPRS"));
    }
}
