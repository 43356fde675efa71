//! The ways into a role, a user or a right in a cluster that IAM's policies decide.

use std::collections::HashSet;

use super::ask::Object;
use super::edges::{self, Edge, EdgeKind};
use super::graph::{Graph, trust_of};
use super::index::Gate;
use super::names::{Setting, wording};
use super::node::{Actor, Entrance, Form, Id, Link, Named, Proof, best};
use super::ways::{Tried, Ways};
use crate::iam::eval::{Caller, CallerKind, KeyValue};
use crate::iam::policy::{Arn, PrincipalPattern};
use crate::input::inventory::{Compute, Identity, IdentityKind, NamedPolicy};
use crate::project::binding::{trusted, trusts_service};
use crate::text::hole;

impl<'a> Graph<'a> {
    /// The links into `target` from the nodes that are `wanted`, the most direct kinds first.
    pub(super) fn links_into(
        &self,
        target: Id,
        wanted: &dyn Fn(Id) -> bool,
        tried: &mut Tried,
        takes_guesses: bool,
    ) -> Vec<Link> {
        let node = &self.nodes[target];
        let built = node.links.iter().filter(|link| takes_guesses || !link.is_guess);
        let found: Vec<_> = built.filter(|link| wanted(link.from)).cloned().collect();
        let sure: HashSet<_> =
            found.iter().filter(|link| link.is_sure()).map(|link| link.from).collect();
        let mut ways = Ways { graph: self, target, wanted, tried, takes_guesses, found, sure };
        match (node.identity(), &node.entrance) {
            (Some(role), _) if role.kind == IdentityKind::Role => ways.into_role(role),
            (Some(user), _) => ways.by_one_call(EdgeKind::SignIn, &Object::of(user)),
            (None, Some(entrance)) => ways.into_cluster(entrance),
            (None, None) => {}
        }
        ways.found
    }

    pub(super) fn assumes(&self, actor: &Actor<'_>, role: &Object<'_>) -> Option<(String, Proof)> {
        let action = match actor.caller.kind {
            CallerKind::Provider if actor.caller.arn.contains(":saml-provider/") => {
                "sts:AssumeRoleWithSAML"
            }
            CallerKind::Provider => "sts:AssumeRoleWithWebIdentity",
            _ => "sts:AssumeRole",
        };
        let mut proof = self.ask(actor, action, role)?;
        if actor.passes_tags {
            proof = proof.and(self.ask(actor, "sts:TagSession", role)?);
        }
        Some((format!("assumes the role (`{action}`)"), proof))
    }

    /// Whether the role's trust policy lets a service in for work in the role's own account.
    fn admits(&self, service: &str, role: &Object<'_>) -> Option<Proof> {
        let account = Arn::parse(&role.arn)?.account;
        let role = role.clone().with("aws:SourceAccount", KeyValue::one(account));
        self.ask(&self.outside_actor(Caller::parse(service)?), "sts:AssumeRole", &role)
    }
}

#[allow(clippy::wrong_self_convention, reason = "these are the ways into something")]
impl<'a> Ways<'_, 'a> {
    fn account(&self) -> String {
        let node = self.node();
        node.account().unwrap_or(&self.graph.places[node.place].account).to_owned()
    }

    fn into_role(&mut self, role: &Identity) {
        let (graph, node) = (self.graph, &self.graph.nodes[self.target]);
        let (trust, plain) = (trust_of(role), Object::of(role));
        let guarded = Object { policy: Some((&trust, node.place)), ..plain.clone() };
        let assume = |_, actor: &Actor<'a>| graph.assumes(actor, &guarded);
        for named in &node.trusted {
            match named {
                Named::Node(id) => {
                    for &from in [id].into_iter().chain(&graph.nodes[*id].forms) {
                        self.try_one(from, true, &assume);
                    }
                }
                Named::Account(account) => {
                    for (position, _) in edges::of_kind(EdgeKind::Assume) {
                        self.try_holders(Gate::Edge(position), account, &plain, &assume);
                    }
                }
                Named::Everyone => self.try_holders(Gate::Anyone, "", &plain, &assume),
            }
        }
        // Only AWS changes its own roles, or passes them on.
        if is_managed_by_aws(role) {
            return;
        }
        for service in edges::runners().filter(|service| may_trust(&trust, service)) {
            // A role that is defined without a trust policy, as SAM's are, trusts what runs with it.
            let is_implied = role.defined && role.trust.is_none();
            let runs_there = |(_, edge): (usize, &Edge)| {
                edge.service == service
                    && node.compute.iter().any(|compute| edge.is_on(&compute.arn))
            };
            if is_implied && !edges::of_kind(EdgeKind::Enter).any(runs_there) {
                continue;
            }
            let name = graph.service_name(service, node.place, Some(&trust.policy));
            let admitted = if is_implied {
                Some(Proof::at(&role.span))
            } else {
                graph.admits(&name, &guarded)
            };
            let Some(admitted) = admitted else { continue };
            let passed = plain.clone().with("iam:PassedToService", KeyValue::one(name));
            self.by_passing(service, &passed, &admitted);
            self.by_entering(service, &admitted);
        }
        self.by_one_call(EdgeKind::Trust, &plain);
    }

    fn by_one_call(&mut self, kind: EdgeKind, object: &Object<'_>) {
        let (graph, account) = (self.graph, self.account());
        for (position, edge) in edges::of_kind(kind) {
            self.try_holders(Gate::Edge(position), &account, object, &|_, actor| {
                Some((wording(edge, None, None), graph.ask(actor, edge.action(), object)?))
            });
        }
    }

    fn by_passing(&mut self, service: &'static str, role: &Object<'_>, admitted: &Proof) {
        let (graph, account) = (self.graph, self.account());
        let needs_profile = service == "ec2" && !self.node().has_profile;
        let is_defined = self.node().identity().is_some_and(|role| role.defined);
        self.try_holders(Gate::Pass(service), &account, role, &|id, actor| {
            let mut passed = graph.ask(actor, "iam:PassRole", role)?.and(admitted.clone());
            if needs_profile {
                passed = match graph.fills_profile(id, actor) {
                    Some(filled) => passed.and(filled),
                    None if is_defined => return None,
                    None => passed.doubted(Some("the role may have no instance profile")),
                };
            }
            if graph.nodes[id].form == Form::Launcher {
                let how = "launches a node with the class's role and user data (`iam:PassRole`)";
                return Some((how.to_owned(), passed));
            }
            let all = edges::of_kind(EdgeKind::Pass).filter(|(_, edge)| edge.service == service);
            let starts = all.filter_map(|(position, edge)| {
                let lacks_pod = edge.needs_pod && !graph.nodes[id].has_pod;
                let doubt = lacks_pod.then_some("it also has to control a pod in the cluster");
                Some((edge, graph.calls_of(id, position)?.doubted(doubt)))
            });
            let (edge, started) = best(starts, |(_, proof)| proof.is_sure())?;
            Some((wording(edge, None, Some("iam:PassRole")), passed.and(started)))
        });
    }

    fn by_entering(&mut self, service: &str, admitted: &Proof) {
        let (graph, node, account) = (self.graph, &self.graph.nodes[self.target], self.account());
        let all = || edges::of_kind(EdgeKind::Enter).filter(|(_, edge)| edge.service == service);
        let mut is_used = false;
        for (position, edge) in all() {
            for compute in node.compute.iter().filter(|compute| edge.is_on(&compute.arn)) {
                is_used = true;
                let object = Object::tagged(&compute.arn, compute.tags.as_deref());
                let agent = self.missing_agent(edge);
                self.try_holders(Gate::Edge(position), &account, &object, &|id, actor| {
                    let proof = graph.enters(id, actor, edge, compute, &object)?;
                    let proof = proof.and(admitted.clone()).doubted(agent.as_ref());
                    Some((wording(edge, Some(&compute.name), None), proof))
                });
            }
        }
        if is_used || !self.takes_guesses || (service == "ec2" && !node.has_profile) {
            return;
        }
        let reason = "the inputs do not show what runs with this role";
        for (position, edge) in all() {
            self.try_holders(Gate::Unseen(position), &account, &Object::at("*"), &|id, _| {
                let proof = Proof::at(&graph.calls_of(id, position)?.span).doubted(Some(reason));
                Some((wording(edge, None, None), proof))
            });
        }
    }

    fn missing_agent(&self, edge: &Edge) -> Option<String> {
        let (action, role) = edge.agent.as_ref().zip(self.node().actor.as_ref())?;
        let reason = || format!("the role lacks `{action}`, so the agent needs another way in");
        (!role.may_hold(&action.to_ascii_lowercase())).then(reason)
    }

    fn into_cluster(&mut self, entrance: &Entrance) {
        let (graph, account) = (self.graph, self.account());
        let kind = if entrance.is_group { EdgeKind::AccessGroup } else { EdgeKind::AccessPolicy };
        let Some(cluster) = Arn::parse(&entrance.cluster_arn) else { return };
        let start = entrance.cluster_arn.strip_suffix(cluster.resource).unwrap_or_default();
        let entries = format!("{start}access-entry/{}/", cluster.name());
        for (position, edge) in edges::of_kind(kind) {
            let any_entry = format!("{entries}{}", hole::new(hole::Kind::Path, "entry"));
            let first = if edge.needs_entry { &any_entry } else { &entrance.cluster_arn };
            self.try_holders(Gate::Edge(position), &account, &Object::at(first), &|id, actor| {
                if edge.needs_entry && !entrance.members.contains(&graph.nodes[id].base) {
                    return None;
                }
                let Caller { arn, account, name, kind, .. } = &actor.caller;
                let noun = if *kind == CallerKind::User { "user" } else { "role" };
                let suffix = hole::new(hole::Kind::Generated, "entry");
                let entry = format!("{entries}{noun}/{account}/{name}/{suffix}");
                let proofs = entrance.requests.iter().filter_map(|facts| {
                    let [cluster, entry] = [&entrance.cluster_arn, &entry].map(|resource| {
                        Object { facts: facts.clone(), ..Object::at(resource) }
                            .with("eks:principalArn", KeyValue::one(arn))
                    });
                    let setting = Setting { objects: &[&cluster, &entry], ..Setting::default() };
                    let proof = graph.makes_calls(actor, graph.nodes[id].place, edge, &setting)?;
                    if !entrance.is_closed {
                        return Some(proof);
                    }
                    Some(proof.and(graph.ask(actor, "eks:UpdateClusterConfig", &cluster)?))
                });
                Some((wording(edge, None, None), best(proofs, Proof::is_sure)?))
            });
        }
    }
}

impl Graph<'_> {
    fn enters(
        &self,
        id: Id,
        actor: &Actor<'_>,
        edge: &Edge,
        compute: &Compute,
        object: &Object<'_>,
    ) -> Option<Proof> {
        let setting = Setting { objects: &[object], ..Setting::default() };
        let proof = self.makes_calls(actor, self.nodes[id].place, edge, &setting)?;
        // A policy that refers to the resource has a hole for its whole ARN, which only itself matches.
        let referred = compute.reference.as_ref().filter(|_| !proof.is_sure()).and_then(|arn| {
            let object = Object { arn: arn.clone(), ..object.clone() };
            let calls = edge.calls().filter(|call| call.is_on(&compute.arn));
            let proofs = calls.map(|call| self.ask(actor, call.action(), &object));
            let whole = proofs.collect::<Option<Vec<_>>>()?.into_iter().reduce(Proof::and)?;
            Some(whole.doubted(edge.doubt.as_ref())).filter(Proof::is_sure)
        });
        referred.or(Some(proof))
    }

    /// Whether it can put a role into an instance profile.
    fn fills_profile(&self, id: Id, actor: &Actor<'_>) -> Option<Proof> {
        let (position, _) = edges::of_kind(EdgeKind::Profile).next()?;
        self.calls_of(id, position).filter(|_| !actor.is_outside)
    }
}

pub fn is_managed_by_aws(role: &Identity) -> bool {
    role.name.starts_with("AWSReservedSSO_")
        || role.arn.contains(":role/aws-service-role/")
        || role.arn.contains(":role/aws-reserved/")
}

/// A quick test that spares the evaluator most services.
pub fn may_trust(trust: &NamedPolicy, service: &str) -> bool {
    let is_open = |principal: &PrincipalPattern| match principal {
        PrincipalPattern::Service(name) => hole::any_in(name),
        other => *other == PrincipalPattern::Everyone,
    };
    trusts_service(&trust.policy, service)
        || trusted(&trust.policy).any(is_open)
        || trust.policy.statements.iter().any(|statement| statement.principals.is_none())
}
