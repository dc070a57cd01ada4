//! Turns a code object into source that builds back to it, and that can be edited first.
//!
//! A plan says what stands at each place of each section. Bytes that it says nothing of are data.
//!
//! | Module | Job |
//! |---|---|
//! | `plan` | The sections, with their items and the marks between those |
//! | `symbols`, `blocks` | Adds the symbols and names places; adds the headers and descriptors |
//! | `padding` | Keeps places aligned |
//! | `instruction`, `code`, `borrowed` | Has the toolchain decode instructions, and encode them again |
//! | `site`, `addresses`, `sums`, `relocations` | Puts names where the file has distances and relocations |
//! | `print`, `verify` | Prints the plan; builds the text and compares |

mod addresses;
mod blocks;
mod borrowed;
mod code;
mod instruction;
mod padding;
mod plan;
mod print;
mod relocations;
mod site;
mod sums;
mod symbols;
mod verify;

use crate::binary::Contents;
use crate::diagnostic::{Diagnostics, Error, ErrorKind, codes};
use crate::disassemble::Decoder;
use crate::limits;
use crate::lower::Encoder;
use crate::model::CodeObject;
use crate::print::{PrintOptions, Printer};
use crate::source::SourceMap;
use crate::target::Setup;
use plan::Plan;

/// A code object as source.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lifted {
    /// The text, whose first line gives the options for [`build`](crate::build).
    pub text: String,
    /// What would break under an edit, and what is left out.
    pub diagnostics: Diagnostics,
}

/// Prints all of the file that `object` was read from: code, data, symbols and directives.
///
/// With a toolchain, branches lead to labels and addresses are symbols, and the text is built again
/// and compared. Without one, the code is printed as `.long`.
///
/// ```
/// use kdasm::{CodeObject, NoIncludes, Options, PrintOptions, Source};
///
/// let source = Source::new("k.s", r#"
///     .amdgcn_target "amdgcn-amd-amdhsa--gfx900"
///     .data
/// first: .long 7, 8
/// second: .quad first + 4
/// "#);
/// let elf = kdasm::assemble(&source, &Options::default(), &NoIncludes)?.to_elf();
/// let lifted = kdasm::lift(&CodeObject::parse(&elf)?, &PrintOptions::default(), None)?;
/// assert!(lifted.text.contains("first:\n\t.long 0x00000007"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn lift(
    object: &CodeObject<'_>,
    options: &PrintOptions,
    toolchain: Option<(&dyn Decoder, &dyn Encoder)>,
) -> Result<Lifted, Error> {
    let Some(file) = object.file else {
        let message = "an assembly has no code; parse its ELF file first";
        return Err(ErrorKind::Unsupported.about(message));
    };
    // The caller may have dropped kernels, whose bytes are still there.
    let object = CodeObject::parse(file.0)?;
    let contents = contents_of(file.0)?;

    let mut printer = Printer::new(&object, options);
    choose_wave_size(&mut printer.setup, &object);
    let mut plan = Plan::new(&contents, printer);
    plan.add_symbols();
    plan.align_symbols();
    plan.add_blocks(&object);
    plan.add_code(toolchain);
    plan.add_relocations();
    plan.report_warnings();
    let text = print::source(&mut plan, &object);
    if let Some((_, encoder)) = toolchain {
        for difference in verify::differences(&text, &object, &plan, encoder) {
            plan.findings.push(codes::NOT_REBUILT.about(difference));
        }
    }
    let diagnostics = plan.findings.resolve(&SourceMap::default());
    Ok(Lifted { text, diagnostics })
}

fn contents_of(file: &[u8]) -> Result<Contents<'_>, Error> {
    let Some(contents) = Contents::of(file) else {
        let message = "the sections, symbols or relocations are cut short or corrupt";
        return Err(ErrorKind::Damaged.about(message));
    };
    let size: usize = contents
        .sections
        .values()
        .map(|section| section.bytes.len())
        .sum();
    if size > limits::SECTION_BYTES.most {
        return Err(ErrorKind::Limit.about(limits::SECTION_BYTES.to_string()));
    }
    Ok(contents)
}

/// An assembler reads a whole file for one wave size, so it gets that of most kernels.
fn choose_wave_size(setup: &mut Setup, object: &CodeObject<'_>) {
    let kernels = object.kernels.iter();
    let wide_kernels = kernels.filter(|kernel| !kernel.launch.is_wave32()).count();
    if setup.target.processor.is_rdna() && 2 * wide_kernels > object.kernels.len() {
        (setup.target.wave32, setup.target.wave64) = (false, true);
    }
}
