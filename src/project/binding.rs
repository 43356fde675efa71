//! Which role the cluster gives a service account, and whom a role trusts.

use super::{Setup, Subject};
use crate::iam::policy::{Effect, Policy, PrincipalPattern, Truth, same_text};
use crate::input::inventory::{Identity, Inventory, PodIdentity, ServiceAccount};
use crate::text::{Span, hole};
use crate::workload::Workload;

pub const SERVICE_ACCOUNT: &str = "service-account";
pub const SUBJECT_PREFIX: &str = "system:serviceaccount:";
pub const POD_IDENTITY: &str = "pods.eks.amazonaws.com";

/// How a pod gets credentials.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mechanism {
    PodIdentity,
    Irsa,
    Node,
    /// EKS assumes the cluster's role.
    Cluster,
}

/// In the order in which EKS tries them.
#[derive(Clone, Debug)]
pub enum Binding {
    PodIdentity(PodIdentity),
    Irsa(ServiceAccount),
    /// The service account is in the inputs, with no annotation and no association.
    None(ServiceAccount),
}

impl Binding {
    /// `NAMESPACE/NAME`
    pub fn service_account(&self) -> String {
        match self {
            Self::PodIdentity(link) => format!("{}/{}", link.namespace, link.service_account),
            Self::Irsa(account) | Self::None(account) => {
                format!("{}/{}", account.namespace, account.name)
            }
        }
    }

    /// The role that the workload ends up with.
    pub fn role_arn(&self) -> Option<&str> {
        match self {
            Self::PodIdentity(link) => {
                Some(link.target_role_arn.as_ref().unwrap_or(&link.role_arn))
            }
            Self::Irsa(account) => account.role_arn.as_ref().map(|arn| arn.value.as_str()),
            Self::None(_) => None,
        }
    }

    pub fn span(&self) -> &Span {
        match self {
            Self::PodIdentity(link) => &link.span,
            Self::Irsa(account) | Self::None(account) => &account.span,
        }
    }
}

/// A workload's service account, and what gives it a role.
#[derive(Clone)]
pub struct ServiceAccountLink {
    /// `NAMESPACE/NAME`, if the user or the inputs name it.
    pub stated: Option<String>,
    /// One that leads to the subject, or else the one that EKS would use.
    pub binding: Option<Binding>,
}

impl ServiceAccountLink {
    /// With no workload, it is the one service account that the inputs give the subject to.
    pub fn of(subject: &Subject<'_>, setup: &Setup, workload: Option<&Workload>) -> Self {
        let inventory = &*subject.inventory;
        let stated = stated_service_account(inventory, setup, workload);
        let binding = if let Some(workload) = workload {
            let all = bindings(inventory, stated, workload);
            all.into_iter().min_by_key(|binding| !gives(binding, subject))
        } else {
            let links = inventory.cluster.pod_identities.iter().cloned().map(Binding::PodIdentity);
            let accounts = inventory.cluster.service_accounts.iter().cloned().map(Binding::Irsa);
            let mut giving = links.chain(accounts).filter(|binding| gives(binding, subject));
            giving.next().filter(|_| giving.next().is_none())
        };
        Self { stated: stated.map(str::to_owned), binding }
    }

    /// Without a binding that leads to another role.
    pub fn only_to(self, subject: &Subject<'_>) -> Self {
        Self { binding: self.binding.filter(|binding| gives(binding, subject)), ..self }
    }
}

/// Whether the binding leads to the subject, as far as can be told.
pub fn gives(binding: &Binding, subject: &Subject<'_>) -> bool {
    binding.role_arn().is_some_and(|arn| subject.is_at(arn))
}

/// The service account that the user or the workload's installation names.
pub fn stated_service_account<'a>(
    inventory: &'a Inventory,
    setup: &'a Setup,
    workload: Option<&Workload>,
) -> Option<&'a str> {
    if let Some((_, given)) = setup.settings.iter().rfind(|(name, _)| name == SERVICE_ACCOUNT) {
        return Some(given);
    }
    stated_service_account_in(inventory, workload?)
}

pub fn stated_service_account_in<'a>(
    inventory: &'a Inventory,
    workload: &Workload,
) -> Option<&'a str> {
    let facts = inventory.cluster.workloads.iter().filter(|facts| facts.workload == workload.name);
    let installed =
        facts.flat_map(|facts| &facts.settings).rfind(|(name, _)| name == SERVICE_ACCOUNT);
    installed.map(|(_, value)| value.value.as_str())
}

/// The bindings of the workload's service account, best first. If none was stated, its usual name
/// counts in any namespace.
pub fn bindings(inventory: &Inventory, stated: Option<&str>, workload: &Workload) -> Vec<Binding> {
    let usual = workload.service_accounts(None);
    let is_ours = |namespace: &str, name: &str| match stated {
        Some(stated) => same_text(stated, &format!("{namespace}/{name}")) != Truth::No,
        None => usual.iter().any(|usual| usual.rsplit('/').next() == Some(name)),
    };
    let cluster = &inventory.cluster;
    let links = cluster
        .pod_identities
        .iter()
        .filter(|link| is_ours(&link.namespace, &link.service_account));
    let mut bindings: Vec<_> = links.cloned().map(Binding::PodIdentity).collect();
    // A later service account overrides an earlier one of the same name.
    for account in cluster
        .service_accounts
        .iter()
        .rev()
        .filter(|account| is_ours(&account.namespace, &account.name))
    {
        let binding =
            if account.role_arn.is_some() { Binding::Irsa } else { Binding::None }(account.clone());
        let covered = |other: &Binding| {
            same_text(&other.service_account(), &binding.service_account()) != Truth::No
        };
        if !bindings.iter().any(covered) {
            bindings.push(binding);
        }
    }
    bindings
}

/// All that a role is called, for recognising it.
pub fn names(role: &Identity) -> String {
    format!("{} {}", role.name, role.addresses.join(" "))
}

/// The principals that a trust policy's Allows name.
pub fn trusted(trust: &Policy) -> impl Iterator<Item = &PrincipalPattern> {
    let allows =
        trust.statements.iter().filter(|statement| statement.effect == Some(Effect::Allow));
    allows
        .flat_map(|statement| &statement.principals)
        .flat_map(|clause| &clause.items)
        .map(|item| &item.pattern)
}

pub fn trusts_service(trust: &Policy, prefix: &str) -> bool {
    trusted(trust).any(|principal| matches!(principal, PrincipalPattern::Service(name) if name.starts_with(prefix)))
}

pub fn role_trusts(role: &Identity, service: &str) -> bool {
    role.trust.iter().any(|trust| trusts_service(&trust.policy, service))
}

/// Whether a pod could assume it, by Pod Identity or by IRSA.
pub fn trusts_pods(role: &Identity) -> bool {
    role.trust.iter().any(|trust| {
        trusts_service(&trust.policy, POD_IDENTITY)
            || trusted_accounts(&trust.policy).next().is_some()
    })
}

/// Whether all that a trust policy names is known to be no pod and no node.
pub fn is_for_no_cluster(trust: &Policy) -> bool {
    let is_outside = |principal: &PrincipalPattern| match principal {
        PrincipalPattern::Service(name) => {
            !name.starts_with("ec2.") && !name.contains("eks.") && hole::whole(name).is_none()
        }
        PrincipalPattern::Federated(provider) => {
            provider.contains(":saml-provider/") || provider.contains("githubusercontent")
        }
        PrincipalPattern::Arn(text) => hole::whole(text).is_none(),
        PrincipalPattern::Everyone => false,
        _ => true,
    };
    trusted(trust).next().is_some()
        && trusted(trust).all(is_outside)
        && trust.statements.iter().all(|statement| statement.gap.is_none())
}

/// The `NAMESPACE:NAME` patterns in the `sub` conditions of a trust policy's Allows.
pub fn trusted_accounts(trust: &Policy) -> impl Iterator<Item = &str> {
    let allows =
        trust.statements.iter().filter(|statement| statement.effect == Some(Effect::Allow));
    let conditions = allows.flat_map(|statement| &statement.conditions);
    let subjects = conditions
        .filter(|condition| condition.lookup.ends_with(":sub") && !condition.operator.negated);
    subjects
        .flat_map(|condition| &condition.values)
        .filter_map(|value| value.text.strip_prefix(SUBJECT_PREFIX))
}
