//! Pairs the kernels that have one name and one target.

use std::collections::VecDeque;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::changes::is_compared;
use super::interface::Interface;
use super::{Kernel, Sides};
use crate::query::figure;

/// It is equal for two copies between which nothing has changed.
type Likeness<'a> = (Vec<Option<u64>>, &'a Arc<Interface>);

/// Copies in the same place belong together. Those whose place the other build lacks may have moved.
pub(super) fn pair_up<'a>(old: &[&'a Kernel], new: &[&'a Kernel], pairs: &mut Vec<Sides<'a>>) {
    if let ([old], [new]) = (old, new) {
        return pairs.push(Sides::Both(old, new));
    }
    let mut by_place: IndexMap<&str, [Vec<&Kernel>; 2], FxBuildHasher> = IndexMap::default();
    for (side, kernels) in [old, new].into_iter().enumerate() {
        for &kernel in kernels {
            by_place.entry(&kernel.place).or_default()[side].push(kernel);
        }
    }
    let (mut left, mut arrived) = (Vec::new(), Vec::new());
    for [old, new] in by_place.into_values() {
        if old.is_empty() || new.is_empty() {
            left.extend(old);
            arrived.extend(new);
        } else {
            pair_by_likeness(&old, &new, pairs);
        }
    }
    if left.is_empty() || arrived.is_empty() {
        pairs.extend(left.into_iter().map(Sides::Removed));
        pairs.extend(arrived.into_iter().map(Sides::Added));
    } else {
        pair_by_likeness(&left, &arrived, pairs);
    }
}

/// Copies that are alike are paired first, one to one, and then the rest in order.
///
/// A spare copy is no change if the other side has its like, and is else held against the first there.
fn pair_by_likeness<'a>(old: &[&'a Kernel], new: &[&'a Kernel], pairs: &mut Vec<Sides<'a>>) {
    let (old_likes, new_likes) = likenesses(old, new);
    let mut free: FxHashMap<&Likeness, Vec<usize>> = FxHashMap::default();
    for (index, like) in old_likes.iter().enumerate().rev() {
        free.entry(like).or_default().push(index);
    }
    let twins: Vec<Option<usize>> = new_likes
        .iter()
        .map(|like| free.get_mut(like)?.pop())
        .collect();
    let mut unpaired: Vec<usize> = free.into_values().flatten().collect();
    let kept: FxHashMap<&Likeness, usize> = std::iter::zip(&new_likes, 0..).collect();
    // Those that have a like in the new build come last, since they can be left over.
    unpaired.sort_by_key(|&index| (kept.contains_key(&old_likes[index]), index));
    let mut unpaired = VecDeque::from(unpaired);

    let known: FxHashMap<&Likeness, usize> = std::iter::zip(&old_likes, 0..).collect();
    let mut order: Vec<usize> = (0..new.len()).collect();
    order.sort_by_key(|&index| known.contains_key(&new_likes[index]));
    for index in order {
        let before = twins[index]
            .or_else(|| unpaired.pop_front())
            .or_else(|| known.get(&new_likes[index]).copied());
        pairs.push(Sides::Both(old[before.unwrap_or(0)], new[index]));
    }
    unpaired.retain(|&index| !kept.contains_key(&old_likes[index]));
    pairs.extend(
        unpaired
            .iter()
            .map(|&index| Sides::Both(old[index], new[0])),
    );
}

/// Where source meets binaries, only what both can tell counts.
fn likenesses<'a>(
    old: &[&'a Kernel],
    new: &[&'a Kernel],
) -> (Vec<Likeness<'a>>, Vec<Likeness<'a>>) {
    let has_size = |kernel: &&Kernel| kernel.profile().code_size.is_some();
    let all = || old.iter().chain(new);
    let is_mixed = all().any(has_size) && !all().all(has_size);
    let of_side = |side: &[&'a Kernel]| {
        let likes = side.iter().map(|kernel| likeness(kernel, is_mixed));
        likes.collect()
    };
    (of_side(old), of_side(new))
}

fn likeness(kernel: &Kernel, is_mixed: bool) -> Likeness<'_> {
    let profile = if is_mixed {
        kernel.as_built()
    } else {
        kernel.profile()
    };
    let figures = figure::ALL
        .iter()
        .filter(|figure| !is_mixed || figure.name != figure::CODE_SIZE.name)
        .map(|figure| (figure.read)(profile));
    let fields = profile.launch.iter().flat_map(|launch| {
        let compared = launch.rows().iter().filter(|field| is_compared(field));
        compared.map(|field| Some(field.read(launch.encode())))
    });
    (figures.chain(fields).collect(), &kernel.interface)
}
