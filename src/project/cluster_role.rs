//! The role that EKS itself runs as, and the roles of Auto Mode's nodes.

use super::subject::documents;
use super::{Setup, Subject, binding, unread_modules};
use crate::input::inventory::{
    AUTO_MODE, AccessKind, EksCluster, Identity, Inventory, NODE_ROLE, NamedPolicy,
};
use crate::text::{Flag, Gap, Located};
use crate::workload::Workload;

/// EKS Auto Mode's nodes have only this, since AWS does the rest for them.
const AUTO_MODE_POLICY: &str = "AmazonEKSWorkerNodeMinimalPolicy";

pub fn is_control_plane(inventory: &Inventory, role: &Identity) -> bool {
    let trusts = |service| binding::role_trusts(role, service);
    clusters_of(inventory, role).next().is_some()
        || (trusts("eks.") && !trusts("ec2.") && !binding::trusts_pods(role))
}

/// Those that a cluster with the workload is given, and those of no cluster whose policies are for it.
pub fn roles<'a>(inventory: &'a Inventory, workload: &Workload) -> Vec<&'a Identity> {
    let is_own = |role: &&Identity| {
        let mut clusters = clusters_of(inventory, role).peekable();
        if clusters.peek().is_some() {
            return clusters.any(|cluster| cluster.is_auto_mode || workload.name != AUTO_MODE);
        }
        is_control_plane(inventory, role)
            && workload.recognises(&binding::names(role), &documents(&role.policies)).is_some()
    };
    inventory.roles().filter(|role| role.defined).filter(is_own).collect()
}

/// A cluster that does not have the workload yet would run it with the role that it has.
pub fn subjects<'a>(
    inventory: &'a Inventory,
    setup: &Setup,
    workload: &Workload,
    groups: &[Vec<NamedPolicy>],
) -> Vec<Subject<'a>> {
    let mut roles = self::roles(inventory, workload);
    if roles.is_empty() {
        roles.extend(inventory.roles().filter(|role| is_control_plane(inventory, role)));
    }
    if !roles.is_empty() {
        let subject = |role: &Identity| {
            let claim = format!("the role `{}` is the cluster's", role.label());
            Subject::of_identity(inventory, role).because(Flag::Role.overrides(claim))
        };
        return roles.into_iter().map(subject).collect();
    }
    let mut clusters = inventory.cluster.eks.iter();
    let elsewhere =
        clusters.find_map(|cluster| Some((cluster.role_arn.as_ref()?, &cluster.name.span)));
    match elsewhere {
        Some((arn, span)) if groups.is_empty() && setup.layers.identity.is_empty() => {
            let gap = Gap::new(format!("the cluster's role `{arn}` is not in the inputs"), span)
                .with_remedy("pass the files that define that role, or choose one with `--role`");
            vec![Subject::unknown(inventory, gap)]
        }
        _ => Vec::from_iter(unread_modules::stand_in(inventory, None)),
    }
}

/// The name of the one cluster that has this role.
pub fn cluster_name<'a>(inventory: &'a Inventory, role: &'a Identity) -> Option<&'a str> {
    let mut clusters = clusters_of(inventory, role);
    let first = clusters.next()?;
    clusters.next().is_none().then_some(&first.name.value)
}

fn clusters_of<'a>(
    inventory: &'a Inventory,
    role: &'a Identity,
) -> impl Iterator<Item = &'a EksCluster> {
    let clusters = inventory.cluster.eks.iter();
    clusters.filter(|cluster| cluster.role_arn.as_ref().is_some_and(|arn| role.is_at(arn)))
}

/// Whether only Auto Mode launches nodes with this role.
pub fn is_for_auto_mode_nodes(inventory: &Inventory, role: &Identity) -> bool {
    let cluster = &inventory.cluster;
    let (mut by_auto_mode, mut by_others) = (false, false);
    for facts in &cluster.workloads {
        let mut settings = facts.settings.iter();
        if settings.any(|(name, given)| name == NODE_ROLE && role.is_at(&given.value)) {
            by_auto_mode |= facts.workload == AUTO_MODE;
            by_others |= facts.workload != AUTO_MODE;
        }
    }
    // An access entry of the wrong type makes it no other launcher's.
    let is_entry = |given: &Located<String>| {
        let mut entries =
            cluster.access.iter().filter(|mapping| mapping.role_arn.span == given.span);
        by_auto_mode && entries.any(|mapping| matches!(mapping.kind, AccessKind::Entry(_)))
    };
    by_others |=
        cluster.node_roles.iter().any(|given| role.is_at(&given.value) && !is_entry(given));
    !by_others && (by_auto_mode || role.policies.iter().any(|named| named.name == AUTO_MODE_POLICY))
}
