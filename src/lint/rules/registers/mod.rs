//! The registers that a kernel allocates, against those that its code and its launch need.

mod agpr_overflow;
mod granulated_count;
mod launch_sgprs;
mod register_count;
mod sgpr_overflow;
mod understated_count;
mod unused_user_sgprs;
mod user_sgpr_count;
mod vgpr_overflow;

use super::{Check, Rule};

pub(super) static RULES: &[&Rule] = &[
    &vgpr_overflow::RULE,
    &agpr_overflow::RULE,
    &sgpr_overflow::RULE,
    &understated_count::RULE,
    &granulated_count::RULE,
    &register_count::RULE,
    &user_sgpr_count::RULE,
    &unused_user_sgprs::RULE,
    &launch_sgprs::RULE,
];
