//! The bound on work, which turns a search that would explode into "undecided".

use std::cell::Cell;

/// The steps that one search may take. `docs/diff.md` states it.
pub const SEARCH_STEPS: usize = 4_000_000;

/// The steps that all searches about one role or policy may take together.
const TOTAL_STEPS: usize = 25 * SEARCH_STEPS;

#[derive(Clone, Copy, Debug)]
pub struct Exhausted;

pub struct Budget {
    left: Cell<usize>,
    reserve: Cell<usize>,
    per_search: usize,
}

impl Budget {
    pub fn new(per_search: usize) -> Self {
        Self { left: Cell::new(per_search), reserve: Cell::new(TOTAL_STEPS), per_search }
    }

    /// Starts another search, so that one hard part does not leave the others undecided.
    pub fn renew(&self) {
        let refill = (self.per_search - self.left.get()).min(self.reserve.get());
        self.reserve.set(self.reserve.get() - refill);
        self.left.set(self.left.get() + refill);
    }

    pub fn spend(&self, steps: usize) -> Result<(), Exhausted> {
        let left = self.left.get().checked_sub(steps);
        self.left.set(left.unwrap_or(0));
        left.map(drop).ok_or(Exhausted)
    }
}
