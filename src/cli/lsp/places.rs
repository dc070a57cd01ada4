//! Between byte offsets and the protocol's positions, which count UTF-16 units from 0.

use std::ops::Range;

use bstr::ByteSlice;
use kdasm::Source;
use lsp_types::Position;

pub fn range_of(source: &Source, bytes: &Range<usize>) -> lsp_types::Range {
    lsp_types::Range::new(
        position_of(source, bytes.start),
        position_of(source, bytes.end),
    )
}

fn position_of(source: &Source, offset: usize) -> Position {
    let (number, line) = source.line_at(offset);
    let before = source.text().get(line.start..offset).unwrap_or_default();
    let units: usize = before.chars().map(char::len_utf16).sum();
    Position::new(number as u32 - 1, units as u32)
}

/// A position past the end of its line stands for that end.
pub fn offset_of(source: &Source, position: Position) -> usize {
    let line = source.line(position.line as usize + 1);
    let mut units = 0;
    for (start, _, character) in source.text()[line.clone()].char_indices() {
        if units >= position.character as usize {
            return line.start + start;
        }
        units += character.len_utf16();
    }
    line.end
}
