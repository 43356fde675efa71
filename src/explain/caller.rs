//! Whose policies a message is held against.

use super::Paste;
use super::from_error::restored;
use crate::iam::eval::{Caller, CallerKind};
use crate::iam::policy::{Truth, same_text};
use crate::input::errors::{Denial, redaction};
use crate::input::inventory::Identity;
use crate::project::{Setup, Subject, binding, choose};
use crate::simulate::Simulation;
use crate::text::{Error, Flag, hole};
use crate::workload::{Place, Workload};

/// Whether `identity` may be the role called `name`, with holes or redactions on either side.
/// A name of which nothing is known is like no other.
pub fn may_be(identity: &Identity, name: &str) -> bool {
    let name = redaction::as_holes(name);
    hole::whole(&identity.name).is_none()
        && hole::whole(&name).is_none()
        && same_text(&identity.name, &name) != Truth::No
}

/// The caller's role where the inputs have it, and otherwise what `simulate` would choose.
pub fn subject<'a>(
    paste: &Paste<'a>,
    setup: &Setup,
    workload: Option<&Workload>,
    denial: &Denial,
    simulation: &mut Simulation,
) -> Result<Subject<'a>, Error> {
    let inventory = paste.inventory;
    let caller =
        setup.principal.clone().or_else(|| denial.caller()).filter(Caller::is_in_an_account);
    let Some(caller) = caller.filter(|_| setup.role.is_none()) else {
        return choose(inventory, setup, workload);
    };
    let mut named: Vec<_> =
        inventory.identities.iter().filter(|it| may_be(it, &caller.name)).collect();
    let is_exact = named.iter().any(|identity| identity.name == caller.name);
    if named.is_empty() && caller.instance_id().is_some() {
        named = binding::node_roles(inventory);
        named.retain(|role| hole::any_in(&role.name) || redaction::any_in(&caller.name));
    }
    if let ([role], false) = (named.as_slice(), is_exact) {
        let why = Flag::Role.overrides(format!(
            "the role `{}` is taken to be the caller, `{}`",
            role.label(),
            caller.name
        ));
        return Ok(Subject::of_identity(inventory, role).because(why));
    }
    let chosen =
        choose(inventory, &Setup { principal: Some(caller.clone()), ..setup.clone() }, workload);
    let other = match &chosen {
        _ if !named.is_empty() || redaction::any_in(&caller.name) => return chosen,
        Ok(subject) => subject.identity.as_ref().filter(|it| hole::whole(&it.name).is_none()),
        Err(_) if inventory.identities.is_empty() => return chosen,
        Err(_) => {
            simulation.remarks.note(format!(
                "the caller, `{}`, is none of the roles in the inputs; pass the files that define it, or choose a role with `--role`",
                caller.name
            ));
            return Ok(Subject::of_policies(inventory, Vec::new()));
        }
    };
    if let Some(other) = other {
        simulation.remarks.note(format!(
            "AWS denied `{}`, which is not in the inputs, so `{}` was tried in its place; if that is the role meant, the caller is not getting it",
            caller.name,
            other.label()
        ));
    }
    chosen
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
