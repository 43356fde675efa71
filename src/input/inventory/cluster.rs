//! What the inputs say about the EKS cluster and what runs on it.

use super::{NODE_ROLE, NamedPolicy, WorkloadFacts};
use crate::text::{Located, Node, Span};
use crate::workload::Actor;

#[derive(Clone, Debug, Default)]
pub struct Cluster {
    pub name: Option<Located<String>>,
    /// A literal region or account that the inputs deploy to.
    pub region: Option<Located<String>>,
    pub account: Option<Located<String>>,
    /// The ARNs of roles that the inputs give to node groups.
    pub node_roles: Vec<Located<String>>,
    pub pod_identities: Vec<PodIdentity>,
    /// The policies that narrow Pod Identity sessions, each after the ARN of the role that it binds.
    pub session_policies: Vec<(String, NamedPolicy)>,
    /// A later entry for the same account overrides an earlier one: manifests come after eksctl.
    pub service_accounts: Vec<ServiceAccount>,
    pub workloads: Vec<WorkloadFacts>,
    /// The clusters that the inputs create.
    pub eks: Vec<EksCluster>,
    /// The names of the EKS add-ons that the inputs install, and of charts that stand in for one.
    pub addons: Vec<Located<String>>,
    pub access: Vec<AccessMapping>,
    /// The ARNs of principals, each with that of an access policy that it is given.
    pub access_policies: Vec<(String, String)>,
    pub fargate: Vec<FargateSelector>,
    pub hop_limits: Vec<HopLimit>,
    /// The first block that declares a managed node group, even if the values at hand make none.
    pub node_group_block: Option<Span>,
    /// Those that Terraform creates, from which Flux may take variables and values.
    pub config_maps: Vec<Node>,
}

#[derive(Clone, Debug)]
pub struct EksCluster {
    pub name: Located<String>,
    /// The control plane's role, or a hole. `None` where the inputs only sketch the cluster.
    pub role_arn: Option<String>,
    /// `API`, `API_AND_CONFIG_MAP` or `CONFIG_MAP`, if it is stated.
    pub authentication_mode: Option<Located<String>>,
    /// Auto Mode is or may be on, and brings its own Pod Identity agent.
    pub is_auto_mode: bool,
}

/// Lets a role into the cluster.
#[derive(Clone, Debug)]
pub struct AccessMapping {
    pub role_arn: Located<String>,
    pub kind: AccessKind,
}

#[derive(Clone, Debug)]
pub enum AccessKind {
    /// An access entry, with its type.
    Entry(Located<String>),
    /// A `mapRoles` entry of `aws-auth`. It is a node's unless it surely lacks `system:nodes`.
    AwsAuth { is_node: bool },
    /// EKS or eksctl maps the role by itself, as for a managed node group.
    Automatic,
}

/// The pods that a Fargate profile takes.
#[derive(Clone, Debug)]
pub struct FargateSelector {
    /// May hold wildcards.
    pub namespace: Located<String>,
    pub labels: Vec<(String, String)>,
}

/// The metadata hop limit of some nodes, as stated or by default.
#[derive(Clone, Debug)]
pub struct HopLimit {
    pub limit: Located<u32>,
    /// The workload that launches those nodes, and so does not run on them.
    pub launched_by: Option<String>,
}

impl HopLimit {
    /// That of a launch template's metadata options. IMDSv1 needs no token, so nothing limits it.
    pub fn of_template(limit: Option<Located<String>>, tokens: Option<&str>) -> Option<Self> {
        let Located { value, span } = limit?;
        if tokens == Some("optional") {
            return None;
        }
        // A Terraform state has 0 for a limit that is not set.
        let value = value.parse().ok().filter(|limit| *limit > 0)?;
        Some(Self { limit: Located { value, span }, launched_by: None })
    }

    /// That of a managed node group without a launch template, where it is too low for pods.
    pub fn of_ami_type(ami_type: Located<String>) -> Option<Self> {
        let limit = Located { value: 1, span: ami_type.span };
        ami_type.value.starts_with("AL2023").then_some(Self { limit, launched_by: None })
    }
}

#[derive(Clone, Debug)]
pub struct PodIdentity {
    /// `None` if it is the cluster that its input describes.
    pub cluster: Option<String>,
    pub namespace: String,
    pub service_account: String,
    pub role_arn: String,
    /// A second role that the first then assumes.
    pub target_role_arn: Option<String>,
    pub session_tags: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct ServiceAccount {
    pub namespace: String,
    pub name: String,
    /// The `eks.amazonaws.com/role-arn` annotation.
    pub role_arn: Option<Located<String>>,
    pub span: Span,
}

impl Cluster {
    pub fn describes_workloads(&self) -> bool {
        !(self.workloads.is_empty()
            && self.pod_identities.is_empty()
            && self.service_accounts.is_empty())
    }

    /// The names and ARNs of the roles of node groups and node classes.
    pub fn roles_of_nodes(&self) -> impl Iterator<Item = &Located<String>> {
        let settings = self.workloads.iter().flat_map(|facts| &facts.settings);
        let of_classes = settings.filter(|(name, _)| name == NODE_ROLE).map(|(_, role)| role);
        self.node_roles.iter().chain(of_classes)
    }

    /// The names and ARNs of the roles that nodes and pods are given, or told to assume.
    pub fn roles(&self) -> impl Iterator<Item = &str> {
        let annotated = self.service_accounts.iter().flat_map(|account| &account.role_arn);
        let associated = self.pod_identities.iter().flat_map(|association| {
            std::iter::once(&association.role_arn).chain(&association.target_role_arn)
        });
        let settings = self.workloads.iter().flat_map(|facts| &facts.settings);
        let assumed = settings.filter(|(name, _)| name == Actor::AssumeRole.setting());
        let located = self.roles_of_nodes().chain(annotated).chain(assumed.map(|(_, role)| role));
        located.map(|role| &role.value).chain(associated).map(String::as_str)
    }

    /// Adds an association. With a target role, its session policy binds the target.
    pub fn associate(&mut self, association: PodIdentity, session: Option<NamedPolicy>) {
        let bound = association.target_role_arn.as_ref().unwrap_or(&association.role_arn);
        self.session_policies.extend(session.map(|policy| (bound.clone(), policy)));
        self.pod_identities.push(association);
    }

    /// Adds the role of a node group that EKS or eksctl lets into the cluster by itself.
    pub fn add_node_group(&mut self, role_arn: Located<String>) {
        self.node_roles.push(role_arn.clone());
        self.access.push(AccessMapping { role_arn, kind: AccessKind::Automatic });
    }

    /// Adds a rule by which ECR fetches the images under `prefix` as nodes ask for them.
    pub fn add_pull_through_cache(&mut self, prefix: Located<String>) {
        self.set_for_nodes("pull-through-prefix", prefix);
    }

    /// Adds a registry's own policy, which may let anyone fill its caches.
    pub fn add_registry_policy(&mut self, span: &Span) {
        self.set_for_nodes(
            "registry-policy",
            Located { value: "true".to_owned(), span: span.clone() },
        );
    }

    fn set_for_nodes(&mut self, name: &str, value: Located<String>) {
        let Some(node) = crate::workload::node() else { return };
        let facts = WorkloadFacts::new(&node.name, &value.span);
        self.workloads.push(WorkloadFacts { settings: vec![(name.to_owned(), value)], ..facts });
    }

    /// Adds an access entry. One without a type is a `STANDARD` one.
    pub fn add_access_entry(&mut self, role_arn: Located<String>, kind: Option<Located<String>>) {
        let standard = || Located { value: "STANDARD".to_owned(), span: role_arn.span.clone() };
        let kind = kind.unwrap_or_else(standard);
        if matches!(&*kind.value, "EC2_LINUX" | "EC2_WINDOWS") {
            self.node_roles.push(role_arn.clone());
        }
        self.access.push(AccessMapping { role_arn, kind: AccessKind::Entry(kind) });
    }

    /// Adds what `other` says. A name, region or account that is already known stays.
    pub fn absorb(&mut self, other: Self) {
        self.name = self.name.take().or(other.name);
        self.region = self.region.take().or(other.region);
        self.account = self.account.take().or(other.account);
        self.node_roles.extend(other.node_roles);
        self.pod_identities.extend(other.pod_identities);
        self.session_policies.extend(other.session_policies);
        self.service_accounts.extend(other.service_accounts);
        self.workloads.extend(other.workloads);
        self.eks.extend(other.eks);
        self.addons.extend(other.addons);
        self.access.extend(other.access);
        self.access_policies.extend(other.access_policies);
        self.fargate.extend(other.fargate);
        self.hop_limits.extend(other.hop_limits);
        self.node_group_block = self.node_group_block.take().or(other.node_group_block);
    }
}
