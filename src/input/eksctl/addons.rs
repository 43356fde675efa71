//! The roles of what eksctl installs: add-ons and Karpenter.

use super::generated::{self, allow};
use super::roles::{self, Trust};
use super::{Config, is_on};
use crate::iam::policy::Kind;
use crate::input::inventory::{
    AccessKind, AccessMapping, Attached, Identity, PodIdentity, Release, WorkloadFacts,
};
use crate::input::kubernetes::{Addon, exact_version};
use crate::text::{Gap, Located, Node, Span, Value};
use crate::workload;

const CNI: &str = "vpc-cni";
const EFS: &str = "aws-efs-csi-driver";

/// Under IRSA, eksctl has a policy of its own for these alone. Under Pod Identity it asks EKS.
const KNOWN_TO_IRSA: [&str; 3] = [CNI, "aws-ebs-csi-driver", EFS];

const NAMESPACE: &str = "kube-system";

impl Config<'_> {
    pub fn addons(&mut self) {
        let listed = self
            .root
            .items_at("addons")
            .iter()
            .filter_map(|entry| Some((entry.get("name")?.located_text()?, entry)));
        let listed: Vec<_> = listed.collect();
        for (name, entry) in &listed {
            let name = Located { value: name.value.to_lowercase(), span: name.span.clone() };
            let role_arn = self.addon_role(&name.value, entry, &name.span);
            let addon = Addon {
                name,
                version: entry.get("version").and_then(Node::located_text),
                values: entry.get("configurationValues").cloned(),
                role_arn,
                associations: Vec::new(),
            };
            addon.add_to(self.inventory);
        }
        let has_defaults = !is_on(self.root.dig(&["addonsConfig", "disableDefaultAddons"]));
        if has_defaults && !listed.iter().any(|(name, _)| name.value.eq_ignore_ascii_case(CNI)) {
            let span = &self.root.dig(&["iam", "withOIDC"]).unwrap_or(self.root).span;
            if let Some(role_arn) = self.addon_role(CNI, &Node::new(Value::Null, span), span) {
                self.annotate(NAMESPACE, "aws-node", role_arn);
            }
        }
        if let Some(family) = self.ipv6() {
            let mut facts = WorkloadFacts::new(CNI, &family);
            facts
                .settings
                .push(("ip-family".to_owned(), Located { value: "ipv6".to_owned(), span: family }));
            self.inventory.cluster.workloads.push(facts);
        }
    }

    fn ipv6(&self) -> Option<Span> {
        let family = self.root.dig(&["kubernetesNetworkConfig", "ipFamily"])?;
        family.text()?.eq_ignore_ascii_case("ipv6").then(|| family.span.clone())
    }

    /// The first way of giving it a role wins. Without `withOIDC`, eksctl sets up no IRSA.
    /// Returns the role that it gets by IRSA.
    fn addon_role(&mut self, name: &str, entry: &Node, span: &Span) -> Option<Located<String>> {
        let known = workload::addon(name);
        let namespace = known.as_ref().map_or(NAMESPACE, workload::Addon::namespace);
        let associations = entry.items_at("podIdentityAssociations");
        if !associations.is_empty() {
            associations.iter().for_each(|entry| self.pod_identity(entry, Some(namespace)));
            return None;
        }
        let account = known.as_ref().map(|addon| addon.service_account.as_str());
        let existing = entry.get("serviceAccountRoleARN").and_then(Node::located_text);
        let has_own = existing.is_some() || roles::has_policies(entry);
        let policy = known.as_ref().and_then(|addon| addon.eksctl_policy.as_deref());
        let by_association = is_on(entry.get("useDefaultPodIdentityAssociations"))
            || is_on(self.root.dig(&["addonsConfig", "autoApplyPodIdentityAssociations"]));
        let address = format!("addons.{name}");
        if by_association
            && !has_own
            && let Some((account, policy)) = account.zip(policy)
        {
            let mut role = self.role_of(entry, &address, &Trust::PodIdentity, span);
            self.recommend(&mut role, name, policy);
            let association = PodIdentity {
                cluster: None,
                namespace: namespace.to_owned(),
                service_account: account.to_owned(),
                role_arn: self.add(role).value,
                target_role_arn: None,
                session_tags: true,
                span: span.clone(),
            };
            self.inventory.cluster.associate(association, None);
            return None;
        }
        if !self.with_oidc || !(has_own || KNOWN_TO_IRSA.contains(&name)) {
            return None;
        }
        Some(existing.unwrap_or_else(|| {
            // eksctl knows the service account of no add-on but the CNI, so it trusts them all.
            let trust = Trust::ServiceAccount((name == CNI).then_some((NAMESPACE, "aws-node")));
            let mut role = self.role_of(entry, &address, &trust, span);
            if !has_own && name == EFS {
                self.add_well_known(&mut role, "efsCSIController", span);
            } else if !has_own && let Some(policy) = policy {
                self.recommend(&mut role, name, policy);
            }
            self.add(role)
        }))
    }

    fn recommend(&mut self, role: &mut Identity, addon: &str, policy: &str) {
        let Some(span) = self.ipv6().filter(|_| addon == CNI) else {
            return self.attach_aws(role, policy, &role.span.clone());
        };
        let partition = self.options.partition(&self.options.region());
        let interfaces = format!("arn:{partition}:ec2:*:*:network-interface/*");
        let statements = [allow(generated::CNI_IPV6, "*"), allow("ec2:CreateTags", &interfaces)];
        role.policies.push(self.current_policy("IPv6", &statements, &span));
        let gap = Gap::new(
            "eksctl up to 0.230 leaves `ec2:DescribeSecurityGroups` out of its IPv6 policy",
            &span,
        )
        .with_remedy("give the add-on an `attachPolicy` of your own");
        let late = [allow("ec2:DescribeSecurityGroups", "*")];
        role.policies.push(
            self.generator
                .policy("IPv6 since 0.231", Kind::Inline, &late, &span)
                .doubted(&gap.into()),
        );
    }

    pub fn karpenter(&mut self) {
        let Some(entry) =
            self.root.entry("karpenter").filter(|entry| entry.value.get("version").is_some())
        else {
            return;
        };
        let (block, span, cluster) = (&entry.value, &entry.key_span, self.cluster.clone());
        let node_role = self.karpenter_node_role(span);
        let usual_profile = format!("eksctl-KarpenterNodeInstanceProfile-{cluster}");
        let profile = block.text_at("defaultInstanceProfile").unwrap_or(&usual_profile);
        let profile = Located {
            value: self.options.iam_arn(&format!("instance-profile/{profile}")),
            span: span.clone(),
        };
        self.inventory
            .instance_profiles
            .push((profile, format!("eksctl-KarpenterNodeRole-{cluster}")));

        let queue = is_on(block.get("withSpotInterruptionQueue"))
            .then(|| self.options.arn("sqs", &cluster));
        let mut statements = vec![allow(generated::KARPENTER, "*")];
        statements.extend(queue.iter().map(|queue| allow(generated::KARPENTER_QUEUE, queue)));
        let trust = Trust::ServiceAccount(Some(("karpenter", "karpenter")));
        let mut controller =
            self.role(Some(format!("eksctl-{cluster}-iamservice-role")), "karpenter", &trust, span);
        controller.policies.push(self.current_policy("karpenter", &statements, span));
        let controller = self.add(controller);
        self.annotate("karpenter", "karpenter", controller.clone());
        let mapping = AccessMapping { role_arn: node_role.clone(), kind: AccessKind::Automatic };
        self.inventory.cluster.access.push(mapping);

        let located = |value: String| Located { value, span: span.clone() };
        let mut facts = WorkloadFacts::new("karpenter", span);
        facts.version = block.get("version").and_then(Node::located_text).and_then(exact_version);
        facts.release = Some(Release {
            cluster: Some(located(cluster.clone())),
            role_arn: Some(controller.value),
            has_all_values: true,
            host_network: false,
        });
        facts.settings = vec![
            (
                "queue".to_owned(),
                located(if queue.is_some() { cluster } else { "none".to_owned() }),
            ),
            ("node-role".to_owned(), node_role),
            ("service-account".to_owned(), located("karpenter/karpenter".to_owned())),
        ];
        self.inventory.resources.extend(queue.map(located));
        self.inventory.cluster.workloads.push(facts);
    }

    fn karpenter_node_role(&mut self, span: &Span) -> Located<String> {
        let name = format!("eksctl-KarpenterNodeRole-{}", self.cluster);
        let role = self.role(Some(name), "karpenter.nodes", &Trust::Nodes, span);
        for policy in [
            "AmazonEKSWorkerNodePolicy",
            "AmazonEKS_CNI_Policy",
            "AmazonEC2ContainerRegistryPullOnly",
            "AmazonSSMManagedInstanceCore",
        ] {
            self.attach_aws(&role, policy, span);
        }
        if let Some(arn) =
            self.root.dig(&["iam", "serviceRolePermissionsBoundary"]).and_then(Node::located_text)
        {
            self.attach(&role, Attached::Boundary(arn.value), &arn.span);
        }
        self.add(role)
    }
}
