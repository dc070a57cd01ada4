//! Reads and writes everything in AMDGPU assembly that is not an instruction: kernel headers,
//! descriptors, notes and metadata, as LLVM 3.9 to 22 have them, with no LLVM installed.
//!
//! The library takes bytes and returns plain data. It opens no file: includes come through a
//! [`Loader`]. Depend on it with `default-features = false` to leave the command out.
//!
//! | To | Use |
//! |---|---|
//! | Assemble text to kernels, notes and an ELF object | [`assemble`] |
//! | Build an object with its instructions, through an [`Encoder`] that runs LLVM | [`build()`] |
//! | Read a code object, and print it as directives | [`CodeObject`] |
//! | Turn a code object into source, with its code and data | [`lift`] |
//! | Decode and encode a header or descriptor, and get and set its fields | [`Launch`] |
//! | Walk or create a fat binary | [`bundle`] |
//! | Choose kernels, and compare those of two builds | [`query`], [`diff`] |
//! | Change fields and metadata in a binary | [`patch`] |
//! | Reformat, port or check source | [`format()`], [`migrate()`], [`check`] |
//! | Give an editor diagnostics, fixes, definitions and hover text | [`analyze`], [`explanations`] |
//! | Write the JSON and SARIF of the command | [`json`] |
//!
//! ```
//! use kdasm::{CodeObject, NoIncludes, Options, Source};
//!
//! let source = Source::new("fill.s", r#"
//!     .amdgcn_target "amdgcn-amd-amdhsa--gfx90a"
//! fill:
//!     .amdhsa_kernel fill
//!         .amdhsa_next_free_vgpr 96
//!         .amdhsa_next_free_sgpr 20
//!         .amdhsa_accum_offset 64
//!     .end_amdhsa_kernel
//! "#);
//! let elf = kdasm::assemble(&source, &Options::default(), &NoIncludes)?.to_elf();
//!
//! let object = CodeObject::parse(&elf)?;
//! let resources = object.kernels()[0].resources(None);
//! assert_eq!((resources.vgprs, resources.agprs, resources.occupancy), (64, 32, 5));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod analysis;
mod assemble;
mod binary;
mod build;
pub mod bundle;
#[cfg(feature = "config")]
pub mod config;
mod diagnostic;
pub mod diff;
mod disassemble;
mod edit;
mod expand;
mod explain;
mod flow;
mod format;
pub mod json;
mod lift;
mod limits;
mod lint;
mod lower;
mod metadata;
mod migrate;
mod model;
pub mod patch;
pub mod preprocessor;
mod print;
pub mod query;
mod respell;
mod scan;
mod source;
mod spec;
mod syntax;
mod target;
mod text;

pub use analysis::{
    Analysis, Completion, Hover, Include, KernelPlace, MacroDefinition, SymbolDefinition, analyze,
};
pub use assemble::{Assembly, assemble, inspect};
pub use build::{Built, build, build_ported};
pub use diagnostic::{Diagnostic, Diagnostics, Error, ErrorKind, Label, Severity};
pub use disassemble::{Decoder, Decoding};
pub use edit::{Rewrite, TextEdit};
pub use explain::{Explanation, TopicKind, explain, explanations};
pub use format::{FormatOptions, Indent, format};
pub use lift::{Lifted, lift};
pub use limits::{MAX_SHOWN_DIAGNOSTICS, MAX_SOURCE_BYTES, MAX_WHEEL_MEMBER_BYTES};
pub use lint::{
    CheckOptions, Fixed, RuleInfo, check, check_disassembled, check_edit, check_entry, check_host,
    check_object, fix, fix_for_all, fix_harms, fix_sparing, rules,
};
pub use lower::{Encoder, Job, Lowered, Output, Reply, lower};
pub use migrate::{Changes, Linker, Migration, Port, migrate};
pub use model::{
    Argument, Budget, CodeObject, InitialRegister, Kernel, KernelCode, KernelMetadata, Launch,
    Limiter, MachineCode, Metadata, Note, Resource, ResourceSet, Resources, Shader,
};
pub use print::PrintOptions;
pub use scan::{Scan, scan};
pub use source::{Loader, NoIncludes, Source};
pub use spec::{Access, AddressSpace, Release, ValueKind};
pub use target::{FeatureSetting, Options, Target};
pub use text::printable;
