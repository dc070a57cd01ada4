//! The memory, waves and work-groups that a launch gets.

mod lds_size;
mod scratch_size;
mod too_much_lds;
mod wave_size;
mod workgroup_size;

use super::{Check, Rule};

pub(super) static RULES: &[&Rule] = &[
    &lds_size::RULE,
    &scratch_size::RULE,
    &too_much_lds::RULE,
    &wave_size::RULE,
    &workgroup_size::RULE,
];
