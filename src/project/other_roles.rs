//! The roles besides its own under which a workload's calls are made: one that it assumes, or its nodes'.

use super::{Setup, Subject};
use crate::iam::policy::{Arn, Kind, Policy};
use crate::input::inventory::{Inventory, NamedPolicy};
use crate::text::{Gap, Remarks, distinct};
use crate::workload::{Actor, Workload};

pub struct OtherRole<'a> {
    pub actor: Actor,
    /// The name or ARN by which the setting gives it.
    pub given: String,
    /// Only the policy of the workload's own role names it.
    pub is_from_policy: bool,
    pub subject: Subject<'a>,
    pub setup: Setup,
}

/// Each that the flags or the inputs name. A role that is assumed and is not in the inputs is unknown.
pub fn all<'a>(
    own: &Subject<'a>,
    setup: &Setup,
    workload: &Workload,
    remarks: &mut Remarks,
) -> Vec<OtherRole<'a>> {
    let mut roles = Vec::new();
    for actor in distinct(workload.operations.iter().filter_map(|operation| operation.actor)) {
        let stated = stated(own, setup, workload, actor);
        let is_from_policy = stated.is_empty();
        let named = if is_from_policy { hinted(own, workload, actor) } else { stated };
        for given in named.into_iter().filter(|role| !matches!(role.as_str(), "" | "none")) {
            let subject = match (own.inventory.roles_at(&given).first(), actor) {
                (Some(role), _) => own.as_role(role),
                (None, Actor::AssumeRole) => unknown(own, workload, &given),
                (None, Actor::NodeRole) => {
                    remarks.note(format!(
                        "the node role `{given}` is not in the inputs, so what its nodes do was not tried"
                    ));
                    continue;
                }
            };
            // The flags' layers and caller are those of the workload's own role.
            let mut setup = Setup { principal: None, ..setup.clone() };
            setup.layers.identity.clear();
            setup.layers.boundary.clear();
            setup.layers.session.clear();
            setup.layers.resource.clear();
            let account = Arn::parse(&given).map(|arn| arn.account.to_owned());
            setup.account = account.or(setup.account);
            roles.push(OtherRole { actor, given, is_from_policy, subject, setup });
        }
    }
    roles
}

fn stated(own: &Subject<'_>, setup: &Setup, workload: &Workload, actor: Actor) -> Vec<String> {
    if let Some((_, role)) = setup.settings.iter().rfind(|(name, _)| name == actor.setting()) {
        return vec![role.clone()];
    }
    let settings = own.facts(workload).flat_map(|facts| &facts.settings);
    let roles = settings.filter(|(name, _)| name == actor.setting());
    distinct(roles.map(|(_, role)| role.value.clone()))
}

fn hinted(own: &Subject<'_>, workload: &Workload, actor: Actor) -> Vec<String> {
    let settings = workload.infer(&own.documents()).settings.into_iter();
    let roles = settings.filter(|(name, _)| name == actor.setting());
    roles.filter_map(|(_, found)| Some(found.first()?.value.clone())).collect()
}

fn unknown<'a>(own: &Subject<'a>, workload: &Workload, given: &str) -> Subject<'a> {
    let mut stated = own.facts(workload).flat_map(|facts| &facts.settings);
    let stated = stated.find(|(_, role)| role.value == given).map(|(_, role)| &role.span);
    let policies = stated.or(own.span()).map(|span| {
        let reason = format!("{} assumes `{given}`, which is not in the inputs", workload.title());
        let gap = Gap::new(reason, span).with_remedy("pass the files that define that role");
        NamedPolicy::new("unknown", Kind::Identity, Policy::unknown(gap))
    });
    let policies = Vec::from_iter(policies);
    Subject { inventory: own.inventory.clone(), identity: None, policies, assumption: None }
}

/// Whether the workload is told to assume the role that `is_at` tells by its name or ARN.
pub fn is_assumed(
    inventory: &Inventory,
    workload: &Workload,
    is_at: impl Fn(&str) -> bool,
) -> bool {
    let own = inventory.cluster.workloads.iter().filter(|facts| facts.workload == workload.name);
    let mut settings = own.flat_map(|facts| &facts.settings);
    settings.any(|(name, role)| name == Actor::AssumeRole.setting() && is_at(&role.value))
}
