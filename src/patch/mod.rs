//! Sets header and descriptor fields in a binary, and changes no other byte.
//!
//! [`plan`] takes one code object, and [`plan_file`] a bundle, a program, a library or an archive.
//!
//! ```
//! use kdasm::{CodeObject, NoIncludes, Options, Source, patch};
//!
//! let text = r#"
//!     .amdgcn_target "amdgcn-amd-amdhsa--gfx906"
//!     .amdhsa_kernel add
//!         .amdhsa_next_free_vgpr 8
//!         .amdhsa_next_free_sgpr 8
//!         .amdhsa_group_segment_fixed_size 512
//!     .end_amdhsa_kernel"#;
//! let mut elf = kdasm::assemble(&Source::new("add.s", text), &Options::default(), &NoIncludes)?.to_elf();
//!
//! let doubled = "group_segment_fixed_size = 2 * group_segment_fixed_size".parse()?;
//! let plan = patch::plan(&CodeObject::parse(&elf)?, &[doubled])?;
//! assert_eq!((plan.changes()[0].old, plan.changes()[0].new), (512, 1024));
//!
//! plan.apply(&mut elf)?;
//! assert_eq!(CodeObject::parse(&elf)?.kernels()[0].launch().get("group_segment_fixed_size"), Some(1024));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod assignment;
mod file;
mod warnings;

pub use assignment::Assignment;
pub use file::{pieces, plan_entry, plan_file};

use crate::diagnostic::{Diagnostics, Error, ErrorKind};
use crate::model::{CodeObject, Kernel, Launch};
use crate::spec::Kind;
use crate::target::Target;
use crate::text::shown;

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

/// What a patch would do to one code object.
#[derive(Clone, Debug)]
pub struct Plan {
    target: Target,
    place: Option<String>,
    changes: Vec<Change>,
    writes: Vec<Write>,
    diagnostics: Diagnostics,
}

/// One header or descriptor that changes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Write {
    offset: usize,
    old: Vec<u8>,
    new: Vec<u8>,
}

impl Write {
    fn end(&self) -> usize {
        self.offset + self.old.len()
    }

    /// Fails unless `bytes` holds the block that this replaces.
    fn verify(&self, bytes: &[u8]) -> Result<(), Error> {
        if bytes.get(self.offset..self.end()) == Some(&self.old) {
            return Ok(());
        }
        Err(ErrorKind::Stale.at(
            self.offset.min(bytes.len()),
            "these are not the bytes that the patch was planned for",
        ))
    }
}

/// Plans the assignments for every kernel of `object`; choose some with [`CodeObject::retain_kernels`].
///
/// Each assignment sees the results of those before it. A value that does not fit is refused.
pub fn plan(object: &CodeObject, assignments: &[Assignment]) -> Result<Plan, Error> {
    let mut patched = object.clone();
    let mut changes = Vec::new();
    let mut writes = Vec::new();
    for kernel in &mut patched.kernels {
        let Some(offset) = kernel.file_offset() else {
            let message = "only a code object that was parsed can be patched";
            return Err(ErrorKind::Unsupported.about(message));
        };
        let old = kernel.launch().encode().to_vec();
        let new = assigned(kernel, assignments)?.encode().to_vec();
        if new == old {
            continue;
        }
        // Only the bytes are kept, so what is reported is read back from them.
        let launch = Launch::decode(&new, object.target())?;
        changes.extend(differences(kernel, &launch));
        writes.push(Write { offset, old, new });
        kernel.launch = launch;
    }
    Ok(Plan {
        target: object.target(),
        place: None,
        changes,
        writes,
        diagnostics: warnings::about(object, &patched),
    })
}

impl Plan {
    /// The target of its code object.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Which code object of a file it is for: see [`Entry::place`](crate::bundle::Entry::place).
    pub fn place(&self) -> Option<&str> {
        self.place.as_deref()
    }

    /// The changes, kernel by kernel. Empty if every field has its new value already.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// Warnings about the patched kernels, such as metadata that no longer agrees with them.
    pub fn diagnostics(&self) -> &Diagnostics {
        &self.diagnostics
    }

    /// Each header or descriptor that changes, with its offset, in ascending order.
    ///
    /// Offsets count from the start of the code object, or of the file if that was what was planned.
    pub fn writes(&self) -> impl Iterator<Item = (usize, &[u8])> {
        self.writes
            .iter()
            .map(|write| (write.offset, &write.new[..]))
    }

    /// Writes the changes into the code object or file that they were planned for.
    ///
    /// If any block that it would replace is not as it was, it changes nothing, and the error is
    /// [`ErrorKind::Stale`].
    pub fn apply(&self, bytes: &mut [u8]) -> Result<(), Error> {
        for write in &self.writes {
            write.verify(bytes)?;
        }
        for write in &self.writes {
            bytes[write.offset..write.end()].copy_from_slice(&write.new);
        }
        Ok(())
    }
}

fn assigned(kernel: &Kernel, assignments: &[Assignment]) -> Result<Launch, Error> {
    let in_kernel = |error: Error| error.within(format_args!("kernel `{}`", shown(kernel.name())));
    let mut launch = kernel.launch().clone();
    for assignment in assignments {
        assignment.apply(&mut launch).map_err(in_kernel)?;
    }
    Ok(launch)
}

fn differences(kernel: &Kernel, patched: &Launch) -> impl Iterator<Item = Change> {
    let fields = patched
        .rows()
        .iter()
        .filter(|field| patched.has(field) && field.kind != Kind::Overlay);
    fields.filter_map(|field| {
        let [old, new] = [kernel.launch(), patched].map(|launch| field.number(launch.value(field)));
        (old != new).then(|| Change {
            kernel: kernel.name().to_vec(),
            field: field.name,
            old,
            new,
        })
    })
}
