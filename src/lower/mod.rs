//! Lowers source to plain text, and has a toolchain make the whole object of that.
//!
//! kdasm expands the macros and computes every byte that is no instruction. The flat text has those
//! bytes as data, so that any release can read it, whatever directives the source used.
//!
//! | Module | Job |
//! |---|---|
//! | `recording`, `passages`, `declaration` | What is left for the toolchain, as plain data |
//! | `recorder`, `recorded` | Gathers that by watching an assembly |
//! | `print`, `data`, `early_uses`, `relocations`, `flat` | Prints it for one release |
//! | `encoder`, `toolchain`, `messages` | Hands it to the toolchain, and reads the reply |

pub(crate) mod data;
mod declaration;
mod early_uses;
mod encoder;
mod flat;
mod messages;
mod passages;
mod print;
mod recorded;
mod recorder;
mod recording;
mod relocations;
mod toolchain;

pub(crate) use declaration::Declaration;
pub(crate) use encoder::MEASURED_LABEL;
pub use encoder::{Encoder, Job, Output, Reply};
pub(crate) use messages::lacks_processor;
pub(crate) use recorded::Recorded;
pub(crate) use toolchain::Toolchain;

use crate::diagnostic::Diagnostics;
use crate::source::{Loader, Source};
use crate::spec::{Dialect, Os, Release};
use crate::target::{Options, Triple};
use print::{Printer, Reader};

/// A source as plain text.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lowered {
    /// The text, whose first line gives the llvm-mc options for it.
    pub text: Vec<u8>,
    /// The warnings and notes.
    pub diagnostics: Diagnostics,
}

/// Lowers a source to text with no macro, conditional or include, which today's llvm-mc takes.
///
/// With an `encoder`, the text is for that release, and values may depend on the size of code.
///
/// ```
/// use kdasm::{NoIncludes, Options, Source};
///
/// let source = Source::new("k.s", r#"
///     .amdgcn_target "amdgcn-amd-amdhsa--gfx900"
///     .irp register, v0, v1
///         v_mov_b32 \register, 0
///     .endr
/// "#);
/// let flat = kdasm::lower(&source, &Options::default(), &NoIncludes, None)?;
/// assert!(flat.text.ends_with(b"\tv_mov_b32 v0, 0\n\tv_mov_b32 v1, 0\n"));
/// # Ok::<(), kdasm::Diagnostics>(())
/// ```
pub fn lower(
    source: &Source,
    options: &Options,
    loader: &dyn Loader,
    encoder: Option<&dyn Encoder>,
) -> Result<Lowered, Diagnostics> {
    let (recorded, mut findings) = Recorded::of(source, options, loader, encoder)?;
    let version = encoder.and_then(|encoder| encoder.version().ok());
    let reader = Reader {
        release: version.map_or(Release::USUAL, Release::nearest),
        dialect: recorded.setup().target.dialect(),
    };
    let flat = Printer::new(&recorded, reader, &mut findings).whole();
    if findings.has_errors() {
        return Err(findings.resolve(&recorded.map));
    }
    let mut text = heading(&recorded).into_bytes();
    text.extend(flat.into_text());
    Ok(Lowered {
        text,
        diagnostics: findings.resolve(&recorded.map),
    })
}

/// Today's llvm-mc has the legacy dialect only for a triple that is not amdhsa.
fn heading(recorded: &Recorded<'_>) -> String {
    let mut setup = recorded.setup().clone();
    setup.triple = setup.triple.without_isa();
    if setup.target.os == Os::Amdhsa && setup.target.dialect() == Dialect::Legacy {
        setup.triple = Triple::of(Os::Unknown);
        setup.target.os = Os::Unknown;
    }
    format!("; llvm-mc {}\n", setup.llvm_options())
}
