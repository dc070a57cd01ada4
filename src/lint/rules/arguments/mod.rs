//! The kernarg segment, and the arguments in it.

mod argument_overlap;
mod argument_past_segment;
mod argument_size;
mod argument_space;
mod kernarg_size;
mod misaligned_argument;
mod no_arguments;

use super::{Check, Rule};

pub(super) static RULES: &[&Rule] = &[
    &kernarg_size::RULE,
    &no_arguments::RULE,
    &argument_size::RULE,
    &argument_space::RULE,
    &argument_overlap::RULE,
    &misaligned_argument::RULE,
    &argument_past_segment::RULE,
];
