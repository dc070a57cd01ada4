//! Text for the toolchain, with the way back from its lines to the source.

use std::fmt::Arguments;
use std::io::Write;

use super::passages::PassageId;

#[derive(Default)]
pub(super) struct Flat {
    text: Vec<u8>,
    line_count: usize,
    /// By line number, from 1.
    places: Vec<(usize, Place)>,
}

/// Where a line comes from.
#[derive(Clone, Copy)]
pub(super) enum Place {
    /// The passage, which starts at this byte of the line.
    Passage(PassageId, usize),
    /// It checks that the code up to this instruction has the size that was measured.
    SizeCheck(PassageId),
}

impl Flat {
    /// Adds a line of kdasm's own.
    pub fn print(&mut self, line: Arguments<'_>) {
        // Writing to memory cannot fail.
        let _ = self.text.write_fmt(line);
        self.end_line();
    }

    pub fn join(&mut self, parts: &[&[u8]]) {
        parts.iter().for_each(|part| self.text.extend(*part));
        self.end_line();
    }

    /// Adds a line that ends in `text`, which is the passage `id` as the toolchain is to read it.
    pub fn passage(&mut self, lead: &[u8], id: PassageId, text: &[u8]) {
        self.text.extend(lead);
        // A block comment can hold line breaks.
        let unbroken = |byte: &u8| match byte {
            b'\n' | b'\r' => b' ',
            other => *other,
        };
        self.text.extend(text.iter().map(unbroken));
        self.end_line();
        self.mark(Place::Passage(id, lead.len()));
    }

    /// Says where the latest line comes from.
    pub fn mark(&mut self, place: Place) {
        self.places.push((self.line_count, place));
    }

    fn end_line(&mut self) {
        self.text.push(b'\n');
        self.line_count += 1;
    }

    pub fn place_of(&self, line: usize) -> Option<Place> {
        let index = self.places.binary_search_by_key(&line, |(line, _)| *line);
        Some(self.places[index.ok()?].1)
    }

    pub fn text(&self) -> &[u8] {
        &self.text
    }

    pub fn into_text(self) -> Vec<u8> {
        self.text
    }
}
