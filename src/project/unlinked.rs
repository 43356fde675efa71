//! Node classes that no controller is tried with, because nothing links them to one.

use crate::input::inventory::Inventory;
use crate::text::{Gap, hole};
use crate::workload;

/// A mistyped role must not make a node class drop out of a run in silence.
pub fn node_classes(inventory: &Inventory) -> impl Iterator<Item = Gap> {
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
