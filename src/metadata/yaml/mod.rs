//! The YAML that llvm-mc reads and writes.
//!
//! Real kernels rely on its reader being laxer than the standard: they put `- ` items inside `{ }`,
//! leave out the commas between entries, and indent the lines of `{ }` as they like.

mod cursor;
mod objections;
mod reader;
mod scalars;
mod spelling;
mod writer;

pub(crate) use objections::lone_quote;
pub(crate) use reader::{read, read_with_objection};
pub(super) use spelling::is_null;
pub(crate) use spelling::string_scalar;
pub(super) use writer::{Style, write};
