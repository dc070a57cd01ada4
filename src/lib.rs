//! Reads and writes everything in AMDGPU assembly that is not an instruction.
#![allow(dead_code, unused_imports)]

mod binary;
pub mod bundle;
mod diagnostic;
mod edit;
mod eval;
mod expand;
mod explain;
mod format;
mod limits;
mod lint;
mod metadata;
mod migrate;
mod model;
pub mod patch;
mod print;
mod source;
mod spec;
mod syntax;
mod target;
mod text;

pub use diagnostic::{Diagnostic, Diagnostics, Error, Label, Severity};
pub use edit::Rewrite;
pub use eval::{Assembly, assemble};
pub use explain::explain;
pub use format::{FormatOptions, format};
pub use limits::MAX_SOURCE_BYTES;
pub use lint::{CheckOptions, Fixed, RuleInfo, check, check_object, fix, rules};
pub use migrate::{Migration, migrate};
pub use model::{CodeObject, Kernel, KernelMetadata, Launch, Limiter, Metadata, Note, Resources};
pub use print::PrintOptions;
pub use source::{Loader, NoIncludes, Source};
pub use spec::Release;
pub use target::{Options, Target};
pub use text::printable;
