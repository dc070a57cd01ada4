//! Unified diffs that `patch -p0` applies.

use std::time::Duration;

use kdasm::Source;
use similar::TextDiff;

use crate::console::shown;

/// After this, the rest of a diff is correct but may not be the shortest.
const PATIENCE: Duration = Duration::from_secs(1);

pub fn unified(before: &Source, after: &[u8]) -> Vec<u8> {
    let name = shown(before.path());
    let diff = TextDiff::configure()
        .timeout(PATIENCE)
        .diff_lines(before.text(), after);
    let mut text = Vec::new();
    diff.unified_diff()
        .header(&name, &name)
        .to_writer(&mut text)
        .expect("a vector takes every write");
    text
}
