//! The totals and verdicts of `bundle targets`.

use serde::Serialize;

use super::{SCHEMA, escape};
use crate::bundle::{Census, TargetTotal, Verdict};

#[derive(Serialize)]
struct Document<'a> {
    schema: u32,
    complete: bool,
    files: usize,
    bundles: usize,
    targets: Vec<TargetTotal>,
    required: &'a [Verdict],
}

/// A whole document. `is_complete` says that all of the input could be read.
pub fn census(census: &Census, required: &[Verdict], is_complete: bool) -> String {
    let document = Document {
        schema: SCHEMA,
        complete: is_complete,
        files: census.file_count(),
        bundles: census.bundle_count(),
        targets: census.targets(),
        required,
    };
    escape::one_line(&document) + "\n"
}
