//! The end of a run: the values that waited are settled, and the contents become an object.

mod deferred;
mod image;
mod kernels;

pub(super) use deferred::{settle_deferred, settle_symbols};
pub(super) use image::{entry_references, image};
pub(super) use kernels::{code_object, name_blocks};
