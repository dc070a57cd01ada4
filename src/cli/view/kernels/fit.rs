//! Makes the table of kernels fit a terminal, and gives up the least that it can for that.

use super::{COLUMNS, Cells};
use crate::view::table::{self, GAP};
use crate::view::width::Width;

/// Columns are given up until the names have this much room.
const LEAST_NAME_WIDTH: usize = 28;

/// What the path of a file or a member is cut to.
const PATH_WIDTH: Width = Width(18);

/// The columns in the order in which they are given up.
const DISPENSABLE: [&str; 16] = [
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
