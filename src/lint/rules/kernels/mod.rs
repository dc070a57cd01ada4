//! Whether a runtime finds a kernel and its code.

mod misaligned_kernel;
mod missing_metadata;
mod unknown_symbol;

use super::{Check, Rule};

pub(super) static RULES: &[&Rule] = &[
    &misaligned_kernel::RULE,
    &unknown_symbol::RULE,
    &missing_metadata::RULE,
];
