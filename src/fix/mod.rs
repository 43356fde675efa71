//! Causes and findings → verified edits.
//!
//! `plan` works on the policy model, `write` turns its changes into edits of the source, and
//! `verify` loads the edited text again and replays the run.

mod change;
mod disk;
mod edit;
mod plan;
mod round;
mod verify;
mod write;

use std::sync::Arc;

use crate::check::{Finding, Job, Report};
use crate::iam::eval::{self, Decision, Layers};
use crate::iam::policy::Policy;
use crate::input;
use crate::simulate::{self, CheckResult, Fix};
use crate::text::{Errors, Severity, SourceFile};
pub use disk::write_all;
pub use edit::Revision;
use edit::Workspace;
pub use verify::{Observed, Replay};

/// Each round fixes all that it sees, so more than a few mean that fixes undo one another.
const MOST_ROUNDS: usize = 8;

/// In a larger run of `check`, fixes are tried only on the files that they are for.
const MOST_FILES_REPLAYED: usize = 100;

/// What is to be fixed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aim {
    /// Every denied check of the run. Findings only must not get worse.
    Denies,
    /// The findings of `check`, its workloads' denies among them.
    Findings,
}

/// All the fixes for some inputs, made in memory.
pub struct Repair {
    pub fixes: Vec<Arc<Fix>>,
    pub revisions: Vec<Revision>,
    /// The checks that are still denied, with their advice or the fix to make by hand.
    pub remaining: Vec<CheckResult>,
    /// The last run.
    observed: Observed,
}

/// Fixes until nothing more can be fixed, since one fault may hide another.
pub fn repair(
    mut observed: Observed,
    aim: Aim,
    options: &input::Options,
    replay: Replay<'_>,
) -> Repair {
    let (mut workspace, mut fixes) = (Workspace::new(options), Vec::new());
    for _ in 0..MOST_ROUNDS {
        let wanted = round::denied(&observed, aim == Aim::Findings);
        let corrections = (aim == Aim::Findings)
            .then(|| round::of_corrections(&mut observed, &workspace, replay));
        let progress = corrections
            .flatten()
            .or_else(|| round::of_denies(&mut observed, &wanted, &workspace, replay));
        let Some(progress) = progress else { break };
        fixes.extend(progress.fixes);
        (workspace, observed) = (progress.workspace, progress.observed);
    }
    let remaining = round::denied(&observed, aim == Aim::Findings).into_iter();
    let remaining: Vec<_> =
        remaining.filter_map(|index| observed.results.get(index).cloned()).collect();
    let mut revisions = workspace.revisions;
    for fix in simulate::fixes_of(&remaining.iter().collect::<Vec<_>>()) {
        let Some(new) = fix.new_file.as_deref().and_then(Revision::creating) else { continue };
        if revisions.iter().all(|it| it.original.name() != new.original.name()) {
            revisions.push(new);
        }
        fixes.push(fix);
    }
    Repair { fixes, revisions, remaining, observed }
}

/// Gives each denied result its verified fixes or its advice. Costs nothing if none is denied.
pub fn suggest(
    mut observed: Observed,
    options: &input::Options,
    replay: Replay<'_>,
) -> Vec<CheckResult> {
    let wanted = round::denied(&observed, false);
    if !wanted.is_empty() {
        round::of_denies(&mut observed, &wanted, &Workspace::new(options), replay);
    }
    observed.results
}

/// Gives each finding its verified fixes or its advice. Costs nothing if none can have either.
pub fn suggest_for_findings(report: &mut Report, job: Job<'_>) {
    let files = files_to_fix(&report.findings);
    if files.is_empty() {
        return;
    }
    if report.files <= MOST_FILES_REPLAYED || !job.config.environments.is_empty() {
        return suggest_in(report, job);
    }
    let include: Vec<_> =
        files.iter().map(|file| globset::escape(&job.config.root.key(file))).collect();
    let job = Job { include: &include, ..job };
    let Ok(mut part) = job.run() else { return };
    suggest_in(&mut part, job);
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

fn suggest_in(report: &mut Report, job: Job<'_>) {
    let (options, replay) =
        (job.options, &|options: &input::Options| Observed::of_job(Job { options, ..job }));
    let mut observed = Observed::take_from(report);
    let (workspace, wanted) = (Workspace::new(options), round::denied(&observed, true));
    round::of_corrections(&mut observed, &workspace, replay);
    if !wanted.is_empty() {
        round::of_denies(&mut observed, &wanted, &workspace, replay);
    }
    let Observed { results, mut findings } = observed;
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

impl Repair {
    pub fn needs_attaching(&self) -> bool {
        self.fixes.iter().any(|fix| fix.needs_attaching)
    }

    pub fn unknown_checks(&self) -> usize {
        self.observed.results.iter().filter(|result| result.decision == Decision::Unknown).count()
    }

    /// The errors that are left, besides denied checks.
    pub fn other_errors(&self) -> usize {
        let others = self.observed.findings.iter().filter(|finding| finding.results.is_empty());
        others.filter(|finding| finding.severity == Severity::Error).count()
    }
}

impl Observed {
    /// The same requests again, with each policy of `old` replaced by the one at its place in `new`.
    pub fn again(results: &[CheckResult], old: &[Arc<Policy>], new: &[Arc<Policy>]) -> Self {
        let reloaded = |policy: &Arc<Policy>| {
            let same = old.iter().position(|it| Arc::ptr_eq(it, policy));
            let same = same.or_else(|| old.iter().position(|it| it.span() == policy.span()));
            Arc::clone(
                same.and_then(|at| new.get(at))
                    .filter(|_| old.len() == new.len())
                    .unwrap_or(policy),
            )
        };
        let results = results.iter().map(|result| {
            let mut layers = Layers::clone(&result.layers);
            let Layers { identity, resource, boundary, .. } = &mut layers;
            [identity, resource, boundary].into_iter().flatten().for_each(|it| *it = reloaded(it));
            let decision = eval::decide(&layers, &result.request);
            CheckResult { decision, layers: Arc::new(layers), ..result.clone() }
        });
        Self { results: results.collect(), findings: Vec::new() }
    }

    pub fn of_job(job: Job<'_>) -> Result<Self, Errors> {
        Ok(Self::take_from(&mut job.run()?))
    }

    pub fn take_from(report: &mut Report) -> Self {
        Self {
            results: std::mem::take(&mut report.results),
            findings: std::mem::take(&mut report.findings),
        }
    }
}

/// The policies that only limit, which no fix touches.
fn guardrails(layers: &Layers) -> impl Iterator<Item = &Arc<Policy>> {
    let single = [&layers.boundary, &layers.session, &layers.endpoint];
    single.into_iter().chain(&layers.scp).chain(&layers.rcp).flatten()
}
