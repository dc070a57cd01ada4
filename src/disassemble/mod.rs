//! Has the user's LLVM decode instructions, and reads what it prints.

mod decoder;
mod listing;
mod usage;

pub use decoder::{Decoder, Decoding};
pub(crate) use listing::{Listing, Mode, Piece};
pub(crate) use usage::{Disassembly, undecoded_use};
