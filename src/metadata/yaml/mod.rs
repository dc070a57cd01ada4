//! The YAML that llvm-mc reads and writes.
//!
//! Real kernels rely on its reader being laxer than the standard: they put `- ` items inside `{ }`,
//! leave out the commas between entries, and indent the lines of `{ }` as they like.

mod cursor;
mod reader;
mod scalars;
mod spelling;
mod writer;

pub(crate) use reader::read;
pub(super) use spelling::is_null;
pub(crate) use spelling::string_scalar;
pub(super) use writer::{Style, write};
