//! The search, backwards from some nodes. Sure paths are found first, and each kind shortest first.

use std::collections::VecDeque;

use indexmap::IndexMap;

use super::graph::Graph;
use super::node::{Id, Link, Step};
use super::ways::Tried;

#[derive(Clone)]
pub struct Reached {
    /// Its first link, and the node that this leads to. `None` at an end.
    pub next: Option<(Link, Id)>,
    /// The node at which its path ends.
    pub end: Id,
    pub steps: usize,
    pub is_sure: bool,
}

/// The nodes that reach an end, in the order in which they were found.
#[derive(Default)]
pub struct Reach(pub IndexMap<Id, Reached>);

pub struct Bounds<'b> {
    pub takes_guesses: bool,
    /// Nodes that are left out, with the paths through them.
    pub skips: &'b dyn Fn(Id) -> bool,
}

impl Bounds<'_> {
    pub const ALL: Self = Self { takes_guesses: true, skips: &|_| false };
    pub const NO_GUESSES: Self = Self { takes_guesses: false, skips: &|_| false };
}

impl Graph<'_> {
    /// Each end comes with whether it is sure to be one.
    pub(super) fn search(
        &self,
        ends: impl IntoIterator<Item = (Id, bool)>,
        bounds: &Bounds<'_>,
    ) -> Reach {
        let (mut reached, mut possible) = (IndexMap::new(), IndexMap::new());
        for (end, is_sure) in ends {
            let list = if is_sure { &mut reached } else { &mut possible };
            list.insert(end, Reached { next: None, end, steps: 0, is_sure });
        }
        let (mut queue, mut tried) =
            (VecDeque::from_iter(reached.keys().copied()), Tried::default());
        for takes_doubts in [false, true] {
            while let Some(target) = queue.pop_front() {
                let wanted = |id| !reached.contains_key(&id) && !(bounds.skips)(id);
                let mut links = self.links_into(target, &wanted, &mut tried, bounds.takes_guesses);
                links.sort_by_key(|link| (!link.is_sure(), link.is_guess));
                let Reached { end, steps, is_sure, .. } = reached[&target];
                for link in links {
                    let (from, is_sure) = (link.from, is_sure && link.is_sure());
                    let steps = steps + link.steps.len();
                    let way = Reached { next: Some((link, target)), end, steps, is_sure };
                    if !is_sure && !takes_doubts {
                        let known = possible.entry(from).or_insert_with(|| way.clone());
                        if way.steps < known.steps
                            && way.next.as_ref().is_some_and(|(link, _)| !link.is_guess)
                        {
                            *known = way;
                        }
                    } else if !reached.contains_key(&from) {
                        reached.insert(from, way);
                        queue.push_back(from);
                    }
                }
            }
            for (id, way) in possible.drain(..) {
                if !reached.contains_key(&id) {
                    reached.insert(id, way);
                    queue.push_back(id);
                }
            }
        }
        Reach(reached)
    }
}

impl Reach {
    pub fn get(&self, id: Id) -> Option<&Reached> {
        self.0.get(&id)
    }

    /// The steps from a node to its end.
    pub fn path(&self, from: Id) -> impl Iterator<Item = &Step> {
        let next = |id| self.get(id)?.next.as_ref();
        std::iter::successors(next(from), move |(_, to)| next(*to))
            .flat_map(|(link, _)| &link.steps)
    }
}
