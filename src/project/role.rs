//! Chooses the role, or the loose policies, that a command is about.

use super::setup::RoleSyntax;
use super::{Setup, Subject, cluster_role, recognise, unread_modules};
use crate::iam::eval::CallerKind;
use crate::input::inventory::{Identity, IdentityKind, Inventory, NamedPolicy};
use crate::text::{Error, Flag, Gap, distinct, hole, words};
use crate::workload::{RunsAs, Workload};

const MOST_LISTED: usize = 20;

/// The one subject of a question that is no workload's, or of one that can have only one.
pub fn choose<'a>(
    inventory: &'a Inventory,
    setup: &Setup,
    workload: Option<&Workload>,
) -> Result<Subject<'a>, Error> {
    let mut all = choose_all(inventory, setup, workload)?;
    if all.len() > 1 {
        return Err(ambiguous(setup, &all));
    }
    Ok(all.pop().unwrap_or_else(|| Subject::of_policies(inventory, Vec::new())))
}

/// The role named by `--role`; else the caller's; else each of the workload's; else the policies that
/// are attached to nothing; else the only role.
pub fn choose_all<'a>(
    inventory: &'a Inventory,
    setup: &Setup,
    workload: Option<&Workload>,
) -> Result<Vec<Subject<'a>>, Error> {
    if let Some(name) = &setup.role {
        return named(inventory, setup, name);
    }
    if !setup.policies.is_empty() {
        return Ok(vec![Subject::of_policies(inventory, setup.policies.clone())]);
    }
    let nobody = || Subject::of_policies(inventory, Vec::new());
    if let Some(caller) = &setup.principal {
        let kind =
            if caller.kind == CallerKind::Role { IdentityKind::Role } else { IdentityKind::User };
        let own: Vec<_> = inventory
            .identities
            .iter()
            .filter(|identity| identity.kind == kind && identity.name == caller.name)
            .collect();
        if !caller.is_in_an_account() || caller.kind == CallerKind::Root {
            return Ok(vec![nobody()]);
        } else if !own.is_empty() {
            return Ok(as_roles(inventory, &own, "is the caller's"));
        }
    }
    let groups = recognise::groups_among(inventory, inventory.unattached());
    let found = workload
        .map(|workload| of_workload(inventory, setup, workload, &groups))
        .unwrap_or_default();
    if !found.is_empty() {
        return Ok(found);
    }
    let roles: Vec<_> = inventory
        .identities
        .iter()
        .filter(|identity| identity.kind != IdentityKind::Group)
        .collect();
    let mut guesses = if groups.is_empty() {
        as_roles(inventory, &roles, "is the only one in the inputs")
    } else {
        as_groups(inventory, groups)
    };
    if guesses.len() > 1 {
        return Err(ambiguous(setup, &guesses));
    }
    Ok(vec![
        guesses
            .pop()
            .or_else(|| unread_modules::stand_in(inventory, workload))
            .or_else(|| Some(Subject::unknown(inventory, unread_modules::other_source(inventory)?)))
            .unwrap_or_else(nobody),
    ])
}

fn of_workload<'a>(
    inventory: &'a Inventory,
    setup: &Setup,
    workload: &Workload,
    groups: &[Vec<NamedPolicy>],
) -> Vec<Subject<'a>> {
    let title = workload.title();
    if workload.runs_as == RunsAs::Cluster {
        return cluster_role::subjects(inventory, setup, workload, groups);
    }
    let bound = recognise::bound_roles(inventory, setup, workload);
    let mut alike = recognise::roles(inventory, workload);
    alike.retain(|role| !bound.iter().any(|other| std::ptr::eq(*role, *other)));
    let mut found = as_roles(
        inventory,
        &bound,
        &format!("is the one that the service account of {title} is given"),
    );
    found.extend(as_roles(inventory, &alike, &format!("looks like that of {title}")));
    if found.is_empty() {
        found = as_groups(
            inventory,
            groups
                .iter()
                .filter(|group| recognise::is_own_group(group, workload))
                .cloned()
                .collect(),
        );
    }
    if !found.is_empty() {
        let found = of_cluster(found, setup, workload).into_iter();
        return found.map(|subject| unread_modules::completed(subject, workload)).collect();
    }
    if let Some(subject) = unread_modules::stand_in(inventory, Some(workload)) {
        return vec![subject];
    }
    let elsewhere = recognise::bindings(inventory, setup, workload)
        .into_iter()
        .find(|binding| binding.role_arn().is_some());
    if let (Some(binding), true) =
        (elsewhere, groups.is_empty() && setup.layers.identity.is_empty())
    {
        let reason = format!(
            "{title} runs as `{}`, which is not in the inputs",
            binding.role_arn().unwrap_or_default()
        );
        let gap = Gap::new(reason, binding.span())
            .with_remedy("pass the files that define that role, or choose one with `--role`");
        return vec![Subject::unknown(inventory, gap)];
    }
    if workload.runs_as != RunsAs::HostPod && !groups.is_empty() {
        return Vec::new();
    }
    let why = format!("is the nodes', which {title} gets when it has no role of its own");
    as_roles(inventory, &recognise::node_roles(inventory), &why)
}

/// Of several subjects, those whose policies name the given cluster, if any do.
fn of_cluster<'a>(
    subjects: Vec<Subject<'a>>,
    setup: &Setup,
    workload: &Workload,
) -> Vec<Subject<'a>> {
    let (Some(cluster), 2..) = (&setup.cluster, subjects.len()) else { return subjects };
    let (own, others): (Vec<_>, Vec<_>) = subjects.into_iter().partition(|subject| {
        workload.infer(&subject.documents()).clusters.iter().any(|name| name.value == *cluster)
    });
    if own.is_empty() { others } else { own }
}

fn named<'a>(
    inventory: &'a Inventory,
    setup: &Setup,
    name: &str,
) -> Result<Vec<Subject<'a>>, Error> {
    let found = called(inventory, name);
    let is = |text: &String| hole::show(text) == name;
    if !found.is_empty() {
        let subjects: Vec<_> =
            found.iter().map(|role| Subject::of_identity(inventory, role)).collect();
        return if subjects.len() > 1 { Err(ambiguous(setup, &subjects)) } else { Ok(subjects) };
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
        return Ok(vec![Subject::of_policies(inventory, vec![(*policy).clone()])]);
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
    if found.is_empty() { inventory.roles_at(name) } else { found }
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

fn as_roles<'a>(inventory: &'a Inventory, roles: &[&Identity], why: &str) -> Vec<Subject<'a>> {
    let subject = |role: &&Identity| {
        let claim = format!("the role `{}` {why}", role.label());
        Subject::of_identity(inventory, role).because(Flag::Role.overrides(claim))
    };
    roles.iter().map(subject).collect()
}

fn as_groups(inventory: &Inventory, groups: Vec<Vec<NamedPolicy>>) -> Vec<Subject<'_>> {
    let subject = |group: Vec<NamedPolicy>| {
        let names = words::quoted_some(
            group.iter().map(|named| named.address.as_ref().unwrap_or(&named.name)),
            6,
            "and",
        );
        let is_plain = inventory.identities.is_empty() && group.len() < 2;
        let subject = Subject::of_policies(inventory, group);
        if is_plain {
            subject
        } else {
            subject.because(
                Flag::Role
                    .overrides(format!("the caller has what is attached to no role: {names}")),
            )
        }
    };
    groups.into_iter().map(subject).collect()
}

fn ambiguous(setup: &Setup, subjects: &[Subject<'_>]) -> Error {
    let roles: Vec<_> = subjects.iter().filter_map(|subject| subject.identity.as_ref()).collect();
    if !roles.is_empty() {
        let message = format!("{} could be meant", words::count(roles.len(), "role"));
        return Error::new("ambiguous-role", message)
            .with_help(format!("choose one:\n{}", listed(setup, &roles)));
    }
    let files = distinct(subjects.iter().filter_map(|subject| Some(subject.span()?.file().name())));
    let files = words::quoted_some(files, MOST_LISTED, "and");
    let help = format!(
        "name the files that belong together, or choose a role or one policy with `{}`",
        option(setup)
    );
    Error::new(
        "ambiguous-role",
        format!("the policies in {files} are attached to nothing, and do not combine"),
    )
    .with_help(help)
}
