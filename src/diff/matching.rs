//! Finds each kernel's counterpart in the other build.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Kernel, Sides, copies};
use crate::target::TargetId;

/// The kernels of one build that have the same name and target id.
///
/// There are several if more than one source file instantiates a template.
struct Copies<'a> {
    target: TargetId,
    kernels: Vec<&'a Kernel>,
}

/// Every kernel of either build is in at least one pair.
pub(super) fn pair_up<'a>(old: &'a [Kernel], new: &'a [Kernel]) -> Vec<Sides<'a>> {
    let mut namesakes: IndexMap<_, [Vec<Copies>; 2], FxBuildHasher> = IndexMap::default();
    for (side, kernels) in [old, new].into_iter().enumerate() {
        for kernel in kernels {
            let profile = kernel.profile();
            let key = (profile.target().processor(), &profile.name);
            file_under_target(kernel, &mut namesakes.entry(key).or_default()[side]);
        }
    }
    let mut pairs = Vec::new();
    for [old, new] in namesakes.values() {
        pair_targets(old, new, &mut pairs);
    }
    pairs
}

fn file_under_target<'a>(kernel: &'a Kernel, by_target: &mut Vec<Copies<'a>>) {
    let target = kernel.profile().target().id();
    match by_target.iter_mut().find(|copies| copies.target == target) {
        Some(copies) => copies.kernels.push(kernel),
        None => by_target.push(Copies {
            target,
            kernels: vec![kernel],
        }),
    }
}

/// All of these have one name and one processor.
fn pair_targets<'a>(old: &[Copies<'a>], new: &[Copies<'a>], pairs: &mut Vec<Sides<'a>>) {
    let has = |side: &[Copies], target| side.iter().any(|copies| copies.target == target);
    let correspond = |before: &Copies, after: &Copies| {
        if has(new, before.target) || has(old, after.target) {
            return before.target == after.target;
        }
        before.target.satisfies(&after.target.to_string())
    };
    for before in old {
        for after in new.iter().filter(|after| correspond(before, after)) {
            copies::pair_up(&before.kernels, &after.kernels, pairs);
        }
        if !new.iter().any(|after| correspond(before, after)) {
            pairs.extend(before.kernels.iter().copied().map(Sides::Removed));
        }
    }
    for after in new {
        if !old.iter().any(|before| correspond(before, after)) {
            pairs.extend(after.kernels.iter().copied().map(Sides::Added));
        }
    }
}
