//! The rights in a cluster that lie between principals, and where each leads.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::clusters::{Cluster, Hub, NodeRole};
use crate::iam::eval::{Context, KeyValue};
use crate::iam::policy::{Glob, Truth};
use crate::reach::graph::Graph;
use crate::reach::node::{Entrance, Id, Link, PrincipalKind, Proof};
use crate::text::Span;

const ACCESS_POLICIES: [&str; 3] =
    ["AmazonEKSClusterAdminPolicy", "AmazonEKSAdminPolicy", "AmazonEKSEditPolicy"];

/// The service accounts of each namespace.
type Namespaces<'n> = BTreeMap<&'n str, Vec<&'n (Id, Span)>>;

impl Graph<'_> {
    pub(super) fn hub(&mut self, cluster: &mut Cluster, hub: Hub) -> Id {
        if let Some(&known) = cluster.hubs.get(&hub) {
            return known;
        }
        let title = cluster.title();
        let name = match &hub {
            Hub::Administrator => format!("the administrator of {title}"),
            Hub::Tokens(namespace) if namespace == "*" => format!("the pods of {title}"),
            Hub::Tokens(namespace) => format!("the pods of namespace {namespace}"),
            Hub::Nodes => format!("the nodes of {title}"),
            Hub::NodeClass => "whoever can write an EC2NodeClass".to_owned(),
            Hub::AutoNodeClass => "whoever can write a NodeClass".to_owned(),
            Hub::Group(name) => format!("Kubernetes group {name}"),
            Hub::User(name) => format!("Kubernetes user {name}"),
        };
        let is_listed = matches!(hub, Hub::NodeClass | Hub::AutoNodeClass);
        let id = self.add(name, is_listed.then_some(PrincipalKind::External), cluster.place);
        self.nodes[id].cluster = Some(title);
        cluster.hubs.insert(hub, id);
        id
    }

    pub(super) fn link_hubs(&mut self, cluster: &mut Cluster) {
        let administrator = self.hub(cluster, Hub::Administrator);
        let pods = self.hub(cluster, Hub::Tokens("*".to_owned()));
        let namespaces = cluster.accounts.keys().filter_map(|name| Some(name.split_once('/')?.0));
        let namespaces: Vec<_> = namespaces.map(str::to_owned).collect();
        namespaces.into_iter().for_each(|name| _ = self.hub(cluster, Hub::Tokens(name)));
        self.link_nodes(cluster, administrator, pods);
        let mut namespaces = Namespaces::new();
        for (name, account) in &cluster.accounts {
            namespaces.entry(name.split('/').next().unwrap_or_default()).or_default().push(account);
        }
        let members = Rc::new(cluster.members.clone());
        for (hub, &id) in &cluster.hubs {
            match hub {
                Hub::Tokens(pattern) => self.link_tokens(&namespaces, pattern, id),
                Hub::Group(name) | Hub::User(name) => self.link_subject(cluster, name, id),
                Hub::NodeClass | Hub::AutoNodeClass => {
                    let span = self.place_of_use(id).unwrap_or_else(|| self.allow_all.span.clone());
                    self.link(administrator, id, "writes a node class", Proof::at(&span));
                }
                Hub::Administrator | Hub::Nodes => {}
            }
            self.nodes[id].entrance = self.entrance(cluster, hub, &members);
        }
        for (account, span) in cluster.accounts.values() {
            self.link(
                administrator,
                *account,
                "runs a pod as the service account",
                Proof::at(span),
            );
        }
    }

    /// Where the first link out of a node class's hub is made.
    fn place_of_use(&self, hub: Id) -> Option<Span> {
        let mut links = self.nodes.iter().flat_map(|node| &node.links);
        Some(links.find(|link| link.from == hub)?.steps.first()?.proof.span.clone())
    }

    fn link_tokens(&mut self, namespaces: &Namespaces<'_>, pattern: &str, hub: Id) {
        let wanted = Glob::new(pattern);
        for (namespace, accounts) in namespaces {
            let mut is_there = wanted.matches(namespace);
            if namespace.contains('*') {
                is_there = is_there | Glob::new(namespace).matches(pattern);
            }
            let doubt = (is_there == Truth::Unknown).then_some("its namespace is not known");
            for (account, span) in accounts.iter().filter(|_| is_there != Truth::No) {
                self.link(
                    hub,
                    *account,
                    "has the service account's token",
                    Proof::at(span).doubted(doubt),
                );
            }
        }
    }

    /// Service accounts are in some groups by themselves. Whoever else is in one comes from outside.
    fn link_subject(&mut self, cluster: &Cluster, name: &str, hub: Id) {
        let is_in = |account: &str| match name.split(':').collect::<Vec<_>>()[..] {
            ["system", "authenticated" | "serviceaccounts"] => true,
            ["system", "serviceaccounts", namespace] => {
                account.split('/').next() == Some(namespace)
            }
            ["system", "serviceaccount", namespace, own] => {
                account.split_once('/') == Some((namespace, own))
            }
            _ => false,
        };
        let is_own = name.starts_with("system:") || name.starts_with("eks:");
        for (_, (account, span)) in cluster.accounts.iter().filter(|(own, _)| is_own && is_in(own))
        {
            self.link(*account, hub, "is in it, as a service account", Proof::at(span));
        }
        let is_open = matches!(name, "system:anonymous" | "system:unauthenticated");
        if is_open || (!is_own && self.nodes[hub].links.is_empty()) {
            self.nodes[hub].kind = Some(PrincipalKind::External);
        }
    }

    fn link_nodes(&mut self, cluster: &mut Cluster, administrator: Id, pods: Id) {
        let nodes = self.hub(cluster, Hub::Nodes);
        let has_group =
            |role| cluster.node_roles.iter().any(|each| each.role == role && each.is_group);
        for each in cluster.node_roles.iter().filter(|each| each.is_group || !has_group(each.role))
        {
            let NodeRole { role, span, is_open_to_pods, .. } = each;
            let how = "reads the node's credentials from its metadata";
            self.link(nodes, *role, how, Proof::at(span));
            self.link(administrator, *role, "runs a pod on a node's network", Proof::at(span));
            let doubt = Some("the inputs do not say which pods run on its nodes");
            let link = Link::new(
                *role,
                pods,
                "takes the tokens of its node's pods",
                Proof::at(span).doubted(doubt),
            );
            self.nodes[pods].links.push(Link { is_guess: true, ..link });
            for (name, (account, _)) in &cluster.accounts {
                let namespace = name.split('/').next().unwrap_or_default();
                let takes = |pattern: &String| Glob::new(pattern).matches(namespace) == Truth::Yes;
                let (why, proof) = match (cluster.on_host.get(account), is_open_to_pods) {
                    _ if cluster.on_fargate.iter().any(takes) => continue,
                    (Some(asked), _) => (", from the host", Proof::at(asked)),
                    (None, Some(is_open)) if is_open.value => {
                        (", which pods can reach", Proof::at(&is_open.span))
                    }
                    (None, Some(_)) => continue,
                    (None, None) => (
                        "",
                        Proof::at(span).doubted(Some("the nodes' metadata hop limit is not known")),
                    ),
                };
                self.link(*account, *role, format!("{how}{why}"), proof);
            }
        }
        if !cluster.node_roles.is_empty() && !cluster.accounts.is_empty() {
            self.assume("a pod can be scheduled on any node of its cluster");
        }
    }

    fn entrance(&self, cluster: &Cluster, hub: &Hub, members: &Rc<Vec<Id>>) -> Option<Entrance> {
        let partition = &self.places[cluster.place].partition;
        let request = |policy: &str, namespace: Option<&str>| {
            let mut keys = Context::default();
            keys.set_one("eks:accessEntryType", "STANDARD");
            keys.set("eks:kubernetesGroups", KeyValue::Absent);
            keys.set_one(
                "eks:policyArn",
                format!("arn:{partition}:eks::aws:cluster-access-policy/{policy}"),
            );
            keys.set_one(
                "eks:accessScope",
                if namespace.is_some() { "namespace" } else { "cluster" },
            );
            keys.set("eks:namespaces", namespace.map_or(KeyValue::Absent, KeyValue::one));
            keys
        };
        let requests = match hub {
            Hub::Administrator => vec![request(ACCESS_POLICIES[0], None)],
            Hub::Tokens(namespace) => {
                let namespace = Some(namespace.as_str()).filter(|name| *name != "*");
                ACCESS_POLICIES.iter().map(|policy| request(policy, namespace)).collect()
            }
            Hub::Group(name) if !name.starts_with("system:") => {
                let mut keys = request("", None);
                keys.set_one("eks:kubernetesGroups", name);
                vec![keys]
            }
            _ => return None,
        };
        Some(Entrance {
            cluster_arn: self.cluster_arn(cluster),
            requests,
            is_group: matches!(hub, Hub::Group(_)),
            is_closed: cluster.mode.as_deref() == Some("CONFIG_MAP"),
            members: Rc::clone(members),
        })
    }
}
