//! Which combinations of installations, node classes and node pools the inputs describe.

use std::path::Path;

use super::objects;
use crate::input::inventory::{Settings, WorkloadFacts};
use crate::text::{Located, distinct};
use crate::workload::Workload;

/// One way in which the workload is run.
pub struct FactSet<'a> {
    /// The node class.
    pub name: Option<&'a str>,
    /// The more specific last.
    pub facts: Facts<'a>,
    /// The ids of the operations that it runs, if not all.
    pub operations: Option<Vec<String>>,
    /// Which of each fact's alternatives is taken.
    turn: usize,
}

type Facts<'a> = Vec<&'a WorkloadFacts>;

impl<'a> FactSet<'a> {
    /// A later one overrides an earlier one.
    pub fn settings(&self) -> impl Iterator<Item = &'a (String, Located<String>)> {
        self.facts.iter().flat_map(|facts| {
            let alternative: Option<&Settings> =
                facts.alternatives.get(self.turn).or(facts.alternatives.first());
            facts.settings.iter().chain(alternative.into_iter().flatten())
        })
    }
}

/// Each definition of each node class with each of its pools, each other object, and one set for
/// the operations that none of these causes.
pub fn fact_sets<'a>(all: &[&'a WorkloadFacts], workload: &Workload) -> Vec<FactSet<'a>> {
    let of_objects = objects::runs(all);
    let all: Facts<'a> = all.iter().copied().filter(|facts| facts.object.is_none()).collect();
    let of = |name: Option<&'a str>| {
        all.iter().copied().filter(move |facts| facts.variant.as_deref() == name)
    };
    let mut launches = Vec::new();
    for name in distinct(all.iter().filter_map(|facts| facts.variant.as_deref())) {
        let (pools, classes): (Facts<'_>, Facts<'_>) = of(Some(name))
            .partition(|facts| facts.settings.iter().any(|(name, _)| name == "node-pool"));
        for class in definitions(&classes) {
            launches
                .extend(with_pools(class, &pools, &classes).map(|facts| (Some(name), facts, None)));
        }
    }
    for facts in of_objects {
        let Some(last) = facts.last() else { continue };
        let operations = last.object.as_ref().map(|object| object.operations.clone());
        launches.push((last.variant.as_deref(), facts, operations.filter(|ids| !ids.is_empty())));
    }
    let is_run = |id: &String| {
        launches.iter().any(|(_, _, ids)| ids.as_ref().is_none_or(|ids| ids.contains(id)))
    };
    let ids = workload.operations.iter().map(|operation| operation.id().to_owned());
    let rest: Vec<_> = ids.filter(|id| !is_run(id)).collect();
    if launches.is_empty() {
        launches.push((None, Vec::new(), None));
    } else if !rest.is_empty() {
        launches.push((None, Vec::new(), Some(rest)));
    }
    let installations = installations(&of(None).collect::<Vec<_>>());
    let mut sets = Vec::new();
    for (name, launch, operations) in launches {
        for installation in &installations {
            let facts = [&installation[..], &launch[..]].concat();
            // Volumes and instance types show in different checks, so their pairs need not all be tried.
            let turns = facts.iter().map(|facts| facts.alternatives.len()).fold(1, usize::max);
            for turn in 0..turns {
                sets.push(FactSet {
                    name,
                    facts: facts.clone(),
                    operations: operations.clone(),
                    turn,
                });
            }
        }
    }
    sets
}

/// Releases and values files add up. Where they disagree on a setting, each has the last word once.
fn installations<'a>(all: &[&'a WorkloadFacts]) -> Vec<Facts<'a>> {
    let is_overruled = |(name, value): &(String, Located<String>)| {
        let last = all.iter().flat_map(|facts| &facts.settings).rfind(|(other, _)| other == name);
        name != "service-account" && last.is_some_and(|(_, last)| last.value != value.value)
    };
    let overruled = all.iter().filter(|facts| facts.settings.iter().any(is_overruled));
    std::iter::once(all.to_vec()).chain(overruled.map(|facts| [all, &[*facts]].concat())).collect()
}

/// Classes of one name are rivals, such as those of two environments, and none may hide another.
fn definitions<'a>(classes: &[&'a WorkloadFacts]) -> Vec<Facts<'a>> {
    if classes.is_empty() {
        return vec![Vec::new()];
    }
    classes.iter().map(|class| vec![*class]).collect()
}

/// A pool that lies beside one definition of its class is not another's.
fn with_pools<'a>(
    class: Facts<'a>,
    pools: &[&'a WorkloadFacts],
    rivals: &[&'a WorkloadFacts],
) -> impl Iterator<Item = Facts<'a>> + use<'a> {
    let is_beside = |pool: &WorkloadFacts, others: &[&WorkloadFacts]| {
        others.iter().any(|other| folder(other) == folder(pool))
    };
    let own = pools.iter().filter(|pool| is_beside(pool, &class) || !is_beside(pool, rivals));
    let sets: Vec<_> = own.map(|pool| [&class[..], &[*pool]].concat()).collect();
    let alone = sets.is_empty().then_some(class);
    sets.into_iter().chain(alone)
}

fn folder(facts: &WorkloadFacts) -> Option<&Path> {
    Path::new(facts.span.file().name()).parent()
}
