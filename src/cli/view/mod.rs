//! Results as text: tables, reports and diffs.

pub mod comparison;
pub mod csv;
pub mod diff;
pub mod folded;
pub mod kernels;
pub mod launch;
pub mod markdown;
pub mod table;
pub mod width;
