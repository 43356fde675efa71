//! The paths that one graph has and another lacks. Only what a change touches is searched.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;

use super::answer::{Narrator, Party, Principal};
use super::goal::Goal;
use super::graph::Graph;
use super::marks::Marked;
use super::node::{Form, Id, PrincipalKind};
use super::search::{Bounds, Reach};
use super::ways::Tried;
use crate::input::inventory::Identity;
use crate::text::limits;

/// How the old side's principals are known on the new one.
pub struct Counterparts<'c> {
    /// The old and the new form of each identity that both sides have.
    pub identities: Vec<[&'c Identity; 2]>,
    /// A scope's name as both sides would spell it. The number is the side's, 0 for the old one.
    pub scope: &'c dyn Fn(usize, &str) -> String,
}

/// A principal that can, or may, become another or an administrator, and could not before.
#[derive(Clone, Debug)]
pub struct NewPath {
    /// `None` for an administrator.
    pub target: Option<Party>,
    pub principal: Principal,
}

#[derive(Default)]
pub struct NewPaths {
    pub paths: Vec<NewPath>,
    /// The search stopped at a limit, so there may be more.
    pub is_cut: bool,
}

struct Sides<'s, 'a, 'b> {
    old: &'s Graph<'a>,
    new: &'s Graph<'b>,
    /// The old node of each new one that has one.
    before: HashMap<Id, Id>,
    /// The old side's administrators, each with the account that it is one of.
    administrators: HashMap<Id, Option<&'s str>>,
    /// Who reaches an administrator on each side.
    then: &'s Reach,
    now: &'s Reach,
}

pub fn new_paths(old: &mut Graph<'_>, new: &mut Graph<'_>, same: &Counterparts<'_>) -> NewPaths {
    let before = counterparts(old, new, same);
    let (old_marks, new_marks) = (Marked::new(old), Marked::new(new));
    let changed = |is_same: &dyn Fn(Id, Id) -> bool| -> HashSet<Id> {
        let principals = (0..new.nodes.len()).filter(|&id| new.nodes[id].base == id);
        principals.filter(|&id| before.get(&id).is_none_or(|&was| !is_same(id, was))).collect()
    };
    let sources = changed(&|id, was| new_marks.acts_as(id, &old_marks, was));
    let targets = changed(&|id, was| new_marks.marks[id].target == old_marks.marks[was].target);
    if sources.is_empty() && targets.is_empty() {
        return NewPaths::default();
    }
    old.add_edits();
    new.add_edits();
    let (old, new) = (&*old, &*new);
    let (old_reach, _) = old.reach(&Goal::Admin, &Bounds::NO_GUESSES);
    let sure = old_reach.0.iter().filter(|(id, way)| way.is_sure && old.nodes[**id].base == **id);
    let administrators = sure.map(|(id, way)| (*id, old.nodes[way.end].account())).collect();
    let (reach, ends) = new.reach(&Goal::Admin, &Bounds::NO_GUESSES);
    let sides = Sides { old, new, before, administrators, then: &old_reach, now: &reach };

    let mut found = NewPaths::default();
    let mut narrator = Narrator::new(new, &reach, &ends);
    let gainers = sides.gainers(&old_reach, &reach);
    let entered = gainers.iter().filter_map(|&id| Some(reach.get(id)?.end));
    let entered =
        entered.filter(|&end| new.nodes[end].form != Form::Edited).map(|end| new.nodes[end].base);
    let mut affected: IndexSet<_> =
        entered.filter(|&end| new.nodes[end].identity().is_some()).collect();
    let gainers = gainers.into_iter().filter_map(|id| narrator.tell(id));
    found.paths.extend(gainers.map(|principal| NewPath { target: None, principal }));
    affected.extend(sides.affected(&sources, &targets));
    let (mut shown, mut visited) = (0, 0);
    for target in affected {
        if shown == limits::NEW_PATH_TARGETS || visited > limits::NEW_PATH_VISITS {
            found.is_cut = true;
            break;
        }
        let paths = sides.paths_to(target, &mut visited);
        shown += usize::from(!paths.is_empty());
        found.paths.extend(paths);
    }
    found.is_cut |= old.is_cut() || new.is_cut();
    found
}

impl Sides<'_, '_, '_> {
    /// The old node that the new node's principal was.
    fn was(&self, id: Id) -> Option<Id> {
        self.before.get(&self.new.nodes[id].base).copied()
    }

    /// An administrator could become anybody in its account already.
    fn had_everything(&self, old: Id, target: Id) -> bool {
        let node = &self.new.nodes[target];
        let account = node.account().unwrap_or(&self.new.places[node.place].account);
        self.administrators.get(&self.old.nodes[old].base) == Some(&Some(account))
    }

    /// The administrator of the target's account that a node surely is or becomes. That says it all.
    fn administrator_over(&self, id: Id, target: Id) -> Option<Id> {
        let node = &self.new.nodes[target];
        let account = node.account().unwrap_or(&self.new.places[node.place].account);
        let end = &self.new.nodes[self.now.get(id).filter(|way| way.is_sure)?.end];
        (end.account() == Some(account)).then_some(end.base)
    }

    /// The identities that a new link leads to, directly or through the cluster.
    fn affected(&self, sources: &HashSet<Id>, targets: &HashSet<Id>) -> IndexSet<Id> {
        let nodes = &self.new.nodes;
        let (identities, others): (Vec<_>, Vec<_>) = (0..nodes.len())
            .filter(|&id| {
                nodes[id].base == id
                    && (nodes[id].actor.is_none() || nodes[id].identity().is_some())
            })
            .partition(|&id| nodes[id].identity().is_some());
        let mut onward = HashMap::<Id, Vec<Id>>::new();
        for (to, node) in nodes.iter().enumerate().filter(|(_, node)| node.form != Form::Edited) {
            let links = node.links.iter().filter(|link| !link.is_guess);
            links.for_each(|link| onward.entry(link.from).or_default().push(to));
        }
        let mut seen: IndexSet<_> = self.with_new_links(&others, sources, targets).collect();
        let (mut affected, mut done) = (IndexSet::new(), 0);
        while let Some(&id) = seen.get_index(done) {
            done += 1;
            match nodes[id].form {
                // All that it may pass is newly within reach.
                Form::Launcher => {
                    let mut tried = Tried::default();
                    let passed = identities.iter().filter(|&&role| {
                        !self.new.links_into(role, &|from| from == id, &mut tried, false).is_empty()
                    });
                    affected.extend(passed);
                }
                _ if nodes[nodes[id].base].identity().is_some() => {
                    _ = affected.insert(nodes[id].base)
                }
                _ => seen.extend(onward.get(&id).into_iter().flatten()),
            }
        }
        self.with_new_links(&identities, sources, targets).chain(affected).collect()
    }

    fn with_new_links<'i>(
        &'i self,
        ids: &'i [Id],
        sources: &'i HashSet<Id>,
        targets: &'i HashSet<Id>,
    ) -> impl Iterator<Item = Id> + 'i {
        // Whom a search wants must not grow, so changed targets and the rest each have their own.
        let mut tried = HashMap::<(bool, &str), Tried>::new();
        ids.iter().copied().filter(move |&target| {
            let is_changed = targets.contains(&target);
            if !is_changed && sources.is_empty() {
                return false;
            }
            let wanted = |from: Id| {
                (is_changed || sources.contains(&self.new.nodes[from].base))
                    && !self.was(from).is_some_and(|old| self.had_everything(old, target))
                    && self.administrator_over(from, target).is_none()
            };
            let node = &self.new.nodes[target];
            let account = node.account().unwrap_or(&self.new.places[node.place].account);
            let tried = tried.entry((is_changed, account)).or_default();
            let now = direct(self.new, target, &wanted, tried);
            let Some(was) = self.was(target).filter(|_| !now.is_empty()) else {
                return !now.is_empty();
            };
            let earlier: HashSet<_> = now.keys().filter_map(|&from| self.was(from)).collect();
            let wanted = |from: Id| earlier.contains(&self.old.nodes[from].base);
            let then = direct(self.old, was, &wanted, &mut Tried::default());
            now.iter().any(|(&from, is_sure)| {
                self.was(from).and_then(|old| then.get(&old)) < Some(is_sure)
            })
        })
    }

    fn paths_to(&self, target: Id, visited: &mut usize) -> Vec<NewPath> {
        let search = |graph: &Graph<'_>, id, skips: &dyn Fn(Id) -> bool| {
            let ends = graph.with_sessions(id).into_iter().map(|end| (end, true));
            graph.search(ends, &Bounds { takes_guesses: false, skips })
        };
        let is_old_news = |old: Id| self.had_everything(old, target);
        let now = search(self.new, target, &|id| self.was(id).is_some_and(is_old_news));
        let then =
            self.was(target).map(|was| search(self.old, was, &is_old_news)).unwrap_or_default();
        *visited += now.0.len() + then.0.len();
        let mut gainers = self.gainers(&then, &now);
        gainers.retain(|&id| self.administrator_over(id, target).is_none_or(|end| end == target));
        // One who may have been an administrator may have had any path.
        gainers.retain(|&id| {
            let earlier = self.was(id).and_then(|old| self.then.get(old));
            let account = earlier.and_then(|way| self.old.nodes[way.end].account());
            now.get(id).is_some_and(|way| way.is_sure)
                || account != self.new.nodes[target].account()
        });
        // The change that adds both ends of a path is told as what it adds.
        gainers.retain(|&id| self.was(id).is_some() || self.was(target).is_some());
        // A change to a trust policy names the outsiders that it lets in.
        gainers.retain(|&id| {
            let is_outside =
                self.new.nodes[id].actor.as_ref().is_some_and(|actor| actor.is_outside);
            !is_outside || now.get(id).is_some_and(|way| way.steps > 1)
        });
        let (ends, target) = (HashMap::new(), Some(self.new.party(target)));
        let mut narrator = Narrator::new(self.new, &now, &ends);
        let told = gainers.into_iter().filter_map(|id| narrator.tell(id));
        told.map(|principal| NewPath { target: target.clone(), principal }).collect()
    }

    /// The nodes with a path that their principals lacked, or had only possibly.
    fn gainers(&self, then: &Reach, now: &Reach) -> Vec<Id> {
        let earlier = self.old.principals_in(then);
        let gains = |&id: &Id| {
            let Some(way) = now.get(id).filter(|way| way.steps > 0) else { return false };
            match self.was(id) {
                Some(old) => {
                    let had = earlier.get(&old).and_then(|&form| then.get(form));
                    had.map(|way| way.is_sure) < Some(way.is_sure)
                }
                // Whether a role is known as a controller's says nothing of what it may do.
                None if way
                    .next
                    .as_ref()
                    .is_some_and(|(_, to)| self.new.nodes[*to].form == Form::Launcher) =>
                {
                    false
                }
                None => way.is_sure,
            }
        };
        self.new.principals_in(now).into_values().filter(gains).collect()
    }
}

/// The principals with a link into `target` or its sessions, each with whether one is sure.
fn direct(
    graph: &Graph<'_>,
    target: Id,
    wanted: &dyn Fn(Id) -> bool,
    tried: &mut Tried,
) -> HashMap<Id, bool> {
    let mut found = HashMap::new();
    for form in graph.with_sessions(target) {
        for link in graph.links_into(form, wanted, tried, false) {
            *found.entry(graph.nodes[link.from].base).or_default() |= link.is_sure();
        }
    }
    found.remove(&target);
    found
}

fn counterparts(old: &Graph<'_>, new: &Graph<'_>, same: &Counterparts<'_>) -> HashMap<Id, Id> {
    let nodes = |graph: &Graph<'_>| -> HashMap<_, _> {
        let all = graph.nodes.iter().enumerate();
        all.filter_map(|(id, node)| Some((std::ptr::from_ref(node.identity()?), id))).collect()
    };
    let (old_nodes, new_nodes) = (nodes(old), nodes(new));
    let pair = |&[old, new]: &[&Identity; 2]| {
        Some((*new_nodes.get(&std::ptr::from_ref(new))?, *old_nodes.get(&std::ptr::from_ref(old))?))
    };
    let mut before: HashMap<_, _> = same.identities.iter().filter_map(pair).collect();
    let mut by_name = HashMap::<_, Vec<Id>>::new();
    let is_other = |graph: &Graph<'_>, id: Id| {
        graph.nodes[id].base == id && graph.nodes[id].identity().is_none()
    };
    let name = |graph: &Graph<'_>, id: Id| {
        let node = &graph.nodes[id];
        (node.kind == Some(PrincipalKind::ServiceAccount), node.name.clone())
    };
    for id in (0..old.nodes.len()).filter(|&id| is_other(old, id)) {
        by_name.entry(name(old, id)).or_default().push(id);
    }
    for id in (0..new.nodes.len()).filter(|&id| is_other(new, id)) {
        let scope = (same.scope)(1, new.places[new.nodes[id].place].scope());
        let unlikeness = |&&other: &&Id| {
            let node = &old.nodes[other];
            (
                node.cluster != new.nodes[id].cluster,
                (same.scope)(0, old.places[node.place].scope()) != scope,
            )
        };
        let namesakes = by_name.get(&name(new, id)).into_iter().flatten();
        before.extend(namesakes.min_by_key(unlikeness).map(|&other| (id, other)));
    }
    before
}
