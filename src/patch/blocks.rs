//! Patches only headers and descriptors, where they lie in one code object.

use super::object::{self, Block, Reach};
use super::{Assignment, Change};
use crate::diagnostic::{Diagnostics, Error, ErrorKind};
use crate::model::CodeObject;

/// What a patch would do to the headers or descriptors of one code object.
#[derive(Clone, Debug)]
pub struct Plan {
    changes: Vec<Change>,
    blocks: Vec<Block>,
    diagnostics: Diagnostics,
}

/// Plans the assignments for every kernel of `object`; choose some with [`CodeObject::retain_kernels`].
///
/// No other byte changes, so the code object keeps its size. HIP takes the LDS, scratch and kernarg sizes
/// from the metadata: to change those, use [`plan_file`](super::plan_file).
///
/// ```
/// use kdasm::{CodeObject, NoIncludes, Options, Source, patch};
///
/// let text = r#"
///     .amdgcn_target "amdgcn-amd-amdhsa--gfx906"
///     .amdhsa_kernel add
///         .amdhsa_next_free_vgpr 8
///         .amdhsa_next_free_sgpr 8
///     .end_amdhsa_kernel"#;
/// let mut elf = kdasm::assemble(&Source::new("add.s", text), &Options::default(), &NoIncludes)?.to_elf();
///
/// let plan = patch::plan(&CodeObject::parse(&elf)?, &["ieee_mode = 0".parse()?])?;
/// plan.apply(&mut elf)?;
/// assert_eq!(CodeObject::parse(&elf)?.kernels()[0].launch().get("ieee_mode"), Some(0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn plan(object: &CodeObject, assignments: &[Assignment]) -> Result<Plan, Error> {
    let patched = object::patch(object, assignments, Reach::Blocks)?;
    Ok(Plan {
        changes: patched.changes,
        blocks: patched.blocks,
        diagnostics: patched.diagnostics,
    })
}

impl Plan {
    /// The changes, kernel by kernel. Empty if every field has its new value already.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// Warnings about the patched kernels, such as metadata that no longer agrees with them.
    pub fn diagnostics(&self) -> &Diagnostics {
        &self.diagnostics
    }

    /// Each header or descriptor that changes, with its offset in the code object, in ascending order.
    pub fn writes(&self) -> impl Iterator<Item = (usize, &[u8])> {
        let blocks = self.blocks.iter();
        blocks.map(|block| (block.offset, &block.new[..]))
    }

    /// Writes the changes into the bytes that the code object was parsed from.
    ///
    /// If any block that it would replace is not as it was, it changes nothing, and the error is
    /// [`ErrorKind::Stale`].
    pub fn apply(&self, code_object: &mut [u8]) -> Result<(), Error> {
        for block in &self.blocks {
            if code_object.get(block.range()) != Some(&block.old) {
                return Err(ErrorKind::Stale.at(
                    block.offset.min(code_object.len()),
                    "these are not the bytes that the patch was planned for",
                ));
            }
        }
        for block in &self.blocks {
            code_object[block.range()].copy_from_slice(&block.new);
        }
        Ok(())
    }
}
