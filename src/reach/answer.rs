//! Who can or may reach a goal, as plain data.

use std::collections::HashMap;
use std::fmt;

use indexmap::IndexMap;

use super::goal::Goal;
use super::graph::Graph;
use super::node::{Form, Id, PrincipalKind, Proof, Step};
use super::search::{Bounds, Reach};
use crate::input::inventory::{Identity, Unresolved};
use crate::text::{Assumption, Flag, Gap, Span, distinct, limits, words};

pub struct Answer {
    pub goal: Goal,
    /// Those who can before those who may, and the shorter paths first.
    pub principals: Vec<Principal>,
    /// How many roles and users the inputs have.
    pub identities: usize,
    pub assumptions: Vec<Assumption>,
    /// What could hold IAM, and was not read.
    pub unread: Vec<Unresolved>,
}

#[derive(Clone, Debug)]
pub struct Principal {
    pub party: Party,
    pub is_sure: bool,
    /// Empty where its own permissions are enough.
    pub path: Vec<Hop>,
    /// Whose permissions meet the goal in the end.
    pub holder: Party,
    /// The statement that allows the goal, and why it may not.
    pub allowed_at: Option<Span>,
    pub doubt: Option<Gap>,
    /// The address of its identity, to tell it from namesakes.
    identity: Option<usize>,
}

/// One end of a hop.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Party {
    pub name: String,
    /// `None` for what only lies on paths, such as the pods of a namespace.
    pub kind: Option<PrincipalKind>,
    pub scope: String,
    /// Tells apart the namesakes of one scope: an account, or a cluster.
    pub home: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Hop {
    pub from: Party,
    pub to: Party,
    pub how: String,
    pub span: Span,
    pub doubt: Option<Gap>,
}

impl fmt::Display for Hop {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.from == self.to {
            true => write!(formatter, "`{}` {}", self.from.name, self.how),
            false => write!(formatter, "`{}` -> `{}`: {}", self.from.name, self.to.name, self.how),
        }
    }
}

impl Principal {
    pub fn is(&self, identity: &Identity) -> bool {
        self.identity == Some(std::ptr::from_ref(identity).addr())
    }

    /// The first reason why it is not sure.
    pub fn first_doubt(&self) -> Option<&Gap> {
        self.path.iter().find_map(|hop| hop.doubt.as_ref()).or(self.doubt.as_ref())
    }
}

/// Puts paths into words. Many share their later steps, whose doubts are worked out once.
pub struct Narrator<'n, 'a> {
    pub graph: &'n Graph<'a>,
    pub reach: &'n Reach,
    pub ends: &'n HashMap<Id, Proof>,
    pub hops: HashMap<*const Step, Hop>,
    pub doubts: HashMap<Id, Option<Gap>>,
}

impl Graph<'_> {
    pub fn who_can(&mut self, goal: &Goal) -> Answer {
        self.add_edits();
        self.memory.pairs.set(0);
        let (reach, ends) = self.reach(goal, &Bounds::ALL);
        let mut narrator = Narrator::new(self, &reach, &ends);
        let mut principals: Vec<_> =
            self.principals_in(&reach).into_values().filter_map(|id| narrator.tell(id)).collect();
        principals.sort_by_cached_key(|each| {
            let Party { kind, name, scope, .. } = each.party.clone();
            (!each.is_sure, each.path.len(), kind, name, scope)
        });
        let inventories = || self.environments.iter().map(|environment| &environment.inventory);
        Answer {
            goal: goal.clone(),
            principals,
            identities: self.nodes.iter().filter(|node| node.identity().is_some()).count(),
            assumptions: self.assumptions(),
            unread: inventories().flat_map(|each| each.unresolved.iter().cloned()).collect(),
        }
    }

    /// The names of the service accounts, some of which are patterns.
    pub fn service_accounts(&self) -> impl Iterator<Item = &str> {
        let accounts =
            self.nodes.iter().filter(|node| node.kind == Some(PrincipalKind::ServiceAccount));
        accounts.map(|node| node.name.as_str())
    }

    pub(super) fn reach(&self, goal: &Goal, bounds: &Bounds<'_>) -> (Reach, HashMap<Id, Proof>) {
        let ends = self.holders_of(goal);
        let reach = self.search(ends.iter().map(|(id, proof)| (*id, proof.is_sure())), bounds);
        (reach, ends.into_iter().collect())
    }

    /// Each principal that was reached, with the form of it that got furthest.
    pub(super) fn principals_in(&self, reach: &Reach) -> IndexMap<Id, Id> {
        let mut found = IndexMap::<Id, Id>::new();
        let merit = |id: Id| reach.get(id).map(|way| (!way.is_sure, way.steps));
        for &id in reach.0.keys() {
            let node = &self.nodes[id];
            if node.kind.is_some() && matches!(node.form, Form::Own | Form::Session) {
                let known = found.entry(node.base).or_insert(id);
                if merit(id) < merit(*known) {
                    *known = id;
                }
            }
        }
        found
    }

    pub(super) fn party(&self, id: Id) -> Party {
        let node = &self.nodes[self.nodes[id].base];
        let is_outside = node.kind == Some(PrincipalKind::External) && node.cluster.is_none();
        let account = node.account().filter(|_| !is_outside).map(str::to_owned);
        Party {
            name: node.name.clone(),
            kind: node.kind,
            scope: self.places[node.place].scope().to_owned(),
            home: node.cluster.clone().or(account),
        }
    }

    fn assumptions(&self) -> Vec<Assumption> {
        let mut all = vec![Assumption::from(
            "only the principals, compute and Kubernetes objects in the inputs exist",
        )];
        for environment in self.environments {
            let inventory = &environment.inventory;
            all.extend(inventory.assumptions.iter().cloned());
            let Ok(setup) = environment.setup() else { continue };
            all.extend(setup.assumptions.iter().cloned());
            let is_guarded = !(setup.layers.scp.is_empty() && setup.layers.rcp.is_empty());
            if !inventory.organization_policies.is_empty() && !is_guarded {
                all.push(
                    Flag::Scp.overrides("of the organization policies in the inputs, only SCPs that are attached to an account or above it apply"),
                );
            }
        }
        let inventories = || self.environments.iter().map(|environment| &environment.inventory);
        let loose = inventories().flat_map(|each| each.unattached().chain(&each.found_policies));
        let loose = loose.filter(|named| !named.kind.has_principals()).count();
        if loose > 0 {
            let policies = words::count(loose, "policy");
            all.push(
                format!("what is attached to nobody in the inputs ({policies}) is held by nobody")
                    .into(),
            );
        }
        let undefined =
            inventories().flat_map(|each| &each.identities).filter(|each| !each.defined);
        if undefined.count() > 0 {
            all.push(
                "an identity that is defined elsewhere has only what the inputs attach to it"
                    .into(),
            );
        }
        if inventories().any(|each| !each.switched_off.is_empty()) {
            all.push(Flag::Var.overrides("what is switched off stays off"));
        }
        all.extend(self.memory.assumptions.borrow().iter().cloned());
        if self.is_over_limit() {
            let limit = limits::PATH_PAIRS;
            all.push(format!("the search passed its limit of {limit} pairs, so some who are listed as possible were not tried, and some whom only a resource's policy lets in may be missing").into());
        }
        distinct(all)
    }
}

impl<'n, 'a> Narrator<'n, 'a> {
    pub fn new(graph: &'n Graph<'a>, reach: &'n Reach, ends: &'n HashMap<Id, Proof>) -> Self {
        Self { graph, reach, ends, hops: HashMap::new(), doubts: HashMap::new() }
    }

    pub fn tell(&mut self, id: Id) -> Option<Principal> {
        let (graph, way) = (self.graph, self.reach.get(id)?);
        let is_cut = way.steps > limits::PATH_HOPS;
        let shown = self.reach.path(id).take(limits::PATH_HOPS);
        let mut path: Vec<_> = shown.map(|step| self.hop(step)).collect();
        if let Some(last) = path.last_mut().filter(|_| is_cut) {
            let left = way.steps - limits::PATH_HOPS + 1;
            last.how = format!("goes on by its own path, of {left} hops");
            last.to = graph.party(way.end);
        }
        let end = self.ends.get(&way.end);
        let doubt = self.doubts.entry(way.end).or_insert_with(|| end?.gap()).clone();
        let identity = graph.nodes[graph.nodes[id].base].identity();
        Some(Principal {
            party: graph.party(id),
            is_sure: way.is_sure,
            path,
            holder: graph.party(way.end),
            allowed_at: end.map(|proof| proof.span.clone()),
            doubt,
            identity: identity.map(|identity| std::ptr::from_ref(identity).addr()),
        })
    }

    fn hop(&mut self, step: &Step) -> Hop {
        let graph = self.graph;
        let told = self.hops.entry(step).or_insert_with(|| Hop {
            from: graph.party(step.from),
            to: graph.party(step.to),
            how: step
                .proof
                .after
                .iter()
                .fold(step.how.clone(), |how, after| format!("{how}, {after}")),
            span: step.proof.span.clone(),
            doubt: step.proof.gap(),
        });
        told.clone()
    }
}
