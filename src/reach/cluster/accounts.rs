//! Service accounts, and the roles that Pod Identity gives them.

use std::sync::Arc;

use super::clusters::{Cluster, Clusters};
use crate::iam::eval::{Caller, KeyValue};
use crate::input::inventory::{NamedPolicy, PodIdentity};
use crate::project::assume_role::SESSION_TAGS;
use crate::project::binding::{POD_IDENTITY, SERVICE_ACCOUNT};
use crate::reach::ask::Object;
use crate::reach::graph::{Graph, document, trust_of};
use crate::reach::node::{Actor, Form, Id, PrincipalKind, Proof};
use crate::text::{Span, hole};

impl<'a> Graph<'a> {
    pub(super) fn service_account(
        &mut self,
        cluster: &mut Cluster,
        name: &str,
        place: usize,
        span: &Span,
    ) -> Id {
        if let Some((known, _)) = cluster.accounts.get(name) {
            return *known;
        }
        let id = self.add(name.to_owned(), Some(PrincipalKind::ServiceAccount), place);
        self.nodes[id].cluster = Some(cluster.title());
        cluster.accounts.insert(name.to_owned(), (id, span.clone()));
        id
    }

    pub(super) fn add_service_accounts(&mut self, place: usize, clusters: &mut Clusters) {
        let inventory = self.places[place].inventory;
        for association in &inventory.cluster.pod_identities {
            let cluster = clusters.at(place, association.cluster.as_deref(), &self.places);
            self.associate(association, &mut clusters.list[cluster], place);
        }
        let defined = inventory.cluster.service_accounts.iter();
        let defined =
            defined.map(|each| (format!("{}/{}", each.namespace, each.name), &each.span, None));
        let installed = inventory.cluster.workloads.iter().flat_map(|facts| {
            let on_host = facts.release.as_ref().filter(|release| release.host_network);
            let named = facts.settings.iter().filter(|(name, _)| name == SERVICE_ACCOUNT);
            named.map(move |(_, name)| {
                (name.value.clone(), &name.span, on_host.map(|_| &facts.span))
            })
        });
        let running = inventory.runtime.pods.iter().map(|pod| {
            let name = format!("{}/{}", pod.namespace, pod.service_account.value);
            (name, &pod.service_account.span, pod.on_host.as_ref())
        });
        for (name, span, on_host) in defined.chain(installed).chain(running) {
            let cluster = clusters.at(place, None, &self.places);
            let cluster = &mut clusters.list[cluster];
            let id = self.service_account(cluster, &name, place, span);
            cluster.on_host.extend(on_host.map(|span| (id, span.clone())));
        }
        // The trust policy settles it for a role of the inputs, whatever the annotation says.
        for account in &inventory.cluster.service_accounts {
            let Some(role) = &account.role_arn else { continue };
            let cluster = clusters.at(place, None, &self.places);
            let name = format!("{}/{}", account.namespace, account.name);
            let id = self.service_account(&mut clusters.list[cluster], &name, place, &account.span);
            for found in self.principals_or_outsider(&role.value, place) {
                if self.nodes[found].identity().is_none_or(|role| role.trust.is_none()) {
                    let doubt = Some("the role's trust policy is not in the inputs");
                    self.link(
                        id,
                        found,
                        "is annotated with the role",
                        Proof::at(&role.span).doubted(doubt),
                    );
                    self.note_outside_role(found);
                }
            }
        }
    }

    fn note_outside_role(&self, role: Id) {
        if self.nodes[role].identity().is_none() {
            self.assume(
                "a pod's or a node's role that is not in the inputs has no permissions of its own",
            );
        }
    }

    fn associate(&mut self, association: &PodIdentity, cluster: &mut Cluster, place: usize) {
        let PodIdentity { namespace, service_account, span, .. } = association;
        let account =
            self.service_account(cluster, &format!("{namespace}/{service_account}"), place, span);
        let (own, cluster_arn) = (self.places[place].account.clone(), self.cluster_arn(cluster));
        let made_up = |name| hole::new(hole::Kind::Generated, name);
        let name = cluster_arn.rsplit_once(":cluster/").map_or("", |(_, name)| name).to_owned();
        let values = [
            cluster_arn.clone(),
            name,
            namespace.clone(),
            service_account.clone(),
            made_up("pod name"),
            made_up("pod uid"),
        ];
        let tags = SESSION_TAGS.map(str::to_owned).into_iter().zip(values);
        let tags: Vec<_> = tags.filter(|_| association.session_tags).collect();
        let Some(service) = Caller::parse(POD_IDENTITY) else { return };
        let service = Actor { passes_tags: !tags.is_empty(), ..self.outside_actor(service) };
        let mut narrowing = self.places[place].inventory.cluster.session_policies.iter();
        let narrowing = narrowing.find(|(role, named)| {
            let bound = association.target_role_arn.as_ref().unwrap_or(&association.role_arn);
            role == bound && self.is_narrowed_by(association, named, place)
        });
        let narrowing = narrowing.map(|(_, named)| named);
        let source = [("aws:SourceArn", cluster_arn), ("aws:SourceAccount", own)];
        for role in self.principals_or_outsider(&association.role_arn, place) {
            let Some(proof) = self.lets_in(role, &service, &tags, &source, span) else { continue };
            let Some(target) = &association.target_role_arn else {
                let session = self.session(role, &tags, narrowing);
                self.link(account, session, "gets the role by Pod Identity", proof);
                continue;
            };
            // The pod never has the first role's credentials.
            let Some(first) = self.session_actor(role, &tags, None) else { continue };
            for target in self.principals_or_outsider(target, place) {
                let Some(second) = self.lets_in(target, &first, &tags, &[], span) else { continue };
                let session = self.session(target, &tags, narrowing);
                let how =
                    format!("gets the role by Pod Identity, through `{}`", self.nodes[role].name);
                self.link(account, session, how, proof.clone().and(second));
            }
        }
    }

    /// A session policy is kept by its role, so it is an association's only if none other has that role.
    fn is_narrowed_by(
        &self,
        association: &PodIdentity,
        policy: &NamedPolicy,
        place: usize,
    ) -> bool {
        let cluster = &self.places[place].inventory.cluster;
        let bound = |each: &PodIdentity| {
            each.target_role_arn.clone().unwrap_or_else(|| each.role_arn.clone())
        };
        let sharing =
            cluster.pod_identities.iter().filter(|other| bound(other) == bound(association));
        let narrowed =
            cluster.session_policies.iter().filter(|(role, _)| *role == bound(association));
        let (sharing, narrowed): (Vec<_>, Vec<_>) = (sharing.collect(), narrowed.collect());
        if sharing.len() == narrowed.len() {
            let mut pairs = sharing.into_iter().zip(narrowed);
            return pairs.any(|(own, (_, named))| {
                std::ptr::eq(own, association) && std::ptr::eq(named, policy)
            });
        }
        // Otherwise it is that of the association which it is written in.
        let before = sharing.into_iter().filter(|each| {
            each.span.same_file(&policy.span)
                && each.span.range().start <= policy.span.range().start
        });
        let nearest = before.max_by_key(|each| each.span.range().start);
        nearest.is_some_and(|each| each.span == association.span)
    }

    fn lets_in(
        &self,
        role: Id,
        caller: &Actor<'_>,
        tags: &[(String, String)],
        keys: &[(&str, String)],
        span: &Span,
    ) -> Option<Proof> {
        self.note_outside_role(role);
        let Some(identity) = self.nodes[role].identity() else {
            return Some(
                Proof::at(span).doubted(Some("the role's trust policy is not in the inputs")),
            );
        };
        let trust = trust_of(identity);
        let mut object =
            Object { policy: Some((&trust, self.nodes[role].place)), ..Object::of(identity) };
        keys.iter().for_each(|(key, value)| object.facts.set_one(*key, value));
        for key in SESSION_TAGS {
            object.facts.set(format!("aws:RequestTag/{key}"), KeyValue::Absent);
        }
        object.facts.set_request_tags(tags);
        Some(Proof::at(span).and(self.assumes(caller, &object)?.1))
    }

    fn session_actor(
        &self,
        role: Id,
        tags: &[(String, String)],
        policy: Option<&NamedPolicy>,
    ) -> Option<Actor<'a>> {
        let mut actor = self.nodes[role].actor.clone()?;
        for (key, value) in tags {
            actor.keys.set_one(format!("aws:PrincipalTag/{key}"), value);
        }
        actor.tags_are_known = actor.identity.is_some_and(|role| role.tags.is_some());
        actor.passes_tags = !tags.is_empty();
        if let Some(policy) = policy {
            Arc::make_mut(&mut actor.layers).session.push(document(policy));
        }
        Some(actor)
    }

    fn session(&mut self, role: Id, tags: &[(String, String)], policy: Option<&NamedPolicy>) -> Id {
        match self.session_actor(role, tags, policy).filter(|actor| !actor.is_outside) {
            Some(actor) => self.add_form(role, Form::Session, actor),
            None => role,
        }
    }

    pub(super) fn cluster_arn(&self, cluster: &Cluster) -> String {
        let (place, open) =
            (&self.places[cluster.place], || hole::new(hole::Kind::Name, "cluster"));
        let name = cluster.name.clone().unwrap_or_else(open);
        place.arn("eks", &place.account, &format!("cluster/{name}"))
    }
}
