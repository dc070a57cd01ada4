//! Works on all cores, and hands the results over in order.

use std::collections::VecDeque;
use std::sync::mpsc;

use rayon::prelude::*;

use crate::console::Outcome;

/// Results that may wait for their turn, for each thread. This bounds the memory.
const BACKLOG: usize = 3;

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
        let mut started = std::iter::once(first).chain(items).map(|item| {
            let (sender, receiver) = mpsc::sync_channel(1);
            scope.spawn_fifo(move |_| drop(sender.send(work(item))));
            receiver
        });
        let mut waiting: VecDeque<_> = started
            .by_ref()
            .take(BACKLOG * rayon::current_num_threads())
            .collect();
        // A worker that panics sends nothing, and the scope passes its panic on.
        while let Some(receiver) = waiting.pop_front() {
            let Ok(made) = receiver.recv() else { break };
            waiting.extend(started.next());
            take(made)?;
        }
        Ok(())
    })
}
