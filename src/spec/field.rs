//! The rows of `header.toml` and `descriptor.toml`, and access to the bits that they describe.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::processor::ProcessorSet;
use super::{
    Behaviour, Input, Key, Kind, PROCESSORS, Port, Preset, Processor, Release, Releases, StatedAs,
};
use crate::text::listed;

/// The specs describe each column.
#[derive(Debug)]
pub(crate) struct Field {
    pub index: usize,
    pub name: &'static str,
    pub old_name: Option<&'static str>,
    pub kind: Kind,
    pub first_bit: usize,
    pub width: usize,
    pub signed: bool,
    /// Each default, with the release from which it holds.
    pub defaults: &'static [(Release, Preset)],
    pub condition: &'static str,
    pub(super) processors: ProcessorSet,
    pub releases: Releases,
    pub last_version: Option<u64>,
    pub late: bool,
    pub hint: bool,
    pub checked: bool,
    pub required: bool,
    pub unit: Option<u64>,
    pub user_sgprs: u64,
    pub system_sgprs: u64,
    pub counterparts: &'static [&'static Field],
    pub key: Option<&'static Key>,
    pub stated_as: StatedAs,
    pub gives: Option<Input>,
    /// The index of the row that its `granules` column names.
    pub(super) granules: Option<usize>,
    pub port: Port,
    pub usual: Option<Preset>,
    pub doc: &'static str,
}

pub(super) type Names = FxHashMap<&'static [u8], &'static Field>;

impl Field {
    pub(super) fn by_name(fields: &'static [Self]) -> Names {
        // Backwards, so that of two rows with one name the first stays.
        let named = fields
            .iter()
            .rev()
            .filter(|field| field.kind != Kind::Reserved);
        named
            .flat_map(|field| field.names().map(move |name| (name.as_bytes(), field)))
            .collect()
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        std::iter::once(self.name).chain(self.old_name)
    }

    /// The name that a release prints.
    pub fn name_in(&self, release: Release) -> &'static str {
        if release.has(Behaviour::CurrentFieldNames) {
            return self.name;
        }
        self.old_name.unwrap_or(self.name)
    }

    /// Whether source can name it.
    pub fn is_settable(&self) -> bool {
        matches!(self.kind, Kind::Directive | Kind::Overlay | Kind::Input)
    }

    /// Whether it is a number that the block stores, and no other row's bits.
    pub fn is_stored(&self) -> bool {
        matches!(self.kind, Kind::Directive | Kind::Unnamed | Kind::Derived) && self.width <= 64
    }

    pub fn is_on(&self, processor: &Processor) -> bool {
        self.processors.contains(processor)
    }

    /// The processors that have it, for a message: `gfx10 and later`, or a list of names.
    pub fn processors_in_words(&self) -> String {
        let having: Vec<&Processor> = PROCESSORS
            .iter()
            .filter(|processor| self.is_on(processor))
            .collect();
        match self.condition.split_whitespace().collect::<Vec<_>>()[..] {
            [] => "every processor".to_owned(),
            [range] if range.starts_with("gfx") => {
                range.replace('+', " and later").replace('-', " to gfx")
            }
            [range, _] if range.starts_with("gfx") && range.contains('-') => {
                let (range, lacking) = (range.replace('-', " to gfx"), self.gaps_in(&having));
                format!("{range}, except {lacking}")
            }
            _ if having.len() <= 12 => listed(having.iter().map(|processor| processor.name)),
            _ => format!(
                "processors with {}",
                self.condition
                    .replace('!', "no ")
                    .replace("+ ", " and later, ")
            ),
        }
    }

    /// The processors that lack it although others of their generation have it.
    fn gaps_in(&self, having: &[&Processor]) -> String {
        let has_peer = |row: &&Processor| having.iter().any(|peer| peer.isa[0] == row.isa[0]);
        let lacking = PROCESSORS.iter().filter(|row| !self.is_on(row));
        listed(lacking.filter(has_peer).map(|row| row.name))
    }

    pub fn preset(&self, release: Release) -> Preset {
        self.defaults
            .iter()
            .rfind(|(since, _)| *since <= release)
            .map_or(Preset::Number(0), |(_, preset)| *preset)
    }

    /// Whether a feature of the target decides its default, in some release.
    pub fn follows_options(&self) -> bool {
        let mut presets = self.defaults.iter().map(|(_, preset)| preset);
        presets.any(|preset| !matches!(preset, Preset::Number(_)))
    }

    /// The largest unsigned value that fits.
    pub fn mask(&self) -> u64 {
        u64::MAX >> (64 - self.width.clamp(1, 64))
    }

    /// Whether nothing is lost. A whole C integer may be given as signed or as unsigned.
    pub fn fits(&self, value: i64) -> bool {
        let is_whole_integer = self.width >= 16 || self.signed;
        value as u64 <= self.mask() || (is_whole_integer && value >> (self.width.min(64) - 1) == -1)
    }

    /// The bytes that hold any of its bits.
    pub fn bytes(&self) -> Range<usize> {
        self.first_bit / 8..(self.first_bit + self.width).div_ceil(8)
    }

    /// `block` is a whole header or descriptor, and the field has at most 64 bits.
    pub fn read(&self, block: &[u8]) -> u64 {
        let (window, shift) = self.window(block.len());
        block[window..]
            .first_chunk()
            .map_or(0, |bytes| u64::from_le_bytes(*bytes) >> shift & self.mask())
    }

    /// Stores the low bits of `value`.
    pub fn write(&self, block: &mut [u8], value: u64) {
        let (window, shift) = self.window(block.len());
        if let Some(bytes) = block[window..].first_chunk_mut() {
            let others = u64::from_le_bytes(*bytes) & !(self.mask() << shift);
            *bytes = (others | (value & self.mask()) << shift).to_le_bytes();
        }
    }

    /// The offset of eight bytes that hold the field, and its place in them.
    fn window(&self, block_size: usize) -> (usize, usize) {
        let offset = (self.first_bit / 8).min(block_size - 8);
        (offset, self.first_bit - 8 * offset)
    }

    /// What its key says when it has this value.
    pub fn to_stated(&self, value: u64) -> Option<u64> {
        match self.stated_as {
            StatedAs::Itself => Some(value),
            StatedAs::PowerOfTwo => 1_u64.checked_shl(value.try_into().ok()?),
            StatedAs::Lanes => Some(if value == 0 { 64 } else { 32 }),
        }
    }

    /// The value that it has when its key says `stated`, if there is one.
    pub fn value_stated_as(&self, stated: u64) -> Option<u64> {
        let value = match self.stated_as {
            StatedAs::Itself => stated,
            StatedAs::PowerOfTwo => stated.trailing_zeros().into(),
            StatedAs::Lanes => (stated == 32).into(),
        };
        (self.to_stated(value) == Some(stated)).then_some(value)
    }

    /// Stored bits as the number that they stand for.
    pub fn number(&self, bits: u64) -> i128 {
        let unused = 64 - self.width.clamp(1, 64);
        if self.signed {
            i128::from((bits << unused) as i64 >> unused)
        } else {
            i128::from(bits)
        }
    }
}

impl PartialEq for Field {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}
