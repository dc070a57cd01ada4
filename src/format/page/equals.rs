//! Aligns the `=` of neighbouring assignments.

use crate::format::habits::Habits;

/// A longer name does not push the `=` of its neighbours out.
const WIDEST_ALIGNED_NAME: usize = 48;
/// Nor does padding that reaches further than this.
const WIDEST_CHOSEN_WIDTH: usize = 96;

pub(super) struct Name {
    pub width: usize,
    pub written_padding: usize,
    /// The rows of a table are written as they are.
    pub is_in_table: bool,
    /// The spaces that it gets after aligning.
    pub padding: usize,
}

pub(super) struct EqualsColumn {
    /// One for each statement of the group, or none.
    pub names: Vec<Name>,
    is_ragged: bool,
    /// The width to which the last padded name was brought.
    last_width: Option<usize>,
}

impl EqualsColumn {
    pub fn new(habits: Habits) -> Self {
        Self {
            names: Vec::new(),
            is_ragged: habits.ragged_equals,
            last_width: None,
        }
    }

    /// The spaces to add to the code of a statement.
    pub fn padding(&self, statement: usize) -> usize {
        match self.names.get(statement) {
            Some(name) if !name.is_in_table => name.padding,
            _ => 0,
        }
    }

    pub fn align(&mut self) {
        let has_table = self.names.iter().any(|name| name.is_in_table);
        let width = if self.is_ragged || has_table {
            None
        } else {
            Some(self.chosen_width().unwrap_or_else(|| self.widest_name()))
        };
        for name in &mut self.names {
            name.padding = match width {
                Some(width) => width.saturating_sub(name.width),
                None => name.written_padding,
            };
            if name.padding > 0 {
                self.last_width = Some(name.width + name.padding);
            }
        }
    }

    /// A width to which the author padded two names in a row, unless a name is just that wide.
    fn chosen_width(&self) -> Option<usize> {
        let mut above = self.last_width;
        for name in self.names.iter().filter(|name| name.written_padding > 0) {
            let width = name.width + name.written_padding;
            if above == Some(width) && width <= WIDEST_CHOSEN_WIDTH {
                let is_called_for = self.names.iter().any(|name| name.width == width);
                return if is_called_for { None } else { Some(width) };
            }
            above = Some(width);
        }
        None
    }

    fn widest_name(&self) -> usize {
        let widths = self.names.iter().map(|name| name.width);
        let aligned = widths.filter(|&width| width <= WIDEST_ALIGNED_NAME);
        aligned.max().unwrap_or(0)
    }
}
