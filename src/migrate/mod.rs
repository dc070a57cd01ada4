//! Ports source to a current code object version, by editing it as written.
//!
//! A port is planned from the text, so that it holds for every value of the source's symbols.
//! The comparison that follows knows nothing of the plan.
//!
//! | Module | Job |
//! |---|---|
//! | `expression` | Values that the port builds on without knowing them |
//! | `names` | The macros and symbols that a port brings into a source |
//! | `program` | The source and its includes as written, every branch of them |
//! | `run` | One assembly, of the original or of the port |
//! | `target` | What the port is assembled for |
//! | `plan` | What each statement becomes |
//! | `print` | The text of the planned blocks |
//! | `changes` | The edits of several plans together |
//! | `verify` | Compares the port with the original |
//! | `port` | Takes one source through those steps |

mod changes;
mod expression;
mod names;
mod plan;
mod port;
mod print;
mod program;
mod run;
mod target;
mod verify;

pub use changes::Changes;
pub use port::Port;
pub(crate) use port::port_in_memory;
pub use verify::Linker;

use crate::diagnostic::Diagnostics;
use crate::edit::Rewrite;
use crate::source::{Loader, Source};
use crate::target::Options;

/// A port that assembles to the same kernels as its original.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Migration {
    /// The files that change, includes too. Empty if there is nothing to port.
    pub rewrites: Vec<Rewrite>,
    /// What was raised, left out or not verified.
    pub diagnostics: Diagnostics,
}

/// Ports a source and its includes to code object version `to`: 4, 5 or 6.
///
/// `options` describe the original. Nothing is written: the caller saves the rewrites. The code is
/// compared as text; [`Port`] can build it too, and takes several sources and combinations.
///
/// ```
/// use kdasm::{NoIncludes, Options, Source};
///
/// let old = Source::new("k.s", r#"
/// .hsa_code_object_isa 8, 0, 3, "AMD", "AMDGPU"
/// .amdgpu_hsa_kernel k
/// k:
/// .amd_kernel_code_t
///     workgroup_group_segment_byte_size = 4 * 64
/// .end_amd_kernel_code_t
/// "#);
/// let port = kdasm::migrate(&old, &Options::default(), &NoIncludes, 4)?;
/// let new = String::from_utf8_lossy(port.rewrites[0].after.text());
/// assert!(new.contains(".amdhsa_group_segment_fixed_size 4 * 64"));
/// # Ok::<(), kdasm::Diagnostics>(())
/// ```
pub fn migrate(
    source: &Source,
    options: &Options,
    loader: &dyn Loader,
    to: u8,
) -> Result<Migration, Diagnostics> {
    let port = Port::plan(source, vec![(String::new(), options.clone())], loader, to)?;
    let changes = Changes::of([&port]);
    Ok(Migration {
        diagnostics: port.verify(&changes, loader, None)?,
        rewrites: changes.rewrites().to_vec(),
    })
}
