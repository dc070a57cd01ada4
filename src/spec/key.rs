//! The rows of `metadata.toml`.

use std::fmt;
use std::sync::OnceLock;

use super::processor::ProcessorSet;
use super::{Processor, Release, Releases, Schema};

include!(concat!(env!("OUT_DIR"), "/metadata.rs"));

/// The spec describes each column.
pub(crate) struct Key {
    pub level: Level,
    /// Its name from v3 on, or else in v2.
    pub name: &'static str,
    pub modern: Option<&'static str>,
    pub v2: Option<&'static str>,
    pub v2_2017: Option<&'static str>,
    pub runtime: Option<&'static str>,
    pub content: Content,
    pub required_in_v2: bool,
    pub required_from_v3: bool,
    pub absent: u64,
    pub log2_in_2017: bool,
    pub checked_by: Option<Releases>,
    pub kept_by: Releases,
    processors: ProcessorSet,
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

impl Level {
    /// The key under which v2 nests this level's keys in a kernel, if it does.
    pub fn v2_key(self) -> Option<&'static Key> {
        KEYS.iter()
            .find(|key| matches!(key.content, Content::Map(level) if level == self))
    }

    /// The map that holds this level's keys. Only two forms nest a kernel's keys.
    fn in_form(self, schema: Schema) -> Self {
        match (self, schema) {
            (Self::Attrs | Self::CodeProps, Schema::Modern | Schema::Runtime) => Self::Kernel,
            _ => self,
        }
    }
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
    pub bytes: Option<u64>,
}

impl Key {
    /// One value of an enumeration, by its name from v3 on.
    pub fn choice(&self, name: &[u8]) -> Option<&'static Choice> {
        let mut choices = self.choices().iter();
        choices.find(|choice| choice.modern.map(str::as_bytes) == Some(name))
    }

    /// Empty unless it holds an enumeration.
    pub fn choices(&self) -> &'static [Choice] {
        match self.content {
            Content::Enumeration { choices, .. } => choices,
            _ => &[],
        }
    }

    /// Whether it holds one integer or boolean.
    pub fn holds_number(&self) -> bool {
        matches!(self.content, Content::Integer { .. } | Content::Bool)
    }

    /// The keys that a map at this level can hold, with their names in one form of metadata.
    pub fn at(level: Level, schema: Schema) -> impl Iterator<Item = (&'static str, &'static Self)> {
        type Named = Vec<(&'static str, &'static Key)>;
        static KNOWN: [[OnceLock<Named>; Level::DebugProps as usize + 1];
            Schema::Pal as usize + 1] = [const { [const { OnceLock::new() }; _] }; _];
        let named = || {
            let held = KEYS.iter().filter(|key| key.level.in_form(schema) == level);
            held.filter_map(|key| Some((key.name_in(schema)?, key)))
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

    pub fn is_on(&self, processor: &Processor) -> bool {
        self.processors.contains(processor)
    }

    pub fn is_required_in(&self, schema: Schema) -> bool {
        if schema == Schema::V2 {
            self.required_in_v2
        } else {
            self.required_from_v3
        }
    }

    /// Whether this release's llvm-mc checks the type of its value, from v3 on.
    pub fn is_checked_by(&self, release: Release) -> bool {
        self.checked_by
            .is_some_and(|releases| releases.contains(release))
    }

    pub fn name_in(&self, schema: Schema) -> Option<&'static str> {
        match schema {
            Schema::Runtime => self.runtime,
            Schema::CodeObject => self.v2_2017.or(self.v2),
            Schema::V2 => self.v2,
            Schema::Modern | Schema::Pal => self.modern,
        }
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.level == other.level && self.name == other.name
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {}", self.level, self.name)
    }
}

/// Makes a public enum of one of the spec's enumerations.
macro_rules! enumeration {
    ($doc:literal $name:ident { $($variant:ident = $text:literal,)* }) => {
        #[doc = $doc]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = concat!("`", $text, "`")] $variant,)*
        }

        impl $name {
            /// Its name in the metadata of code object v3 and later.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            pub(crate) fn from_name(name: &[u8]) -> Option<Self> {
                match str::from_utf8(name).ok()? {
                    $($text => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}
use enumeration;
