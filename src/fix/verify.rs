//! Loads the edited inputs again, and keeps only the edits that do what they were made for.

use std::collections::HashMap;
use std::sync::Arc;

use super::edit::Workspace;
use super::names::Names;
use super::plan::{CheckFixes, EditGroup, Plan, is_let_through};
use crate::check::rules::unmet_expectation;
use crate::check::{Finding, Group, Report};
use crate::iam::eval::{Decision, Layers};
use crate::iam::policy::Effect;
use crate::input::{self, inventory::ModuleCall};
use crate::project::Project;
use crate::simulate::{CheckResult, Fix};
use crate::text::{Errors, Severity};

/// How many more times the inputs are loaded to find which edits are at fault.
const MOST_REPLAYS: usize = 12;

/// What one run over the inputs found.
#[derive(Default)]
pub struct Observed {
    /// Every check, allowed ones too.
    pub results: Vec<CheckResult>,
    pub findings: Vec<Finding>,
    pub calls: Vec<Arc<ModuleCall>>,
    pub names: Names,
}

impl Observed {
    pub fn new(project: &Project, results: Vec<CheckResult>, findings: Vec<Finding>) -> Self {
        let calls =
            project.environments.iter().flat_map(|environment| &environment.inventory.calls);
        Self { results, findings, calls: calls.cloned().collect(), names: Names::of(project) }
    }

    pub fn errors(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.severity == Severity::Error)
    }

    pub fn take_from(project: &Project, report: &mut Report) -> Self {
        Self::new(
            project,
            std::mem::take(&mut report.results),
            std::mem::take(&mut report.findings),
        )
    }
}

/// Runs the same question again, on the files that the options give.
pub type Replay<'a> = &'a dyn Fn(&input::Options) -> Result<Observed, Errors>;

/// Some proposals, the inputs with them, and what a run then found.
pub struct Trial<'a> {
    pub proposals: Vec<&'a EditGroup>,
    pub workspace: Workspace,
    pub observed: Observed,
}

/// The inputs with a round's fixes made, and what a run then finds.
pub struct Progress {
    pub fixes: Vec<Arc<Fix>>,
    pub workspace: Workspace,
    pub observed: Observed,
}

impl From<Trial<'_>> for Progress {
    fn from(Trial { proposals, workspace, observed }: Trial<'_>) -> Self {
        let fixes = proposals.iter().flat_map(|it| &it.fixes).cloned().collect();
        Self { fixes, workspace, observed }
    }
}

/// The most of `proposals` that `holds` accepts together, found by halving. `None` if there is none.
pub fn sift<'a>(
    proposals: &'a [EditGroup],
    workspace: &Workspace,
    replay: Replay<'_>,
    holds: &dyn Fn(&Trial<'a>) -> bool,
) -> Option<Trial<'a>> {
    let (mut waiting, mut best) = (vec![proposals], None::<Trial<'a>>);
    for _ in 0..=MOST_REPLAYS {
        let Some(more) = waiting.pop().filter(|more| !more.is_empty()) else { break };
        let kept = best.iter().flat_map(|trial| trial.proposals.iter().copied());
        let proposals: Vec<_> = kept.chain(more).collect();
        let trial =
            workspace.with(proposals.iter().flat_map(|it| &it.edits)).and_then(|workspace| {
                Some(Trial { observed: replay(&workspace.options).ok()?, proposals, workspace })
            });
        match trial.filter(holds) {
            Some(trial) => best = Some(trial),
            None if more.len() > 1 => {
                let (first, second) = more.split_at(more.len() / 2);
                waiting.extend([second, first]);
            }
            None => {}
        }
    }
    best
}

/// One run set against the next.
pub struct Comparison<'a> {
    before: &'a Observed,
    after: &'a Observed,
    /// For each earlier result, the later one of the same check.
    partners: Vec<Option<&'a CheckResult>>,
}

impl<'a> Comparison<'a> {
    pub fn new(before: &'a Observed, after: &'a Observed) -> Self {
        // A version that is guessed from the policy may change with it, so it is not in the key.
        let key = |it: &'a CheckResult| {
            // Without a role, the file tells subjects apart. A module's has its version in its name.
            let file = it.layers.identity.first().map(|policy| policy.span().file());
            let file =
                file.filter(|file| it.role.is_none() && !file.is_downloaded()).map(|x| x.name());
            (&it.scope, &it.role, &it.name, file, it.workload.as_ref().map(|check| &check.variant))
        };
        let mut later = HashMap::<_, Vec<_>>::new();
        after
            .results
            .iter()
            .rev()
            .for_each(|result| later.entry(key(result)).or_default().push(result));
        let partners = before.results.iter().map(|result| later.get_mut(&key(result))?.pop());
        Self { before, after, partners: partners.collect() }
    }

    pub fn later(&self, index: usize) -> Option<&'a CheckResult> {
        *self.partners.get(index)?
    }

    pub fn passes(&self, cure: &CheckFixes) -> bool {
        self.later(cure.index).is_some_and(|result| !result.decision.is_deny())
    }

    /// Whether nothing allowed was lost, no guardrail changed and no error or unmet expectation came.
    pub fn did_no_harm(&self) -> bool {
        let pairs = self.before.results.iter().zip(&self.partners);
        let pairs: Vec<_> = pairs.filter_map(|(before, after)| Some((before, (*after)?))).collect();
        let is_lost = |(before, after): &(&CheckResult, &CheckResult)| match before.decision {
            Decision::Allow => after.decision != Decision::Allow,
            Decision::Unknown => after.decision.is_deny(),
            _ => false,
        };
        let mut layers: Vec<_> =
            pairs.iter().map(|(before, after)| (&before.layers, &after.layers)).collect();
        layers.dedup_by_key(|(before, _)| Arc::as_ptr(before));
        let (old, new) = (errors(self.before), errors(self.after));
        !pairs.iter().any(is_lost)
            && layers.iter().all(|(before, after)| limits(before) == limits(after))
            && new.iter().all(|(rule, count)| old.get(rule).is_some_and(|old| old >= count))
    }

    pub fn breaks_an_expectation(&self) -> bool {
        let unmet = |observed| errors(observed).get(unmet_expectation::RULE.id).copied();
        unmet(self.after) > unmet(self.before)
    }

    /// Whether the checks whose fixes are all in `trial` pass, and the probes are still denied.
    pub fn bears_out(&self, plan: &Plan, trial: &Trial<'_>) -> bool {
        let mut due = plan
            .cures
            .iter()
            .filter(|cure| cure.is_promised && cure.fixes.iter().all(|fix| trial.holds(fix)));
        let mut probes =
            plan.probes.iter().filter_map(|(index, probe)| Some((self.later(*index)?, probe)));
        due.all(|cure| self.passes(cure))
            && probes.all(|(it, probe)| !is_let_through(probe, &it.layers))
    }
}

impl Trial<'_> {
    pub fn holds(&self, fix: &Arc<Fix>) -> bool {
        self.proposals.iter().flat_map(|proposal| &proposal.fixes).any(|it| Arc::ptr_eq(it, fix))
    }
}

/// Every Deny and guardrail, which an edit of a shared value or a YAML anchor could reach.
fn limits(layers: &Layers) -> Vec<serde_json::Value> {
    let granting = layers.identity.iter().chain(&layers.resource);
    let statements = granting.flat_map(|policy| &policy.statements);
    let denies =
        statements.filter(|it| it.effect != Some(Effect::Allow)).map(super::change::to_json);
    super::guardrails(layers).map(|policy| policy.tree.to_json()).chain(denies).collect()
}

/// How many errors each rule has. A workload's denies are compared check by check instead.
fn errors(observed: &Observed) -> HashMap<&'static str, usize> {
    let mut counts = HashMap::new();
    for Finding { rule, severity, .. } in &observed.findings {
        let is_error = *severity == Severity::Error && rule.group != Group::Workloads;
        if is_error || rule.id == unmet_expectation::RULE.id {
            *counts.entry(rule.id).or_default() += 1;
        }
    }
    counts
}
