//! The assembler: statements in, code object out.
//!
//! Each module imports only from those before it in this list.
//!
//! | Module | Job |
//! |---|---|
//! | `interrupt` | Why a statement or a run stops; a restart is such a value |
//! | `resolve` | The target, from the options and the file |
//! | `contents` | Sections, symbols and blocks, as plain state |
//! | `code_sizes` | The sizes of instructions, if a toolchain has measured them |
//! | `observer` | The events that others can watch |
//! | `builder` | The target and contents of one run, and expressions |
//! | `handlers` | What each statement does |
//! | `finish` | Late values, kernels and the ELF image |
//! | `dispatch`, `run` | From the expander to the handlers, and from a request to its outcome |
//! | `origins` | The observer that gives kernels and metadata their places |

mod builder;
mod code_sizes;
pub(crate) mod contents;
mod dispatch;
mod finish;
mod handlers;
mod interrupt;
mod observer;
mod origins;
mod resolve;
mod run;

pub(crate) use builder::{SPECIFIERS, Unknowns, split_specifier};
pub(crate) use code_sizes::CodeSizes;
pub(crate) use handlers::sections::S_NOP;
pub(crate) use observer::{Event, Observer, Scene};
pub(crate) use origins::Origins;
pub(crate) use run::{Outcome, Product, Request};

use crate::diagnostic::Diagnostics;
use crate::model::CodeObject;
use crate::source::{Loader, Source};
use crate::target::Options;

/// Assembles the directives of a source, to the same bytes as llvm-mc.
///
/// ```
/// use kdasm::{NoIncludes, Options, Source};
///
/// let text = r#"
///     .hsa_code_object_isa 8, 0, 3, "AMD", "AMDGPU"
///     .amdgpu_hsa_kernel add
/// add:
///     .amd_kernel_code_t
///         kernarg_segment_byte_size = 3 * 8
///     .end_amd_kernel_code_t
/// "#;
/// let assembly = kdasm::assemble(&Source::new("add.s", text), &Options::default(), &NoIncludes)?;
/// let kernel = &assembly.object().kernels()[0];
/// assert_eq!(kernel.launch().get("kernarg_segment_byte_size"), Some(24));
/// # Ok::<(), kdasm::Diagnostics>(())
/// ```
pub fn assemble(
    source: &Source,
    options: &Options,
    loader: &dyn Loader,
) -> Result<Assembly, Diagnostics> {
    run_with(Unknowns::LeaveHints, Request::new(source, options, loader))
}

/// Gives a source's kernels and notes, and the warnings and notes on it, without making an object.
///
/// Unlike [`assemble`], it goes on past a value that depends on the size of instructions.
///
/// ```
/// use kdasm::{Resource, NoIncludes, Options, Source};
///
/// let source = Source::new("k.s", r#"
///     .amdgcn_target "amdgcn-amd-amdhsa--gfx900"
/// k:  s_endpgm
/// end:
///     .amdhsa_kernel k
///         .amdhsa_next_free_vgpr 4
///         .amdhsa_next_free_sgpr 8
///         .amdhsa_group_segment_fixed_size end - k
///     .end_amdhsa_kernel
/// "#);
/// let (object, _) = kdasm::inspect(&source, &Options::default(), &NoIncludes)?;
/// let kernel = &object.kernels()[0];
/// assert_eq!(kernel.launch().get("group_segment_fixed_size"), None);
/// assert!(kernel.resources(None).unknown.contains(Resource::LdsBytes));
/// # Ok::<(), kdasm::Diagnostics>(())
/// ```
pub fn inspect(
    source: &Source,
    options: &Options,
    loader: &dyn Loader,
) -> Result<(CodeObject<'static>, Diagnostics), Diagnostics> {
    let assembly = run_with(Unknowns::Mark, Request::new(source, options, loader))?;
    Ok((assembly.product.object, assembly.diagnostics))
}

fn run_with(unknowns: Unknowns, request: Request<'_>) -> Result<Assembly, Diagnostics> {
    let Outcome {
        map,
        findings,
        product,
    } = Request {
        unknowns,
        ..request
    }
    .run();
    let has_errors = findings.has_errors();
    let diagnostics = findings.resolve(&map);
    match product {
        Some(product) if !has_errors => Ok(Assembly {
            product,
            diagnostics,
        }),
        _ => Err(diagnostics),
    }
}

/// A source that assembled.
pub struct Assembly {
    product: Product,
    diagnostics: Diagnostics,
}

impl Assembly {
    /// The warnings and notes.
    pub fn diagnostics(&self) -> &Diagnostics {
        &self.diagnostics
    }

    /// The kernels and notes.
    pub fn object(&self) -> &CodeObject<'static> {
        &self.product.object
    }

    /// Whether the source has instructions, which [`to_elf`](Self::to_elf) leaves out.
    pub fn has_instructions(&self) -> bool {
        self.product.has_instructions
    }

    /// A relocatable object. It is complete only if the source has no instructions.
    pub fn to_elf(&self) -> Vec<u8> {
        self.product.image.to_bytes()
    }
}

impl std::fmt::Debug for Assembly {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Assembly")
            .field("object", self.object())
            .finish_non_exhaustive()
    }
}
