//! Which distances a port changes. It takes each header out of the code, and aligns each entry.

use crate::assemble::Scene;
use crate::assemble::contents::{Block, Location};
use crate::spec::launch::CODE_ALIGNMENT;

type Key = (usize, usize, u32);

/// What a value has to do with the places of labels.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::migrate) enum Dependence {
    #[default]
    None,
    /// Its labels are in one stretch of a section, which moves as a whole.
    Within { section: usize, stretch: usize },
    /// It has the address of a header, or a distance across one.
    Moved,
}

impl Dependence {
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::None, any) | (any, Self::None) => any,
            (
                Self::Within { section, .. },
                Self::Within {
                    section: theirs, ..
                },
            ) if section != theirs || self == other => self,
            _ => Self::Moved,
        }
    }
}

pub(super) struct Layout {
    /// Sorted, as are the next.
    headers: Vec<Key>,
    /// Where each stretch starts.
    starts: Vec<Key>,
}

impl Layout {
    pub fn of(blocks: &[Block], scene: Scene<'_>) -> Self {
        let (mut headers, mut starts) = (Vec::new(), Vec::new());
        for block in blocks {
            if block.launch.is_header() {
                let (section, offset, gaps) = block.location.key();
                headers.push((section, offset, gaps));
                starts.push((section, offset + 1, gaps));
            } else if let Some(entry) = block.symbol.and_then(|id| scene.symbols.location(id))
                && scene.sections.address(entry).is_aligned_to(CODE_ALIGNMENT) != Some(true)
            {
                starts.push(entry.key());
            }
        }
        headers.sort_unstable();
        starts.sort_unstable();
        Self { headers, starts }
    }

    /// Whether anything in a section moves.
    pub fn changes(&self, section: usize) -> bool {
        let earlier = self.starts.partition_point(|start| start.0 < section);
        self.starts
            .get(earlier)
            .is_some_and(|start| start.0 == section)
    }

    pub fn dependence(&self, label: Location) -> Dependence {
        if !self.changes(label.section) {
            return Dependence::None;
        }
        if self.headers.binary_search(&label.key()).is_ok() {
            return Dependence::Moved;
        }
        Dependence::Within {
            section: label.section,
            stretch: self.starts.partition_point(|start| *start <= label.key()),
        }
    }
}
