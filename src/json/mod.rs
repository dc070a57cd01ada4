//! The JSON that the command prints, in the shapes that `docs/json.md` describes.
//!
//! The text is safe to print on a terminal: what could move the cursor, reorder the line or go
//! unseen is written as a `\u` escape.
//!
//! ```
//! use kdasm::{bundle, json};
//!
//! let file = bundle::create(&[("hip-amdgcn-amd-amdhsa--gfx906", b"text")], &Default::default())?;
//!
//! let mut list = json::List::of_entries();
//! let mut document = String::new();
//! for bundle in bundle::read(&file) {
//!     for entry in bundle?.entries() {
//!         document += &list.separator();
//!         document += &json::entry(&entry?, None);
//!     }
//! }
//! document += list.end();
//! assert!(document.starts_with("{\"schema\":1,\"entries\":[\n{\"id\":\"hip-amdgcn-amd-amdhsa--gfx906\""));
//! # Ok::<(), kdasm::Error>(())
//! ```

mod census;
mod diagnostics;
mod entry;
mod escape;
mod launch;
mod object;
mod pair;
mod sarif;

pub use census::census;
pub use diagnostics::{Report, diagnostics, diagnostics_line};
pub use entry::{entry, entry_in};
pub use launch::launch;
pub use object::{object, object_in};
pub use pair::pair;
pub use sarif::sarif;

/// The version of every shape. It goes up when a key is removed or changes its meaning.
pub const SCHEMA: u32 = 1;

/// The frame of a document with one element a line, so that each can be printed when it is ready.
#[derive(Clone, Debug)]
pub struct List {
    key: &'static str,
    is_open: bool,
}

impl List {
    /// A list of the results of [`object`].
    pub fn of_objects() -> Self {
        Self::new("objects")
    }

    /// A list of the results of [`entry`].
    pub fn of_entries() -> Self {
        Self::new("entries")
    }

    /// A list of the results of [`pair`] or [`launch`].
    pub fn of_kernels() -> Self {
        Self::new("kernels")
    }

    fn new(key: &'static str) -> Self {
        Self {
            key,
            is_open: false,
        }
    }

    /// What goes before the next element.
    pub fn separator(&mut self) -> String {
        if self.is_open {
            return ",\n".to_owned();
        }
        self.is_open = true;
        format!("{{\"schema\":{SCHEMA},\"{}\":[\n", self.key)
    }

    /// What goes after the last element. With no element there is no document, and this is empty.
    pub fn end(&self) -> &'static str {
        if self.is_open { "\n]}\n" } else { "" }
    }

    /// The same for a list that is an answer even if it is empty.
    pub fn end_even_if_empty(&self) -> String {
        if self.is_open {
            return self.end().to_owned();
        }
        format!("{{\"schema\":{SCHEMA},\"{}\":[]}}\n", self.key)
    }
}
