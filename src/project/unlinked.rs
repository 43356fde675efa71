//! Releases and node classes that nothing links to a role.

use std::sync::Arc;

use super::{Setup, objects, recognise, unread_modules};
use crate::input::inventory::Inventory;
use crate::text::{Gap, distinct, hole};
use crate::workload::{self, RunsAs, Workload};

/// A mistyped role must not make a node class drop out of a run in silence.
fn node_classes(inventory: &Inventory) -> impl Iterator<Item = Gap> {
    let classes = inventory
        .cluster
        .workloads
        .iter()
        .filter(|facts| workload::launches_nodes(&facts.workload));
    classes.filter(|_| inventory.identities.is_empty()).filter_map(|facts| {
        let (_, role) = facts.settings.iter().find(|(name, _)| name == "node-role")?;
        let class = facts.variant.as_ref().filter(|_| !hole::any_in(&role.value))?;
        let reason = format!(
            "the node class `{class}` was not tried with Karpenter's policies, because no input defines its role `{}`",
            role.value
        );
        let remedy = "correct the name, or list it with the controller's files under one `[[environment]]`";
        Some(Gap::new(reason, &role.span).with_remedy(remedy))
    })
}

/// The workloads that the inputs install or configure and that are not among those `found`, each with the reason.
pub fn workloads(inventory: &Inventory, found: &[String]) -> Vec<(Arc<Workload>, String)> {
    let described = inventory.cluster.workloads.iter().map(|facts| facts.workload.as_str());
    // A registry's settings bear on nodes, and do not show that there are any.
    let described = described.filter(|name| workload::node().is_none_or(|node| node.name != *name));
    let (run, names): (Vec<_>, Vec<_>) =
        distinct(described).into_iter().partition(|name| found.iter().any(|other| other == name));
    let with_reason = |workload: Arc<Workload>| {
        let bindings = recognise::bindings(inventory, &Setup::default(), &workload);
        let is_given_a_role = bindings.iter().any(|binding| binding.role_arn().is_some());
        if !is_given_a_role && !objects::is_in_use(inventory, &workload) {
            return None;
        }
        let mut clusters =
            inventory.cluster.eks.iter().filter(|_| workload.runs_as == RunsAs::Cluster);
        let of_cluster = clusters.find_map(|cluster| cluster.role_arn.as_deref());
        let reason = match (
            unread_modules::holding(inventory, Some(&workload)),
            bindings.iter().find_map(|binding| binding.role_arn()).or(of_cluster),
        ) {
            (Some(module), _) => module.gap.reason.clone(),
            (None, Some(arn)) => format!("its role `{arn}` is not in the inputs"),
            (None, None) => "nothing in the inputs links it to a role".to_owned(),
        };
        Some((workload, reason))
    };
    let mut all: Vec<_> =
        names.into_iter().flat_map(workload::built_in).filter_map(with_reason).collect();
    for workload in run.into_iter().flat_map(workload::built_in) {
        for account in objects::accounts_without_role(inventory, &workload) {
            let reason =
                format!("an object has it run as `{account}`, whose role is not in the inputs");
            all.push((Arc::clone(&workload), reason));
        }
    }
    all
}

/// A mistyped cluster name must not make a launcher's release drop out of a run either.
fn releases(inventory: &Inventory) -> impl Iterator<Item = Gap> {
    let facts = inventory
        .cluster
        .workloads
        .iter()
        .filter(|facts| workload::launches_nodes(&facts.workload));
    facts.filter(|_| unread_modules::holding(inventory, None).is_none()).filter_map(|facts| {
        let cluster = facts.release.as_ref()?.cluster.as_ref().filter(|name| !hole::any_in(&name.value))?;
        let reason = format!("this release of `{}` was not tried, because no role for it was found in the cluster `{}`", facts.workload, cluster.value);
        let remedy = "correct the name, or list it with its role's files under one `[[environment]]`";
        Some(Gap::new(reason, &cluster.span).with_remedy(remedy))
    })
}

pub fn all(inventory: &Inventory) -> impl Iterator<Item = Gap> {
    node_classes(inventory).chain(releases(inventory))
}
