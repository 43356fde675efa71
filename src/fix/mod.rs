//! Causes and findings → verified edits.
//!
//! `plan` works on the policy model, `write` turns its changes into edits of the source, and
//! `verify` loads the edited text again and replays the run.

mod bystanders;
mod change;
mod danger;
mod disk;
mod edit;
mod goal;
mod modules;
mod names;
mod plan;
mod round;
mod tighten;
mod values;
mod verify;
mod write;

use std::collections::HashSet;
use std::sync::Arc;

use crate::check::{self, Finding, Report};
use crate::iam::causes::Fault;
use crate::iam::eval::{Decision, Layers};
use crate::iam::policy::Policy;
use crate::input::inventory::Inventory;
use crate::project::{Inputs, Project};
use crate::simulate::{self, CheckResult, Fix};
use crate::text::{Errors, SourceFile, distinct};
use bystanders::{Bystanders, Reach};
pub use disk::write_all;
pub use edit::Revision;
use edit::Workspace;
pub use goal::Goal;
use modules::Upgrades;
pub use tighten::tighten;
use verify::Observed;

/// Each round fixes all that it sees, so more than a few mean that fixes undo one another.
const MOST_ROUNDS: usize = 8;

/// In a larger run of `check`, fixes are tried only on the files that they are for.
const MOST_FILES_REPLAYED: usize = 100;

/// All the fixes for some inputs, made in memory.
pub struct FixRun {
    pub fixes: Vec<Arc<Fix>>,
    pub revisions: Vec<Revision>,
    /// The checks that are still denied, with their advice or the fix to make by hand.
    pub remaining: Vec<CheckResult>,
    /// What was asked about, or changed, is not known to work.
    pub is_undecided: bool,
    /// Access was to be taken away, so no deny was mended.
    pub is_tightening: bool,
    /// It was for the findings of `check`, and not for one question.
    pub is_for_findings: bool,
    /// A guard is still open after tightening.
    pub is_left_open: bool,
    /// What tightening left alone, or could not know.
    pub notes: Vec<String>,
    /// The last run.
    observed: Observed,
}

/// Fixes until nothing more can be fixed, since one fault may hide another.
pub fn repair(project: &Project, goal: Goal<'_>) -> Result<FixRun, Errors> {
    let mut observed = goal.observe(project)?;
    Errors::check(check::bad_inputs(&observed.findings))?;
    let (options, replay) = (goal.options(project)?, &goal.replay(project));
    let is_for_findings = matches!(goal, Goal::Findings { .. });
    let (mut workspace, mut fixes) = (Workspace::new(options), Vec::new());
    let upgrades = if project.inputs.fetches() { Upgrades::Fetched } else { Upgrades::Cached };
    let others = Bystanders { project, reach: Reach::Repository };
    let run_of = |result: &CheckResult| {
        let workload = result.workload.as_ref().map(|check| check.name.clone());
        (workload, result.role.clone(), result.scope.clone())
    };
    let denied = round::denied(&observed, is_for_findings).into_iter();
    let broken: HashSet<_> = denied.map(|index| run_of(&observed.results[index])).collect();
    // A round mends one call to a module.
    for _ in 0..MOST_ROUNDS + observed.calls.len() {
        let wanted = round::denied(&observed, is_for_findings);
        let corrections =
            is_for_findings.then(|| round::of_corrections(&mut observed, &workspace, replay));
        let progress = corrections
            .flatten()
            .or_else(|| Some(values::mend(&observed, &wanted, &workspace, replay, others)?.0))
            .or_else(|| round::of_modules(&observed, &wanted, &workspace, replay, upgrades))
            .or_else(|| round::of_denies(&mut observed, &wanted, &workspace, replay, others));
        let Some(progress) = progress else { break };
        fixes.extend(progress.fixes);
        (workspace, observed) = (progress.workspace, progress.observed);
    }
    let remaining = round::denied(&observed, is_for_findings).into_iter();
    let remaining: Vec<_> =
        remaining.filter_map(|index| observed.results.get(index).cloned()).collect();
    let mut revisions = workspace.revisions;
    for fix in simulate::fixes_of(&remaining.iter().collect::<Vec<_>>()) {
        let creating = |file| Revision::creating(file, &options.files);
        let Some(new) = fix.new_file.as_deref().and_then(creating) else { continue };
        if revisions.iter().all(|it| it.original.name() != new.original.name()) {
            revisions.push(new);
        }
        fixes.push(fix);
    }
    // `check` runs workloads that nobody asked about, and only those that were broken count.
    let is_undecided = observed.results.iter().any(|result| {
        result.decision == Decision::Unknown
            && (!is_for_findings || broken.contains(&run_of(result)))
    });
    Ok(FixRun {
        fixes,
        revisions,
        remaining,
        is_undecided,
        is_tightening: false,
        is_for_findings,
        is_left_open: false,
        notes: Vec::new(),
        observed,
    })
}

/// Gives each denied result its verified fixes or its advice. Costs nothing if none is denied.
pub fn suggest(
    project: &Project,
    goal: Goal<'_>,
    results: Vec<CheckResult>,
) -> Result<Vec<CheckResult>, Errors> {
    let mut observed = Observed::new(project, results, Vec::new());
    let wanted = round::denied(&observed, false);
    if !wanted.is_empty() {
        observed.findings = goal::unmet_expectations(project)?;
        let workspace = Workspace::new(goal.options(project)?);
        round::suggest(&mut observed, &wanted, &workspace, &goal.replay(project), project);
    }
    Ok(observed.results)
}

/// The same for the checks that explain an error.
pub fn suggest_for_error(
    project: &Project,
    results: Vec<CheckResult>,
) -> Result<Vec<CheckResult>, Errors> {
    // A cause that is only likely, or that lies in a policy that was not given, has nothing to mend yet.
    let is_settled = |result: &CheckResult| {
        !result.remedy.is_settled && result.causes.iter().all(|cause| cause.fault != Fault::Unknown)
    };
    let asked: Vec<_> = results.iter().filter(|result| is_settled(result)).cloned().collect();
    let goal = Goal::Checks { results: &asked, of: project.environment()? };
    let mut mended = suggest(project, goal, asked.clone())?.into_iter();
    Ok(results
        .into_iter()
        .filter_map(|result| if is_settled(&result) { mended.next() } else { Some(result) })
        .collect())
}

/// Gives each finding its verified fixes or its advice. Costs nothing if none can have either.
pub fn suggest_for_findings(project: &Project, use_baseline: bool, report: &mut Report) {
    let (files, config) = (files_to_fix(&report.findings), &project.inputs.config);
    if files.is_empty() {
        return;
    }
    if report.files <= MOST_FILES_REPLAYED || !config.environments.is_empty() {
        return suggest_in(project, use_baseline, report);
    }
    // A downloaded module is reached only through all that leads to its call.
    let is_in_module = |inventory: &&Inventory| {
        let mut held = inventory.calls.iter().flat_map(|call| &call.files);
        held.any(|file| files.iter().any(|other| other.name() == file.name()))
    };
    let inventories = project.environments.iter().map(|environment| &environment.inventory);
    let callers = inventories.filter(is_in_module).flat_map(|inventory| &inventory.files);
    let own = files.iter().copied().chain(callers).filter(|file| !file.is_downloaded());
    let include = distinct(own.map(|file| globset::escape(&config.root.key(file))));
    let Ok(project) = Project::load(Inputs { include, ..project.inputs.clone() }) else { return };
    let Ok(mut part) = check::run(&project, use_baseline) else { return };
    suggest_in(&project, use_baseline, &mut part);
    for found in
        part.findings.into_iter().filter(|it| !it.fixes.is_empty() || !it.results.is_empty())
    {
        let is_same =
            |it: &&mut Finding| (it.span(), &it.message) == (found.span(), &found.message);
        if let Some(finding) = report.findings.iter_mut().find(is_same) {
            (finding.fixes, finding.helps) = (found.fixes, found.helps);
        }
    }
}

fn files_to_fix(findings: &[Finding]) -> Vec<&Arc<SourceFile>> {
    let findings: Vec<_> = findings.iter().filter(|finding| !finding.is_old).collect();
    let corrections = findings.iter().filter_map(|finding| finding.correction.as_ref());
    let corrected = corrections.filter(|it| it.editable.is_some()).map(|it| it.span.file());
    let denied = findings.iter().flat_map(|it| &it.results).filter(|it| it.decision.is_deny());
    let held =
        denied.flat_map(|result| result.layers.policies()).map(|policy| policy.span().file());
    let mut files: Vec<_> = corrected.chain(held).collect();
    files.sort_by_key(|file| file.name());
    files.dedup_by_key(|file| file.name().to_owned());
    files
}

fn suggest_in(project: &Project, use_baseline: bool, report: &mut Report) {
    let (options, replay) =
        (&project.inputs.options, &Goal::Findings { use_baseline }.replay(project));
    let mut observed = Observed::take_from(project, report);
    let (workspace, wanted) = (Workspace::new(options), round::denied(&observed, true));
    round::of_corrections(&mut observed, &workspace, replay);
    round::suggest(&mut observed, &wanted, &workspace, replay, project);
    let Observed { results, mut findings, .. } = observed;
    let denied: Vec<_> = wanted.iter().filter_map(|&index| results.get(index)).collect();
    findings.iter_mut().for_each(|finding| take_remedies(finding, &denied));
    (report.results, report.findings) = (results, findings);
}

fn take_remedies(finding: &mut Finding, denied: &[&CheckResult]) {
    for result in &mut finding.results {
        if let Some(planned) = denied.iter().find(|it| round::is_same(it, result)) {
            result.remedy.clone_from(&planned.remedy);
        }
    }
    let results: Vec<_> = finding.results.iter().collect();
    if !results.is_empty() && !finding.undecided {
        finding.fixes = simulate::fixes_of(&results);
        finding.helps = simulate::helps(&results);
    }
}

impl FixRun {
    pub fn needs_attaching(&self) -> bool {
        self.fixes.iter().any(|fix| fix.needs_attaching)
    }

    pub fn unknown_checks(&self) -> usize {
        self.observed.results.iter().filter(|result| result.decision == Decision::Unknown).count()
    }

    /// The errors on what holds IAM and was not read, where nothing could be fixed.
    pub fn unread(&self) -> Vec<&Finding> {
        self.observed.errors().filter(|finding| finding.unread.is_some()).collect()
    }

    /// The errors that are left, besides those and denied checks.
    pub fn other_errors(&self) -> usize {
        let others = self.observed.errors().filter(|finding| finding.unread.is_none());
        others.filter(|finding| finding.results.is_empty()).count()
    }
}

/// The policies that only limit, which no fix touches.
fn guardrails(layers: &Layers) -> impl Iterator<Item = &Arc<Policy>> {
    let single = [&layers.boundary, &layers.session, &layers.endpoint];
    single.into_iter().chain(&layers.scp).chain(&layers.rcp).flatten()
}
