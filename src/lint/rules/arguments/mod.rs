//! The kernarg segment, and the arguments in it.

mod argument_overlap;
mod argument_past_segment;
mod argument_size;
mod argument_space;
mod kernarg_size;
mod misaligned_argument;
mod no_arguments;

use super::{Check, Rule};
use crate::diagnostic::Finding;
use crate::limits;
use crate::lint::arguments::{Slot, slots};
use crate::model::KernelMetadata;

pub(super) static RULES: &[&Rule] = &[
    &kernarg_size::RULE,
    &no_arguments::RULE,
    &argument_size::RULE,
    &argument_space::RULE,
    &argument_overlap::RULE,
    &misaligned_argument::RULE,
    &argument_past_segment::RULE,
];

/// For a rule that looks at one argument at a time. It stops at as many findings as can be shown.
fn check_each(
    kernel: KernelMetadata,
    check: fn(KernelMetadata, Slot) -> Option<Box<Finding>>,
) -> Vec<Box<Finding>> {
    let findings = slots(kernel).filter_map(|slot| check(kernel, slot));
    findings.take(limits::DIAGNOSTICS.most).collect()
}
