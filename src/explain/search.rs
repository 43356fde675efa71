//! Looks for the checks that account for one message, as one caller.

use super::candidates::{self, Assignment, Candidate, Candidates};
use super::evidence::{self, Fit};
use super::workload::{self, Release};
use super::{Program, matching};
use crate::iam::causes::Background;
use crate::iam::eval::Layer;
use crate::input::errors::Denial;
use crate::project::{Installation, Setup, Stack, Subject};
use crate::simulate::run::Runner;
use crate::simulate::{CheckResult, Simulation, Verdict, call};
use crate::text::{Error, Errors, Flag, Remarks, distinct, words};
use crate::workload::{Check, Place, built_ins};

pub struct Search<'a> {
    pub denial: &'a Denial,
    pub subject: &'a Subject<'a>,
    pub setup: &'a Setup,
    pub place: &'a Place,
}

/// The checks that a message can be about under one version and setting, decided.
pub struct Attempt {
    pub fit: Fit,
    pub simulation: Simulation,
}

/// What any of the workloads knows about a key, for a caller that may be none of them.
struct AnyProgram;

impl Background for AnyProgram {
    fn successor(&self, key: &str) -> Option<String> {
        let all = built_ins();
        all.iter()
            .flat_map(|workload| workload.changes_about(key))
            .find_map(|change| change.replaced_by.clone())
    }
}

impl Attempt {
    fn accounts(&self) -> bool {
        self.fit <= Fit::Likely
    }

    /// Lower is better. A guess that leads to some other deny is worth no more than one that leads to none.
    fn rank(&self) -> Fit {
        self.fit.min(Fit::Otherwise)
    }

    fn faults(&self) -> usize {
        self.simulation.results.iter().map(|result| result.main_causes().count()).max().unwrap_or(0)
    }
}

impl Search<'_> {
    /// The checks behind the message, whichever program made the call.
    pub fn as_call(&self, checks: Vec<Check>) -> Result<Attempt, Errors> {
        let mut stack = Stack::new(self.subject, self.setup, Some(&self.place.account))?;
        if self.denial.resource.is_none() && self.denial.phrase.is_some() {
            stack = stack.over_many_resources();
        }
        let mut remarks = stack.remarks.clone();
        let results =
            checks.into_iter().map(|check| self.judge(&stack, check, &mut remarks)).collect();
        Ok(self.attempt(Simulation { results, remarks }))
    }

    pub fn judge(&self, stack: &Stack<'_>, mut check: Check, remarks: &mut Remarks) -> CheckResult {
        let unstated = check.request.context.unstated;
        call::state_principal_tags(self.subject, &mut check.request.context);
        check.request.context.unstated = unstated;
        let result = CheckResult::of_subject(stack, check.request, &AnyProgram, remarks);
        CheckResult { name: check.name, why: check.why, ..result }
    }

    fn attempt(&self, simulation: Simulation) -> Attempt {
        let fits = simulation.results.iter().map(|result| evidence::fit(result, self.denial));
        Attempt { fit: fits.min().unwrap_or(Fit::None), simulation }
    }

    /// `None` if the workload makes no such check.
    pub fn as_workload(
        &self,
        program: &Program,
        simulation: &mut Simulation,
    ) -> Result<Option<Attempt>, Errors> {
        let installation =
            &Installation::new(self.subject.clone(), self.setup.clone(), &program.selection);
        let candidates = Candidates { installation, session: installation.own_session()? };
        let (releases, is_known) = workload::releases(installation, self.denial);
        let mut best = self.best_attempt(&candidates, &releases)?;
        if best.is_none() && !is_known {
            best = self.best_attempt(&candidates, &self.older_release(&candidates)?)?;
        }
        let name = &candidates.session.workload.name;
        match &best {
            Some(_) if !program.named => simulation.remarks.assume(Flag::Workload.overrides(format!("the error is taken to come from `{name}`"))),
            None if program.named => simulation.remarks.note(format!(
                "`{name}` is not known to make this check in this version, so the request's tags are not known"
            )),
            _ => {}
        }
        if let Some(attempt) = &mut best {
            candidates.disclose(&mut simulation.remarks);
            // A message that names its caller shows which role the pod got.
            if !attempt.accounts() && self.denial.caller().is_none() {
                let version = releases.first().and_then(|release| release.version);
                attempt
                    .simulation
                    .results
                    .extend(Runner(&candidates.session).problems(installation, version));
            }
        }
        Ok(best)
    }

    /// The newest release that still made the check.
    fn older_release(&self, candidates: &Candidates<'_>) -> Result<Vec<Release>, Error> {
        for version in candidates.session.workload.minors().into_iter().rev() {
            let all = candidates.all(Some(version), None)?;
            if all.iter().any(|candidate| matching::fits(&candidate.check, self.denial)) {
                let why = "the newest that makes this check";
                return Ok(vec![Release::assumed(candidates.session.workload, version, why)]);
            }
        }
        Ok(Vec::new())
    }

    /// The default settings come first: another is blamed only if they cannot account for the deny.
    /// Of two versions, the one that needs fewer faults to account for it is the likelier.
    fn best_attempt(
        &self,
        candidates: &Candidates<'_>,
        releases: &[Release],
    ) -> Result<Option<Attempt>, Error> {
        let mut by_default = Vec::new();
        for release in releases {
            by_default.extend(self.try_release(candidates, release, None)?);
        }
        let allowing =
            by_default.iter().find(|attempt| attempt.simulation.verdict() == Verdict::Allow);
        let allowing = allowing.and_then(|attempt| {
            attempt.simulation.results.first()?.workload.as_ref()?.version.clone()
        });
        let mut attempts = Vec::from_iter(
            by_default.into_iter().min_by_key(|attempt| (attempt.rank(), attempt.faults())),
        );
        if let Some((attempt, version)) =
            attempts.first_mut().filter(|attempt| attempt.accounts()).zip(allowing)
        {
            attempt
                .simulation
                .remarks
                .note(format!("the deny depends on the version: {version} would be allowed this"));
        }
        // With no call to go by, some feature that is not in use would always seem to be the cause.
        let is_placed = matching::is_placed(candidates.session.workload, self.denial);
        if is_placed && !attempts.iter().any(Attempt::accounts) {
            for release in releases {
                for setting in candidates.open_settings() {
                    attempts.extend(self.try_release(candidates, release, Some(&setting))?);
                }
            }
        }
        Ok(attempts.into_iter().min_by_key(Attempt::rank))
    }

    fn try_release(
        &self,
        candidates: &Candidates<'_>,
        release: &Release,
        setting: Option<&Assignment>,
    ) -> Result<Option<Attempt>, Error> {
        let all = candidates.all(release.version, setting)?;
        let mut matched = matching::among(all.clone(), candidates.session.workload, self.denial);
        for candidate in &mut matched {
            matching::forget_foreign_resource(
                &mut candidate.check.request,
                self.denial,
                self.setup,
            );
            matching::inform(&mut candidate.check.request, self.denial, self.setup, self.place);
        }
        let (certain, uncertain): (Vec<_>, Vec<_>) =
            matched.into_iter().partition(|candidate| candidate.check.uncertain.is_none());
        // A check that AWS may not make is the answer only where the message leaves no other.
        let is_pointed_to =
            self.denial.action.is_some() || self.denial.resource.is_some() || self.denial.dry_run;
        let sets = [Some(certain), Some(uncertain).filter(|_| is_pointed_to)].into_iter().flatten();
        let attempts = sets
            .filter(|set| !set.is_empty())
            .map(|set| self.attempt(judge(candidates, set, release)));
        let Some(mut attempt) = attempts.min_by_key(Attempt::rank) else { return Ok(None) };
        if let Some(setting) = setting {
            // A name that is not known would leave almost any check open, and so shows nothing.
            if attempt.fit == Fit::Likely && self.denial.resource.is_none() {
                return Ok(None);
            }
            let (name, flag) = (&setting.0, candidates::flag(setting));
            let is_made = |candidate: &Candidate| matching::fits(&candidate.check, self.denial);
            if candidates.all(release.version, None)?.iter().any(is_made) {
                let does =
                    if attempt.accounts() { "accounts for the deny" } else { "makes this check" };
                attempt.simulation.remarks.note(format!(
                    "the setting `{name}` {does}, and the default does not: the error is explained as with {flag}"
                ));
            } else {
                let claim = format!(
                    "the workload runs as with {flag}, since only then does it make this check"
                );
                attempt.simulation.remarks.assume(Flag::Settings.overrides(claim));
            }
        }
        if attempt.fit == Fit::Sure {
            note_next_denies(candidates, &all, &mut attempt.simulation);
        }
        Ok(Some(attempt))
    }
}

fn judge(candidates: &Candidates<'_>, chosen: Vec<Candidate>, release: &Release) -> Simulation {
    let mut simulation = Simulation { results: Vec::new(), remarks: release.remarks.clone() };
    for candidate in chosen {
        let uncertain = candidate.check.uncertain.clone();
        let result = candidates.judge(candidate, &mut simulation.remarks);
        if let Some(why) = uncertain.filter(|_| Verdict::from(result.decision) != Verdict::Allow) {
            simulation.remarks.note(format!("of `{}`: {why}", result.request.action));
        }
        simulation.results.push(result);
    }
    simulation
}

/// Mending one deny is little use if the next call fails too. Those of the same operation come first.
fn note_next_denies(candidates: &Candidates<'_>, all: &[Candidate], simulation: &mut Simulation) {
    let results = &simulation.results;
    let on_node = candidates
        .session
        .stack
        .caller
        .as_ref()
        .is_some_and(|caller| caller.instance_id().is_some());
    if on_node || !results.iter().any(|result| evidence::is_given(Layer::Identity, result)) {
        return;
    }
    let is_shown =
        |check: &Check| results.iter().any(|result| result.request.action == check.request.action);
    let operations: Vec<_> =
        results.iter().filter_map(|result| Some(&*result.workload.as_ref()?.operation)).collect();
    let others = all
        .iter()
        .filter(|candidate| candidate.check.uncertain.is_none() && !is_shown(&candidate.check));
    let mut denied: Vec<_> = others
        .filter(|candidate| candidates.denies(candidate))
        .map(|candidate| &candidate.check)
        .collect();
    denied.sort_by_key(|check| check.operation().is_none_or(|own| !operations.contains(&own)));
    if !denied.is_empty() {
        simulation.remarks.note(format!(
            "{} would also be denied {}; `iamcheck simulate --workload {}` says why",
            candidates.session.workload.title(),
            words::quoted_some(
                distinct(denied.iter().map(|check| &check.request.action)),
                8,
                "and"
            ),
            candidates.session.workload.name
        ));
    }
}
