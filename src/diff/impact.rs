//! What a change does to the workloads that run under the policies.

use std::collections::HashSet;
use std::sync::Arc;

use super::Change;
use super::pairing::Pair;
use super::side::Side;
use super::subject::Subject;
use crate::iam::causes::NoBackground;
use crate::iam::sets::Direction;
use crate::project;
use crate::project::Stack;
use crate::simulate::{self, CheckResult, Verdict};
use crate::workload::{self, Selection, Workload};

#[derive(Default)]
pub struct Impact {
    /// The new side's denied and unknown checks, in operations that did better before.
    pub broken: Vec<CheckResult>,
    /// A check of each operation that was denied, and is now wholly allowed.
    pub mended: Vec<CheckResult>,
}

/// A workload's operation, for one node class.
fn operation(result: &CheckResult) -> Option<(&str, &str, Option<&str>)> {
    let check = result.workload.as_ref()?;
    Some((&check.name, &check.operation, check.variant.as_deref()))
}

/// The worst answer in the operation that `like` belongs to. `None` if that was not run.
fn verdict(results: &[CheckResult], like: &CheckResult) -> Option<Verdict> {
    let same = results.iter().filter(|result| operation(result) == operation(like));
    same.map(|result| Verdict::from(result.decision)).max()
}

impl Impact {
    /// Adds the workloads that the configuration names.
    pub fn add_configured(&mut self, old: &Side, new: &Side) {
        for part in &new.parts {
            let before = old.parts.iter().find(|other| other.environment == part.environment);
            self.add(before.map_or(&[], |before| &before.configured), &part.configured);
        }
    }

    /// Adds the workloads whose role or policies the old subject recognisably is.
    pub fn add_recognised(&mut self, pair: Pair<'_, '_>, changes: &[Change]) {
        let [Some(old), Some(new)] = pair else { return };
        if !may_matter(old, changes) {
            return;
        }
        for workload in workload::built_ins() {
            let mut configured = new.part.configured.iter().flat_map(|result| &result.workload);
            if !configured.any(|check| check.name == workload.name)
                && let Some([before, after]) = run_both(old, new, &workload)
            {
                self.add(&before, &after);
            }
        }
    }

    fn add(&mut self, before: &[CheckResult], after: &[CheckResult]) {
        let mut mended = HashSet::new();
        for result in after {
            let (was, is) = (verdict(before, result), Verdict::from(result.decision));
            // An operation that is new with this version counts only if it is surely denied.
            if is > was.unwrap_or(Verdict::Unknown) && Some(is) == verdict(after, result) {
                self.broken.push(result.clone());
            } else if (was, verdict(after, result)) == (Some(Verdict::Deny), Some(Verdict::Allow))
                && mended.insert(operation(result))
            {
                self.mended.push(result.clone());
            }
        }
    }
}

/// Reading the workloads takes longer than most comparisons, so it waits for a reason.
fn may_matter(old: &Subject<'_>, changes: &[Change]) -> bool {
    let cluster = &old.part.inventory.cluster;
    let is_deployed = !(cluster.workloads.is_empty()
        && cluster.pod_identities.is_empty()
        && cluster.service_accounts.is_empty());
    let launches = || {
        old.policies
            .iter()
            .any(|named| named.policy.statements_for("ec2:createfleet").next().is_some())
    };
    is_deployed
        || changes.iter().any(|change| change.direction == Direction::Lost)
        || (!changes.is_empty() && launches())
}

/// Where no version is installed, both sides run the one that the old policy was written for.
fn run_both(
    old: &Subject<'_>,
    new: &Subject<'_>,
    workload: &Arc<Workload>,
) -> Option<[Vec<CheckResult>; 2]> {
    let recognised = project::recognised(&old.part.inventory, workload);
    recognised.iter().find(|found| old.is(found))?;
    let written_for =
        workload.newest_feature(&old.documents()).or(workload.minors().first().copied());
    let run = |subject: &Subject<'_>| {
        let facts = subject.part.inventory.cluster.workloads.iter();
        let mut installed =
            facts.filter(|it| it.workload == workload.name).filter_map(|it| it.version.as_ref());
        let is_pinned =
            installed.any(|text| workload.release(&text.value, &mut Vec::new()).is_ok());
        let versions = written_for.filter(|_| !is_pinned).into_iter().collect();
        let selection = Selection { workload: Arc::clone(workload), versions, notes: Vec::new() };
        Some(
            simulate::run_workload(&subject.as_caller(), &subject.part.setup, &selection)
                .ok()?
                .results,
        )
    };
    let (before, mut after) = (run(old)?, run(new)?);
    after.extend(dropped_with_their_statements(&before, &after, new)?);
    Some([before, after])
}

/// A setting may be read off the policy, so that removing a statement also removes the operation
/// that needs it. The old side's checks for such an operation are tried on the new side as they are.
fn dropped_with_their_statements(
    before: &[CheckResult],
    after: &[CheckResult],
    new: &Subject<'_>,
) -> Option<Vec<CheckResult>> {
    let version = |results: &[CheckResult]| results.first()?.workload.as_ref()?.version.clone();
    let is_stated = !new.part.inventory.cluster.workloads.is_empty();
    if is_stated || version(before) != version(after) {
        return Some(Vec::new());
    }
    let caller = new.as_caller();
    let stack = Stack::new(&caller, &new.part.setup, None).ok()?.over_many_resources();
    let dropped = before.iter().filter(|result| verdict(after, result).is_none());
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
