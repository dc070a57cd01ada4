//! Finds each kernel's counterpart in the other build.

use std::collections::VecDeque;
use std::hash::Hash;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::changes::is_compared;
use super::{Kernel, Sides};
use crate::query::figure;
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
            pair_copies(&before.kernels, &after.kernels, pairs);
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

/// Copies that are alike are paired first, so their order and number make no difference.
/// The rest are paired in order, and a spare one with the first of the other side.
fn pair_copies<'a>(old: &[&'a Kernel], new: &[&'a Kernel], pairs: &mut Vec<Sides<'a>>) {
    if let ([old], [new]) = (old, new) {
        return pairs.push(Sides::Both(old, new));
    }
    let twins: FxHashMap<_, _> = old.iter().map(|&old| (likeness(old), old)).collect();
    let kept: FxHashSet<_> = new.iter().map(|new| likeness(new)).collect();
    let is_gone = |old: &&'a Kernel| !kept.contains(&likeness(old));
    let mut gone: VecDeque<&Kernel> = old.iter().copied().filter(is_gone).collect();
    for &kernel in new {
        let twin = twins.get(&likeness(kernel)).copied();
        let before = twin.or_else(|| gone.pop_front()).unwrap_or(old[0]);
        pairs.push(Sides::Both(before, kernel));
    }
    pairs.extend(gone.into_iter().map(|before| Sides::Both(before, new[0])));
}

/// It is equal for two copies between which nothing has changed.
fn likeness(kernel: &Kernel) -> impl Hash + Eq {
    let profile = kernel.profile();
    let figures = figure::ALL.iter().map(|figure| (figure.read)(profile));
    let fields = profile.launch.iter().flat_map(|launch| {
        let compared = launch.rows().iter().filter(|field| is_compared(field));
        compared.map(|field| Some(field.read(launch.encode())))
    });
    let numbers: Vec<_> = figures.chain(fields).collect();
    (numbers, &kernel.interface)
}
