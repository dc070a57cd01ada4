//! Sets the fields of headers and descriptors, and the keys of metadata, in a binary.
//!
//! [`plan_file`] takes a code object, a bundle, a program, a library or an archive. It patches a copy of
//! each code object and reads that back. [`plan`] changes only the headers or descriptors of one code object.
//!
//! ```
//! use kdasm::{CodeObject, NoIncludes, Options, Source, bundle, patch};
//!
//! let text = r#"
//!     .amdgcn_target "amdgcn-amd-amdhsa--gfx906"
//!     .amdhsa_kernel add
//!         .amdhsa_next_free_vgpr 8
//!         .amdhsa_next_free_sgpr 8
//!     .end_amdhsa_kernel
//!     .amdgpu_metadata
//!     amdhsa.version: [1, 2]
//!     amdhsa.kernels:
//!       - { .name: add, .symbol: add.kd, .kernarg_segment_size: 0, .kernarg_segment_align: 8,
//!           .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .wavefront_size: 64,
//!           .sgpr_count: 14, .vgpr_count: 8, .max_flat_workgroup_size: 256 }
//!     .end_amdgpu_metadata"#;
//! let elf = kdasm::assemble(&Source::new("add.s", text), &Options::default(), &NoIncludes)?.to_elf();
//!
//! let lds = "group_segment_fixed_size = 16 * .max_flat_workgroup_size".parse()?;
//! let plans = patch::plan_file(&elf, &Default::default(), &[lds])?;
//! assert_eq!((plans[0].changes()[0].old, plans[0].changes()[0].new), (0, 4096));
//! assert_eq!(plans[0].key_changes()[0].key, ".group_segment_fixed_size");
//!
//! let patched = bundle::repack(&elf, &patch::edits(&plans))?.to_vec()?;
//! assert_eq!(CodeObject::parse(&patched)?.kernels()[0].launch().get("group_segment_fixed_size"), Some(4096));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod assignment;
mod blocks;
mod draft;
mod file;
mod name;
mod notes;
mod object;
mod repeated;
mod warnings;

pub use assignment::Assignment;
pub use blocks::{Plan, plan};
pub use file::{EntryPlan, edits, plan_entry, plan_file};

/// One field whose value a patch changes, by name or as a consequence.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// The kernel's name.
    pub kernel: Vec<u8>,
    /// The field's name, without `.amdhsa_`.
    pub field: &'static str,
    /// The value before.
    pub old: i128,
    /// The value that reading the patched object gives. Register counts are rounded up to granules.
    pub new: i128,
}

/// One metadata key whose value a patch changes, by name or because it repeats a field.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KeyChange {
    /// The kernel's name.
    pub kernel: Vec<u8>,
    /// Such as `.sgpr_count` or `.args[0].size`, whatever the version calls it.
    pub key: String,
    /// The value before, as text that is safe to print. `None` if the key is new.
    pub old: Option<String>,
    /// The value after.
    pub new: String,
}
