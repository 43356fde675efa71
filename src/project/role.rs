//! Chooses the role, or the loose policies, that a command is about.

use std::collections::{BTreeMap, HashSet};

use super::binding::{self, Binding};
use super::setup::RoleSyntax;
use super::subject::documents;
use super::{Setup, Subject, unread_modules};
use crate::iam::eval::CallerKind;
use crate::iam::policy::Kind;
use crate::input::inventory::{Identity, IdentityKind, Inventory, NamedPolicy};
use crate::text::{Error, Flag, Gap, hole, words};
use crate::workload::{self, RunsAs, Workload};

const MOST_LISTED: usize = 20;

/// The role named by `--role`; else the caller's or the workload's; else the policies that are
/// attached to nothing; else the only role.
pub fn choose<'a>(
    inventory: &'a Inventory,
    setup: &Setup,
    workload: Option<&Workload>,
) -> Result<Subject<'a>, Error> {
    if let Some(name) = &setup.role {
        return named(inventory, setup, name);
    }
    if !setup.policies.is_empty() {
        return Ok(Subject::of_policies(inventory, setup.policies.clone()));
    }
    if let Some(caller) = &setup.principal {
        let kind =
            if caller.kind == CallerKind::Role { IdentityKind::Role } else { IdentityKind::User };
        let own: Vec<_> = inventory
            .identities
            .iter()
            .filter(|it| it.kind == kind && it.name == caller.name)
            .collect();
        if !caller.is_in_an_account() || caller.kind == CallerKind::Root {
            return Ok(Subject::of_policies(inventory, Vec::new()));
        } else if !own.is_empty() {
            return only_role(inventory, setup, &own, "is the caller's");
        }
    }
    let groups = groups_among(inventory.unattached());
    if let Some(subject) = workload
        .map(|workload| of_workload(inventory, setup, workload, &groups))
        .transpose()?
        .flatten()
    {
        return Ok(subject);
    }
    let roles: Vec<_> = inventory
        .identities
        .iter()
        .filter(|identity| identity.kind != IdentityKind::Group)
        .collect();
    match (groups.is_empty(), roles.is_empty()) {
        (false, _) => only_group(inventory, setup, groups),
        (true, false) => only_role(inventory, setup, &roles, "is the only one in the inputs"),
        (true, true) => Ok(unread_modules::stand_in(inventory, workload)
            .unwrap_or_else(|| Subject::of_policies(inventory, Vec::new()))),
    }
}

/// Every role, and every set of loose policies, that is recognisably the workload's.
pub fn recognised<'a>(inventory: &'a Inventory, workload: &Workload) -> Vec<Subject<'a>> {
    let mut roles = bound_roles(inventory, &Setup::default(), workload);
    roles.extend(recognised_roles(inventory, workload));
    let mut seen = HashSet::new();
    roles.retain(|role| seen.insert(std::ptr::from_ref(*role)));
    let is_telling = workload.has_core_action();
    let telling: HashSet<_> =
        inventory.policies.iter().filter(|it| is_telling(&it.policy)).map(|it| &it.group).collect();
    let groups =
        groups_among(inventory.unattached().filter(|named| telling.contains(&named.group)));
    let groups = groups.into_iter().filter(|group| is_recognised(group, workload));
    let roles = roles.into_iter().map(|role| Subject::of_identity(inventory, role));
    let subjects = roles.chain(groups.map(|group| Subject::of_policies(inventory, group)));
    subjects.map(|subject| unread_modules::completed(subject, workload)).collect()
}

fn of_workload<'a>(
    inventory: &'a Inventory,
    setup: &Setup,
    workload: &Workload,
    groups: &[Vec<NamedPolicy>],
) -> Result<Option<Subject<'a>>, Error> {
    let title = workload.title();
    let bound = bound_roles(inventory, setup, workload);
    let bound = of_cluster(bound, setup, workload, |role| &role.policies);
    if !bound.is_empty() {
        return only_role(
            inventory,
            setup,
            &bound,
            &format!("is the one that the service account of {title} is given"),
        )
        .map(Some);
    }
    let roles = recognised_roles(inventory, workload);
    let roles = of_cluster(roles, setup, workload, |role| &role.policies);
    if !roles.is_empty() {
        let role = only_role(inventory, setup, &roles, &format!("looks like that of {title}"))?;
        return Ok(Some(unread_modules::completed(role, workload)));
    }
    let own_groups: Vec<_> =
        groups.iter().filter(|group| is_recognised(group, workload)).cloned().collect();
    if !own_groups.is_empty() {
        let own_groups = of_cluster(own_groups, setup, workload, |group| group);
        return Ok(Some(unread_modules::completed(
            only_group(inventory, setup, own_groups)?,
            workload,
        )));
    }
    let elsewhere = workload_bindings(inventory, setup, workload)
        .into_iter()
        .find(|binding| binding.role_arn().is_some());
    if let Some(binding) =
        elsewhere.filter(|_| groups.is_empty() && setup.layers.identity.is_empty())
    {
        let reason = format!(
            "{title} runs as `{}`, which is not in the inputs",
            binding.role_arn().unwrap_or_default()
        );
        let gap = Gap::new(reason, binding.span())
            .with_remedy("pass the files that define that role, or choose one with `--role`");
        return Ok(Some(
            unread_modules::stand_in(inventory, Some(workload))
                .unwrap_or_else(|| Subject::unknown(inventory, gap)),
        ));
    }
    if let Some(subject) = unread_modules::stand_in(inventory, Some(workload)) {
        return Ok(Some(subject));
    }
    let nodes = if workload.runs_as == RunsAs::HostPod || groups.is_empty() {
        binding::node_roles(inventory)
    } else {
        Vec::new()
    };
    let why = format!("is the nodes', which {title} gets when it has no role of its own");
    (!nodes.is_empty()).then(|| only_role(inventory, setup, &nodes, &why)).transpose()
}

/// Of several candidates, those whose policies name the given cluster, if any do.
fn of_cluster<T>(
    candidates: Vec<T>,
    setup: &Setup,
    workload: &Workload,
    policies: impl Fn(&T) -> &[NamedPolicy],
) -> Vec<T> {
    let Some(cluster) = setup.cluster.as_ref().filter(|_| candidates.len() > 1) else {
        return candidates;
    };
    let (own, others): (Vec<_>, Vec<_>) = candidates.into_iter().partition(|candidate| {
        let named = workload.infer(&documents(policies(candidate))).clusters;
        named.iter().any(|name| name.value == *cluster)
    });
    if own.is_empty() { others } else { own }
}

/// A name that is left open could be any service account's, so a match with one needs a second sign.
fn workload_bindings(inventory: &Inventory, setup: &Setup, workload: &Workload) -> Vec<Binding> {
    let stated = binding::stated_service_account(inventory, setup, Some(workload));
    let name = |account: &str| account.rsplit('/').next().unwrap_or_default().to_owned();
    let usual: Vec<_> =
        workload.service_accounts(None).into_iter().chain(stated).map(name).collect();
    let mut bindings = binding::bindings(inventory, stated, workload);
    bindings.retain(|binding| {
        let is_like_ours = |role: &&Identity| {
            workload.recognises(&binding::names(role), &documents(&role.policies)).is_some()
        };
        let mut roles =
            binding.role_arn().into_iter().flat_map(|arn| binding::roles_at(inventory, arn));
        usual.contains(&name(&binding.service_account())) || roles.any(|role| is_like_ours(&role))
    });
    bindings
}

fn bound_roles<'a>(
    inventory: &'a Inventory,
    setup: &Setup,
    workload: &Workload,
) -> Vec<&'a Identity> {
    let bindings = workload_bindings(inventory, setup, workload);
    let arns = crate::text::distinct(bindings.iter().filter_map(Binding::role_arn));
    arns.into_iter().flat_map(|arn| binding::roles_at(inventory, arn)).collect()
}

fn recognised_roles<'a>(inventory: &'a Inventory, workload: &Workload) -> Vec<&'a Identity> {
    if workload.runs_as == RunsAs::Node
        && workload::node().is_some_and(|node| node.name == workload.name)
    {
        return binding::node_roles(inventory);
    }
    let is_ours = |role: &&Identity| {
        workload.recognises(&binding::names(role), &documents(&role.policies)).is_some()
    };
    inventory.roles().filter(is_ours).collect()
}

fn is_recognised(group: &[NamedPolicy], workload: &Workload) -> bool {
    let names = group.iter().flat_map(|named| std::iter::once(&named.name).chain(&named.address));
    workload.recognises(&names.cloned().collect::<Vec<_>>().join(" "), &documents(group)).is_some()
}

/// The identity policies among those that are attached to nothing, in the sets in which they combine.
fn groups_among<'a>(loose: impl Iterator<Item = &'a NamedPolicy>) -> Vec<Vec<NamedPolicy>> {
    let mut groups: BTreeMap<&str, Vec<NamedPolicy>> = BTreeMap::new();
    for named in
        loose.filter(|named| matches!(named.kind, Kind::Identity | Kind::Managed | Kind::Inline))
    {
        groups.entry(&named.group).or_default().push(named.clone());
    }
    groups.into_values().collect()
}

fn named<'a>(inventory: &'a Inventory, setup: &Setup, name: &str) -> Result<Subject<'a>, Error> {
    let found = called(inventory, name);
    let is = |text: &String| hole::show(text) == name;
    if !found.is_empty() {
        return only_role(inventory, setup, &found, "")
            .map(|subject| Subject { assumption: None, ..subject });
    }
    let policies: Vec<_> = inventory
        .policies
        .iter()
        .filter(|named| {
            is(&named.name)
                || named.address.iter().any(is)
                || named.span.file().name() == name.trim_start_matches("./")
        })
        .collect();
    if let [policy] = policies.as_slice() {
        return Ok(Subject::of_policies(inventory, vec![(*policy).clone()]));
    }
    Err(unknown_role(inventory, setup, name))
}

fn unknown_role(inventory: &Inventory, setup: &Setup, name: &str) -> Error {
    let known: Vec<_> = inventory
        .identities
        .iter()
        .flat_map(names_of)
        .map(|name| hole::show(name).into_owned())
        .collect();
    let unread = inventory
        .unresolved
        .iter()
        .find(|it| it.module.as_ref().is_some_and(|module| name.starts_with(module)));
    let error = Error::new("unknown-role", format!("there is no role `{name}` in the inputs"));
    match (unread, words::did_you_mean(name, known.iter().map(String::as_str))) {
        (Some(unread), _) => error
            .at(&unread.gap.span)
            .with_help(&unread.gap.reason)
            .suggest(unread.gap.remedy.clone()),
        (None, Some(suggestion)) => error.with_help(suggestion),
        (None, None) if known.is_empty() => error.with_help(format!(
            "they define no role; leave out `{}` to use their policies",
            option(setup)
        )),
        (None, None) => error.with_help(format!(
            "they define:\n{}",
            listed(setup, &inventory.identities.iter().collect::<Vec<_>>())
        )),
    }
}

/// The identities that a name, ARN, logical id or Terraform address stands for.
fn called<'a>(inventory: &'a Inventory, name: &str) -> Vec<&'a Identity> {
    let is_called = |identity: &&Identity| {
        names_of(identity).any(|known| hole::show(known) == name) || qualified(identity) == name
    };
    let found: Vec<_> = inventory.identities.iter().filter(is_called).collect();
    if found.is_empty() { binding::roles_at(inventory, name) } else { found }
}

/// The inventory with no identity but those called `name`, and no policy but theirs.
pub fn narrowed_to(inventory: &Inventory, name: &str) -> Result<Inventory, Error> {
    let identities: Vec<_> = called(inventory, name).into_iter().cloned().collect();
    if identities.is_empty() {
        return Err(unknown_role(inventory, &Setup::default(), name));
    }
    let Inventory { unresolved, assumptions, parts, .. } = inventory.clone();
    Ok(Inventory { identities, unresolved, assumptions, parts, ..Inventory::default() })
}

fn option(setup: &Setup) -> &'static str {
    match setup.role_syntax {
        RoleSyntax::Flag => "--role",
        RoleSyntax::Config => "role",
    }
}

fn names_of(identity: &Identity) -> impl Iterator<Item = &String> {
    [&identity.name, &identity.arn].into_iter().chain(&identity.addresses)
}

/// Tells apart roles of one name in several scopes.
fn qualified(identity: &Identity) -> String {
    format!("{}:{}", identity.scope, hole::show(identity.label()))
}

fn listed(setup: &Setup, roles: &[&Identity]) -> String {
    let key = match setup.role_syntax {
        RoleSyntax::Flag => "--role",
        RoleSyntax::Config => "role =",
    };
    let lines = roles.iter().take(MOST_LISTED).map(|role| {
        let shared = roles.iter().filter(|other| other.label() == role.label()).count() > 1;
        format!(
            "{key} '{}'  ({})",
            if shared { qualified(role) } else { role.label().to_owned() },
            role.span
        )
    });
    let rest = roles
        .len()
        .checked_sub(MOST_LISTED)
        .filter(|rest| *rest > 0)
        .map(|rest| format!("and {rest} more; `iamcheck show` lists them"));
    lines.chain(rest).collect::<Vec<_>>().join("\n")
}

fn only_role<'a>(
    inventory: &'a Inventory,
    setup: &Setup,
    roles: &[&Identity],
    why: &str,
) -> Result<Subject<'a>, Error> {
    match roles {
        [role] => Ok(Subject::of_identity(inventory, role)
            .because(Flag::Role.overrides(format!("the role `{}` {why}", role.label())))),
        _ => Err(Error::new(
            "ambiguous-role",
            format!("{} could be meant", words::count(roles.len(), "role")),
        )
        .with_help(format!("choose one:\n{}", listed(setup, roles)))),
    }
}

fn only_group<'a>(
    inventory: &'a Inventory,
    setup: &Setup,
    mut groups: Vec<Vec<NamedPolicy>>,
) -> Result<Subject<'a>, Error> {
    if groups.len() > 1 {
        let places = groups.iter().filter_map(|group| Some(group.first()?.span.file().name()));
        let places = words::quoted_some(crate::text::distinct(places), MOST_LISTED, "and");
        return Err(Error::new(
            "ambiguous-role",
            format!("the policies in {places} are attached to nothing, and do not combine"),
        )
        .with_help(format!(
            "name the files that belong together, or choose a role or one policy with `{}`",
            option(setup)
        )));
    }
    let subject = Subject::of_policies(inventory, groups.pop().unwrap_or_default());
    if inventory.identities.is_empty() && subject.policies.len() < 2 {
        return Ok(subject);
    }
    let names = words::quoted_some(
        subject.policies.iter().map(|named| named.address.as_ref().unwrap_or(&named.name)),
        6,
        "and",
    );
    Ok(subject.because(
        Flag::Role.overrides(format!("the caller has what is attached to no role: {names}")),
    ))
}
