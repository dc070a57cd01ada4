//! Results as text for people: tables and diffs.

pub mod diff;
pub mod folded;
pub mod kernels;
pub mod table;
