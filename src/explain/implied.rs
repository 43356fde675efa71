//! What a symptom shows of a workload's settings, and what it leaves open.

use super::Program;
use super::candidates::{self, Assignment, Candidates, possible};
use crate::project::{Setup, Subject};
use crate::simulate::Simulation;
use crate::text::{Error, distinct, hole, words};
use crate::workload::{Deployment, Symptom, Version};

/// A symptom shows that a setting is in use, but what the user or the inputs say of it comes first.
pub fn setup(program: &Program, symptom: &Symptom, subject: &Subject<'_>) -> Setup {
    let workload = &program.selection.workload;
    let hinted = workload.infer(&subject.documents()).settings;
    let facts = subject.inventory.cluster.workloads.iter().flat_map(|facts| &facts.settings);
    let known: Vec<_> =
        facts.map(|(name, _)| name).chain(hinted.iter().map(|(name, _)| name)).collect();
    let mut setup = program.setup.clone();
    let implied =
        symptom.implied_settings(workload).into_iter().filter(|(name, _)| !known.contains(&name));
    setup.settings.splice(..0, implied);
    setup
}

/// Each value that only the policies suggest, with the default that it replaces. Where something
/// is known to be broken, they cannot vouch for it.
pub fn overruled_defaults(program: &Program, subject: &Subject<'_>) -> Vec<(String, Assignment)> {
    let workload = &program.selection.workload;
    let stated = subject.facts(workload).flat_map(|facts| &facts.settings).map(|(name, _)| name);
    let known: Vec<_> = stated.chain(program.setup.settings.iter().map(|(name, _)| name)).collect();
    let names = |action: &str| subject.policies.iter().any(|named| named.policy.spells_out(action));
    let defaults =
        workload.plan(&Deployment::default()).map(|plan| plan.defaults).unwrap_or_default();
    let hinted =
        workload.settings_named_by(names).into_iter().filter(|(name, _)| !known.contains(&name));
    let overruled = hinted.filter_map(|(name, value)| {
        let default = defaults.iter().find(|(own, default)| *own == name && *default != value)?;
        Some((value, default.clone()))
    });
    overruled.collect()
}

/// A symptom is too weak to show that a setting is in use, so those that would deny are only named.
pub fn note_other_settings(
    candidates: &Candidates<'_>,
    symptom: &Symptom,
    version: Option<Version>,
    simulation: &mut Simulation,
) -> Result<(), Error> {
    for setting in candidates.open_settings().iter().filter(|(_, value)| !hole::any_in(value)) {
        let possible = possible(symptom, candidates.all(version, Some(setting))?);
        let denied = possible.iter().filter(|candidate| candidates.denies(candidate));
        let actions = distinct(denied.map(|candidate| &candidate.check.request.action));
        if !actions.is_empty() {
            let actions = words::quoted_some(actions, 4, "and");
            simulation
                .remarks
                .note(format!("with {} they would deny {actions}", candidates::flag(setting)));
        }
    }
    Ok(())
}
