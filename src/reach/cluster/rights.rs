//! What access entries, `aws-auth` and role bindings let a principal do in the cluster.

use std::collections::HashMap;

use super::clusters::{Cluster, Clusters, Hub};
use crate::iam::policy::{Glob, Truth, same_text};
use crate::input::inventory::{BoundSubject, KubernetesRule, Reference, RoleBinding};
use crate::reach::edges::{self, Gives, Right};
use crate::reach::graph::Graph;
use crate::reach::node::{Id, Proof};
use crate::text::{Flag, Span, hole};

/// Rules that a principal has, in one namespace or in all.
struct Grant<'g> {
    holder: Id,
    /// "as `edit` allows"
    source: &'g str,
    rules: &'g [KubernetesRule],
    namespace: Option<&'g str>,
    span: &'g Span,
}

impl Graph<'_> {
    pub(super) fn add_members(&mut self, place: usize, clusters: &mut Clusters) {
        let runtime = &self.places[place].inventory.runtime;
        for member in &runtime.members {
            let cluster = clusters.at(place, member.cluster.as_deref(), &self.places);
            let cluster = &mut clusters.list[cluster];
            let (ignoring, way) = if member.is_entry {
                ("CONFIG_MAP", "its access entry")
            } else {
                ("API", "`aws-auth`")
            };
            if cluster.mode.as_deref() == Some(ignoring) {
                continue;
            }
            if member.groups.iter().any(|group| hole::any_in(group)) {
                self.assume(Flag::Var.overrides("a Kubernetes group whose name is not known has only the bindings that spell it alike"));
            }
            let groups = member.groups.iter();
            let hubs = groups.map(|group| match group.as_str() {
                "system:masters" => Hub::Administrator,
                _ => Hub::Group(group.clone()),
            });
            let hubs = hubs.chain([Hub::Group("system:authenticated".to_owned())]);
            let hubs: Vec<_> = hubs.chain(member.username.clone().map(Hub::User)).collect();
            for principal in self.principals_or_outsider(&member.arn.value, place) {
                cluster.members.extend(member.is_entry.then_some(principal));
                for hub in &hubs {
                    let hub = self.hub(cluster, hub.clone());
                    self.link_with_sessions(
                        principal,
                        hub,
                        &format!("is let in by {way}"),
                        &Proof::at(&member.arn.span),
                    );
                }
            }
        }
        for association in &runtime.access_policies {
            let cluster = clusters.at(place, association.cluster.as_deref(), &self.places);
            let (cluster, span) = (&mut clusters.list[cluster], &association.policy.span);
            let name = Reference::policy(&association.policy.value).name();
            let rules = match built_in_rules(name) {
                _ if cluster.mode.as_deref() == Some("CONFIG_MAP") => continue,
                None if hole::any_in(name) => unknown_rules(name),
                rules => rules.unwrap_or_default(),
            };
            let namespaces: Vec<_> = match &association.namespaces {
                Some(names) => names.iter().map(|name| Some(name.as_str())).collect(),
                None => vec![None],
            };
            for holder in self.principals_or_outsider(&association.principal, place) {
                for &namespace in &namespaces {
                    self.grant(
                        cluster,
                        &Grant { holder, source: name, rules: &rules, namespace, span },
                    );
                }
            }
        }
    }

    pub(super) fn add_bindings(&mut self, clusters: &mut Clusters) {
        let mut roles = HashMap::<_, Vec<KubernetesRule>>::new();
        let mut bindings = Vec::new();
        for (place, each) in self.places.list.iter().enumerate() {
            let runtime = &each.inventory.runtime;
            if runtime.roles.is_empty()
                && runtime.bindings.is_empty()
                && runtime.restricted.is_empty()
            {
                continue;
            }
            let cluster = clusters.at(place, None, &self.places);
            clusters.list[cluster].restricted.extend(runtime.restricted.iter().cloned());
            for role in &runtime.roles {
                // `admin` has all that `edit` has.
                let by_edit =
                    role.aggregates_to.iter().any(|name| name == "edit").then_some("admin");
                let names = role.aggregates_to.iter().chain([&role.name]).map(String::as_str);
                for name in names.chain(by_edit) {
                    let key = (cluster, role.namespace.as_deref(), name);
                    roles.entry(key).or_default().extend(role.rules.iter().cloned());
                }
            }
            bindings.extend(runtime.bindings.iter().map(|binding| (cluster, place, binding)));
        }
        for (cluster, place, binding) in bindings {
            let RoleBinding { namespace, role, is_of_cluster_role, .. } = binding;
            let key = (cluster, namespace.as_deref().filter(|_| !is_of_cluster_role), &*role.value);
            let built_in = built_in_rules(&role.value).filter(|_| *is_of_cluster_role);
            let is_harmless = role.value == "view" || role.value.starts_with("system:");
            if built_in.is_none() && !roles.contains_key(&key) && !is_harmless {
                self.assume(
                    "a Kubernetes role that is bound here, and defined elsewhere, gives nothing",
                );
            }
            let rules = built_in.into_iter().chain(roles.get(&key).cloned()).flatten();
            self.bind(&mut clusters.list[cluster], place, binding, &rules.collect::<Vec<_>>());
        }
    }

    fn bind(
        &mut self,
        cluster: &mut Cluster,
        place: usize,
        binding: &RoleBinding,
        rules: &[KubernetesRule],
    ) {
        if !edges::rights().iter().any(|right| has_right(rules, right) != Truth::No) {
            return;
        }
        let RoleBinding { namespace, role, .. } = binding;
        for subject in &binding.subjects {
            let holder = match subject {
                BoundSubject::ServiceAccount(name) => {
                    self.service_account(cluster, name, place, &role.span)
                }
                BoundSubject::Group(name) => self.hub(cluster, Hub::Group(name.clone())),
                BoundSubject::User(name) => self.hub(cluster, Hub::User(name.clone())),
            };
            let (source, namespace, span) = (role.value.as_str(), namespace.as_deref(), &role.span);
            self.grant(cluster, &Grant { holder, source, rules, namespace, span });
        }
    }

    fn grant(&mut self, cluster: &mut Cluster, grant: &Grant<'_>) {
        let mut given = Vec::new();
        for right in edges::rights() {
            let held = has_right(grant.rules, right);
            let is_sure = held == Truth::Yes && right.doubt.is_none();
            let doubt = (held == Truth::Unknown)
                .then_some("the rule is for some objects only, or is not fully known");
            let proof = Proof::at(grant.span).doubted(right.doubt.as_ref()).doubted(doubt);
            if held == Truth::No {
                continue;
            }
            for (target, more) in self.targets(cluster, grant, right) {
                if given.contains(&target) {
                    continue;
                }
                given.extend((is_sure && more.is_none()).then_some(target));
                let how = format!("{}, as `{}` allows", right.how, grant.source);
                self.link_with_sessions(grant.holder, target, &how, &proof.clone().doubted(more));
                for form in self.with_sessions(grant.holder) {
                    self.nodes[form].has_pod |= is_sure && right.gives != Gives::NodeClass;
                }
            }
            // The administrator has all the rest.
            if is_sure && right.gives == Gives::Cluster && grant.namespace.is_none() {
                return;
            }
        }
    }

    /// What a right leads to, each with a further reason to doubt it.
    fn targets(
        &mut self,
        cluster: &mut Cluster,
        grant: &Grant<'_>,
        right: &Right,
    ) -> Vec<(Id, Option<&'static str>)> {
        let pattern = grant.namespace.unwrap_or("*");
        let covers = |namespace: &str| Glob::new(pattern).matches(namespace) == Truth::Yes;
        let (is_everywhere, tokens) = (grant.namespace.is_none(), Hub::Tokens(pattern.to_owned()));
        let hubs = match right.gives {
            Gives::Cluster if is_everywhere => vec![(Hub::Administrator, None)],
            Gives::AwsAuth if covers("kube-system") && cluster.mode.as_deref() != Some("API") => {
                let doubt = cluster.mode.is_none().then_some("the cluster may not use `aws-auth`");
                vec![(Hub::Administrator, doubt)]
            }
            Gives::Pods if cluster.restricted.iter().any(|name| name == pattern) => {
                vec![(tokens, None)]
            }
            Gives::Pods => {
                let doubt = Some("an admission policy may refuse a pod on the host's network");
                vec![(tokens, None), (Hub::Nodes, doubt)]
            }
            Gives::NamedTokens => {
                let rules = grant.rules.iter().filter(|rule| allows(rule, right) != Truth::No);
                if rules.clone().any(|rule| rule.names.is_empty()) {
                    return vec![(self.hub(cluster, tokens), None)];
                }
                let names: Vec<_> = rules.flat_map(|rule| &rule.names).collect();
                return accounts_called(cluster, |namespace, name| {
                    covers(namespace) && names.iter().any(|own| *own == name)
                });
            }
            Gives::Tokens => vec![(tokens, None)],
            Gives::AllTokens if is_everywhere => vec![(tokens, None)],
            Gives::NodeClass if is_everywhere => vec![(Hub::NodeClass, None)],
            Gives::AutoNodeClass if is_everywhere => vec![(Hub::AutoNodeClass, None)],
            Gives::Controller => {
                return accounts_called(cluster, |_, name| {
                    right.controller.as_deref() == Some(name)
                });
            }
            _ => Vec::new(),
        };
        hubs.into_iter().map(|(hub, doubt)| (self.hub(cluster, hub), doubt)).collect()
    }

    pub(super) fn link_with_sessions(&mut self, from: Id, to: Id, how: &str, proof: &Proof) {
        self.with_sessions(from)
            .into_iter()
            .for_each(|form| self.link(form, to, how, proof.clone()));
    }
}

fn accounts_called(
    cluster: &Cluster,
    test: impl Fn(&str, &str) -> bool,
) -> Vec<(Id, Option<&'static str>)> {
    let all = cluster.accounts.iter();
    let called = all.filter(|(name, _)| name.split_once('/').is_some_and(|(a, b)| test(a, b)));
    called.map(|(_, (id, _))| (*id, None)).collect()
}

fn built_in_rules(name: &str) -> Option<Vec<KubernetesRule>> {
    let role = edges::built_in_role(name)?;
    let (groups, resources) = (role.groups.clone(), role.resources.clone());
    Some(vec![KubernetesRule { groups, resources, verbs: vec!["*".to_owned()], names: Vec::new() }])
}

fn unknown_rules(name: &str) -> Vec<KubernetesRule> {
    let open = vec![hole::new(hole::Kind::Text, name)];
    vec![KubernetesRule {
        groups: open.clone(),
        resources: open.clone(),
        verbs: open,
        names: Vec::new(),
    }]
}

fn has_right(rules: &[KubernetesRule], right: &Right) -> Truth {
    Truth::any(rules.iter().map(|rule| {
        let on_object = match &right.name {
            _ if rule.names.is_empty() || right.gives == Gives::NamedTokens => Truth::Yes,
            Some(name) => lists(&rule.names, name),
            None if right.gives == Gives::Cluster && right.doubt.is_none() => Truth::No,
            // A name cannot limit the creation of an object, so such a rule creates nothing.
            None if right.verbs == ["create"]
                && !right.resources.iter().any(|x| x.contains('/')) =>
            {
                Truth::No
            }
            None => Truth::Unknown,
        };
        allows(rule, right) & on_object
    }))
}

fn allows(rule: &KubernetesRule, right: &Right) -> Truth {
    let has = |listed: &[String], wanted: &String| lists(listed, wanted) | lists(listed, "*");
    let any = |listed, wanted: &[String]| Truth::any(wanted.iter().map(|each| has(listed, each)));
    has(&rule.groups, &right.group)
        & any(&rule.resources, &right.resources)
        & any(&rule.verbs, &right.verbs)
}

fn lists(listed: &[String], wanted: &str) -> Truth {
    Truth::any(listed.iter().map(|each| same_text(each, wanted)))
}
