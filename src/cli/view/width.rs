//! How wide a line may be, and how text is cut to that.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

const ELLIPSIS: char = '…';

/// A number of a terminal's columns.
#[derive(Clone, Copy, PartialEq)]
pub struct Width(pub usize);

impl Width {
    pub const UNLIMITED: Self = Self(usize::MAX);

    /// That of the terminal on standard output. Nothing is cut for a pipe or a file.
    pub fn of_output(is_unlimited: bool) -> Self {
        match terminal_size::terminal_size_of(std::io::stdout()) {
            Some((width, _)) if !is_unlimited => Self(width.0.into()),
            _ => Self::UNLIMITED,
        }
    }

    /// Keeps the start of a text that is too wide.
    pub fn cut(self, text: String) -> String {
        if self.holds(&text) {
            return text;
        }
        self.leading(text.chars()).chain([ELLIPSIS]).collect()
    }

    /// Keeps the end, which is what tells paths apart.
    pub fn cut_start(self, text: String) -> String {
        if self.holds(&text) {
            return text;
        }
        let backwards: Vec<char> = self.leading(text.chars().rev()).chain([ELLIPSIS]).collect();
        backwards.into_iter().rev().collect()
    }

    pub fn holds(self, text: &str) -> bool {
        text.len() <= self.0 || text.width() <= self.0
    }

    /// The characters that fit beside an ellipsis.
    fn leading(self, characters: impl Iterator<Item = char>) -> impl Iterator<Item = char> {
        let mut used = 0;
        characters.take_while(move |character| {
            used += character.width().unwrap_or(0);
            used < self.0
        })
    }
}
