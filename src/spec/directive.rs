//! The rows of `directives.toml`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::words::*;
use super::{Release, Releases};
use crate::diagnostic::Severity;

include!(concat!(env!("OUT_DIR"), "/directives.rs"));

/// The spec describes each column.
#[derive(Debug)]
pub(crate) struct Directive {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub action: Action,
    pub shape: Shape,
    pub usage: &'static str,
    exact_case: bool,
    /// Empty unless it opens a block.
    pub closer: &'static str,
    pub dialect: Option<Dialect>,
    pub os: Option<Os>,
    pub releases: Releases,
    pub doc: &'static str,
}

impl Directive {
    pub fn find(word: &[u8]) -> Option<&'static Self> {
        static BY_NAME: LazyLock<FxHashMap<&[u8], &Directive>> = LazyLock::new(|| {
            DIRECTIVES
                .iter()
                .flat_map(|row| row.names().map(move |name| (name.as_bytes(), row)))
                .collect()
        });
        if !word.starts_with(b".") {
            return None;
        }
        if let Some(row) = BY_NAME.get(word) {
            return Some(row);
        }
        let in_family = || {
            let prefix = &word[..=memchr::memchr(b'_', word)?];
            BY_NAME.get(&*[prefix, b"*"].concat())
        };
        let row = BY_NAME.get(&*word.to_ascii_lowercase()).or_else(in_family);
        row.copied().filter(|row| !row.exact_case)
    }

    /// The directive whose block `word` ends, if it is one of the AMDGPU `.end_` directives.
    pub fn closed_by(word: &[u8]) -> Option<&'static Self> {
        if !word.starts_with(b".end_") {
            return None;
        }
        DIRECTIVES.iter().find(|row| row.closer.as_bytes() == word)
    }

    /// The first row whose action `is_wanted`. The callers ask only for rows that exist.
    pub fn with_action(is_wanted: impl Fn(Action) -> bool) -> &'static Self {
        DIRECTIVES
            .iter()
            .find(|row| is_wanted(row.action))
            .unwrap_or(&DIRECTIVES[0])
    }

    pub fn for_metadata(schema: Schema) -> &'static Self {
        Self::with_action(|action| action == Action::Metadata(schema))
    }

    /// Whether only some targets or releases have it, as is so for every AMDGPU directive.
    pub fn is_amdgpu(&self) -> bool {
        self.dialect.is_some() || self.releases.first != Release::FIRST
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }
}

/// A function that expressions can call.
#[derive(Debug)]
pub(crate) struct Function {
    pub name: &'static str,
    pub computes: Computation,
    /// `None` is any number of them.
    pub operands: Option<u32>,
    pub releases: Releases,
    pub doc: &'static str,
}

impl Function {
    /// Releases may differ in how many operands a function takes, so a name can have several rows.
    pub fn named(name: &[u8]) -> impl Iterator<Item = &'static Self> {
        FUNCTIONS
            .iter()
            .filter(move |row| row.name.as_bytes() == name)
    }

    /// What is wrong with a call that has this many arguments.
    pub fn refusal_of(&self, count: u32) -> Option<String> {
        let operands = self.operands.filter(|operands| *operands != count)?;
        Some(format!(
            "`{}` takes {operands} arguments, not {count}",
            self.name
        ))
    }

    /// The row of this name that takes `count` operands, or else the first.
    pub fn find(name: &[u8], count: u32) -> Option<&'static Self> {
        let fitting = Self::named(name).find(|row| row.refusal_of(count).is_none());
        fitting.or(Self::named(name).next())
    }
}

/// A line of `.amdgpu_info`.
pub(crate) struct InfoEntry {
    pub name: &'static str,
    pub kind: u8,
    pub value: InfoValue,
}

/// A symbol that exists before the first line.
pub(crate) struct Predefined {
    pub legacy: Option<&'static str>,
    pub modern: Option<&'static str>,
    pub meaning: Meaning,
    pub releases: Releases,
    pub doc: &'static str,
}

impl Predefined {
    /// The row that has this name, in either dialect.
    pub fn named(name: &[u8]) -> Option<&'static Self> {
        let has_name = |row: &&Self| {
            let mut names = [row.legacy, row.modern].into_iter().flatten();
            names.any(|known| known.as_bytes() == name)
        };
        PREDEFINED.iter().find(has_name)
    }

    /// What v3 and later call one of v2's symbols, if they call it something else.
    pub fn current_name(name: &[u8]) -> Option<&'static str> {
        let row = Self::named(name)?;
        row.modern.filter(|modern| modern.as_bytes() != name)
    }

    /// What the other dialect calls the symbol of this name, if it calls it something else.
    pub fn in_other_dialect(name: &[u8]) -> Option<&'static str> {
        let pairs = PREDEFINED
            .iter()
            .filter_map(|row| row.legacy.zip(row.modern))
            .filter(|(legacy, modern)| legacy != modern);
        pairs
            .flat_map(|(legacy, modern)| [(legacy, modern), (modern, legacy)])
            .find(|(this, _)| this.as_bytes() == name)
            .map(|(_, other)| other)
    }
}

/// Whether a word can be an instruction. Which instructions exist is not kdasm's business.
pub(crate) fn is_mnemonic(word: &[u8]) -> bool {
    let starts_with = |prefix: &&str| {
        word.get(..prefix.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
    };
    MNEMONIC_PREFIXES.iter().any(starts_with)
}

impl From<Message> for Severity {
    fn from(message: Message) -> Self {
        match message {
            Message::Error => Self::Error,
            Message::Warning => Self::Warning,
            Message::Note => Self::Note,
        }
    }
}

impl Alignment {
    /// The operand that asks for an alignment of so many bytes.
    pub fn operand_for(self, bytes: u64) -> i64 {
        match self {
            Self::Exponent => bytes.ilog2().into(),
            Self::Bytes => bytes as i64,
        }
    }
}

impl Sign {
    pub fn holds_for(self, number: i64) -> bool {
        match self {
            Self::Zero => number == 0,
            Self::NotZero => number != 0,
            Self::Positive => number > 0,
            Self::NotPositive => number <= 0,
            Self::Negative => number < 0,
            Self::NotNegative => number >= 0,
        }
    }
}

impl Os {
    pub const ALL: [Self; 4] = [Self::Unknown, Self::Amdhsa, Self::Amdpal, Self::Mesa3d];

    pub fn name(self) -> &'static str {
        match self {
            Self::Unknown => "unknown",
            Self::Amdhsa => "amdhsa",
            Self::Amdpal => "amdpal",
            Self::Mesa3d => "mesa3d",
        }
    }
}
