//! Compares the kernels of two builds, and says which got worse.
//!
//! ```
//! use kdasm::diff::{self, Gate, Kernel, Verdict};
//! use kdasm::{NoIncludes, Options, Source};
//!
//! let build = |vgprs: u32| {
//!     let text = format!(r#"
//!         .amdgcn_target "amdgcn-amd-amdhsa--gfx906"
//!         .amdhsa_kernel k
//!             .amdhsa_next_free_vgpr {vgprs}
//!             .amdhsa_next_free_sgpr 8
//!         .end_amdhsa_kernel"#);
//!     let assembly = kdasm::assemble(&Source::new("k.s", text), &Options::default(), &NoIncludes);
//!     assembly.map(|assembly| Kernel::all(assembly.object(), "k.s", ""))
//! };
//! let (old, new) = (build(32)?, build(64)?);
//!
//! let pairs = diff::compare(&old, &new);
//! assert_eq!(pairs[0].verdict(), Verdict::Worse);
//! assert_eq!(pairs[0].changes()[0].to_string(), "occupancy: 8 -> 4");
//!
//! let gate: Gate = "new.vgprs > old.vgprs".parse()?;
//! assert_eq!(gate.holds_for(&pairs[0]), Ok(true));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod change;
mod changes;
mod copies;
mod gate;
mod interface;
mod kernel;
mod matching;
mod severity;

pub use change::{Change, Subject, Value};
pub use gate::Gate;
pub use kernel::Kernel;
pub use severity::Verdict;

use std::cmp::Reverse;

use crate::query::Profile;

/// A kernel as it was and as it is. An added or a removed one has only one side.
#[derive(Clone, Debug)]
pub struct Pair<'a> {
    sides: Sides<'a>,
    verdict: Verdict,
    changes: Vec<Change>,
}

#[derive(Clone, Copy, Debug)]
enum Sides<'a> {
    Both(&'a Kernel, &'a Kernel),
    Added(&'a Kernel),
    Removed(&'a Kernel),
}

/// Pairs the kernels by target and name. The worst come first, and the unchanged ones last.
///
/// A kernel with no counterpart for its target id is paired with one for an id that differs only in
/// what it leaves open, such as `gfx90a` and `gfx90a:xnack-`.
pub fn compare<'a>(old: &'a [Kernel], new: &'a [Kernel]) -> Vec<Pair<'a>> {
    let sides = matching::pair_up(old, new);
    let mut pairs: Vec<Pair> = sides.into_iter().map(Pair::of).collect();
    pairs.sort_by_cached_key(|pair| {
        let harm = pair
            .sides
            .profiles()
            .map(|[old, new]| severity::harm(old, new));
        (pair.verdict, Reverse(harm))
    });
    pairs
}

impl<'a> Pair<'a> {
    fn of(sides: Sides<'a>) -> Self {
        let (verdict, changes) = match sides {
            Sides::Added(_) => (Verdict::Added, Vec::new()),
            Sides::Removed(_) => (Verdict::Removed, Vec::new()),
            Sides::Both(old, new) => {
                let changes = changes::between(old, new);
                let [old, new] = Kernel::comparable(old, new);
                (severity::verdict(old, new, &changes), changes)
            }
        };
        Self {
            sides,
            verdict,
            changes,
        }
    }

    /// The kernel as it was. `None` if it is added.
    pub fn before(&self) -> Option<&'a Kernel> {
        match self.sides {
            Sides::Both(old, _) | Sides::Removed(old) => Some(old),
            Sides::Added(_) => None,
        }
    }

    /// The kernel as it is. `None` if it is removed.
    pub fn after(&self) -> Option<&'a Kernel> {
        match self.sides {
            Sides::Both(_, new) | Sides::Added(new) => Some(new),
            Sides::Removed(_) => None,
        }
    }

    /// The later of the sides that it has.
    pub fn kernel(&self) -> &'a Kernel {
        match self.sides {
            Sides::Both(_, kernel) | Sides::Added(kernel) | Sides::Removed(kernel) => kernel,
        }
    }

    /// What the changes come to.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// What differs, the figures that matter most first. Empty unless it has both sides.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }
}

impl<'a> Sides<'a> {
    /// `None` unless there are both.
    fn profiles(self) -> Option<[&'a Profile; 2]> {
        match self {
            Self::Both(old, new) => Some(Kernel::comparable(old, new)),
            Self::Added(_) | Self::Removed(_) => None,
        }
    }
}
