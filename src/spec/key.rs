//! The rows of `metadata.toml`.

use std::sync::OnceLock;

use super::{Release, Releases, Schema};

include!(concat!(env!("OUT_DIR"), "/metadata.rs"));

/// The spec describes each column.
pub(crate) struct Key {
    pub level: Level,
    pub modern: Option<&'static str>,
    pub v2: Option<&'static str>,
    pub v2_2017: Option<&'static str>,
    pub runtime: Option<&'static str>,
    pub content: Content,
    pub required_in_v2: bool,
    pub required_from_v3: bool,
    pub absent: u64,
    pub log2_in_2017: bool,
    pub checked_by: Releases,
    pub kept_by: Releases,
    pub doc: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Level {
    Top,
    Kernel,
    Attrs,
    Argument,
    CodeProps,
    DebugProps,
}

#[derive(Clone, Copy)]
pub(crate) enum Content {
    String,
    Strings,
    Bool,
    Integer {
        most: u64,
    },
    Integers {
        length: Option<usize>,
    },
    Enumeration {
        choices: &'static [Choice],
        free_in_v2: bool,
        free_from_v3: bool,
    },
    Map(Level),
    Maps(Level),
}

pub(crate) struct Choice {
    pub modern: Option<&'static str>,
    pub v2: Option<&'static str>,
}

impl Key {
    /// The keys that a map at this level can hold, with their names in one form of metadata.
    pub fn at(level: Level, schema: Schema) -> impl Iterator<Item = (&'static str, &'static Self)> {
        type Named = Vec<(&'static str, &'static Key)>;
        static KNOWN: [[OnceLock<Named>; Level::DebugProps as usize + 1];
            Schema::Pal as usize + 1] = [const { [const { OnceLock::new() }; _] }; _];
        let is_flat = matches!(schema, Schema::Modern | Schema::Runtime) && level == Level::Kernel;
        let belongs = move |key: &&Self| {
            key.level == level || (is_flat && matches!(key.level, Level::Attrs | Level::CodeProps))
        };
        let named = || {
            KEYS.iter()
                .filter(belongs)
                .filter_map(|key| Some((key.name(schema)?, key)))
                .collect()
        };
        KNOWN[schema as usize][level as usize]
            .get_or_init(named)
            .iter()
            .copied()
    }

    pub fn find(level: Level, schema: Schema, name: &[u8]) -> Option<&'static Self> {
        Self::at(level, schema)
            .find(|(known, _)| known.as_bytes() == name)
            .map(|(_, key)| key)
    }

    fn name(&self, schema: Schema) -> Option<&'static str> {
        match schema {
            Schema::Runtime => self.runtime,
            Schema::CodeObject => self.v2_2017.or(self.v2),
            Schema::V2 => self.v2,
            Schema::Modern | Schema::Pal => self.modern,
        }
    }
}
