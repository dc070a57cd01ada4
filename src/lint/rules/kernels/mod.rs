//! Whether a runtime finds a kernel and its code.

mod duplicate_kernel;
mod enqueue_symbol;
mod local_kernel;
mod misaligned_kernel;
mod missing_metadata;
mod unknown_symbol;
mod unloaded_kernel;
mod untyped_kernel;

use super::{Check, Rule};

pub(super) static RULES: &[&Rule] = &[
    &misaligned_kernel::RULE,
    &local_kernel::RULE,
    &untyped_kernel::RULE,
    &unloaded_kernel::RULE,
    &duplicate_kernel::RULE,
    &enqueue_symbol::RULE,
    &unknown_symbol::RULE,
    &missing_metadata::RULE,
];
