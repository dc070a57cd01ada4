//! Compares what two relocatable objects hold besides their code: data, relocations and symbols.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::binary::{Contents, Place, Referent};
use crate::model::{CodeObject, DESCRIPTOR_SUFFIX};
use crate::text::shown;

/// The most that an addend adds to its label to make up for the place of `s_getpc_b64`.
const PC_ADDEND: u64 = 16;

/// Where a kernel is in the original and in the port.
struct Move {
    label: Place,
    /// 0 if it has a descriptor.
    header_size: u64,
    entry: Place,
}

struct Pair<'a> {
    old: Contents<'a>,
    new: Contents<'a>,
    /// In the order of the original.
    moves: Vec<Move>,
    /// The headers and descriptors of the original, which are compared field by field. Sorted.
    blocks: Vec<Range<Place>>,
    /// The sections of the original that are compared, each with that of the port.
    fellows: BTreeMap<usize, usize>,
}

/// How the port differs, if it does.
pub(super) fn difference(old: &[u8], new: &[u8]) -> Option<String> {
    let Some(pair) = Pair::of(old, new) else {
        return Some("or its original cannot be read".to_owned());
    };
    pair.data_difference()
        .or_else(|| pair.relocation_difference())
        .or_else(|| pair.symbol_difference())
}

impl<'a> Pair<'a> {
    fn of(old_bytes: &'a [u8], new_bytes: &'a [u8]) -> Option<Self> {
        let (old, new) = (Contents::of(old_bytes)?, Contents::of(new_bytes)?);
        let (mut moves, mut blocks) = (Vec::new(), Vec::new());
        for kernel in CodeObject::parse(old_bytes).ok()?.kernels() {
            let (name, size) = (kernel.name(), kernel.launch.encode().len() as u64);
            let (block, header_size) = match kernel.launch.is_header() {
                true => (old.place_of(name), size),
                false => (old.place_of(&[name, DESCRIPTOR_SUFFIX].concat()), 0),
            };
            blocks.extend(block.map(|start| start..start.plus(size)));
            if let (Some(label), Some(entry)) = (old.place_of(name), new.place_of(name)) {
                moves.push(Move {
                    label,
                    header_size,
                    entry,
                });
            }
        }
        moves.sort_by_key(|it| it.label);
        blocks.sort_by_key(|block| block.start);
        let mut pair = Self {
            old,
            new,
            moves,
            blocks,
            fellows: BTreeMap::new(),
        };
        pair.fellows = pair.find_fellows();
        Some(pair)
    }

    fn is_in_block(&self, place: Place) -> bool {
        let started = self.blocks.partition_point(|block| block.start <= place);
        self.blocks[..started]
            .last()
            .is_some_and(|block| block.contains(&place))
    }

    /// The port's section that has the same contents. The early sections are merged, and have none.
    fn fellow(&self, section: usize) -> Option<usize> {
        let old = self.old.sections.get(&section)?;
        let has_name =
            |contents: &Contents<'_>, index: &usize| contents.sections[index].name == old.name;
        let namesakes = self
            .old
            .sections
            .keys()
            .filter(|it| has_name(&self.old, it));
        let number = namesakes.take_while(|index| **index < section).count();
        let mut theirs = self
            .new
            .sections
            .keys()
            .filter(|it| has_name(&self.new, it));
        theirs.nth(number).copied()
    }

    fn find_fellows(&self) -> BTreeMap<usize, usize> {
        let used = self.old.sections.iter().filter(|(_, it)| it.size > 0);
        let pairs: Vec<_> = used
            .map(|(index, _)| (*index, self.fellow(*index)))
            .collect();
        let has_merged = pairs.iter().any(|(_, fellow)| fellow.is_none());
        let is_whole = |(old, new): &(usize, usize)| {
            !has_merged || self.old.sections[old].size == self.new.sections[new].size
        };
        let found = pairs.iter().filter_map(|(old, new)| Some((*old, (*new)?)));
        found.filter(is_whole).collect()
    }

    /// The places in the port that mean the same. At a kernel's label there are two: its entry, and
    /// the end of what comes before. Inside a header there is none.
    fn counterparts(&self, place: Place, fellow: usize) -> Vec<Place> {
        let first = self
            .moves
            .partition_point(|it| it.label.section < place.section);
        let earlier = &self.moves[first..self.moves.partition_point(|it| it.label <= place)];
        let after = |kernel: Option<&Move>| match kernel {
            Some(it) => {
                let distance = (place.offset - it.label.offset).checked_sub(it.header_size)?;
                Some(it.entry.plus(distance))
            }
            None => Some(Place {
                section: fellow,
                ..place
            }),
        };
        let Some((kernel, others)) = earlier.split_last() else {
            return Vec::from_iter(after(None));
        };
        let mut places = Vec::from_iter(after(Some(kernel)));
        if place == kernel.label {
            places.push(kernel.entry);
        }
        if place.offset - kernel.label.offset <= PC_ADDEND {
            places.extend(after(others.last()));
        }
        places
    }

    fn is_same(&self, old: Referent<'_>, new: Referent<'_>) -> bool {
        let (Referent::Place(old), Referent::Place(new)) = (old, new) else {
            return old == new;
        };
        let Some(fellow) = self.fellows.get(&old.section) else {
            return true;
        };
        // A negative addend can lead to before the section.
        let is_before = (old.offset as i64) < 0 && old.offset == new.offset;
        is_before || self.counterparts(old, *fellow).contains(&new)
    }

    fn data_difference(&self) -> Option<String> {
        let is_changed = |(section, fellow): &(&usize, &usize)| {
            let (old, new) = (&self.old.sections[section], &self.new.sections[fellow]);
            let pairs = (0..).zip(std::iter::zip(old.bytes, new.bytes));
            let mut changes = pairs.filter(|(_, (old, new))| old != new);
            let is_own = |offset| {
                !self.is_in_block(Place {
                    section: **section,
                    offset,
                })
            };
            // The port's descriptors may follow those of the original.
            !old.is_code && (new.size < old.size || changes.any(|(offset, _)| is_own(offset)))
        };
        let (section, _) = self.fellows.iter().find(is_changed)?;
        Some(format!(
            "has other data in `{}`",
            shown(self.old.sections[section].name)
        ))
    }

    fn relocation_difference(&self) -> Option<String> {
        for (place, old) in &self.old.relocations {
            let Some(fellow) = self.fellows.get(&place.section) else {
                continue;
            };
            let places = self.counterparts(*place, *fellow);
            let mut candidates = places.iter().filter_map(|it| self.new.relocations.get(it));
            let is_kept = candidates
                .any(|new| new.kind == old.kind && self.is_same(old.referent, new.referent));
            if !is_kept && !self.is_in_block(*place) {
                let section = shown(self.old.sections[&place.section].name);
                return Some(format!(
                    "has another address at `{section}`+{}",
                    place.offset
                ));
            }
        }
        None
    }

    fn symbol_difference(&self) -> Option<String> {
        let mut exported = self.old.symbols.iter().filter(|(_, it)| it.is_global());
        let (name, _) = exported.find(|(name, old)| {
            let new = self.new.symbols.get(*name);
            new.is_some_and(|new| !self.is_same(old.referent, new.referent))
        })?;
        Some(format!("gives `{}` another value", shown(name)))
    }
}
