//! Follows the code from each place that may turn out to be a kernel's entry.
//!
//! A descriptor often comes after its code, so that is any label that is declared or aligned like an
//! entry, and the end of any header.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::assemble::contents::{Location, Sections};
use crate::flow::{Instruction, Reader, Stream};
use crate::model::code_use::{EntryUse, RegisterUse};
use crate::spec::Flow;

/// A place, as [`Location::key`] gives it.
type Key = (usize, usize, u32);

#[derive(Default)]
pub(super) struct Entries {
    reader: Reader,
    by_section: Vec<Track>,
    finished: FxHashMap<Key, Arc<EntryUse>>,
}

#[derive(Default)]
struct Track {
    stream: Stream,
    /// Where the stream's walk began, and how far it has been shown the section.
    start: Key,
    reached: Key,
}

impl Entries {
    /// Starts a walk, and ends the one before it.
    pub fn start_function(&mut self, entry: Location) {
        self.restart(entry, entry.key());
    }

    /// Starts a walk after the `size` bytes that are about to be emitted.
    pub fn start_after(&mut self, here: Location, size: usize) {
        let (section, offset, gaps) = here.key();
        self.restart(here, (section, offset + size, gaps));
    }

    /// Starts a walk, unless the code before it runs on into this place.
    pub fn start_aligned(&mut self, entry: Location) {
        let stream = &mut self.track_up_to(entry).stream;
        if !stream.is_running() {
            stream.more_code();
            self.start_function(entry);
        }
    }

    pub fn instruction(
        &mut self,
        here: Location,
        instruction: Instruction,
        used: &mut RegisterUse,
    ) -> Flow {
        self.track_up_to(here);
        let track = &mut self.by_section[here.section];
        let flow = self.reader.read(instruction, &mut track.stream, used);
        let (section, offset, gaps) = here.key();
        track.reached = match instruction.size {
            Some(size) => (section, offset + usize::from(size), gaps),
            None => (section, offset, gaps + 1),
        };
        flow
    }

    pub fn padding(&mut self, from: Location, to: Location, alignment: u64) {
        let track = self.track_up_to(from);
        track.reached = to.key();
        track.stream.padding(match from.distance_to(to) {
            Some(size) => size as u64..=size as u64,
            None => 0..=alignment - 1,
        });
    }

    pub fn finish(&mut self, sections: &Sections) {
        for section in 0..self.by_section.len() {
            self.end_walk(sections.end_of(section));
        }
    }

    /// What the code does from `distance` bytes past `location`, if a walk began there.
    pub fn walked_from(&self, location: Location, distance: u64) -> Option<Arc<EntryUse>> {
        let (section, offset, gaps) = location.key();
        let offset = offset.checked_add(distance.try_into().ok()?)?;
        self.finished.get(&(section, offset, gaps)).cloned()
    }

    fn restart(&mut self, here: Location, entry: Key) {
        self.end_walk(here);
        self.by_section[here.section] = Track {
            stream: Stream::walking(),
            start: entry,
            reached: entry,
        };
    }

    fn end_walk(&mut self, here: Location) {
        let track = self.track_up_to(here);
        let start = track.start;
        if let Some(entry) = std::mem::take(&mut track.stream).finish() {
            self.finished.insert(start, entry.into());
        }
    }

    /// Whatever has been emitted since the last instruction or padding is data.
    fn track_up_to(&mut self, here: Location) -> &mut Track {
        if self.by_section.len() <= here.section {
            self.by_section
                .resize_with(here.section + 1, Track::default);
        }
        let track = &mut self.by_section[here.section];
        let (_, offset, gaps) = std::mem::replace(&mut track.reached, here.key());
        let size = here.offset.saturating_sub(offset) as u64;
        if here.gaps_before != gaps {
            track.stream.data(size..=u64::MAX);
        } else if size > 0 {
            track.stream.data(size..=size);
        }
        track
    }
}
