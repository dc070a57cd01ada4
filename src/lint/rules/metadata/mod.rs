//! Whether HIP and OpenCL can read the metadata as a whole.

mod ignored_metadata;
mod metadata_target;
mod unreadable_metadata;

use super::{Check, Rule};

pub(super) static RULES: &[&Rule] = &[
    &unreadable_metadata::RULE,
    &ignored_metadata::RULE,
    &metadata_target::RULE,
];
