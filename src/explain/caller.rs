//! Whose policies a message is held against.

use super::from_error::restored;
use super::{Answer, Doubt, Paste, Program, matching};
use crate::iam::eval::{Caller, CallerKind};
use crate::iam::policy::{Arn, Effect, PrincipalPattern, Truth, same_text};
use crate::input::errors::{Denial, redaction};
use crate::input::inventory::{Identity, NamedPolicy};
use crate::project::{Installation, choose_all};
use crate::project::{Setup, Subject, choose};
use crate::project::{binding, recognise};
use crate::text::{Error, Flag, distinct, hole};
use crate::workload::Place;

/// Whether `identity` may be the role called `name`, with holes or redactions on either side.
/// A name of which nothing is known is like no other.
pub fn may_be(identity: &Identity, name: &str) -> bool {
    let name = redaction::as_holes(name);
    if hole::whole(&identity.name).is_some() {
        // CloudFormation puts the logical id into the name that it makes up.
        return identity.addresses.iter().any(|id| name.contains(&format!("-{id}-")));
    }
    hole::whole(&name).is_none()
        && same_text(&redaction::as_pattern(&identity.name), &name) != Truth::No
}

/// What `simulate` would choose: each of the program's roles, or else the only one.
pub fn chosen<'a>(
    paste: &Paste<'a>,
    setup: &Setup,
    program: Option<&Program>,
) -> Result<Vec<Subject<'a>>, Error> {
    let Some(program) = program else { return Ok(vec![choose(paste.inventory, setup, None)?]) };
    let all = Installation::all(paste.inventory, setup, &program.selection)?;
    Ok(all.into_iter().map(|installation| installation.subject).collect())
}

/// The same, or where that leaves a choice, the one role that the paste points to.
fn likeliest<'a>(
    paste: &Paste<'a>,
    setup: &Setup,
    program: Option<&Program>,
    denial: &Denial,
) -> Result<Vec<Subject<'a>>, Error> {
    let error = match chosen(paste, setup, program) {
        Err(error) if setup.role.is_none() => error,
        other => return other,
    };
    let (role, why) = match (&*named_in_paste(paste), &*naming_the_service(paste, denial)) {
        ([only], _) => (*only, "is named in the paste"),
        (_, [only]) => (*only, "is the only one with policies for this service"),
        _ => return loose_policies(paste, denial).map(|subject| vec![subject]).ok_or(error),
    };
    let claim = format!("the role `{}` {why}", role.label());
    Ok(vec![Subject::of_identity(paste.inventory, role).because(Flag::Role.overrides(claim))])
}

/// The one policy that is attached to nothing and allows something of the service that was called.
fn loose_policies<'a>(paste: &Paste<'a>, denial: &Denial) -> Option<Subject<'a>> {
    let service = service_of(denial)?;
    let loose = paste.inventory.unattached().filter(|named| !named.kind.has_principals());
    let found: Vec<_> = loose.filter(|named| allows_some_of(named, &service)).cloned().collect();
    let [only] = found.as_slice() else { return None };
    let claim = format!("the caller has `{}`, the only policy for this service", only.name);
    Some(Subject::of_policies(paste.inventory, found).because(Flag::Role.overrides(claim)))
}

fn service_of(denial: &Denial) -> Option<String> {
    let action = denial.action.clone().or_else(|| matching::action_of_call(denial))?;
    Some(action.split_once(':')?.0.to_owned())
}

fn allows_some_of(named: &NamedPolicy, service: &str) -> bool {
    let allows =
        named.policy.statements.iter().filter(|statement| statement.effect == Some(Effect::Allow));
    let mut actions =
        allows.flat_map(|statement| &statement.actions).flat_map(|clause| &clause.items);
    actions.any(|action| action.text.split(':').next() == Some(service))
}

/// The roles whose ARNs are in the paste.
pub fn named_in_paste<'a>(paste: &Paste<'a>) -> Vec<&'a Identity> {
    let text = paste.incident.text.as_deref().unwrap_or_default();
    let names = text.split("role/").skip(1).filter_map(|rest| {
        rest.split(|c: char| !c.is_ascii_alphanumeric() && !"+=.@_-".contains(c)).next()
    });
    let names = distinct(names);
    paste.inventory.roles().filter(|role| names.contains(&role.name.as_str())).collect()
}

/// The roles whose own policies have an action of the service that was called.
pub fn naming_the_service<'a>(paste: &Paste<'a>, denial: &Denial) -> Vec<&'a Identity> {
    let Some(service) = service_of(denial) else { return Vec::new() };
    let has_it =
        |role: &&Identity| role.policies.iter().any(|named| allows_some_of(named, &service));
    paste.inventory.identities.iter().filter(has_it).collect()
}

/// The caller's role in each scope that has it, and otherwise those that are [`chosen`].
pub fn subjects<'a>(
    paste: &Paste<'a>,
    setup: &Setup,
    program: Option<&Program>,
    denial: &Denial,
    answer: &mut Answer,
) -> Result<Vec<Subject<'a>>, Error> {
    let inventory = paste.inventory;
    let caller =
        setup.principal.clone().or_else(|| denial.caller()).filter(Caller::is_in_an_account);
    let (Some(caller), None) = (caller, &setup.role) else {
        return likeliest(paste, setup, program, denial);
    };
    let mut named: Vec<_> =
        inventory.identities.iter().filter(|role| may_be(role, &caller.name)).collect();
    let is_exact = named.iter().any(|identity| identity.name == caller.name);
    if named.is_empty() && caller.instance_id().is_some() {
        named = recognise::node_roles(inventory);
        named.retain(|role| hole::any_in(&role.name) || redaction::any_in(&caller.name));
    }
    let meant = naming_the_service(paste, denial);
    let is_meant = |role: &&Identity| meant.iter().any(|other| other.arn == role.arn);
    if !is_exact && program.is_none() && named.iter().any(is_meant) {
        named.retain(is_meant);
    }
    if !is_exact && !named.is_empty() && (named.len() == 1 || program.is_none()) {
        let as_caller = |role: &Identity| {
            let claim =
                format!("the role `{}` is taken to be the caller, `{}`", role.label(), caller.name);
            Subject::of_identity(inventory, role).because(Flag::Role.overrides(claim))
        };
        return Ok(named.into_iter().map(as_caller).collect());
    }
    let setup = Setup { principal: Some(caller.clone()), ..setup.clone() };
    let chosen = match (is_exact, redaction::any_in(&caller.name)) {
        (true, _) => choose_all(inventory, &setup, None),
        (_, true) => likeliest(paste, &setup, program, denial),
        // Among several roles, one with another name is no stand-in for the caller.
        _ => chosen(paste, &setup, program).or_else(|error| {
            let mut found = likeliest(paste, &setup, program, denial)?;
            found.retain(|subject| {
                subject.identity.as_ref().is_none_or(|role| hole::whole(&role.name).is_some())
            });
            if found.is_empty() { Err(error) } else { Ok(found) }
        }),
    };
    if !named.is_empty() || redaction::any_in(&caller.name) || inventory.identities.is_empty() {
        return chosen;
    }
    let Ok(subjects) = chosen else {
        answer.lead(format!(
            "the caller, `{}`, is none of the roles in the inputs; pass the files that define it, or choose a role with `--role`",
            caller.name
        ));
        return Ok(vec![Subject::of_policies(inventory, Vec::new())]);
    };
    // The role that the caller asks for does not stand in for the caller.
    let wanted = wanted_role(denial);
    let is_wanted = |subject: &Subject<'_>| {
        subject
            .identity
            .as_ref()
            .zip(wanted.as_ref())
            .is_some_and(|(role, arn)| may_be(role, arn.name()))
    };
    if subjects.iter().all(is_wanted) {
        return Ok(vec![Subject::of_policies(inventory, Vec::new())]);
    }
    let others = subjects.iter().flat_map(|subject| &subject.identity);
    for other in others.filter(|other| hole::whole(&other.name).is_none()) {
        answer.doubt = Some(Doubt::Caller);
        answer.lead(format!(
            "AWS denied `{}`, which is not in the inputs, so `{}` was tried in its place; if that is the role meant, the caller is not getting it",
            caller.name,
            other.label()
        ));
    }
    Ok(subjects)
}

fn wanted_role(denial: &Denial) -> Option<Arn<'_>> {
    let is_sts = service_of(denial).as_deref() == Some("sts");
    denial.resource.as_deref().and_then(Arn::parse).filter(|_| is_sts)
}

/// Inputs that have the role asked for, and not the caller, are that role's account's.
pub fn with_wanted_role(subject: &Subject<'_>, setup: &Setup, denial: &Denial) -> Option<Setup> {
    let (wanted, caller) = (wanted_role(denial)?, denial.caller()?);
    if !subject.is_nobody() || !setup.layers.resource.is_empty() || wanted.account == caller.account
    {
        return None;
    }
    let role = subject.inventory.roles().find(|role| may_be(role, wanted.name()))?;
    let mut setup = setup.clone();
    setup.layers.resource.extend(role.trust.iter().map(|named| named.policy.clone()));
    let claim =
        format!("`{}` in the inputs is the role in account `{}`", role.label(), wanted.account);
    setup.assumptions.push(claim.into());
    Some(setup)
}

/// The message's caller, with what the inputs know where it was redacted.
pub fn principal(denial: &Denial, subject: &Subject<'_>, place: &Place) -> Option<Caller> {
    let mut caller = Caller::parse(&restored(denial.principal.as_deref()?, place))?;
    // A redacted id is still an instance's, and the note on node credentials quotes it.
    if let Some(id) = denial.caller().as_ref().and_then(Caller::instance_id) {
        caller.session = Some(id.to_owned());
    }
    let own = subject
        .identity
        .as_ref()
        .filter(|role| hole::any_in(&caller.name) && may_be(role, &caller.name));
    let role = denial.role_arn.as_deref().or(own.map(|identity| identity.arn.as_str()));
    if let Some(role) = role.filter(|_| caller.kind == CallerKind::Role) {
        caller.arn = restored(role, place);
    }
    Some(caller).filter(|caller| caller.is_in_an_account())
}

/// Where a resource's policy is all that is given, the caller is the one role or user that it names.
pub fn admitted_by_resource(
    subject: &Subject<'_>,
    setup: &Setup,
    denial: &Denial,
) -> Option<Setup> {
    let is_known = denial.principal.is_some() || setup.principal.is_some();
    if is_known || !subject.is_nobody() || !setup.layers.identity.is_empty() {
        return None;
    }
    let loose = subject.inventory.unattached().filter(|named| named.kind.has_principals());
    let policies = loose.map(|named| &named.policy).chain(&setup.layers.resource);
    let arns =
        distinct(policies.flat_map(|policy| binding::trusted(policy)).filter_map(|principal| {
            match principal {
                PrincipalPattern::Arn(arn) => Some(arn.clone()),
                _ => None,
            }
        }));
    let [only] = arns.as_slice() else { return None };
    let (caller, mut setup) = (Caller::parse(only)?, setup.clone());
    setup.account = setup.account.or(Some(caller.account.clone()));
    setup.principal = Some(caller);
    setup.assumptions.push(
        format!(
            "the caller is `{only}`, the only one that the resource's policy names (--principal)"
        )
        .into(),
    );
    Some(setup)
}
