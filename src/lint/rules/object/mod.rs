//! Whether the code object as a whole can be built and loaded.

mod obsolete_version;

use super::{Check, Rule};

pub(super) static RULES: &[&Rule] = &[&obsolete_version::RULE];
