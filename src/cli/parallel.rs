//! Works on all cores, and hands the results over in order.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};

use rayon::prelude::*;

use crate::console::Outcome;

/// Results that may wait for their turn, for each thread. This bounds the memory.
const BACKLOG: usize = 3;

/// The memory that the items at work may take together, unless one takes more alone.
const MOST_BYTES_AT_WORK: usize = 128 << 20;

/// A worker's panic is passed on by its scope, so the others need not stop at a poisoned lock.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For work that is itself one item of a larger whole. A single item starts no thread.
pub fn map<Item: Send, Made: Send>(
    items: Vec<Item>,
    work: impl Fn(Item) -> Made + Sync + Send,
) -> Vec<Made> {
    match items.len() {
        0 | 1 => items.into_iter().map(work).collect(),
        _ => items.into_par_iter().map(work).collect(),
    }
}

/// `take` runs on the calling thread. A single item starts no other.
pub fn in_order<Item: Send, Made: Send>(
    items: impl IntoIterator<Item = Item>,
    work: impl Fn(Item) -> Made + Sync,
    take: impl FnMut(Made) -> Outcome,
) -> Outcome {
    in_order_by_size(items, |_| 0, work, take)
}

/// The same for items that each take `size_of` bytes while they are worked on.
pub fn in_order_by_size<Item: Send, Made: Send>(
    items: impl IntoIterator<Item = Item>,
    size_of: impl Fn(&Item) -> usize,
    work: impl Fn(Item) -> Made + Sync,
    mut take: impl FnMut(Made) -> Outcome,
) -> Outcome {
    let mut items = items.into_iter().peekable();
    let Some(first) = items.next() else {
        return Ok(());
    };
    if items.peek().is_none() {
        return take(work(first));
    }
    rayon::in_place_scope_fifo(|scope| {
        let work = &work;
        let mut items = std::iter::once(first).chain(items).peekable();
        let mut start_what_fits = |waiting: &mut VecDeque<(usize, _)>| {
            while waiting.len() < BACKLOG * rayon::current_num_threads() {
                let taken: usize = waiting.iter().map(|(size, _)| size).sum();
                let fits = |item: &Item| taken == 0 || taken + size_of(item) <= MOST_BYTES_AT_WORK;
                let Some(item) = items.next_if(fits) else {
                    return;
                };
                let (sender, receiver) = mpsc::sync_channel(1);
                waiting.push_back((size_of(&item), receiver));
                scope.spawn_fifo(move |_| drop(sender.send(work(item))));
            }
        };
        let mut waiting = VecDeque::new();
        start_what_fits(&mut waiting);
        // A worker that panics sends nothing, and the scope passes its panic on.
        while let Some((_, receiver)) = waiting.pop_front() {
            let Ok(made) = receiver.recv() else { break };
            start_what_fits(&mut waiting);
            take(made)?;
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;

    #[test]
    fn large_items_wait_for_each_other() {
        let sizes = [1, 2, 2, 1, 3, 1].map(|halves| halves * MOST_BYTES_AT_WORK / 2);
        let at_work = AtomicUsize::new(0);
        let work = |size: usize| {
            let total = at_work.fetch_add(size, SeqCst) + size;
            std::thread::sleep(std::time::Duration::from_millis(5));
            at_work.fetch_sub(size, SeqCst);
            assert!(total <= MOST_BYTES_AT_WORK.max(size));
            size
        };
        let mut taken = Vec::new();
        let take = |size| {
            taken.push(size);
            Ok(())
        };
        assert!(in_order_by_size(sizes, |size| *size, work, take).is_ok());
        assert_eq!(taken, sizes);
    }
}
