//! Between byte offsets and the protocol's positions, which count UTF-16 units from 0.

use std::ops::Range;

use bstr::ByteSlice;
use kdasm::{Label, Source};
use lsp_types::{Location, Position, TextEdit};

use super::workspace::Workspace;

impl Workspace {
    pub fn location_of(&self, label: &Label) -> Option<Location> {
        let uri = self.uri_of(label.source.path())?;
        Some(Location::new(
            uri,
            self.range_of(&label.source, &label.range),
        ))
    }

    pub fn range_of(&self, source: &Source, bytes: &Range<usize>) -> lsp_types::Range {
        lsp_types::Range::new(
            self.position_of(source, bytes.start),
            self.position_of(source, bytes.end),
        )
    }

    /// `None` if the text is not UTF-8, which the protocol cannot carry.
    pub fn edit_of_all(&self, source: &Source, text: &[u8]) -> Option<TextEdit> {
        let all = 0..source.text().len();
        let text = text.get(self.line(source, 1).start..)?.to_str().ok()?;
        Some(TextEdit::new(self.range_of(source, &all), text.to_owned()))
    }

    /// A position past the end of its line stands for that end.
    pub fn offset_of(&self, source: &Source, position: Position) -> usize {
        let line = self.line(source, position.line as usize + 1);
        let mut units = 0;
        for (start, _, character) in source.text()[line.clone()].char_indices() {
            if units >= position.character as usize {
                return line.start + start;
            }
            units += character.len_utf16();
        }
        line.end
    }

    fn position_of(&self, source: &Source, offset: usize) -> Position {
        let (number, _) = source.line_at(offset);
        let start = self.line(source, number).start;
        let before = source.text().get(start..offset).unwrap_or_default();
        let units: usize = before.chars().map(char::len_utf16).sum();
        Position::new(number as u32 - 1, units as u32)
    }

    /// An editor drops the byte order mark of a file that it reads. One in a buffer is a character.
    fn line(&self, source: &Source, number: usize) -> Range<usize> {
        let line = source.line(number);
        if number == 1 && self.document_at(source.path()).is_some() {
            return 0..line.end;
        }
        line
    }
}
