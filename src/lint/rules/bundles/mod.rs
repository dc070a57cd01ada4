//! Whether HIP finds the right code object in a bundle or a host file.

mod bundle_id;
mod stale_wrapper;
mod unlinked_entry;

use super::{Check, Rule};

pub(super) static RULES: &[&Rule] = &[
    &bundle_id::RULE,
    &unlinked_entry::RULE,
    &stale_wrapper::RULE,
];
