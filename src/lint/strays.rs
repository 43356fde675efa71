//! Node classes that no controller was tried with, because nothing links them to one.

use super::rules::workload_unknown;
use super::unasked::KARPENTER;
use super::{Finding, Unit};
use crate::source::hole;

/// A mistyped role must not make a node class drop out of the check in silence.
pub fn node_classes(unit: &Unit<'_>) -> Vec<Finding> {
    let inventory = &unit.inventory;
    if !inventory.identities.is_empty() || unit.environment.is_some() {
        return Vec::new();
    }
    let classes = inventory.cluster.workloads.iter().filter(|facts| facts.workload == KARPENTER);
    let findings = classes.filter_map(|facts| {
        let (_, role) = facts.settings.iter().find(|(name, _)| name == "node-role")?;
        let class = facts.variant.as_ref().filter(|_| !hole::any_in(&role.value))?;
        let message = format!(
            "the node class `{class}` was not tried with Karpenter's policies, because no input defines its role `{}`",
            role.value
        );
        let mut finding = Finding::new(&workload_unknown::RULE, message);
        finding.label(&role.span, "").undecided = true;
        finding.help("correct the name, or list it with the controller's files under one `[[environment]]`");
        finding.scope.clone_from(&inventory.scope);
        Some(finding)
    });
    findings.collect()
}
