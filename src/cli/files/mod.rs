//! The one place that reads and writes files. `docs/files.md` says what it guarantees.
//!
//! A run reads through one [`Inputs`], which remembers each file as it was. It writes through a
//! [`Batch`], which asks those inputs before it replaces anything. The path `-` is standard input
//! or standard output.

mod batch;
mod input;
mod mapping;
mod paths;
mod replace;
#[cfg_attr(not(unix), path = "no_signals.rs")]
mod signals;
mod sparse;
mod stamp;
mod temporary;
mod walk;
mod wheel;

pub use batch::{Batch, write};
pub use input::{Input, Inputs, is_text_file};
pub use mapping::Bytes;
pub use paths::{
    canonical, from_working_folder, is_folder, is_standard_stream, is_stream, located, name_of,
    require_file, require_no_terminal,
};
pub use sparse::Sparse;
pub use temporary::Temporary;
pub use walk::{Listed, list_all, walk};
pub use wheel::{Member, Wheel, is_wheel};
