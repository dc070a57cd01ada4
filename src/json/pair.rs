//! Two builds of a kernel as JSON, the shape that `diff` prints.

use std::borrow::Cow;

use serde::Serialize;

use super::escape;
use crate::diff::{Change, Kernel, Pair, Verdict};
use crate::model::Resources;
use crate::query::demangle;

#[derive(Serialize)]
struct Compared<'a> {
    verdict: Verdict,
    target: String,
    name: Cow<'a, str>,
    demangled: Option<String>,
    changes: &'a [Change],
    old: Option<Side<'a>>,
    new: Option<Side<'a>>,
}

#[derive(Serialize)]
struct Side<'a> {
    origin: &'a str,
    target: String,
    resources: Resources,
    code_size: Option<u64>,
}

/// What became of one kernel, on one line.
pub fn pair(pair: &Pair) -> String {
    let profile = pair.kernel().profile();
    escape::one_line(&Compared {
        verdict: pair.verdict(),
        target: profile.target().to_string(),
        name: String::from_utf8_lossy(&profile.name),
        demangled: demangle(&profile.name),
        changes: pair.changes(),
        old: pair.before().map(side),
        new: pair.after().map(side),
    })
}

fn side(kernel: &Kernel) -> Side<'_> {
    let profile = kernel.profile();
    Side {
        origin: kernel.origin(),
        target: profile.target().to_string(),
        resources: profile.resources,
        code_size: profile.code_size,
    }
}
