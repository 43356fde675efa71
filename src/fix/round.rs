//! One round of finding fixes and proving them.

use std::sync::Arc;

use super::edit::Workspace;
use super::plan::{self, Proposal};
use super::verify::{Comparison, Observed, Replay, Trial, sift};
use super::write::Writers;
use crate::analysis::{CheckResult, Fix};
use crate::eval::Decision;
use crate::lint::Finding;

/// How often other fixes are looked for, in place of some that failed.
const MOST_ATTEMPTS: usize = 3;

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

/// Gives each of the `wanted` results its verified fixes or its advice.
pub fn of_denies(
    before: &mut Observed,
    wanted: &[usize],
    workspace: &Workspace,
    replay: Replay<'_>,
) -> Option<Progress> {
    let mut frozen = Vec::new();
    for attempts_left in (0..MOST_ATTEMPTS).rev() {
        let plan = plan::plan(&before.results, wanted, &frozen, &workspace.options);
        let trial = sift(&plan.proposals, workspace, replay, &|trial| {
            let comparison = Comparison::new(before, &trial.observed);
            comparison.did_no_harm() && comparison.bears_out(&plan, trial)
        });
        let kept = trial.as_ref().map_or(&[][..], |trial| &trial.proposals);
        if kept.len() < plan.proposals.len() && attempts_left > 0 {
            let failed = plan
                .proposals
                .iter()
                .filter(|it| !kept.iter().any(|kept| std::ptr::eq(*kept, *it)));
            frozen.extend(failed.map(|proposal| proposal.target.clone()));
            continue;
        }
        let comparison = trial.as_ref().map(|trial| Comparison::new(before, &trial.observed));
        let is_made =
            |fix: &Arc<Fix>| kept.iter().flat_map(|it| &it.fixes).any(|it| Arc::ptr_eq(it, fix));
        let proved = plan.cures.iter().filter_map(|cure| {
            let is_by_hand = cure.fixes.iter().any(|fix| fix.edits.is_empty());
            let later =
                comparison.as_ref().and_then(|it| it.later(cure.index)).map(|it| it.decision);
            let passes = if is_by_hand { cure.is_promised } else { !later?.is_deny() };
            let all_made = cure.fixes.iter().all(|fix| fix.edits.is_empty() || is_made(fix));
            (passes && all_made).then_some((cure, later == Some(Decision::Unknown)))
        });
        let proved: Vec<_> = proved.collect();
        for (index, advice) in &plan.advice {
            let remedy = &mut before.results.get_mut(*index)?.remedy;
            remedy.advice.push(advice.clone());
            remedy.is_settled = plan.settled.contains(index);
        }
        for (cure, is_unknown) in proved {
            let remedy = &mut before.results.get_mut(cure.index)?.remedy;
            remedy.fixes.clone_from(&cure.fixes);
            remedy.advice.clear();
            if is_unknown {
                remedy.advice.push("with the fix this is no longer denied, but it turns on a value that is not known".to_owned());
            }
        }
        return trial.map(Progress::from);
    }
    None
}

/// Gives each finding that has one obvious correction its verified fix.
pub fn of_corrections(
    before: &mut Observed,
    workspace: &Workspace,
    replay: Replay<'_>,
) -> Option<Progress> {
    let writers = Writers::new(&workspace.options);
    let mut proposals: Vec<_> =
        before.findings.iter().filter_map(|it| correction(it, &writers)).collect();
    // Two corrections of one string take a round each.
    proposals.dedup_by(|one, other| one.target == other.target);
    let trial = sift(&proposals, workspace, replay, &|trial| {
        let fixed = |observed: &Observed, proposal: &Proposal| {
            alike(&observed.findings, &before.findings, proposal)
        };
        Comparison::new(before, &trial.observed).did_no_harm()
            && trial.proposals.iter().all(|it| fixed(&trial.observed, it) < fixed(before, it))
    })?;
    for proposal in &trial.proposals {
        if let Some(finding) = before.findings.iter_mut().find(|it| is_for(it, proposal)) {
            finding.fixes.clone_from(&proposal.fixes);
        }
    }
    Some(trial.into())
}

fn correction(finding: &Finding, writers: &Writers<'_>) -> Option<Proposal> {
    let correction = finding.correction.as_ref()?;
    let (policy, position) = correction.editable.as_ref()?;
    let edits = writers.correction(policy, policy.statements.get(*position)?, correction)?;
    let fix = Fix {
        statement: finding.sid.as_ref().map(|sid| format!("`{sid}`")),
        change: format!("change `{}` to `{}`", correction.old, correction.new),
        place: Some(correction.span.clone()),
        edits: edits.clone(),
        ..Fix::default()
    };
    Some(Proposal { target: correction.span.clone(), edits, fixes: vec![Arc::new(fix)] })
}

fn is_for(finding: &Finding, proposal: &Proposal) -> bool {
    finding
        .correction
        .as_ref()
        .is_some_and(|it| it.span == proposal.target && it.editable.is_some())
}

/// How many of `findings` say the same, in the same file, as the one that `proposal` is for.
fn alike(findings: &[Finding], original: &[Finding], proposal: &Proposal) -> usize {
    let Some(model) = original.iter().find(|it| is_for(it, proposal)) else { return 0 };
    let in_file = |it: &Finding| it.span().is_some_and(|span| span.same_file(&proposal.target));
    findings
        .iter()
        .filter(|it| it.rule.id == model.rule.id && it.message == model.message && in_file(it))
        .count()
}

/// The positions of the denied results: all, or with `reported` only those that a finding holds.
pub fn denied(observed: &Observed, reported: bool) -> Vec<usize> {
    let held: Vec<_> = observed.findings.iter().flat_map(|finding| &finding.results).collect();
    let results = observed.results.iter().enumerate().filter(|(_, it)| it.decision.is_deny() && !it.remedy.is_expected);
    results
        .filter(|(_, it)| !reported || held.iter().any(|other| is_same(it, other)))
        .map(|it| it.0)
        .collect()
}

/// Whether one is a copy of the other.
pub fn is_same(one: &CheckResult, other: &CheckResult) -> bool {
    Arc::ptr_eq(&one.layers, &other.layers)
        && one.name == other.name
        && one.request.resource == other.request.resource
        && one.request.context == other.request.context
}
