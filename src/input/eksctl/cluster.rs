//! The cluster itself, who is let into it, and what runs on Fargate.

use super::roles::Trust;
use super::{Config, is_on};
use crate::input::inventory::{EksCluster, FargateSelector};
use crate::input::{kubernetes, tag_pairs};
use crate::text::{Located, Node, Span, hole};

const AUTO_MODE_POLICIES: [&str; 5] = [
    "AmazonEKSClusterPolicy",
    "AmazonEKSComputePolicy",
    "AmazonEKSBlockStoragePolicy",
    "AmazonEKSLoadBalancingPolicy",
    "AmazonEKSNetworkingPolicy",
];

impl Config<'_> {
    pub fn cluster(&mut self) {
        let root = self.root;
        let text = |keys: &[&str]| root.dig(keys).and_then(Node::located_text);
        let span = root.dig(&["metadata", "name"]).unwrap_or(root).span.clone();
        let auto_mode = root.get("autoModeConfig").filter(|config| is_on(config.get("enabled")));
        let role_arn = match (text(&["iam", "serviceRoleARN"]), auto_mode) {
            (Some(arn), _) => arn.value,
            (None, Some(config)) => self.auto_mode_role(&config.span),
            (None, None) => self.options.hole(hole::Kind::Arn, "the cluster's role"),
        };
        let plane = kubernetes::ControlPlane {
            role_arn: Some(role_arn.clone()),
            auto_mode: auto_mode.map(|config| self.auto_mode(config)),
            secrets_key: text(&["secretsEncryption", "keyARN"]),
        };
        plane.add_to(&mut self.inventory.cluster);
        let cluster = &mut self.inventory.cluster;
        cluster.eks.push(EksCluster {
            name: Located { value: self.cluster.clone(), span },
            role_arn: Some(role_arn),
            authentication_mode: text(&["accessConfig", "authenticationMode"]),
            is_auto_mode: auto_mode.is_some(),
        });
        for entry in root.dig(&["accessConfig", "accessEntries"]).map_or(&[][..], Node::items) {
            if let Some(role) = entry.get("principalARN").and_then(Node::located_text) {
                let policies = entry.items_at("accessPolicies").iter();
                for arn in policies.filter_map(|policy| policy.text_at("policyARN")) {
                    cluster.access_policies.push((role.value.clone(), arn.to_owned()));
                }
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

    /// The cluster's role, as eksctl makes it for Auto Mode.
    fn auto_mode_role(&mut self, span: &Span) -> String {
        let role = self.role(None, "autoModeConfig.cluster", &Trust::AutoMode, span);
        for policy in AUTO_MODE_POLICIES {
            self.attach_aws(&role, policy, span);
        }
        self.add(role).value
    }

    /// Without `nodePools`, it has both built-in pools.
    fn auto_mode(&mut self, config: &Node) -> kubernetes::AutoMode {
        let span = config.span.clone();
        let has_node_pools = config.get("nodePools").is_none_or(|pools| !pools.items().is_empty());
        let mut node_role = config.get("nodeRoleARN").and_then(Node::located_text);
        if node_role.is_none() && has_node_pools {
            let role = self.role(None, "autoModeConfig.nodes", &Trust::Nodes, &span);
            for policy in ["AmazonEKSWorkerNodeMinimalPolicy", "AmazonEC2ContainerRegistryPullOnly"]
            {
                self.attach_aws(&role, policy, &span);
            }
            node_role = Some(self.add(role));
        }
        kubernetes::AutoMode { node_role, has_node_pools, span }
    }
}
