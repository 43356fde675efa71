//! Which roles are a workload's. A link says what a role is for, however broken its policies are.
//! Without a link, its policies have to look like the workload's.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::assume_role::providers;
use super::binding::{self, Binding};
use super::cluster_role::{self, is_control_plane};
use super::subject::documents;
use super::{Setup, Subject, objects, other_roles, unread_modules};
use crate::iam::policy::Kind;
use crate::input::inventory::{AccessKind, Identity, Inventory, NamedPolicy, Reference};
use crate::text::distinct;
use crate::workload::{self, RunsAs, Workload, passed_roles};

/// Every role, and every set of loose policies, that is recognisably the workload's.
pub fn recognised<'a>(inventory: &'a Inventory, workload: &Workload) -> Vec<Subject<'a>> {
    let mut found = bound_roles(inventory, &Setup::default(), workload);
    found.extend(roles(inventory, workload));
    let mut seen = HashSet::new();
    found.retain(|role| seen.insert(std::ptr::from_ref(*role)));
    // The cluster's role has several policies, so one on its own tells nothing.
    let has_core_action = workload.has_core_action();
    let is_telling = |policy| workload.runs_as != RunsAs::Cluster && has_core_action(policy);
    let telling: HashSet<_> = inventory
        .policies
        .iter()
        .filter(|named| is_telling(&named.policy))
        .map(|named| &named.group)
        .collect();
    let groups = groups_among(
        inventory,
        inventory.unattached().filter(|named| telling.contains(&named.group)),
    );
    let groups = groups.into_iter().filter(|group| is_own_group(group, workload));
    let roles = found.into_iter().map(|role| Subject::of_identity(inventory, role));
    let subjects = roles.chain(groups.map(|group| Subject::of_policies(inventory, group)));
    subjects.map(|subject| unread_modules::completed(subject, workload)).collect()
}

/// A name that is left open could be any service account's, so a match with one needs a second sign.
pub fn bindings(inventory: &Inventory, setup: &Setup, workload: &Workload) -> Vec<Binding> {
    let stated = binding::stated_service_account(inventory, setup, Some(workload));
    let usual: Vec<_> =
        workload.service_accounts(None).into_iter().chain(stated).map(last_part).collect();
    let mut bindings = binding::bindings(inventory, stated, workload);
    bindings.retain(|binding| {
        let mut roles = binding.role_arn().into_iter().flat_map(|arn| inventory.roles_at(arn));
        usual.contains(&last_part(&binding.service_account()))
            || roles.any(|role| looks_like(role, workload))
    });
    bindings
}

/// The roles that an association, an annotation or a release gives the workload's service account.
pub fn bound_roles<'a>(
    inventory: &'a Inventory,
    setup: &Setup,
    workload: &Workload,
) -> Vec<&'a Identity> {
    let mut bindings = bindings(inventory, setup, workload);
    for account in objects::service_accounts(inventory, workload) {
        let named = binding::bindings(inventory, Some(account), workload).into_iter();
        bindings.extend(
            named.filter(|other| last_part(&other.service_account()) == last_part(account)),
        );
    }
    let facts = inventory.cluster.workloads.iter().filter(|facts| facts.workload == workload.name);
    let of_releases = facts.filter_map(|facts| {
        objects::role_by_token(facts).or_else(|| facts.release.as_ref()?.role_arn.as_deref())
    });
    let arns = distinct(bindings.iter().filter_map(Binding::role_arn).chain(of_releases));
    let mut roles: Vec<_> = arns.into_iter().flat_map(|arn| inventory.roles_at(arn)).collect();
    let mut seen = HashSet::new();
    roles.retain(|role| seen.insert(std::ptr::from_ref(*role)));
    roles
}

/// The roles that trust the workload's usual service account, or that look like its own.
pub fn roles<'a>(inventory: &'a Inventory, workload: &Workload) -> Vec<&'a Identity> {
    if workload.runs_as == RunsAs::Node
        && workload::node().is_some_and(|node| node.name == workload.name)
    {
        return node_roles(inventory);
    }
    if workload.runs_as == RunsAs::Cluster {
        return cluster_role::roles(inventory, workload);
    }
    let mut usual = workload.service_accounts(None);
    usual.extend(objects::service_accounts(inventory, workload));
    let usual: Vec<_> = usual.into_iter().map(last_part).collect();
    let is_trusting = |role: &Identity| {
        let mut accounts =
            role.trust.iter().flat_map(|trust| binding::trusted_accounts(&trust.policy));
        role.defined && accounts.any(|account| usual.contains(&last_part(account)))
    };
    let (mut found, others): (Vec<_>, Vec<_>) = inventory
        .roles()
        .partition(|role| looks_like(role, workload) && !is_control_plane(inventory, role));
    found.retain(|role| {
        is_trusting(role)
            || !(is_for_other_callers(role, workload)
                || is_for_fargate(role)
                || is_only_named_alike(inventory, role, workload))
    });
    // A service account has one role, so beside the workload's own, another that trusts it is another program's.
    let taken: HashSet<_> =
        found.iter().filter(|role| is_trusting(role)).map(|role| &role.scope).collect();
    found.extend(
        others.into_iter().filter(|role| is_trusting(role) && !taken.contains(&role.scope)),
    );
    if found.is_empty() && workload.needs_name() {
        return lending_node_roles(inventory, workload);
    }
    found
}

/// Where many programs make the same calls, a name counts only on a role that this pod could get.
fn is_only_named_alike(inventory: &Inventory, role: &Identity, workload: &Workload) -> bool {
    let Some(trust) = role.trust.as_ref().filter(|_| workload.needs_name()) else { return false };
    let trust = std::slice::from_ref(&trust.policy);
    let is_for_pods = binding::trusts_pods(role)
        || providers(trust).any(|provider| !provider.contains("github"))
        || trust.iter().all(|policy| binding::trusted(policy).next().is_none());
    // Such a program's users often make roles in its name, for service accounts of their own.
    let stated = binding::stated_service_account_in(inventory, workload);
    let is_for_others = stated.filter(|_| workload.aws_is_optional).is_some_and(|account| {
        trust.iter().any(|policy| {
            binding::trusted_accounts(policy).next().is_some()
                && !objects::trusts_account(policy, account)
        })
    });
    !is_for_pods
        || is_for_others
        || other_roles::is_assumed(inventory, workload, |arn| role.is_at(arn))
}

/// The node roles that have the workload's permissions, where it is in use and is given no role.
fn lending_node_roles<'a>(inventory: &'a Inventory, workload: &Workload) -> Vec<&'a Identity> {
    let is_given_one = || {
        let bindings = bindings(inventory, &Setup::default(), workload);
        bindings.iter().any(|binding| binding.role_arn().is_some())
    };
    if !objects::is_in_use(inventory, workload) || is_given_one() {
        return Vec::new();
    }
    let has_core_action = workload.has_core_action();
    let mut roles = node_roles(inventory);
    roles.retain(|role| role.policies.iter().any(|named| has_core_action(&named.policy)));
    roles
}

/// A policy of wildcards names nothing to be known by. Among the roles for pods, its name breaks the tie.
fn looks_like(role: &Identity, workload: &Workload) -> bool {
    let (names, policies) = (binding::names(role), documents(&role.policies));
    workload.recognises(&names, &policies).is_some()
        || (binding::trusts_pods(role)
            && workload.is_named_in(&names)
            && workload.has_core_action_by_wildcard(&policies))
}

/// Any program's role may have one of AWS's policies, so that alone does not outweigh a trust policy
/// that names other service accounts, or that is for neither pods nor nodes.
fn is_for_other_callers(role: &Identity, workload: &Workload) -> bool {
    let own = role.policies.iter().filter(|named| !named.aws_managed);
    let own: Vec<_> = own.map(|named| named.policy.clone()).collect();
    let names = binding::names(role);
    let is_for_others = |trust: &NamedPolicy| {
        binding::trusted_accounts(&trust.policy).next().is_some()
            || binding::is_for_no_cluster(&trust.policy)
    };
    role.trust.iter().any(is_for_others)
        && !workload.is_named_in(&names)
        && workload.recognises(&names, &own).is_none()
}

/// The roles that node groups, node classes and access entries name, those that a launcher of nodes may
/// pass, and those that are recognisably nodes'.
pub fn node_roles(inventory: &Inventory) -> Vec<&Identity> {
    let cluster = &inventory.cluster;
    let mapped = cluster
        .access
        .iter()
        .filter(|mapping| matches!(mapping.kind, AccessKind::AwsAuth { is_node: true }))
        // `aws-auth` puts a Fargate profile's role among the nodes too.
        .filter(|mapping| {
            !inventory.roles_at(&mapping.role_arn.value).into_iter().any(is_for_fargate)
        });
    let linked = cluster.roles_of_nodes().chain(mapped.map(|mapping| &mapping.role_arn));
    let passed = passed_by_launchers(inventory);
    let mut given: HashMap<_, Vec<_>> = HashMap::new();
    for text in
        linked.map(|role| role.value.as_str()).chain(passed.iter().map(|path| last_part(path)))
    {
        given.entry(Reference::policy(text).name()).or_default().push(text);
    }
    let is_given = |role: &Identity| {
        let alike = [&role.name, Reference::policy(&role.arn).name()].map(|name| given.get(name));
        alike.into_iter().flatten().flatten().any(|text| role.is_at(text))
    };
    let is_recognised = |role: &Identity| {
        role.trust.as_ref().is_none_or(|trust| binding::trusts_service(&trust.policy, "ec2."))
            && workload::node().is_some_and(|node| {
                node.recognises(&binding::names(role), &documents(&role.policies)).is_some()
            })
    };
    inventory.roles().filter(|role| is_given(role) || is_recognised(role)).collect()
}

fn is_for_fargate(role: &Identity) -> bool {
    binding::role_trusts(role, "eks-fargate-pods.") && !binding::role_trusts(role, "ec2.")
}

fn passed_by_launchers(inventory: &Inventory) -> Vec<String> {
    let mut passed = Vec::new();
    for workload in workload::built_ins_where(|entry| workload::launches_nodes(entry.name)) {
        let of_roles = inventory
            .roles()
            .filter(|role| looks_like(role, &workload))
            .map(|role| role.policies.clone());
        let loose = groups_among(inventory, inventory.unattached())
            .into_iter()
            .filter(|group| is_own_group(group, &workload));
        passed.extend(
            of_roles
                .chain(loose)
                .flat_map(|policies| passed_roles(&documents(&policies)))
                .map(|role| role.value),
        );
    }
    passed
}

pub fn is_own_group(group: &[NamedPolicy], workload: &Workload) -> bool {
    let names = group.iter().flat_map(|named| std::iter::once(&named.name).chain(&named.address));
    workload.recognises(&names.cloned().collect::<Vec<_>>().join(" "), &documents(group)).is_some()
}

/// The identity policies among those that are attached to nothing, in the sets in which they combine.
/// Beside a role, a document that nothing uses counts only if a module that was not read may take it.
pub fn groups_among<'a>(
    inventory: &Inventory,
    loose: impl Iterator<Item = &'a NamedPolicy>,
) -> Vec<Vec<NamedPolicy>> {
    let with_roles: HashSet<_> =
        inventory.roles().filter(|role| role.defined).map(|role| &role.scope).collect();
    let is_all_read = inventory.unresolved.iter().all(|unread| unread.module.is_none());
    let mut groups: BTreeMap<&str, Vec<NamedPolicy>> = BTreeMap::new();
    for named in
        loose.filter(|named| matches!(named.kind, Kind::Identity | Kind::Managed | Kind::Inline))
    {
        if !(named.is_unused_document() && is_all_read && with_roles.contains(&named.scope)) {
            groups.entry(&named.group).or_default().push(named.clone());
        }
    }
    groups.into_values().collect()
}

/// The name in `NAMESPACE/NAME`, `NAMESPACE:NAME` or an ARN.
pub fn last_part(text: &str) -> &str {
    text.rsplit(['/', ':']).next().unwrap_or_default()
}
