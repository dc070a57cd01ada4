//! Chooses code by target and kernels by name or by a [`Condition`], and says what there is
//! when nothing is chosen.
//!
//! ```
//! use kdasm::query::Selection;
//! use kdasm::{ErrorKind, NoIncludes, Options, Source};
//!
//! let text = r#"
//!     .amdgcn_target "amdgcn-amd-amdhsa--gfx906"
//!     .amdhsa_kernel _Z5scaleIfEvPT_
//!         .amdhsa_next_free_vgpr 8
//!         .amdhsa_next_free_sgpr 8
//!     .end_amdhsa_kernel"#;
//! let file = kdasm::assemble(&Source::new("k.s", text), &Options::default(), &NoIncludes)?.to_elf();
//!
//! let mut selection = Selection::default();
//! selection.kernels.push("scale<*>".parse()?);
//! let counts = selection.map_objects(&file, |_, object| Ok(object.kernels().len()))?;
//! assert_eq!(counts, [1]);
//!
//! selection.targets.push("gfx1100".to_owned());
//! let refusal = selection.map_objects(&file, |_, _| Ok(())).unwrap_err();
//! assert_eq!(refusal.kind(), ErrorKind::NotFound);
//! assert_eq!(refusal.to_string(), "no entry matches `gfx1100`; it has gfx906");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod condition;
pub(crate) mod figure;
pub(crate) mod formula;
mod glob;
mod names;
mod profile;
mod search;

pub(crate) use condition::Quantity;
pub use condition::{Condition, Undecided};
pub use glob::KernelGlob;
pub use names::demangle;
pub use profile::Profile;
pub use search::Search;

use crate::bundle::{self, Entry};
use crate::diagnostic::Error;
use crate::model::CodeObject;

/// Which code of a file is wanted. The default is all of it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// The entries that [match](Entry::matches) any of these; with none, every entry.
    pub targets: Vec<String>,
    /// The kernels that match any of these; with none, every kernel.
    pub kernels: Vec<KernelGlob>,
}

impl Selection {
    /// Whether the entry is wanted.
    pub fn has_entry(&self, entry: &Entry) -> bool {
        self.targets.is_empty() || self.targets.iter().any(|target| entry.matches(target))
    }

    /// Runs `work` on each wanted code object of a file, with only its wanted kernels.
    ///
    /// It stops at the first damage, and fails if nothing is wanted. To pass over damage, or to
    /// use several threads, drive a [`Search`].
    pub fn map_objects<T>(
        &self,
        file: &[u8],
        mut work: impl FnMut(&Entry, &CodeObject) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let search = Search::new(self);
        let mut results = Vec::new();
        for bundle in bundle::read(file) {
            for entry in search.entries(&bundle) {
                let entry = entry?;
                if let Some(object) = search.code_object(&entry)? {
                    results.push(work(&entry, &object)?);
                }
            }
        }
        search.finish()?;
        Ok(results)
    }
}
