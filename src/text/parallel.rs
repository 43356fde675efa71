//! Work on several threads, with results in a stable order. A small run starts no thread.

use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

static HAS_THREADS: AtomicBool = AtomicBool::new(false);

fn has_threads() -> bool {
    HAS_THREADS.load(Ordering::Relaxed)
}

/// Maps in order. From `many` items on, that is worth starting the threads for.
pub fn map<'a, T: Sync, R: Send>(
    items: &'a [T],
    many: usize,
    map: impl Fn(&'a T) -> R + Sync + Send,
) -> Vec<R> {
    if items.len() < if has_threads() { 2 } else { many } {
        return items.iter().map(map).collect();
    }
    HAS_THREADS.store(true, Ordering::Relaxed);
    // Items differ so much in cost that a long run of them would leave the other threads idle.
    items.par_iter().with_max_len(16).map(map).collect()
}

/// Both results, worked out side by side if the threads are there already.
pub fn join<A: Send, B: Send>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if has_threads() { rayon::join(first, second) } else { (first(), second()) }
}

/// Both results, for work that is always worth the threads.
pub fn both<A: Send, B: Send>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    HAS_THREADS.store(true, Ordering::Relaxed);
    join(first, second)
}
