//! Whose policies a message is held against.

use super::from_error::restored;
use super::{Paste, Program};
use crate::iam::eval::{Caller, CallerKind};
use crate::iam::policy::{Truth, same_text};
use crate::input::errors::{Denial, redaction};
use crate::input::inventory::Identity;
use crate::project::recognise;
use crate::project::{Installation, choose_all};
use crate::project::{Setup, Subject, choose};
use crate::text::{Error, Flag, Remarks, hole};
use crate::workload::Place;

/// Whether `identity` may be the role called `name`, with holes or redactions on either side.
/// A name of which nothing is known is like no other.
pub fn may_be(identity: &Identity, name: &str) -> bool {
    let name = redaction::as_holes(name);
    hole::whole(&identity.name).is_none()
        && hole::whole(&name).is_none()
        && same_text(&identity.name, &name) != Truth::No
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

/// The caller's role in each scope that has it, and otherwise those that are [`chosen`].
pub fn subjects<'a>(
    paste: &Paste<'a>,
    setup: &Setup,
    program: Option<&Program>,
    denial: &Denial,
    remarks: &mut Remarks,
) -> Result<Vec<Subject<'a>>, Error> {
    let inventory = paste.inventory;
    let caller =
        setup.principal.clone().or_else(|| denial.caller()).filter(Caller::is_in_an_account);
    let (Some(caller), None) = (caller, &setup.role) else {
        return chosen(paste, setup, program);
    };
    let mut named: Vec<_> =
        inventory.identities.iter().filter(|it| may_be(it, &caller.name)).collect();
    let is_exact = named.iter().any(|identity| identity.name == caller.name);
    if named.is_empty() && caller.instance_id().is_some() {
        named = recognise::node_roles(inventory);
        named.retain(|role| hole::any_in(&role.name) || redaction::any_in(&caller.name));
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
    let chosen =
        if is_exact { choose_all(inventory, &setup, None) } else { chosen(paste, &setup, program) };
    if !named.is_empty() || redaction::any_in(&caller.name) || inventory.identities.is_empty() {
        return chosen;
    }
    let Ok(subjects) = chosen else {
        remarks.note(format!(
            "the caller, `{}`, is none of the roles in the inputs; pass the files that define it, or choose a role with `--role`",
            caller.name
        ));
        return Ok(vec![Subject::of_policies(inventory, Vec::new())]);
    };
    let others = subjects.iter().flat_map(|subject| &subject.identity);
    for other in others.filter(|other| hole::whole(&other.name).is_none()) {
        remarks.note(format!(
            "AWS denied `{}`, which is not in the inputs, so `{}` was tried in its place; if that is the role meant, the caller is not getting it",
            caller.name,
            other.label()
        ));
    }
    Ok(subjects)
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
        .filter(|it| hole::any_in(&caller.name) && may_be(it, &caller.name));
    let role = denial.role_arn.as_deref().or(own.map(|identity| identity.arn.as_str()));
    if let Some(role) = role.filter(|_| caller.kind == CallerKind::Role) {
        caller.arn = restored(role, place);
    }
    Some(caller).filter(|caller| caller.is_in_an_account())
}
