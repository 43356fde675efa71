//! The search, backwards from some nodes. Sure paths are found first, and each kind shortest first.

use std::collections::{BTreeSet, HashMap};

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
        self.search_after(ends, bounds, &mut Tried::default())
    }

    /// Leaves out the holders that were in doubt too often in earlier searches.
    pub(super) fn search_after(
        &self,
        ends: impl IntoIterator<Item = (Id, bool)>,
        bounds: &Bounds<'_>,
        tried: &mut Tried,
    ) -> Reach {
        tried.start_again();
        let (mut reached, mut possible) = (IndexMap::new(), Possible::default());
        for (end, is_sure) in ends {
            let way = Reached { next: None, end, steps: 0, is_sure };
            match is_sure {
                true => _ = reached.insert(end, way),
                false => possible.offer(end, way),
            }
        }
        // Those that are reached and not yet searched from lie at the end of the map.
        for done in 0.. {
            if done == reached.len() {
                let Some((id, way)) = possible.shortest(&reached) else { break };
                reached.insert(id, way);
            }
            let Some((&target, &Reached { end, steps, is_sure, .. })) = reached.get_index(done)
            else {
                break;
            };
            let wanted = |id| {
                !reached.contains_key(&id)
                    && !(bounds.skips)(id)
                    && (is_sure || possible.could_improve(id, steps + 1))
            };
            for link in self.links_into(target, &wanted, tried, bounds.takes_guesses) {
                let (from, steps, is_sure) =
                    (link.from, steps + link.steps.len(), is_sure && link.is_sure());
                let way = Reached { next: Some((link, target)), end, steps, is_sure };
                match is_sure {
                    true => _ = reached.entry(from).or_insert(way),
                    false => possible.offer(from, way),
                }
            }
        }
        Reach(reached)
    }
}

/// The best path so far of each node that has no sure one.
#[derive(Default)]
struct Possible {
    ways: HashMap<Id, Reached>,
    by_length: BTreeSet<(usize, Id)>,
}

impl Possible {
    /// Of two that are equally long, one that rests on no guess is better.
    fn offer(&mut self, id: Id, way: Reached) {
        let rank =
            |way: &Reached| (way.steps, way.next.as_ref().is_some_and(|(link, _)| link.is_guess));
        if self.ways.get(&id).is_none_or(|known| rank(&way) < rank(known)) {
            self.by_length.insert((way.steps, id));
            self.ways.insert(id, way);
        }
    }

    fn could_improve(&self, id: Id, steps: usize) -> bool {
        self.ways.get(&id).is_none_or(|known| steps < known.steps)
    }

    fn shortest(&mut self, reached: &IndexMap<Id, Reached>) -> Option<(Id, Reached)> {
        let mut ids = std::iter::from_fn(|| self.by_length.pop_first()).map(|(_, id)| id);
        let id = ids.find(|id| !reached.contains_key(id))?;
        self.ways.remove_entry(&id)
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
