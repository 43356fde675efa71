//! The roles of nodes, and the controllers that launch nodes from a node class.

use super::clusters::{Clusters, Hub, NodeRole};
use crate::input::inventory::{AccessKind, Inventory, NodeGroup, Reference, WorkloadFacts};
use crate::project::recognised;
use crate::reach::graph::{Graph, trust_of};
use crate::reach::links::may_trust;
use crate::reach::node::{Form, Id, Proof, may_allow};
use crate::text::{Located, Span};
use crate::workload;

impl Graph<'_> {
    pub(super) fn add_node_roles(&mut self, place: usize, clusters: &mut Clusters) {
        let inventory = self.places[place].inventory;
        let classes =
            inventory.cluster.workloads.iter().filter_map(|facts| of_class(facts, inventory));
        let mut groups: Vec<_> =
            inventory.runtime.node_groups.iter().cloned().chain(classes).collect();
        let stated = groups.len();
        let joining = inventory.cluster.access.iter();
        let joining =
            joining.filter(|each| matches!(each.kind, AccessKind::AwsAuth { is_node: true }));
        let others = inventory.cluster.node_roles.iter().chain(joining.map(|each| &each.role_arn));
        groups.extend(others.map(|role| NodeGroup {
            cluster: None,
            role: role.clone(),
            is_open_to_pods: None,
        }));
        let mut seen = Vec::new();
        for (position, NodeGroup { cluster, role, is_open_to_pods }) in
            groups.into_iter().enumerate()
        {
            for id in self.principals_at(&role.value, place) {
                // `aws-auth` maps the role of a Fargate profile as it does a node's.
                let is_for_ec2 =
                    self.nodes[id].identity().is_some_and(|role| may_trust(&trust_of(role), "ec2"));
                if position >= stated && (seen.contains(&id) || !is_for_ec2) {
                    continue;
                }
                seen.push(id);
                self.nodes[id].has_profile = true;
                let cluster = clusters.at(place, cluster.as_deref(), &self.places);
                let (span, is_open_to_pods) = (role.span.clone(), is_open_to_pods.clone());
                let is_group = position < stated;
                clusters.list[cluster].node_roles.push(NodeRole {
                    role: id,
                    span,
                    is_group,
                    is_open_to_pods,
                });
            }
        }
        for selector in inventory.cluster.fargate.iter().filter(|each| each.labels.is_empty()) {
            let cluster = clusters.at(place, None, &self.places);
            clusters.list[cluster].on_fargate.push(selector.namespace.value.clone());
        }
    }

    pub(super) fn add_launchers(&mut self, place: usize, clusters: &mut Clusters) {
        let inventory = self.places[place].inventory;
        for cluster in inventory.cluster.eks.iter().filter(|cluster| cluster.is_auto_mode) {
            let at = clusters.at(place, Some(&cluster.name.value), &self.places);
            for role in cluster
                .role_arn
                .iter()
                .flat_map(|arn| self.principals_at(arn, place))
                .collect::<Vec<_>>()
            {
                let hub = self.hub(&mut clusters.list[at], Hub::AutoNodeClass);
                let doubt =
                    Some("the node also needs an access entry to join, and takes no user data");
                self.add_launcher(hub, role, "Auto Mode", &cluster.name.span, doubt);
            }
        }
        let mut held = inventory.roles().flat_map(|role| &role.policies);
        if !held
            .any(|named| workload::launch_actions().any(|action| may_allow(&named.policy, action)))
        {
            return;
        }
        let Ok(karpenter) = workload::built_in("karpenter") else { return };
        for role in recognised(inventory, &karpenter).into_iter().filter_map(|found| found.identity)
        {
            let at = clusters.at(place, None, &self.places);
            let hub = self.hub(&mut clusters.list[at], Hub::NodeClass);
            for id in self.principals_at(&role.arn, place) {
                self.add_launcher(hub, id, "Karpenter", &role.span, None);
            }
        }
    }

    /// The controller acts with its session's tags, if it has any.
    fn add_launcher(&mut self, hub: Id, role: Id, title: &str, span: &Span, doubt: Option<&str>) {
        let acting = self.with_sessions(role).pop().unwrap_or(role);
        let Some(actor) = self.nodes[acting].actor.clone() else { return };
        let launcher = self.add_form(role, Form::Launcher, actor);
        let how = format!("names a role in a node class, for {title} to pass");
        self.link(hub, launcher, how, Proof::at(span).doubted(doubt));
    }
}

fn of_class(facts: &WorkloadFacts, inventory: &Inventory) -> Option<NodeGroup> {
    let setting = |wanted: &str| {
        facts.settings.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.clone())
    };
    let of_profile = || {
        let profile = setting("instance-profile")?;
        let mut profiles = inventory.instance_profiles.iter();
        let (_, role) =
            profiles.find(|(arn, _)| Reference::policy(&arn.value).name() == profile.value)?;
        Some(Located { value: role.clone(), ..profile })
    };
    let role = setting("node-role").or_else(of_profile)?;
    let by_default = || {
        let mut limits = inventory.cluster.hop_limits.iter().map(|each| &each.limit);
        let own = limits.find(|limit| limit.span == facts.span)?;
        Some(Located { value: own.value > 1, span: own.span.clone() })
    };
    let stated = NodeGroup::by_options(setting("hop-limit"), setting("http-tokens"));
    Some(NodeGroup { cluster: None, role, is_open_to_pods: stated.or_else(by_default) })
}
