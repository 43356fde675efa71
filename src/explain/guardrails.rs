//! The SCPs, RCPs and boundaries that stand among the inputs with nothing to say where they apply.

use std::sync::Arc;

use crate::iam::catalog;
use crate::iam::eval::Layer;
use crate::iam::policy::{Effect, Kind, Policy};
use crate::input::errors::Denial;
use crate::input::inventory::NamedPolicy;
use crate::project::{Setup, Subject};
use crate::text::{Assumption, Flag, words};

/// The subject and the setup with those guardrails applied that may be behind the deny, if any may.
pub fn applied<'a>(
    subject: &Subject<'a>,
    setup: &Setup,
    denial: &Denial,
) -> Option<(Subject<'a>, Setup)> {
    let (mut applied, mut setup) = (Vec::new(), setup.clone());
    let may_be = |layer| denial.layer.is_none_or(|blamed| blamed == layer);
    let inventory = &subject.inventory;
    let of_kind =
        |kind| inventory.organization_policies.iter().filter(move |named| named.kind == kind);
    let mut assume = |found: &[&NamedPolicy], what: &str, flag: Option<Flag>| {
        applied.extend(found.iter().map(|named| Arc::clone(&named.policy)));
        let names = words::quoted_some(found.iter().map(|named| &named.name), 4, "and");
        let claim = format!("{names} is taken to apply to the caller as {what}");
        setup.assumptions.push(Assumption::Claim(claim, flag));
        Vec::from_iter(found.iter().map(|named| Arc::clone(&named.policy)))
    };
    let loose = || inventory.unattached().filter(|named| !named.kind.has_principals());

    let is_blamed = denial.layer == Some(Layer::Scp);
    let scps: Vec<_> = of_kind(Kind::Scp)
        .chain(loose().filter(|named| is_blamed && only_limits(&named.policy)))
        .collect();
    if may_be(Layer::Scp) && setup.layers.scp.is_empty() && !scps.is_empty() {
        let mut level = assume(&scps, "an SCP", Some(Flag::Scp));
        // Which of them share a level is not known, so only AWS's word shows that none allows it.
        let has_allow = level
            .iter()
            .flat_map(|policy| &policy.statements)
            .any(|statement| statement.effect == Some(Effect::Allow));
        if !has_allow || denial.explicit != Some(false) {
            level.extend(catalog::managed_policy("AdministratorAccess").map(|all| all.policy));
        }
        setup.layers.scp.push(level);
    }
    let rcps: Vec<_> = of_kind(Kind::Rcp).collect();
    if may_be(Layer::Rcp) && setup.layers.rcp.is_empty() && !rcps.is_empty() {
        let level = assume(&rcps, "an RCP", Some(Flag::Rcp));
        setup.layers.rcp.push(level);
    }
    let boundaries: Vec<_> =
        loose().filter(|named| named.name.to_lowercase().contains("boundar")).collect();
    let has_boundary = subject.identity.as_ref().is_some_and(|role| role.boundary.is_some());
    if may_be(Layer::Boundary)
        && setup.layers.boundary.is_empty()
        && !has_boundary
        && boundaries.len() == 1
    {
        let boundary = assume(&boundaries, "its permissions boundary", None);
        setup.layers.boundary = boundary;
    }
    if applied.is_empty() {
        return None;
    }
    let mut subject = subject.clone();
    if subject.identity.is_none() {
        subject
            .policies
            .retain(|named| !applied.iter().any(|policy| Arc::ptr_eq(policy, &named.policy)));
        subject.assumption = None;
    }
    Some((subject, setup))
}

/// Whether it denies something, and allows everything or nothing.
fn only_limits(policy: &Policy) -> bool {
    let (denies, allows): (Vec<_>, Vec<_>) =
        policy.statements.iter().partition(|statement| statement.effect == Some(Effect::Deny));
    let mut allowed =
        allows.iter().flat_map(|statement| &statement.actions).flat_map(|clause| &clause.items);
    !denies.is_empty() && allowed.all(|action| action.text == "*")
}

/// A guardrail that AWS blames can be examined alone.
pub fn assume_identity(setup: &mut Setup, denial: &Denial) {
    let layers = &mut setup.layers;
    let is_given = match denial.layer {
        Some(Layer::Boundary) => !layers.boundary.is_empty(),
        Some(Layer::Session) => !layers.session.is_empty(),
        Some(Layer::Endpoint) => !layers.endpoint.is_empty(),
        Some(Layer::Rcp) => !layers.rcp.is_empty(),
        Some(Layer::Scp) => !layers.scp.is_empty(),
        None => denial.explicit == Some(true) && !layers.scp.is_empty(),
        Some(Layer::Resource | Layer::Trust | Layer::Key) => !layers.resource.is_empty(),
        Some(Layer::Identity) => false,
    };
    if is_given && layers.identity.is_empty() {
        layers
            .identity
            .extend(catalog::managed_policy("AdministratorAccess").map(|all| all.policy));
        let assumption = "the caller's own policies were not given, and are taken to allow everything (pass their files)";
        setup.assumptions.push(assumption.into());
    }
}
