//! LLVM releases, and what changed between them.

use std::fmt;
use std::str::FromStr;

use crate::diagnostic::{Error, ErrorKind};
use crate::text::listed;

include!(concat!(env!("OUT_DIR"), "/releases.rs"));

/// An LLVM release whose behaviour kdasm can follow.
///
/// ```
/// let old: kdasm::Release = "3.9".parse()?;
/// assert!(old < "14".parse()?);
/// # Ok::<(), kdasm::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release(pub(super) u8);

impl Release {
    pub(crate) const FIRST: Self = Self(0);
    pub(crate) const LATEST: Self = Self(NAMES.len() as u8 - 1);
    /// What a current file is read as, unless it needs a later release.
    pub(crate) const USUAL: Self = USUAL;

    pub(crate) fn all() -> impl DoubleEndedIterator<Item = Self> {
        (0..=Self::LATEST.0).map(Self)
    }

    pub(crate) fn all_in_words() -> String {
        let later = Self::all().filter(|release| *release > Self::USUAL);
        let later = listed(later.map(|release| release.to_string()));
        format!("{} to {}, and {later}", Self::FIRST, Self::USUAL)
    }

    /// The release with this major number, or the known one that is closest to it.
    pub(crate) fn nearest(major: u32) -> Self {
        let is_no_later = |release: &Self| {
            let number = NAMES[usize::from(release.0)].split('.').next();
            number.and_then(|number| number.parse().ok()) <= Some(major)
        };
        Self::all().rfind(is_no_later).unwrap_or(Self::FIRST)
    }

    pub(crate) fn has(self, behaviour: Behaviour) -> bool {
        behaviour.releases().contains(self)
    }

    /// Whether this release's llvm-mc can write that code object version.
    pub(crate) fn writes(self, version: u8) -> bool {
        Version::find(version).is_some_and(|version| version.releases.contains(self))
    }

    /// The code object version that this release's llvm-mc writes by default.
    pub(crate) fn default_version(self) -> u8 {
        VERSIONS
            .iter()
            .rfind(|version| version.default_since <= self)
            .map_or(2, |version| version.number)
    }
}

impl Behaviour {
    pub fn doc(self) -> &'static str {
        BEHAVIOURS[self as usize].1
    }

    pub fn releases(self) -> Releases {
        BEHAVIOURS[self as usize].0
    }
}

/// Takes `14` or `14.0.6`, and `3.9` or `3.9.1`.
impl FromStr for Release {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let is_named = |release: &Self| {
            text.strip_prefix(NAMES[usize::from(release.0)])
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let unknown =
            || ErrorKind::Unsupported.about(format!("kdasm knows LLVM {}", Self::all_in_words()));
        Self::all().find(is_named).ok_or_else(unknown)
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(NAMES[usize::from(self.0)])
    }
}

impl fmt::Debug for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "LLVM {self}")
    }
}

/// The releases that have something.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Releases {
    pub first: Release,
    pub last: Release,
}

impl Releases {
    pub const ALL: Self = Self {
        first: Release::FIRST,
        last: Release::LATEST,
    };

    /// Those that are in both.
    pub fn common(self, other: Self) -> Self {
        Self {
            first: self.first.max(other.first),
            last: self.last.min(other.last),
        }
    }

    pub fn contains(self, release: Release) -> bool {
        self.first <= release && release <= self.last
    }
}

impl fmt::Display for Releases {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.first, self.last) {
            (Release::FIRST, Release::LATEST) => f.write_str("every LLVM"),
            (first, Release::LATEST) => write!(f, "LLVM {first} and later"),
            (first, last) if first == last => write!(f, "LLVM {first}"),
            (Release::FIRST, last) => write!(f, "LLVM up to {last}"),
            (first, last) => write!(f, "LLVM {first} to {last}"),
        }
    }
}

/// A code object version.
pub(crate) struct Version {
    pub number: u8,
    pub releases: Releases,
    default_since: Release,
    /// The release that kdasm follows for it unless told otherwise.
    pub usual: Release,
    /// The second number of `amdhsa.version`.
    pub metadata_minor: Option<u8>,
}

impl Version {
    pub fn find(number: u8) -> Option<&'static Self> {
        VERSIONS.iter().find(|version| version.number == number)
    }

    pub fn metadata_minor_of(number: u8) -> Option<u8> {
        Self::find(number)?.metadata_minor
    }

    pub fn usual_release(number: u8) -> Release {
        Self::find(number).map_or(Release::USUAL, |version| version.usual)
    }
}
