//! Who is let into the cluster, and with which rights.

use super::Config;
use crate::input::inventory::{AccessPolicy, Member, NodeGroup};
use crate::input::kubernetes::rights;
use crate::text::{Located, Node};

impl Config<'_> {
    pub fn members(&mut self) {
        let runtime = &mut self.inventory.runtime;
        let texts = |node: &Node, key| -> Vec<_> {
            node.items_at(key).iter().filter_map(Node::text).map(str::to_owned).collect()
        };
        let entries = self.root.dig(&["accessConfig", "accessEntries"]);
        for entry in entries.map_or(&[][..], Node::items) {
            let Some(arn) = entry.get("principalARN").and_then(Node::located_text) else {
                continue;
            };
            for association in entry.items_at("accessPolicies") {
                let Some(policy) = association.get("policyARN").and_then(Node::located_text) else {
                    continue;
                };
                let scope = association.get("accessScope");
                let scope = scope.filter(|scope| scope.text_at("type") == Some("namespace"));
                runtime.access_policies.push(AccessPolicy {
                    cluster: None,
                    principal: arn.value.clone(),
                    policy,
                    namespaces: scope.map(|scope| texts(scope, "namespaces")),
                });
            }
            runtime.members.push(Member {
                cluster: None,
                arn,
                username: entry.text_at("kubernetesUsername").map(str::to_owned),
                groups: texts(entry, "kubernetesGroups"),
                is_entry: true,
            });
        }
        if let Some(mappings) = self.root.get("iamIdentityMappings") {
            rights::mappings(mappings, runtime);
        }
    }

    /// eksctl sets a hop limit of 2, unless it is told to keep pods out or is given a template.
    pub fn group_of_nodes(&mut self, group: &Node, role: Located<String>) {
        let switch = group.get("disablePodIMDS");
        let span = switch.or(group.get("name")).unwrap_or(group).span.clone();
        let is_open_to_pods = Some(Located { value: !super::is_on(switch), span })
            .filter(|_| group.get("launchTemplate").is_none());
        self.inventory.runtime.node_groups.push(NodeGroup { cluster: None, role, is_open_to_pods });
    }
}
