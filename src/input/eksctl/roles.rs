//! The roles that eksctl creates, and their trust.

use serde_json::json;

use super::Config;
use super::generated::{self, Addition};
use crate::iam::policy::Kind;
use crate::input::inventory::{
    Attached, Attachment, Identity, IdentityKind, NamedPolicy, Unresolved,
};
use crate::input::{document, tag_pairs};
use crate::text::{Assumption, Entry, Gap, Located, Node, Span, hole};

/// Who may assume a role.
pub enum Trust<'a> {
    Nodes,
    AutoMode,
    PodIdentity,
    /// By IRSA: a namespace and a name, or any service account of the cluster.
    ServiceAccount(Option<(&'a str, &'a str)>),
}

const NAMES: [&str; 2] = ["roleName", "instanceRoleName"];
const ARNS: [&str; 2] = ["attachPolicyARNs", "permissionPolicyARNs"];
const DOCUMENTS: [&str; 2] = ["attachPolicy", "permissionPolicy"];
const BOUNDARIES: [&str; 3] =
    ["permissionsBoundary", "permissionsBoundaryARN", "instanceRolePermissionsBoundary"];
const SWITCHES: [&str; 2] = ["wellKnownPolicies", "withAddonPolicies"];

/// Whether an entry gives its role any policy.
pub fn has_policies(entry: &Node) -> bool {
    ARNS.iter().chain(&DOCUMENTS).any(|key| !entry.items_at(key).is_empty())
        || switches(entry).next().is_some()
}

fn switches(entry: &Node) -> impl Iterator<Item = &Entry> {
    let all = SWITCHES.iter().filter_map(|key| entry.get(key)).flat_map(Node::entries);
    all.filter(|switch| super::is_on(Some(&switch.value)))
}

impl Config<'_> {
    /// A role with no policies yet. Without a `name`, CloudFormation makes one up.
    pub fn role(
        &mut self,
        name: Option<String>,
        address: &str,
        trust: &Trust<'_>,
        span: &Span,
    ) -> Identity {
        let made_up = || {
            format!("eksctl-{}-{}", self.cluster, self.options.hole(hole::Kind::Generated, address))
        };
        let name = name.unwrap_or_else(made_up);
        let arn = self.options.iam_arn(&format!("role/{name}"));
        let mut role = Identity::new(IdentityKind::Role, name, arn, span);
        role.addresses.push(address.to_owned());
        role.trust = Some(self.trust(trust, span));
        role
    }

    /// The role that an entry describes, with all that the entry gives it.
    pub fn role_of(
        &mut self,
        entry: &Node,
        address: &str,
        trust: &Trust<'_>,
        span: &Span,
    ) -> Identity {
        let first = |keys: &[&str]| keys.iter().find_map(|key| entry.get(key));
        let name = first(&NAMES).and_then(Node::text).map(str::to_owned);
        let mut role = self.role(name, address, trust, span);
        role.tags = entry.get("tags").and_then(tag_pairs);
        for arn in first(&ARNS).map(Node::items).unwrap_or_default() {
            self.attach(&role, Attached::Managed(text_of(arn)), &arn.span);
        }
        if let Some(arn) = first(&BOUNDARIES) {
            self.attach(&role, Attached::Boundary(text_of(arn)), &arn.span);
        }
        if let Some(document) = first(&DOCUMENTS) {
            role.policies.push(document::named(
                "Policy1",
                Kind::Inline,
                document.clone(),
                &mut self.inventory.errors,
            ));
        }
        for switch in switches(entry) {
            self.add_well_known(&mut role, &switch.key, &switch.key_span);
        }
        role
    }

    pub fn add_well_known(&mut self, role: &mut Identity, switch: &str, span: &Span) {
        let partition = self.options.partition(&self.options.region()).to_owned();
        match generated::addition(switch, &partition) {
            Addition::Managed(name) => self.attach_aws(role, name, span),
            Addition::Statements(statements) => {
                role.policies.push(self.current_policy(switch, &statements, span))
            }
            Addition::Unknown(services) => {
                role.policies.push(self.unknown_policy(switch, services, span))
            }
        }
    }

    /// A policy whose text depends on eksctl's version.
    pub fn current_policy(
        &mut self,
        name: &str,
        statements: &[serde_json::Value],
        span: &Span,
    ) -> NamedPolicy {
        let assumption = Assumption::from(format!(
            "eksctl's `{name}` policy is that of August 2026; an older eksctl may have written less"
        ));
        if !self.inventory.assumptions.contains(&assumption) {
            self.inventory.assumptions.push(assumption);
        }
        self.generator.policy(name, Kind::Inline, statements, span)
    }

    pub fn unknown_policy(&mut self, name: &str, services: &str, span: &Span) -> NamedPolicy {
        let gap = Gap::new(
            format!("the policy that eksctl generates for `{name}` is not in the file"),
            span,
        )
        .with_remedy("give the role as deployed, from `aws iam get-account-authorization-details`");
        self.inventory.unresolved.push(Unresolved::new(gap.clone()));
        self.generator.unknown(name, services, &gap)
    }

    pub fn attach(&mut self, role: &Identity, attached: Attached, span: &Span) {
        let (kind, identity) = (role.kind, role.name.clone());
        self.inventory.attachments.push(Attachment {
            kind,
            identity,
            attached,
            span: span.clone(),
            gap: None,
        });
    }

    pub fn attach_aws(&mut self, role: &Identity, name: &str, span: &Span) {
        let partition = self.options.partition(&self.options.region());
        self.attach(
            role,
            Attached::Managed(format!("arn:{partition}:iam::aws:policy/{name}")),
            span,
        );
    }

    /// Adds a finished role, and returns its ARN.
    pub fn add(&mut self, role: Identity) -> Located<String> {
        let arn = Located { value: role.arn.clone(), span: role.span.clone() };
        self.inventory.identities.push(role);
        arn
    }

    /// The cluster's OIDC issuer, without `https://`.
    pub fn issuer(&self) -> String {
        let id = self.options.hole(hole::Kind::Name, "oidc-id");
        format!("oidc.eks.{}.{}/id/{id}", self.options.region(), self.options.dns_suffix())
    }

    fn trust(&self, trust: &Trust<'_>, span: &Span) -> NamedPolicy {
        let statement = match trust {
            Trust::Nodes => {
                let suffix = if self.options.dns_suffix().ends_with(".cn") { ".cn" } else { "" };
                json!({"Effect": "Allow", "Principal": {"Service": format!("ec2.amazonaws.com{suffix}")}, "Action": "sts:AssumeRole"})
            }
            Trust::AutoMode => json!({
                "Effect": "Allow",
                "Principal": {"Service": "eks.amazonaws.com"},
                "Action": ["sts:AssumeRole", "sts:TagSession"],
            }),
            Trust::PodIdentity => json!({
                "Effect": "Allow",
                "Principal": {"Service": "pods.eks.amazonaws.com"},
                "Action": ["sts:AssumeRole", "sts:TagSession"],
            }),
            Trust::ServiceAccount(account) => {
                let issuer = self.issuer();
                let mut equal = json!({format!("{issuer}:aud"): "sts.amazonaws.com"});
                if let Some((namespace, name)) = account {
                    equal[format!("{issuer}:sub")] =
                        format!("system:serviceaccount:{namespace}:{name}").into();
                }
                json!({
                    "Effect": "Allow",
                    "Principal": {"Federated": self.options.iam_arn(&format!("oidc-provider/{issuer}"))},
                    "Action": "sts:AssumeRoleWithWebIdentity",
                    "Condition": {"StringEquals": equal},
                })
            }
        };
        self.generator.policy("trust", Kind::Trust, &[statement], span)
    }
}

fn text_of(node: &Node) -> String {
    node.text().unwrap_or(node.span.text()).to_owned()
}
