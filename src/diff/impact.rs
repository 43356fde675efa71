//! What a change does to the workloads that run under the policies.

use std::collections::{HashMap, HashSet};

use super::Change;
use super::pairing::Pair;
use super::side::Side;
use super::subject::Compared;
use crate::iam::causes::NoBackground;
use crate::iam::sets::Direction;
use crate::project::{Environment, Installation, Stack, detect};
use crate::simulate::{self, CheckResult, Verdict};
use crate::workload::{self, Version};

/// Each old environment's installations, found when a change first needs them.
pub type Detected<'a> = HashMap<*const Environment, Vec<Installation<'a>>>;

#[derive(Default)]
pub struct Impact {
    /// The new side's denied and unknown checks, in operations that did better before.
    pub broken: Vec<CheckResult>,
    /// A check of each operation that was denied, and is now wholly allowed.
    pub mended: Vec<CheckResult>,
}

/// A workload's name, one of its operations, and the node class.
type Operation<'a> = (&'a str, &'a str, Option<&'a str>);

fn operation(result: &CheckResult) -> Option<Operation<'_>> {
    let check = result.workload.as_ref()?;
    Some((&check.name, &check.operation, check.variant.as_deref()))
}

/// The worst answer in each operation that was run.
fn verdicts(results: &[CheckResult]) -> HashMap<Option<Operation<'_>>, Verdict> {
    let mut worst = HashMap::new();
    for result in results {
        let known = worst.entry(operation(result)).or_insert(Verdict::Allow);
        *known = Verdict::from(result.decision).max(*known);
    }
    worst
}

impl Impact {
    /// Adds the workloads that the configuration names.
    pub fn add_configured(&mut self, old: &Side, new: &Side) {
        for (name, after) in &new.configured {
            let before = old.configured.iter().find(|(other, _)| other == name);
            self.add(before.map_or(&[], |(_, before)| before), after);
        }
    }

    /// Adds the workloads that are installed as the old subject, unless the configuration runs them.
    pub fn add_detected<'a>(
        &mut self,
        pair: Pair<'_, 'a>,
        changes: &[Change],
        new_side: &Side,
        detected: &mut Detected<'a>,
    ) {
        let [Some(old), Some(new)] = pair else { return };
        if !may_matter(old, changes) {
            return;
        }
        let name = new.environment.name();
        let configured =
            new_side.configured.iter().filter(|(other, _)| name.is_empty() || other == name);
        let configured = configured.flat_map(|(_, results)| results).filter(|result| {
            !name.is_empty() || result.role == new.identity.map(|role| role.label().to_owned())
        });
        let configured: HashSet<_> =
            configured.filter_map(|result| Some(&result.workload.as_ref()?.name)).collect();
        let installations = detected
            .entry(std::ptr::from_ref(old.environment))
            .or_insert_with(|| old.environment.detected_installations(&[]));
        for installation in installations.iter().filter(|installation| {
            old.is(&installation.subject) && installation.superseded_by().is_none()
        }) {
            if !configured.contains(&installation.workload.name)
                && let Some([before, after]) = run_both(installation, new)
            {
                self.add(&before, &after);
            }
        }
    }

    fn add(&mut self, before: &[CheckResult], after: &[CheckResult]) {
        let (mut mended, then, now) = (HashSet::new(), verdicts(before), verdicts(after));
        for result in after {
            let [was, worst] = [&then, &now].map(|side| side.get(&operation(result)).copied());
            let is = Verdict::from(result.decision);
            // An operation that is new with this version counts only if it is surely denied.
            if is > was.unwrap_or(Verdict::Unknown) && Some(is) == worst {
                self.broken.push(result.clone());
            } else if (was, worst) == (Some(Verdict::Deny), Some(Verdict::Allow))
                && mended.insert(operation(result))
            {
                self.mended.push(result.clone());
            }
        }
    }
}

/// Reading the workloads takes longer than most comparisons, so it waits for a reason.
fn may_matter(old: &Compared<'_>, changes: &[Change]) -> bool {
    let launches = || {
        old.policies.iter().any(|named| {
            workload::launch_actions()
                .any(|action| named.policy.statements_for(action).next().is_some())
        })
    };
    old.environment.inventory.cluster.describes_workloads()
        || changes.iter().any(|change| change.direction == Direction::Lost)
        || (!changes.is_empty() && launches())
}

/// An open version is the same on both sides: one that is no longer supported, or else the one that
/// the old policy was written for.
fn run_both(old: &Installation<'_>, new: &Compared<'_>) -> Option<[Vec<CheckResult>; 2]> {
    let new = detect::installation(new.as_caller(), new.environment.setup().ok()?, &old.workload);
    let assumed = lost_version(old, &new).or(old.versions.written_for).or(new.versions.written_for);
    let before = simulate::run_at(old, assumed).ok()?.results;
    let mut after = simulate::run_at(&new, assumed).ok()?.results;
    after.extend(dropped_with_their_statements(&before, &after, &new)?);
    Some([before, after])
}

/// A version that only the old policy supports: the one that it was written for, or else the newest.
fn lost_version(old: &Installation<'_>, new: &Installation<'_>) -> Option<Version> {
    let written_for = old.versions.written_for.filter(|_| new.versions.is_open())?;
    let (first, last) = simulate::support(old, written_for).ok()?.range?;
    let kept = simulate::support(new, written_for).ok()?.range;
    let lost = old.versions.admissible.iter().copied().filter(|version| {
        (first..=last).contains(version) && new.versions.admissible.contains(version)
    });
    let lost =
        lost.filter(|version| kept.is_none_or(|(first, last)| !(first..=last).contains(version)));
    lost.max_by_key(|version| (*version == written_for, *version))
}

/// A setting may be read off the policy, so that removing a statement also removes the operation
/// that needs it. The old side's checks for such an operation are tried on the new side as they are.
fn dropped_with_their_statements(
    before: &[CheckResult],
    after: &[CheckResult],
    new: &Installation<'_>,
) -> Option<Vec<CheckResult>> {
    let version = |results: &[CheckResult]| results.first()?.workload.as_ref()?.version.clone();
    let is_stated = !new.subject.inventory.cluster.workloads.is_empty();
    if is_stated || version(before) != version(after) {
        return Some(Vec::new());
    }
    let stack = Stack::new(&new.subject, &new.setup, None).ok()?.over_many_resources();
    let kept = verdicts(after);
    let dropped = before.iter().filter(|result| !kept.contains_key(&operation(result)));
    let again = dropped.map(|result| CheckResult {
        workload: result.workload.clone(),
        ..CheckResult::of_subject(
            &stack,
            result.request.clone(),
            &NoBackground,
            &mut Default::default(),
        )
    });
    Some(again.collect())
}
