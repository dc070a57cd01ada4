//! The memory, waves and work-groups that a launch gets.

mod dynamic_stack;
mod lds_size;
mod scratch_size;
mod too_much_lds;
mod too_much_scratch;
mod wave_size;
mod workgroup_size;

use super::{Check, Rule};

pub(super) static RULES: &[&Rule] = &[
    &lds_size::RULE,
    &scratch_size::RULE,
    &too_much_lds::RULE,
    &too_much_scratch::RULE,
    &dynamic_stack::RULE,
    &wave_size::RULE,
    &workgroup_size::RULE,
];
