//! Whether anything but one workload runs as its role, and would lose what it does not need.

use crate::project::{Environment, Installation};
use crate::text::{distinct, words};
use crate::workload::RunsAs;

/// Completes "because …".
pub fn other_user(environment: &Environment, installation: &Installation<'_>) -> Option<String> {
    let Installation { subject, workload, .. } = installation;
    if workload.runs_as == RunsAs::Cluster {
        return Some("EKS itself uses it, and its calls are only inferred".to_owned());
    }
    let cluster = &subject.inventory.cluster;
    let is_own = |arn: &str| {
        subject.identity.is_some()
            && subject.is_at(arn)
            && !subject.inventory.roles_at(arn).is_empty()
    };
    let others = environment.detected_installations(&[]).into_iter().filter(|other| {
        other.workload.name != workload.name
            && other.superseded_by().is_none()
            && other.subject.span() == subject.span()
            && other.subject.label() == subject.label()
    });
    let others: Vec<_> = others.map(|other| other.workload).collect();
    if others.iter().chain([workload]).any(|user| user.runs_as == RunsAs::Node)
        || cluster.node_roles.iter().any(|arn| is_own(&arn.value))
    {
        return Some(
            "it is a node's role, which the pods and agents on that node use too".to_owned(),
        );
    }
    if let Some(other) = others.first() {
        return Some(format!("{} uses it too", other.title()));
    }
    let annotated = cluster.service_accounts.iter();
    let annotated =
        annotated.filter(|account| account.role_arn.as_ref().is_some_and(|arn| is_own(&arn.value)));
    let associated = cluster
        .pod_identities
        .iter()
        .filter(|link| is_own(link.target_role_arn.as_ref().unwrap_or(&link.role_arn)));
    let names =
        annotated.map(|account| &account.name).chain(associated.map(|link| &link.service_account));
    let names = distinct(names);
    (names.len() > 1)
        .then(|| format!("the service accounts {} share it", words::quoted_some(names, 3, "and")))
}
