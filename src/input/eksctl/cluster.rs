//! The cluster itself, who is let into it, and what runs on Fargate.

use super::{Config, is_on};
use crate::input::inventory::{EksCluster, FargateSelector};
use crate::input::{kubernetes, tag_pairs};
use crate::text::{Located, Node, hole};

impl Config<'_> {
    pub fn cluster(&mut self) {
        let root = self.root;
        let text = |keys: &[&str]| root.dig(keys).and_then(Node::located_text);
        let span = root.dig(&["metadata", "name"]).unwrap_or(root).span.clone();
        let made_up = || self.options.hole(hole::Kind::Arn, "the cluster's role");
        let role_arn = text(&["iam", "serviceRoleARN"]).map_or_else(made_up, |arn| arn.value);
        let cluster = &mut self.inventory.cluster;
        cluster.eks.push(EksCluster {
            name: Located { value: self.cluster.clone(), span },
            role_arn: Some(role_arn),
            authentication_mode: text(&["accessConfig", "authenticationMode"]),
            is_auto_mode: is_on(root.dig(&["autoModeConfig", "enabled"])),
        });
        for entry in root.dig(&["accessConfig", "accessEntries"]).map_or(&[][..], Node::items) {
            if let Some(role) = entry.get("principalARN").and_then(Node::located_text) {
                cluster.add_access_entry(role, entry.get("type").and_then(Node::located_text));
            }
        }
        for profile in root.items_at("fargateProfiles") {
            for selector in profile.items_at("selectors") {
                let labels = selector.get("labels").and_then(tag_pairs).unwrap_or_default();
                if let Some(namespace) = selector.get("namespace").and_then(Node::located_text) {
                    cluster.fargate.push(FargateSelector { namespace, labels });
                }
            }
        }
        for mapping in root.items_at("iamIdentityMappings") {
            if let Some(arn) = mapping.get("arn") {
                kubernetes::map_role(arn, mapping, self.inventory);
            }
        }
    }
}
