//! Which places stay aligned under an edit, and which bytes are only there to align them.

use std::ops::Range;

use super::plan::{Mark, Plan, WORD};
use crate::assemble::S_NOP;
use crate::binary::{Place, Referent, elf};

impl Plan<'_> {
    /// Keeps a place at a multiple of `alignment`, if it is at one now.
    pub fn align(&mut self, place: Place, alignment: u64) {
        if place.offset.is_multiple_of(alignment) {
            let mark = self.mark(place);
            mark.alignment = mark.alignment.max(alignment);
        }
    }

    /// The file does not say what a symbol needs, so one that may need any keeps all that it has.
    pub fn align_symbols(&mut self) {
        for index in 0..self.symbols.len() {
            let named = self.symbols[index].named;
            let Referent::Place(place) = named.referent else {
                continue;
            };
            let most = self.sections[&place.section].alignment.max(1);
            let alignment = 1 << (place.offset | most).trailing_zeros();
            // A driver may enter at an exported function, as it does at a shader.
            let may_be_entry = named.is_global() && alignment == most && most > WORD;
            let may_need_it = match named.kind {
                elf::STT_OBJECT => true,
                elf::STT_FUNC => may_be_entry || self.follows_padding(place),
                _ => false,
            };
            if may_need_it {
                self.align(place, alignment);
            }
        }
    }

    /// Whether the word before a place is what an assembler or a linker pads code with.
    pub fn follows_padding(&self, place: Place) -> bool {
        let word = self.bytes(place.minus(WORD), WORD);
        word == S_NOP || word == [0; 4]
    }

    /// Where the bytes begin that the alignment of `mark`, at the range's end, gives back.
    pub fn padding_before(&self, range: Range<Place>, mark: &Mark) -> Place {
        if !mark.ends.is_empty() {
            range.end
        } else if self.sections[&range.end.section].is_code {
            self.padding_in_code(range, mark.alignment)
        } else if self.is_gap_in_data(range.clone(), mark.alignment) {
            range.start
        } else {
            range.end
        }
    }

    fn padding_in_code(&self, range: Range<Place>, alignment: u64) -> Place {
        let mut start = range.end;
        if !self.follows_padding(start) {
            return start;
        }
        let fill = self.bytes(start.minus(WORD), WORD);
        let length = range.end.offset - range.start.offset;
        for _ in 0..length.min(alignment - 1) / WORD {
            let word = start.minus(WORD);
            let is_whole_instruction = self.site(word).is_some_and(|site| site.end() == start);
            let stands_alone = is_whole_instruction || self.item_over(word).is_none();
            if self.bytes(word, WORD) != fill || !stands_alone {
                break;
            }
            start = word;
        }
        start
    }

    /// In data, zeros are padding only between the end of one variable and the next.
    fn is_gap_in_data(&self, range: Range<Place>, alignment: u64) -> bool {
        let length = range.end.offset - range.start.offset;
        let follows_variable = self.marks.get(&range.start).is_some_and(|before| {
            !before.ends.is_empty() && before.starts.is_empty() && before.label.is_none()
        });
        let is_zero = self
            .bytes(range.start, length)
            .iter()
            .all(|byte| *byte == 0);
        let has_items = self.items.range(range).next().is_some();
        follows_variable && length < alignment && is_zero && !has_items
    }
}
