//! The cluster, its nodes and add-ons, and the roles that they are given.

use super::template::{Template, members};
use crate::iam::policy::Kind;
use crate::input::inventory::{EksCluster, FargateSelector, HopLimit, PodIdentity};
use crate::input::kubernetes::{Addon, AutoMode, ControlPlane};
use crate::text::{Entry, Located, Node};

impl Template<'_> {
    pub fn eks_cluster(&mut self, resource: &Entry) {
        let name = Located { value: self.name(resource), span: resource.key_span.clone() };
        let mode = self.property(resource, "AccessConfig");
        let compute = self.property(resource, "ComputeConfig");
        let is_on = |config: &Node| {
            config.get("Enabled").is_some_and(|switch| switch.text() != Some("false"))
        };
        let auto_mode = compute.filter(is_on).map(|config| AutoMode {
            node_role: self.field(&config, "NodeRoleArn"),
            has_node_pools: !config.items_at("NodePools").is_empty(),
            span: config.span.clone(),
        });
        let encryption = self.property(resource, "EncryptionConfig");
        let provider =
            encryption.iter().flat_map(members).find_map(|(entry, _)| entry.get("Provider"));
        let plane = ControlPlane {
            role_arn: self.located(resource, "RoleArn").map(|arn| arn.value),
            auto_mode,
            secrets_key: provider.and_then(|provider| self.field(provider, "KeyArn")),
        };
        let cluster = EksCluster {
            name: name.clone(),
            role_arn: plane.role_arn.clone(),
            authentication_mode: mode.and_then(|config| self.field(&config, "AuthenticationMode")),
            is_auto_mode: plane.auto_mode.is_some(),
        };
        plane.add_to(&mut self.inventory.cluster);
        self.inventory.cluster.name = Some(name);
        self.inventory.cluster.eks.push(cluster);
    }

    pub fn node_group(&mut self, resource: &Entry) {
        if let Some(role) = self.located(resource, "NodeRole") {
            self.inventory.cluster.add_node_group(role);
        }
        let limit = match resource.value.dig(&["Properties", "LaunchTemplate"]) {
            Some(template) => self.hop_limit(template),
            None => self.located(resource, "AmiType").and_then(HopLimit::of_ami_type),
        };
        self.inventory.cluster.hop_limits.extend(limit);
    }

    /// That of the launch template which a node group refers to, if it is in this template.
    fn hop_limit(&mut self, reference: &Node) -> Option<HopLimit> {
        let options = self.metadata_options(reference)?;
        let limit = self.field(&options, "HttpPutResponseHopLimit");
        HopLimit::of_template(limit, options.text_at("HttpTokens"))
    }

    pub fn access_entry(&mut self, resource: &Entry) {
        let kind = self.located(resource, "Type");
        let Some(role) = self.located(resource, "PrincipalArn") else { return };
        let policies = self.property(resource, "AccessPolicies");
        for (entry, _) in policies.iter().flat_map(members) {
            let given = self.field(entry, "PolicyArn").map(|arn| (role.value.clone(), arn.value));
            self.inventory.cluster.access_policies.extend(given);
        }
        self.inventory.cluster.add_access_entry(role, kind);
    }

    pub fn fargate_profile(&mut self, resource: &Entry) {
        let Some(selectors) = self.property(resource, "Selectors") else { return };
        for (selector, _) in members(&selectors) {
            let Some(namespace) = self.field(selector, "Namespace") else { continue };
            let mut labels = Vec::new();
            for label in selector.items_at("Labels") {
                let mut text = |key| self.field(label, key).map(|text| text.value);
                labels.push((text("Key").unwrap_or_default(), text("Value").unwrap_or_default()));
            }
            self.inventory.cluster.fargate.push(FargateSelector { namespace, labels });
        }
    }

    pub fn addon(&mut self, resource: &Entry) {
        let Some(name) = self.located(resource, "AddonName") else { return };
        let mut associations = Vec::new();
        let listed = self.property(resource, "PodIdentityAssociations");
        for (entry, _) in listed.iter().flat_map(members) {
            let account = self.field(entry, "ServiceAccount").map(|name| name.value);
            associations.extend(account.zip(self.field(entry, "RoleArn")));
        }
        let addon = Addon {
            name,
            version: self.located(resource, "AddonVersion"),
            values: self.property(resource, "ConfigurationValues"),
            role_arn: self.located(resource, "ServiceAccountRoleArn"),
            associations,
        };
        addon.add_to(self.inventory);
    }

    pub fn pod_identity(&mut self, resource: &Entry) {
        let mut text = |name| self.located(resource, name).map(|text| text.value);
        let association = PodIdentity {
            cluster: text("ClusterName"),
            namespace: text("Namespace").unwrap_or_default(),
            service_account: text("ServiceAccount").unwrap_or_default(),
            role_arn: text("RoleArn").unwrap_or_default(),
            target_role_arn: text("TargetRoleArn"),
            session_tags: text("DisableSessionTags").as_deref() != Some("true"),
            span: resource.key_span.clone(),
        };
        let session = self.property(resource, "Policy");
        let session = session
            .map(|policy| self.policy(resource.key.clone(), Kind::Session, policy, resource));
        self.inventory.cluster.associate(association, session);
    }

    /// The text under `key` in a property that has been evaluated.
    fn field(&mut self, object: &Node, key: &str) -> Option<Located<String>> {
        let node = object.get(key)?;
        Some(Located { value: self.text(node), span: node.span.clone() })
    }
}
