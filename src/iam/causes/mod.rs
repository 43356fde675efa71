//! `Decision` → ranked `Cause`s.

mod action;
mod cause;
mod caveats;
mod condition;
mod deny;
mod miss;
mod near_miss;
mod principal;
mod resource;
mod unknown;

use std::sync::Arc;

use super::eval::{Assessment, CallerKind, Evaluation, FixedRule, Layer, Situation};
use super::policy::{Effect, Policy, Truth};
use crate::text::hole::Hole;
pub use action::same_subject;
pub use cause::{Cause, Fault, StatementRef};
pub use caveats::caveats;

/// What the source of a request knows beyond the request itself.
pub trait Background: Sync {
    /// The flag that would fill `hole`, if it is one of the source's own.
    fn remedy(&self, _hole: Hole<'_>) -> Option<String> {
        None
    }

    /// Why a condition key is or is not in the request: the version that changed it, say.
    fn about_key(&self, _key: &str) -> Option<String> {
        None
    }

    /// The tag that took the place of the one in a condition key.
    fn successor(&self, _key: &str) -> Option<String> {
        None
    }
}

/// For a request that stands alone.
pub struct NoBackground;

impl Background for NoBackground {}

/// One set of policies that must, or must not, match: a layer, or one level of the organization.
#[derive(Clone, Copy)]
struct Group<'a> {
    layer: Layer,
    level: usize,
    policies: &'a [Arc<Policy>],
}

/// Every reason why the check is denied or unknown, in every layer, best first.
pub fn causes(
    check: &Evaluation<'_>,
    assessment: &Assessment,
    background: &dyn Background,
) -> Vec<Cause> {
    let decision = assessment.decision();
    if decision == super::eval::Decision::Allow {
        return Vec::new();
    }
    let groups = groups(check, assessment);
    if !decision.is_deny() {
        return unknown::causes(check, assessment, &groups, background);
    }
    let mut causes: Vec<_> =
        groups.iter().flat_map(|&group| deny::causes(check, group, background)).collect();
    causes.extend(assessment.fixed.map(fixed_rule));
    if assessment.fixed.is_none() {
        for &group in &groups {
            causes.extend(missing_allow(check, assessment, group, background));
        }
    }
    causes
}

/// The statements that let the check through, in each layer.
pub fn allowed_by(check: &Evaluation<'_>) -> Vec<(Layer, StatementRef)> {
    let first_of = |(layer, _, policies): (Layer, usize, &[Arc<Policy>])| {
        let mut candidates = statements_for(check, policies);
        let (found, _) = candidates.find(|(found, action)| {
            let statement = found.statement();
            statement.effect == Some(Effect::Allow)
                && (*action & check.applies(statement, layer, Effect::Allow).any()) == Truth::Yes
        })?;
        Some((layer, found))
    };
    check.groups().filter_map(first_of).collect()
}

/// The statements whose action clause may match, and whether it surely does.
fn statements_for<'a>(
    check: &'a Evaluation<'_>,
    policies: &'a [Arc<Policy>],
) -> impl Iterator<Item = (StatementRef, Truth)> + 'a {
    policies.iter().flat_map(|policy| {
        let found = policy.statements_for(&check.action);
        found.map(|(index, _, action)| (StatementRef::new(policy, index), action))
    })
}

/// The groups that apply, with a resource policy that is needed put first even if it is missing.
fn groups<'a>(check: &Evaluation<'a>, assessment: &Assessment) -> Vec<Group<'a>> {
    let mut groups: Vec<_> =
        check.groups().map(|(layer, level, policies)| Group { layer, level, policies }).collect();
    if needs_grant(assessment) && assessment.grant.any() != Truth::Yes {
        let layer = check.resource_layer().unwrap_or(Layer::Resource);
        let position = groups.iter().position(|group| group.layer == layer);
        let group = position
            .map_or(Group { layer, level: 0, policies: &[] }, |position| groups.remove(position));
        groups.insert(0, group);
    }
    groups
}

fn needs_grant(assessment: &Assessment) -> bool {
    assessment.situation != Situation::SameAccount || assessment.same_account != Truth::Yes
}

/// Whether the request needs an Allow from this layer, given what the others say.
fn needs_allow(layer: Layer, assessment: &Assessment) -> bool {
    let surely = |grant: Truth| (grant & assessment.same_account) == Truth::Yes;
    match layer {
        Layer::Identity => !surely(assessment.grant.direct | assessment.grant.issuer),
        Layer::Boundary | Layer::Session => !surely(assessment.grant.direct),
        Layer::Scp | Layer::Endpoint => true,
        Layer::Resource | Layer::Trust | Layer::Key => needs_grant(assessment),
        Layer::Rcp => false,
    }
}

fn missing_allow(
    check: &Evaluation<'_>,
    assessment: &Assessment,
    group: Group<'_>,
    background: &dyn Background,
) -> Vec<Cause> {
    let on_resource = matches!(group.layer, Layer::Resource | Layer::Trust | Layer::Key);
    if on_resource && assessment.assumed.is_some() {
        return Vec::new();
    }
    let (allowed, _) = check.tally(group.layer, group.policies);
    if allowed.any() == Truth::No && needs_allow(group.layer, assessment) {
        return near_miss::causes(check, group, background);
    }
    // A resource policy that is not required could still have been what was meant to allow it.
    let only_hope = on_resource
        && assessment.identity == Truth::No
        && check.caller_kind() != Some(CallerKind::Root);
    match allowed {
        _ if !only_hope || assessment.same_account == Truth::No => Vec::new(),
        grant
            if grant.any() == Truth::No
                && statements_for(check, group.policies)
                    .any(|(found, _)| found.statement().effect == Some(Effect::Allow)) =>
        {
            near_miss::causes(check, group, background)
        }
        grant if (grant.direct | grant.issuer) == Truth::No => {
            principal::delegation(check, group).into_iter().collect()
        }
        _ => Vec::new(),
    }
}

fn fixed_rule(rule: FixedRule) -> Cause {
    let (layer, message) = match rule {
        FixedRule::GetCallerIdentity => {
            (Layer::Identity, "`sts:GetCallerIdentity` needs no permission")
        }
        FixedRule::GetSessionToken => {
            (Layer::Identity, "a user needs no permission for `sts:GetSessionToken`")
        }
        FixedRule::RoleCannotGetToken => (
            Layer::Identity,
            "a role's session cannot call `GetSessionToken` or `GetFederationToken`, whatever its policies say",
        ),
        FixedRule::FederatedUserCannotCall => {
            (Layer::Session, "a federated user cannot call IAM or STS, whatever its policies say")
        }
        FixedRule::KmsActionStaysInAccount => (
            Layer::Key,
            "KMS takes this action only from the key's own account, whatever the policies say",
        ),
        FixedRule::PassRoleStaysInAccount => (
            Layer::Identity,
            "a role can be passed only within its own account, whatever the policies say",
        ),
    };
    Cause::new(layer, Fault::FixedRule, message)
}

/// A layer as a sentence names it.
pub fn layer_title(layer: Layer) -> &'static str {
    match layer {
        Layer::Identity => "the policy",
        Layer::Boundary => "the permissions boundary",
        Layer::Session => "the session policy",
        Layer::Scp => "the SCP",
        Layer::Rcp => "the RCP",
        Layer::Endpoint => "the VPC endpoint policy",
        Layer::Resource => "the resource policy",
        Layer::Trust => "the trust policy",
        Layer::Key => "the key policy",
    }
}

impl Group<'_> {
    /// "the permissions boundary", to start a sentence.
    fn title(&self) -> String {
        let level = self.level + 1;
        match self.layer {
            Layer::Identity => "the identity policies".to_owned(),
            Layer::Scp => format!("the service control policies (SCP level {level})"),
            Layer::Rcp => format!("the resource control policies (RCP level {level})"),
            layer => layer_title(layer).to_owned(),
        }
    }

    /// How a sentence names one of its statements.
    fn name(&self, statement: &StatementRef) -> String {
        match self.layer {
            Layer::Identity => statement.name(),
            _ => format!("{} in {}", statement.name(), self.title()),
        }
    }
}
