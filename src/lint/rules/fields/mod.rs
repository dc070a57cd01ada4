//! How the fields of a header or descriptor are written.

mod field_set_twice;
mod machine_version;
mod truncated_value;
mod unstable_default;

use super::{Check, Rule};

pub(super) static RULES: &[&Rule] = &[
    &truncated_value::RULE,
    &field_set_twice::RULE,
    &machine_version::RULE,
    &unstable_default::RULE,
];
