//! `simulate --workload`: every check that a workload causes, for each version and node class.

use super::Simulation;
use super::run::WorkloadRun;
use crate::project::binding::{self, Binding};
use crate::project::node_fallback::{fallback_roles, gives};
use crate::project::settings::variants;
use crate::project::{Setup, Stack, Subject, wiring};
use crate::text::{Error, Errors, Flag, words};
use crate::workload::{Selection, Version};

pub fn run_workload(
    subject: &Subject<'_>,
    setup: &Setup,
    selection: &Selection,
) -> Result<Simulation, Errors> {
    let workload = &*selection.workload;
    let mut simulation = Simulation::default();
    selection.notes.iter().for_each(|note| simulation.remarks.note(note));
    let versions = versions(subject, selection, &mut simulation)?;
    let stated = binding::stated_service_account(&subject.inventory, setup, workload);
    let binding = binding::bindings(&subject.inventory, stated, workload)
        .into_iter()
        .min_by_key(|binding| !gives(binding, subject));
    let fallbacks =
        fallback_roles(subject, setup, workload, binding.as_ref(), stated, &mut simulation.remarks);
    let run = |subject: &Subject<'_>, binding: Option<&Binding>, simulation: &mut Simulation| {
        let variants = variants(subject, setup, workload, &mut simulation.remarks);
        let deployment = variants.first().map(|variant| &variant.deployment);
        let account = deployment.map(|deployment| deployment.place.account.as_str());
        let doubt = deployment.and_then(|it| wiring::about_role(subject, setup, binding, it));
        let binding = binding.filter(|binding| gives(binding, subject));
        let setup = &deployment.map_or_else(|| setup.clone(), |deployment| setup.at(deployment));
        let stack = Stack::new(subject, setup, account)?.over_many_resources();
        let disclosed = std::mem::replace(&mut simulation.remarks, stack.disclosures(setup));
        simulation.remarks.absorb(disclosed);
        let run = WorkloadRun { stack: &stack, workload, binding, stated };
        versions.iter().try_for_each(|&version| {
            simulation.results.extend(doubt.clone().map(|gap| run.doubted(gap, version)));
            variants.iter().try_for_each(|variant| run.run(version, variant, simulation))
        })?;
        Ok::<_, Errors>(())
    };
    if fallbacks.is_empty() {
        run(subject, binding.as_ref(), &mut simulation)?;
    }
    for role in fallbacks {
        run(&Subject::of_identity(&subject.inventory, role), None, &mut simulation)?;
        simulation.results.iter_mut().for_each(|result| result.remedy.is_fallback = true);
    }
    Ok(simulation)
}

/// Those named, else those that the inputs install, else the newest.
pub fn versions(
    subject: &Subject<'_>,
    selection: &Selection,
    simulation: &mut Simulation,
) -> Result<Vec<Option<Version>>, Error> {
    let workload = &selection.workload;
    let Some(newest) = workload.newest().filter(|_| selection.versions.is_empty()) else {
        return Ok(if selection.versions.is_empty() {
            vec![None]
        } else {
            selection.versions.iter().copied().map(Some).collect()
        });
    };
    let facts =
        subject.inventory.cluster.workloads.iter().filter(|facts| facts.workload == workload.name);
    let mut notes = Vec::new();
    let mut installed: Vec<_> = facts
        .filter_map(|facts| facts.version.as_ref())
        .filter_map(|text| Some((workload.release(&text.value, &mut notes).ok()?, &text.span)))
        .collect();
    notes.into_iter().for_each(|note| simulation.remarks.note(note));
    installed.sort_by_key(|(version, _)| *version);
    installed.dedup_by_key(|(version, _)| *version);
    let told = match installed.as_slice() {
        [] => format!("the version is {newest}, the newest known"),
        [(version, span)] => format!("the version is {version}, as installed at {span}"),
        several => {
            let each = several.iter().map(|(version, span)| format!("{version} at {span}"));
            format!("every version that the inputs install is tried: {}", words::join(each, "and"))
        }
    };
    simulation.remarks.assume(Flag::Version(workload.name.clone()).overrides(format!("{told}")));
    let versions = installed.iter().map(|(version, _)| *version);
    Ok(versions.chain(installed.is_empty().then_some(newest)).map(Some).collect())
}
