//! A node role may be made in one root, and given to a managed node group in another.

use super::Finding;
use crate::iam::policy::{Truth, same_text};
use crate::input::inventory::{AccessKind, AccessMapping, Cluster, Inventory};
use crate::project::Environment;
use crate::project::wiring::JOIN_THE_CLUSTER;
use crate::text::{Severity, Span, hole};

/// The managed node groups whose role comes from outside their scope. EKS lets such a role in.
pub struct OpenGroups<'a>(Vec<(&'a Cluster, &'a Span)>);

impl<'a> OpenGroups<'a> {
    pub fn of(environments: &'a [Environment]) -> Self {
        let open = environments.iter().filter_map(|Environment { inventory, .. }| {
            let cluster = &inventory.cluster;
            let mut roles = groups(cluster).map(|group| &group.role_arn).peekable();
            // A root of nodes alone may make no group until it is given values.
            if roles.peek().is_none() && inventory.identities.is_empty() {
                return Some((cluster, cluster.node_group_block.as_ref()?));
            }
            Some((cluster, &roles.find(|role| hole::whole(&role.value).is_some())?.span))
        });
        Self(open.collect())
    }

    /// A cluster with no group of its own most likely has its nodes from one of these.
    pub fn excuse(&self, findings: &mut [Finding], Inventory { cluster, .. }: &Inventory) {
        let may_be_ours = |(other, _): &&(&Cluster, &Span)| {
            let names = cluster.name.as_ref().zip(other.name.as_ref());
            names.is_none_or(|(one, other)| same_text(&one.value, &other.value) != Truth::No)
        };
        if groups(cluster).next().is_some() {
            return;
        }
        for finding in findings.iter_mut().filter(|finding| lacks_access(finding)) {
            if let Some((_, group)) = self.0.iter().find(may_be_ours) {
                finding.demote(Severity::Note).note(format!(
                    "the node group at {group} may be given this role, and EKS would then let it in"
                ));
            }
        }
    }
}

fn groups(cluster: &Cluster) -> impl Iterator<Item = &AccessMapping> {
    cluster.access.iter().filter(|mapping| matches!(mapping.kind, AccessKind::Automatic))
}

fn lacks_access(finding: &Finding) -> bool {
    let mut problems = finding.results.iter().flat_map(|result| &result.problem);
    problems.any(|problem| problem.phrase == JOIN_THE_CLUSTER && !problem.is_stated)
}
