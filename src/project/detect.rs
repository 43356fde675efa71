//! Finds the installations that no flag or configuration names.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Installation, Setup, Subject, binding, cluster_role, recognised};
use crate::iam::policy::PrincipalPattern;
use crate::input::inventory::Inventory;
use crate::workload::{self, RunsAs, Selection, Workload};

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
    let has_cluster_role =
        inventory.roles().any(|role| cluster_role::is_control_plane(inventory, role));
    let names = all_names(inventory);
    workload::built_ins_where(move |entry| {
        if entry.is_cluster {
            return has_cluster_role;
        }
        if entry.needs_name {
            return entry.names.iter().any(|name| names.contains(name))
                || cluster.workloads.iter().any(|facts| facts.workload == entry.name);
        }
        gives_roles || launches || entry.core_actions.iter().any(is_named)
    })
}

/// What the roles, policies and service accounts are called, so that most workloads need not be unpacked.
fn all_names(inventory: &Inventory) -> String {
    let cluster = &inventory.cluster;
    let trusts = inventory.roles().flat_map(|role| &role.trust);
    let trusted = trusts.flat_map(|trust| binding::trusted_accounts(&trust.policy));
    let of_roles = inventory.roles().flat_map(|role| role.addresses.iter().chain([&role.name]));
    let of_policies =
        inventory.policies.iter().flat_map(|named| named.address.iter().chain([&named.name]));
    let associated = cluster.pod_identities.iter().map(|link| &link.service_account);
    let accounts = cluster.service_accounts.iter().map(|account| &account.name);
    let names = of_roles.chain(of_policies).chain(associated).chain(accounts);
    let names: Vec<_> =
        names.map(String::as_str).chain(trusted).map(workload::plain_name).collect();
    names.join(" ")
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
    installation.judges_trust = judges_trust(&installation);
    installation
}

/// A node's permissions come from several policies, so only a whole role tells anything.
/// Auto Mode's nodes are part of its own run.
fn is_whole_node_role(subject: &Subject<'_>) -> bool {
    subject.identity.as_ref().is_some_and(|role| {
        role.defined && !cluster_role::is_for_auto_mode_nodes(&subject.inventory, role)
    })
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
/// nodes an add-on's policy and is given to no pod, or if a module that is read alone leaves its principal empty.
fn judges_trust(Installation { subject, workload, link, .. }: &Installation<'_>) -> bool {
    let trust = subject.identity.iter().flat_map(|role| &role.trust);
    let trusted: Vec<_> = trust
        .flat_map(|named| &named.policy.statements)
        .flat_map(|statement| &statement.principals)
        .filter(|clause| !clause.negated)
        .flat_map(|clause| &clause.items)
        .collect();
    let is_host = |principal: &PrincipalPattern| matches!(principal, PrincipalPattern::Service(name) if !name.starts_with("pods.eks."));
    // An ARN that is left open could be any role's.
    let given = link.binding.as_ref().and_then(|binding| binding.role_arn());
    let is_given =
        given.is_some_and(|arn| subject.is_at(arn) && !subject.inventory.roles_at(arn).is_empty());
    let is_lent = matches!(workload.runs_as, RunsAs::Pod | RunsAs::HostPod)
        && !workload::launches_nodes(&workload.name)
        && !is_given
        && !trusted.is_empty()
        && trusted.iter().all(|entry| is_host(&entry.pattern));
    !is_lent && trusted.iter().all(|entry| !entry.text.is_empty())
}
