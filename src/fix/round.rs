//! One round of finding fixes and proving them.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use super::bystanders::{Bystanders, Reach};
use super::edit::Workspace;
use super::modules::{self, Cure, Upgrades};
use super::plan::{self, CheckFixes, EditGroup, Plan};
use super::verify::{Comparison, Observed, Progress, Replay, Trial, sift};
use super::write::Writers;
use super::{danger, values};
use crate::check::Finding;
use crate::iam::eval::Decision;
use crate::project::Project;
use crate::simulate::{CheckResult, Fix};
use crate::text::{distinct, words};

/// How often other fixes are looked for, in place of some that failed.
const MOST_ATTEMPTS: usize = 3;

const MOST_NAMED: usize = 3;

/// Makes the first fix that is found at a call to a downloaded module.
pub fn of_modules(
    before: &Observed,
    wanted: &[usize],
    workspace: &Workspace,
    replay: Replay<'_>,
    upgrades: Upgrades,
) -> Option<Progress> {
    let Cure { fix, workspace, observed, .. } =
        modules::cures(before, wanted, workspace, replay, upgrades).next()?;
    Some(Progress { fixes: vec![Arc::new(fix)], workspace, observed })
}

/// Gives each of the `wanted` results its verified fixes or its advice, and makes none of them.
pub fn suggest(
    before: &mut Observed,
    wanted: &[usize],
    workspace: &Workspace,
    replay: Replay<'_>,
    project: &Project,
) {
    let others = Bystanders { project, reach: Reach::Inputs };
    let mended = values::mend(before, wanted, workspace, replay, others);
    let mended = mended.and_then(|(mut progress, cured)| Some((progress.fixes.pop()?, cured)));
    let cures = modules::cures(before, wanted, workspace, replay, Upgrades::None);
    let cures = cures.map(|cure| (Arc::new(cure.fix), cure.cured));
    let cures: Vec<_> = mended.into_iter().chain(cures).collect();
    let mut rest = Vec::new();
    for &index in wanted {
        match cures.iter().find(|(_, cured)| cured.contains(&index)) {
            Some((fix, _)) => before.results[index].remedy.fixes = vec![Arc::clone(fix)],
            None => rest.push(index),
        }
    }
    if !rest.is_empty() {
        of_denies(before, &rest, workspace, replay, others);
    }
}

/// Gives each of the `wanted` results its verified fixes or its advice.
pub fn of_denies(
    before: &mut Observed,
    wanted: &[usize],
    workspace: &Workspace,
    replay: Replay<'_>,
    others: Bystanders<'_>,
) -> Option<Progress> {
    let (mut frozen, is_unwelcome) = (Vec::new(), Cell::new(false));
    let gainers = RefCell::new(Vec::new());
    for attempts_left in (0..MOST_ATTEMPTS).rev() {
        let plan = plan::plan(&before.results, &before.names, wanted, &frozen, &workspace.options);
        let asked: Vec<_> = wanted.iter().filter_map(|&it| before.results.get(it)).collect();
        let spares_others = |trial: &Trial<'_>| {
            let found = others.who_gain(&asked, workspace, &trial.workspace);
            gainers.borrow_mut().extend(found.iter().flatten().cloned());
            found.is_ok_and(|found| found.is_empty())
        };
        let trial = sift(&plan.proposals, workspace, replay, &|trial| {
            let comparison = Comparison::new(before, &trial.observed);
            is_unwelcome.set(is_unwelcome.get() || comparison.breaks_an_expectation());
            comparison.did_no_harm() && comparison.bears_out(&plan, trial) && spares_others(trial)
        });
        let is_kept = |it: &EditGroup| {
            trial.iter().flat_map(|it| &it.proposals).any(|kept| std::ptr::eq(*kept, it))
        };
        let failed: Vec<_> = plan.proposals.iter().filter(|it| !is_kept(it)).collect();
        if failed.is_empty() || attempts_left == 0 {
            record(before, &plan, trial.as_ref(), is_unwelcome.get());
            name_gainers(before, wanted, gainers.take());
            return trial.map(Progress::from);
        }
        frozen.extend(failed.iter().map(|proposal| proposal.target.clone()));
    }
    None
}

/// Says why the checks that got no edit got none, where others would have gained by one.
fn name_gainers(before: &mut Observed, wanted: &[usize], gainers: Vec<String>) {
    if gainers.is_empty() {
        return;
    }
    let named = words::at_most(distinct(gainers), MOST_NAMED, "others");
    let advice = format!(
        "the policy's text is shared, so editing it would also give access to {}; change the \
         value that this role's caller passes, or give the role a policy of its own",
        words::join(named, "and")
    );
    for &index in wanted {
        let Some(CheckResult { remedy, .. }) = before.results.get_mut(index) else { continue };
        if remedy.fixes.iter().all(|fix| fix.edits.is_empty()) {
            remedy.advice.push(advice.clone());
        }
    }
}

/// `is_unwelcome` says that some edit broke an expectation, as the same change by hand would.
fn record(before: &mut Observed, plan: &Plan, trial: Option<&Trial<'_>>, is_unwelcome: bool) {
    let comparison = trial.map(|trial| Comparison::new(before, &trial.observed));
    let later = |cure: &CheckFixes| Some(comparison.as_ref()?.later(cure.index)?.decision);
    let decisions: Vec<_> = plan.cures.iter().map(later).collect();
    for (index, advice) in &plan.advice {
        let Some(CheckResult { remedy, .. }) = before.results.get_mut(*index) else { continue };
        remedy.advice.push(advice.clone());
        remedy.is_settled = plan.settled.contains(index);
    }
    for (cure, later) in plan.cures.iter().zip(decisions) {
        let Some(CheckResult { remedy, .. }) = before.results.get_mut(cure.index) else { continue };
        let is_by_hand = cure.fixes.iter().any(|fix| fix.edits.is_empty());
        let is_made =
            |fix: &Arc<Fix>| fix.edits.is_empty() || trial.is_some_and(|it| it.holds(fix));
        let passes =
            if is_by_hand { cure.is_promised } else { later.is_some_and(|it| !it.is_deny()) };
        if is_by_hand && is_unwelcome {
            remedy
                .advice
                .push("allowing this would break an expectation in `iamcheck.toml`".to_owned());
            remedy.is_settled = true;
        } else if passes && cure.fixes.iter().all(is_made) {
            remedy.fixes.clone_from(&cure.fixes);
            let open =
                "with the fix this is no longer denied, but it turns on a value that is not known";
            remedy.advice =
                (later == Some(Decision::Unknown)).then(|| open.to_owned()).into_iter().collect();
        }
    }
}

/// Gives each finding that has one obvious correction its verified fix.
pub fn of_corrections(
    before: &mut Observed,
    workspace: &Workspace,
    replay: Replay<'_>,
) -> Option<Progress> {
    let writers = Writers::new(&workspace.options, &before.names, &before.results);
    let mut proposals: Vec<_> =
        before.findings.iter().filter_map(|it| correction(it, &writers)).collect();
    // Two corrections of one string take a round each.
    proposals.dedup_by(|one, other| one.target == other.target);
    let trial = sift(&proposals, workspace, replay, &|trial| {
        let fixed = |observed: &Observed, proposal: &EditGroup| {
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

fn correction(finding: &Finding, writers: &Writers<'_>) -> Option<EditGroup> {
    let correction = finding.correction.as_ref()?;
    let (policy, position) = correction.editable.as_ref()?;
    let statement = policy.statements.get(*position)?;
    let edits = writers.correction(policy, statement, correction)?;
    let fix = Fix {
        statement: finding.sid.as_ref().map(|sid| format!("`{sid}`")),
        change: format!("change `{}` to `{}`", correction.old, correction.new),
        place: Some(correction.span.clone()),
        edits: edits.clone(),
        notes: Vec::from_iter(danger::of_correction(statement, &correction.old, &correction.new)),
        ..Fix::default()
    };
    Some(EditGroup { target: correction.span.clone(), edits, fixes: vec![Arc::new(fix)] })
}

fn is_for(finding: &Finding, proposal: &EditGroup) -> bool {
    finding
        .correction
        .as_ref()
        .is_some_and(|it| it.span == proposal.target && it.editable.is_some())
}

/// How many of `findings` say the same, in the same file, as the one that `proposal` is for.
fn alike(findings: &[Finding], original: &[Finding], proposal: &EditGroup) -> usize {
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
    let results = observed
        .results
        .iter()
        .enumerate()
        .filter(|(_, it)| it.decision.is_deny() && !it.remedy.is_expected);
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
