//! The text of the planned blocks. Nothing is decided here.

mod conditions;
mod descriptor;
mod metadata;
mod wrapper;

pub(super) use conditions::{error, generation_branch, stop};
pub(super) use descriptor::{Attributes, Descriptor, DescriptorLine, carrier};
pub(super) use metadata::{Comment, Document, Entry, Mapping, Scalar};
pub(super) use wrapper::Site;

/// A line without its indentation or its line break. Comments need not be UTF-8.
pub(super) type Line = Vec<u8>;
