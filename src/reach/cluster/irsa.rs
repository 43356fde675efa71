//! The roles whose trust policies let in the tokens of service accounts.

use std::collections::HashMap;

use super::clusters::Clusters;
use crate::iam::policy::{Effect, Glob, PrincipalPattern, Statement, Truth};
use crate::input::inventory::Identity;
use crate::input::terraform::cluster_of_issuer;
use crate::project::binding::SUBJECT_PREFIX;
use crate::reach::ask::Object;
use crate::reach::choose::example;
use crate::reach::graph::{Graph, trust_of};
use crate::reach::node::Id;
use crate::reach::trust::{is_for_cluster, provider_caller, subjects};
use crate::text::{distinct, hole};

/// A statement of a role's trust policy that lets in the tokens of a cluster.
struct WebTrust<'a> {
    role: Id,
    identity: &'a Identity,
    provider: &'a str,
    statement: &'a Statement,
    cluster: usize,
    /// `NAMESPACE/NAME`, with wildcards.
    admitted: Vec<String>,
}

impl<'a> Graph<'a> {
    /// The annotation only selects a role, so the trust policy alone is the link.
    pub(super) fn add_web_identities(&mut self, clusters: &mut Clusters) {
        let trusts: Vec<_> =
            (0..self.nodes.len()).flat_map(|role| self.web_trusts(role, clusters)).collect();
        for trust in &trusts {
            let (place, span) = (self.nodes[trust.role].place, trust.statement.anchor());
            for name in &trust.admitted {
                self.service_account(&mut clusters.list[trust.cluster], name, place, &span);
            }
        }
        let annotated = self.annotated(clusters);
        for trust in &trusts {
            let accounts = &clusters.list[trust.cluster].accounts;
            let mut admitted = Vec::new();
            for name in &trust.admitted {
                admitted.extend(accounts.get(name).map(|(id, _)| *id));
                let pattern = Glob::new(name);
                let others = accounts.iter().filter(|_| pattern.has_wildcards());
                let others = others.filter(|(other, _)| pattern.matches(other) != Truth::No);
                admitted.extend(others.map(|(_, (id, _))| *id));
            }
            admitted.extend(annotated.get(&trust.role).into_iter().flatten());
            distinct(admitted).into_iter().for_each(|account| self.link_by_token(account, trust));
        }
    }

    /// For each role, the service accounts that are annotated with it.
    fn annotated(&self, clusters: &mut Clusters) -> HashMap<Id, Vec<Id>> {
        let mut annotated = HashMap::<_, Vec<_>>::new();
        for (place, each) in self.places.list.iter().enumerate() {
            for account in &each.inventory.cluster.service_accounts {
                let Some(role) = &account.role_arn else { continue };
                let cluster = clusters.at(place, None, &self.places);
                let name = format!("{}/{}", account.namespace, account.name);
                let id = clusters.list[cluster].accounts.get(&name).map(|(id, _)| *id);
                for role in self.principals_at(&role.value, place) {
                    annotated.entry(role).or_default().extend(id);
                }
            }
        }
        annotated
    }

    fn web_trusts(&self, role: Id, clusters: &mut Clusters) -> Vec<WebTrust<'a>> {
        let Some(identity) = self.nodes[role].identity() else { return Vec::new() };
        let statements = identity.trust.iter().flat_map(|trust| &trust.policy.statements);
        let mut trusts = Vec::new();
        for statement in statements.filter(|statement| statement.effect != Some(Effect::Deny)) {
            for item in statement.principals.iter().flat_map(|clause| &clause.items) {
                let PrincipalPattern::Federated(provider) = &item.pattern else { continue };
                if is_for_cluster(provider, statement) {
                    let name = cluster_of_issuer(provider);
                    let cluster =
                        clusters.at(self.nodes[role].place, name.as_deref(), &self.places);
                    let admitted = admitted_by(statement);
                    trusts.push(WebTrust {
                        role,
                        identity,
                        provider,
                        statement,
                        cluster,
                        admitted,
                    });
                }
            }
        }
        trusts
    }

    fn link_by_token(&mut self, account: Id, trust: &WebTrust<'_>) {
        let mut bearer = self.outside_actor(provider_caller(trust.provider, trust.statement));
        let (issuer, name) = (&bearer.caller.name, example(&Glob::new(&self.nodes[account].name)));
        bearer.keys.set_one(format!("{issuer}:aud"), "sts.amazonaws.com");
        bearer.keys.set_one(
            format!("{issuer}:sub"),
            format!("{SUBJECT_PREFIX}{}", name.replacen('/', ":", 1)),
        );
        // A subject that is wholly unknown is spelt as the policy spells it.
        if hole::whole(&name).is_some() {
            bearer.keys.set_one(format!("{issuer}:sub"), name);
        }
        let policy = trust_of(trust.identity);
        let role = Object {
            policy: Some((&policy, self.nodes[trust.role].place)),
            ..Object::of(trust.identity)
        };
        if let Some((_, proof)) = self.assumes(&bearer, &role) {
            self.link(
                account,
                trust.role,
                "gets the role by IRSA, whose trust policy admits it",
                proof,
            );
            self.nodes[trust.role].has_pod = true;
        }
    }
}

fn admitted_by(statement: &Statement) -> Vec<String> {
    let name = |text: &str| match text.strip_prefix(SUBJECT_PREFIX) {
        Some(rest) if rest.contains(':') || hole::any_in(rest) => Some(rest.replacen(':', "/", 1)),
        Some(rest) => rest.ends_with('*').then(|| format!("{rest}/*")),
        None if hole::whole(text).is_some() => Some(text.to_owned()),
        None => text.contains('*').then(|| "*/*".to_owned()),
    };
    if subjects(statement).next().is_none() {
        return vec!["*/*".to_owned()];
    }
    distinct(subjects(statement).filter_map(|(_, value)| name(&value.text)))
}
