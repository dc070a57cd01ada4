//! What `diff` found, for a terminal.

use std::collections::HashMap;

use kdasm::diff::{Kernel, Pair, Verdict};
use kdasm::query::Profile;

use super::kernels::{Style, name};
use crate::console::counted;

/// Each kernel that is not as it was, with its changes under it, and then the totals.
pub fn render(pairs: &[Pair], style: Style) -> String {
    let mut text = String::new();
    for report in reports(pairs, style.demangle) {
        let heading = format!("{:8} {}  {}", report.verdict, report.target, report.name);
        let details = report.details.iter().map(|line| format!("    {line}"));
        for line in std::iter::once(heading).chain(details) {
            text += &style.width.cut(line);
            text.push('\n');
        }
    }
    let gap = if text.is_empty() { "" } else { "\n" };
    format!("{text}{gap}{}\n", totals(pairs))
}

/// What is said of one kernel, in printable text.
pub struct Report {
    pub verdict: Verdict,
    pub target: String,
    pub name: String,
    pub details: Vec<String>,
}

/// One for each kernel that is not as it was. It says where a kernel is if it has namesakes.
pub fn reports<'a>(pairs: &'a [Pair], demangle: bool) -> impl Iterator<Item = Report> + 'a {
    let identity = |kernel: &'a Kernel| {
        let profile = kernel.profile();
        (profile.target().to_string(), &profile.name)
    };
    let differing = || {
        pairs
            .iter()
            .filter(|pair| pair.verdict() != Verdict::Unchanged)
    };
    let mut namesakes: HashMap<_, usize> = differing()
        .map(|pair| (identity(pair.kernel()), 0))
        .collect();
    if !namesakes.is_empty() {
        for pair in pairs {
            namesakes
                .entry(identity(pair.kernel()))
                .and_modify(|count| *count += 1);
        }
    }
    differing().map(move |pair| {
        let kernel = pair.kernel();
        let mut details: Vec<String> = pair.changes().iter().map(ToString::to_string).collect();
        if details.is_empty() {
            details.push(figures(kernel.profile()));
        }
        if namesakes[&identity(kernel)] > 1 {
            details.push(format!("in {}", kernel.origin()));
        }
        Report {
            verdict: pair.verdict(),
            target: kernel.profile().target().to_string(),
            name: name(kernel.profile(), demangle),
            details,
        }
    })
}

/// What an added or a removed kernel needs. Zeros are left out.
fn figures(kernel: &Profile) -> String {
    let used = &kernel.resources;
    let all = [
        ("spills", kernel.spills()),
        ("occupancy", used.occupancy.into()),
        ("dynamic_stack", used.dynamic_stack.into()),
        ("scratch", used.scratch_bytes),
        ("vgprs", used.vgprs.into()),
        ("agprs", used.agprs.into()),
        ("sgprs", used.sgprs.into()),
        ("lds", used.lds_bytes),
        ("code_size", kernel.code_size.unwrap_or(0)),
    ];
    let needed = all.iter().filter(|(_, amount)| *amount > 0);
    let words: Vec<String> = needed
        .map(|(name, amount)| format!("{name}: {amount}"))
        .collect();
    words.join(", ")
}

/// Such as `12 kernels: 1 worse, 11 unchanged`. The pairs are in the order of their verdicts.
pub fn totals(pairs: &[Pair]) -> String {
    let groups = pairs.chunk_by(|a, b| a.verdict() == b.verdict());
    let counts: Vec<String> = groups
        .map(|group| format!("{} {}", group.len(), group[0].verdict()))
        .collect();
    if counts.is_empty() {
        return "no kernels".to_owned();
    }
    format!("{}: {}", counted(pairs.len(), "kernel"), counts.join(", "))
}
