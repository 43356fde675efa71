//! Makes the graph of some environments.

use std::collections::HashMap;
use std::sync::Arc;

use super::directory::Entry;
use super::graph::{Graph, Guarded};
use super::node::{Actor, Id, Named, PrincipalKind, may_allow};
use super::trust::open_caller;
use crate::iam::eval::{Caller, Context, Evaluation, Layers, Request};
use crate::iam::policy::{Arn, Kind, Policy};
use crate::input::inventory::{Identity, IdentityKind, NamedPolicy, Reference};
use crate::project::Environment;
use crate::project::subject::documents;
use crate::text::{Errors, SourceFile, Span};

impl<'a> Graph<'a> {
    /// Fails if a policy that was given for a layer cannot be used. `stated` holds for every request.
    pub fn new(environments: &'a [Environment], stated: &Context) -> Result<Self, Errors> {
        let nowhere = Span::whole(&SourceFile::in_memory("", ""));
        let mut graph = Self {
            environments,
            places: Default::default(),
            nodes: Vec::new(),
            directory: Default::default(),
            guarded: Vec::new(),
            stated: with_fresh_credentials(stated),
            allow_all: NamedPolicy::aws_managed("AdministratorAccess", &nowhere)?,
            has_edits: false,
            memory: Default::default(),
        };
        let mut scopes = Vec::new();
        for (number, environment) in environments.iter().enumerate() {
            scopes.push((
                graph.places.list.len(),
                graph.places.add(number, environment, environment.setup()?),
            ));
        }
        let mut scps = HashMap::new();
        for (environment, (first, places)) in environments.iter().zip(scopes) {
            for identity in &environment.inventory.identities {
                let account = Arn::parse(&identity.arn).map_or("", |arn| arn.account);
                let attached = scps.entry(account).or_insert_with(|| graph.attached_scps(account));
                graph.add_identity(
                    identity,
                    *places.get(&*identity.scope).unwrap_or(&first),
                    attached.as_ref(),
                );
            }
            let versions = environment.inventory.runtime.versions.iter();
            graph.directory.versions.extend(versions.map(|(arn, others)| (&**arn, &**others)));
            let defined = environment.inventory.policies.iter();
            graph.directory.policies.extend(defined.filter(|named| named.arn.is_some()));
        }
        for id in 0..graph.nodes.len() {
            graph.add_trusted(id);
        }
        graph.add_compute();
        for place in 0..graph.places.list.len() {
            graph.add_resource_policies(place);
        }
        graph.add_clusters();
        Ok(graph)
    }

    fn add_identity(
        &mut self,
        identity: &'a Identity,
        place: usize,
        attached: Option<&Vec<Arc<Policy>>>,
    ) {
        let kind = match identity.kind {
            IdentityKind::Role => PrincipalKind::Role,
            IdentityKind::User => PrincipalKind::User,
            IdentityKind::Group => {
                return self.directory.add(Entry { identity, place, node: None });
            }
        };
        let id = self.add(identity.label().to_owned(), Some(kind), place);
        self.directory.add(Entry { identity, place, node: Some(id) });
        let mut keys = Context::default();
        for (key, value) in identity.tags.iter().flatten() {
            keys.set_one(format!("aws:PrincipalTag/{key}"), value);
        }
        let takes_session_tags =
            identity.trust.iter().any(|trust| may_allow(&trust.policy, "sts:tagsession"));
        let mut layers = Layers {
            identity: documents(&identity.policies),
            boundary: documents(identity.boundary.as_slice()),
            ..self.places[place].setup.layers.clone()
        };
        if layers.scp.is_empty() {
            layers.scp.extend(attached.cloned());
        }
        let open = || open_caller(&identity.arn, &self.places[place].account);
        self.nodes[id].actor = Some(Actor {
            identity: Some(identity),
            caller: Caller::parse(&identity.arn).unwrap_or_else(open),
            policies: identity.policies.as_slice().into(),
            boundary: identity.boundary.clone(),
            layers: Arc::new(layers),
            keys,
            tags_are_known: identity.tags.is_some() && !takes_session_tags,
            own_tags: Vec::new(),
            tagger: None,
            passes_tags: false,
            is_outside: false,
        });
    }

    fn add_trusted(&mut self, id: Id) {
        let node = &self.nodes[id];
        let Some(role) = node.identity().filter(|role| role.kind == IdentityKind::Role) else {
            return;
        };
        let (place, account) = (node.place, node.account().unwrap_or_default().to_owned());
        self.nodes[id].trusted = match &role.trust {
            Some(trust) => self.named_in(trust, place, &account),
            // SAM and Identity Center write one for their own use.
            None if role.defined => Vec::new(),
            None => vec![Named::Account(account)],
        };
    }

    fn add_compute(&mut self) {
        let mut profiles = HashMap::<_, Vec<(usize, Id)>>::new();
        for place in 0..self.places.list.len() {
            for (arn, role) in &self.places[place].inventory.instance_profiles {
                for role in self.principals_at(role, place) {
                    self.nodes[role].has_profile = true;
                    let name = Reference::policy(&arn.value).name();
                    profiles.entry(name).or_default().push((place, role));
                }
            }
        }
        for place in 0..self.places.list.len() {
            for compute in &self.places[place].inventory.runtime.compute {
                let roles = if compute.has_profile {
                    let all = profiles.get(Reference::policy(&compute.role).name());
                    let all = all.into_iter().flatten();
                    let is_local = all.clone().any(|(own, _)| *own == place);
                    all.filter(|(own, _)| !is_local || *own == place).map(|(_, id)| *id).collect()
                } else {
                    self.principals_at(&compute.role, place)
                };
                roles.into_iter().for_each(|role| self.nodes[role].compute.push(compute));
            }
        }
    }

    fn add_resource_policies(&mut self, place: usize) {
        let inventory = self.places[place].inventory;
        let placed = inventory.resource_policies.iter();
        let placed = placed.map(|held| (Some(held.resource.as_str()), &held.policy));
        let loose = inventory
            .policies
            .iter()
            .filter(|named| named.kind == Kind::Resource && !named.is_unused_document());
        let account = self.places[place].account.clone();
        for (resource, policy) in placed.chain(loose.map(|named| (None, named))) {
            if policy.kind != Kind::Endpoint {
                let named = self.named_in(policy, place, &account);
                self.guarded.push(Guarded { resource, policy, place, named });
            }
        }
    }
}

/// Whoever can make a request can first get new credentials.
fn with_fresh_credentials(stated: &Context) -> Context {
    let (layers, request) = (Layers::default(), Request::new("", "*"));
    let now = Evaluation::new(&layers, &request).key("aws:currenttime").into_owned();
    let mut context = Context::default();
    context.set("aws:TokenIssueTime", now);
    context.overlay(stated);
    context
}
