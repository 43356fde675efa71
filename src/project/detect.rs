//! Finds the installations that no flag or configuration names.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Installation, Setup, Subject, binding, recognised};
use crate::iam::policy::PrincipalPattern;
use crate::input::inventory::Inventory;
use crate::workload::{self, RunsAs, Selection, Workload};

/// EKS Auto Mode's nodes have only this, since AWS does the rest for them.
const AUTO_MODE_POLICY: &str = "AmazonEKSWorkerNodeMinimalPolicy";

/// The built-in workloads that may have a role or policy in the inventory.
pub fn likely(inventory: &Inventory) -> impl Iterator<Item = Arc<Workload>> {
    let cluster = &inventory.cluster;
    let gives_roles = !cluster.pod_identities.is_empty()
        || !cluster.service_accounts.is_empty()
        || cluster.roles_of_nodes().next().is_some()
        || !cluster.access.is_empty()
        || inventory.roles().any(binding::trusts_pods);
    let is_named = move |action: &&str| {
        inventory.policies_with_repeats().any(|named| named.policy.spells_out(action))
    };
    let launches = workload::launch_actions().any(|action| is_named(&action));
    workload::built_ins_where(move |entry| {
        gives_roles || launches || entry.core_actions.iter().any(is_named)
    })
}

/// The workload's roles and policies, but for those of the installations that are `known`.
pub fn subjects<'a>(
    inventory: &'a Inventory,
    workload: &Workload,
    known: &[&Installation<'_>],
) -> Vec<Subject<'a>> {
    let known = known.iter().filter(|installation| installation.workload.name == workload.name);
    let known = known.map(|installation| &installation.subject);
    let own =
        known.clone().flat_map(|subject| &subject.policies).filter(|named| !named.aws_managed);
    let own: HashSet<_> = own.map(|named| Arc::as_ptr(&named.policy)).collect();
    let roles: HashSet<_> = known.filter_map(Subject::role_name).collect();
    let mut found = recognised(inventory, workload);
    found.retain(|subject| {
        (workload.runs_as != RunsAs::Node || is_whole_node_role(subject))
            && subject.role_name().is_none_or(|name| !roles.contains(&name))
            && !subject.policies.iter().any(|named| own.contains(&Arc::as_ptr(&named.policy)))
    });
    found
}

/// The installation of a workload that nobody named.
pub fn installation<'a>(
    subject: Subject<'a>,
    setup: &Setup,
    workload: &Arc<Workload>,
) -> Installation<'a> {
    let selection =
        Selection { workload: Arc::clone(workload), versions: Vec::new(), notes: Vec::new() };
    let setup = Setup { settings: settings(&subject, workload), ..setup.clone() };
    let mut installation = Installation::new(subject, setup, &selection);
    installation.judges_trust = judges_trust(&installation.subject, workload);
    installation
}

/// A node's permissions come from several policies, so only a whole role tells anything.
fn is_whole_node_role(subject: &Subject<'_>) -> bool {
    subject.identity.as_ref().is_some_and(|role| role.defined)
        && subject.policies.iter().all(|named| named.name != AUTO_MODE_POLICY)
}

/// What the policies show to be set, unless the inputs say.
fn settings(subject: &Subject<'_>, workload: &Workload) -> Vec<(String, String)> {
    let names = |action: &str| subject.policies.iter().any(|named| named.policy.spells_out(action));
    let stated = subject.inventory.cluster.workloads.iter().flat_map(|facts| &facts.settings);
    let mut settings = workload.settings_named_by(names);
    settings.retain(|(name, _)| stated.clone().all(|(other, _)| other != name));
    settings
}

/// Whether the role's trust policy is meant for this workload. It is not if it only lends the
/// nodes an add-on's policy, or if a module that is read alone leaves its principal empty.
fn judges_trust(subject: &Subject<'_>, workload: &Workload) -> bool {
    let trust = subject.identity.iter().flat_map(|role| &role.trust);
    let trusted: Vec<_> = trust
        .flat_map(|named| &named.policy.statements)
        .flat_map(|statement| &statement.principals)
        .filter(|clause| !clause.negated)
        .flat_map(|clause| &clause.items)
        .collect();
    let is_host = |principal: &PrincipalPattern| matches!(principal, PrincipalPattern::Service(name) if !name.starts_with("pods.eks."));
    let is_lent = workload.runs_as != RunsAs::Node
        && !workload::launches_nodes(&workload.name)
        && !trusted.is_empty()
        && trusted.iter().all(|entry| is_host(&entry.pattern));
    !is_lent && trusted.iter().all(|entry| !entry.text.is_empty())
}
