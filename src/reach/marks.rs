//! Hashes that tell which principals a change has touched in a way that bears on paths.

use std::collections::{BTreeSet, HashMap};
use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use super::edges::{self, Edge};
use super::goal::{ANY_ACTION, TELLING};
use super::graph::Graph;
use super::node::Id;
use crate::iam::eval::Layers;
use crate::iam::policy::{Clause, Policy, Statement};
use crate::input::inventory::Identity;

/// Actions that paths take besides those of the edges.
const OTHER_ACTIONS: [&str; 5] = [
    ANY_ACTION,
    "iam:PassRole",
    "sts:TagSession",
    "eks:UpdateClusterConfig",
    "ssm:UpdateInstanceInformation",
];

#[derive(Clone, Copy, Default)]
pub struct Marks {
    /// Of all the statements over the principal.
    policies: u64,
    /// Of all else that decides what it can do.
    source: u64,
    /// Of all that decides who can become it.
    pub target: u64,
}

pub struct Marked<'m, 'a> {
    graph: &'m Graph<'a>,
    pub marks: Vec<Marks>,
}

impl<'m, 'a> Marked<'m, 'a> {
    pub fn new(graph: &'m Graph<'a>) -> Self {
        let mut known = HashMap::<*const Policy, u64>::new();
        let mut mark = |policy: &Policy| {
            let of_statements = || Vec::from_iter(policy.statements.iter().map(of_statement));
            *known.entry(policy).or_insert_with(|| hash(of_statements()))
        };
        let mut marks = vec![Marks::default(); graph.nodes.len()];
        for node in &graph.nodes {
            let Marks { policies, source, target } = &mut marks[node.base];
            for link in &node.links {
                *target = hash((*target, &graph.nodes[link.from].name, link.is_sure()));
            }
            for compute in &node.compute {
                *target = hash((*target, &compute.arn, &compute.tags));
            }
            let entrance = node.entrance.as_ref();
            let entrance = entrance.map(|own| (&own.cluster_arn, own.is_closed, own.members.len()));
            *target = hash((*target, entrance, node.has_profile));
            *source = hash((*source, node.has_pod));
            let Some(actor) = &node.actor else { continue };
            let Layers { boundary, session, scp, .. } = &*actor.layers;
            *policies =
                actor.layers.policies().fold(*policies, |sum, each| hash((sum, mark(each))));
            *source = hash((*source, boundary.len(), session.len(), scp.len(), actor.passes_tags));
            let Some(Identity { arn, tags, groups, trust, boundary, .. }) = actor.identity else {
                continue;
            };
            // Who may edit a managed policy may edit its holders.
            let managed = Vec::from_iter(
                actor.policies.iter().filter(|x| !x.aws_managed).flat_map(|x| &x.arn),
            );
            *source = hash((*source, arn, tags, groups, managed));
            let guards =
                actor.layers.rcp.iter().flatten().chain(trust.iter().map(|own| &own.policy));
            let guards = Vec::from_iter(guards.map(|each| mark(each)));
            *target = hash((*target, arn, tags, boundary.as_ref().map(|own| &own.arn), guards));
        }
        Self { graph, marks }
    }

    /// Whether a principal takes the same edges as one of another graph, if the targets are the same.
    pub fn acts_as(&self, id: Id, other: &Marked<'_, '_>, was: Id) -> bool {
        let (own, theirs) = (self.marks[id], other.marks[was]);
        own.source == theirs.source
            && (own.policies == theirs.policies || self.bearing(id) == other.bearing(was))
    }

    /// The statements that are about some action of a path, each with its form and its layer.
    fn bearing(&self, id: Id) -> BTreeSet<(usize, usize, u64)> {
        let of_edges = edges::all().iter().flat_map(Edge::calls).map(|call| call.action());
        let actions = of_edges.chain(OTHER_ACTIONS).chain(TELLING.map(|(action, ..)| action));
        let actions: BTreeSet<_> = actions.map(str::to_ascii_lowercase).collect();
        let mut found = BTreeSet::new();
        for (form, node) in self.graph.with_sessions(id).into_iter().enumerate() {
            let Some(actor) = &self.graph.nodes[node].actor else { continue };
            let Layers { identity, boundary, session, scp, rcp, .. } = &*actor.layers;
            let layers = [identity, boundary, session].into_iter().chain(scp).chain(rcp);
            for (layer, policies) in layers.enumerate() {
                for policy in policies {
                    let about = actions.iter().flat_map(|action| policy.statements_for(action));
                    found.extend(about.map(|(_, each, _)| (form, layer, of_statement(each))));
                }
            }
        }
        found
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = FxHasher::default();
    value.hash(&mut hasher);
    hasher.finish()
}

fn of_clause<T>(clause: Option<&Clause<T>>) -> Option<u64> {
    let start = u64::from(clause?.negated);
    Some(clause?.items.iter().fold(start, |sum, item| hash((sum, &item.text, item.gap.is_some()))))
}

fn of_statement(statement: &Statement) -> u64 {
    let Statement { effect, actions, resources, principals, conditions, gap, .. } = statement;
    let clauses = [
        of_clause(actions.as_ref()),
        of_clause(resources.as_ref()),
        of_clause(principals.as_ref()),
    ];
    conditions.iter().fold(hash((effect, clauses, gap.is_some())), |sum, condition| {
        let values = Vec::from_iter(condition.values.iter().map(|value| &value.text));
        hash((sum, condition.operator, &condition.lookup, values))
    })
}
