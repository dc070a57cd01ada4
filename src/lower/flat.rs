//! Text for the toolchain, with the way back from its lines to the source.

use std::fmt::Arguments;
use std::io::Write;

use super::passages::PassageId;
use crate::binary::Retyping;

/// What the labels start with that show where a relocation is.
const RELOCATION_LABEL: &str = "kdasm_relocation_";

#[derive(Default)]
pub(super) struct Flat {
    text: Vec<u8>,
    line_count: usize,
    /// By line number, from 1.
    places: Vec<(usize, Place)>,
    /// Each with the offset at which its line ends.
    retypings: Vec<(usize, Retyping)>,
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

    /// Says that the toolchain will give the relocation of the latest line a wrong type.
    pub fn retype(&mut self, retyping: Retyping) {
        self.retypings.push((self.text.len(), retyping));
    }

    pub fn has_retypings(&self) -> bool {
        !self.retypings.is_empty()
    }

    /// The text with a label after each of those lines, so that its object shows where they end.
    pub fn with_relocation_labels(&self) -> Vec<u8> {
        let mut labelled = Vec::new();
        let mut copied = 0;
        for (number, &(end, _)) in self.retypings.iter().enumerate() {
            labelled.extend(&self.text[copied..end]);
            labelled.extend(format!("{RELOCATION_LABEL}{number}:\n").bytes());
            copied = end;
        }
        labelled.extend(&self.text[copied..]);
        labelled
    }

    pub fn retyping_for(&self, label: &[u8]) -> Option<Retyping> {
        let digits = label.strip_prefix(RELOCATION_LABEL.as_bytes())?;
        let number: usize = str::from_utf8(digits).ok()?.parse().ok()?;
        Some(self.retypings.get(number)?.1)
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
