//! One deny message → the checks that account for it.

use super::evidence::{self, Fit};
use super::program::{self, Release};
use super::scene::{self, Candidate, Scene, Setting};
use super::{Case, Suspect, caller, leftover, matching, trust};
use crate::analysis::{CheckResult, Setup, Simulation, Stack, Subject, Verdict, call, distinct};
use crate::explain::NoBackground;
use crate::incident::Denial;
use crate::source::{Error, Errors, words};
use crate::workload::Place;

pub fn explain(case: &Case<'_>, denial: &Denial) -> Result<Simulation, Errors> {
    let suspect = program::of(case, denial);
    if let Some(mechanism) = trust::mechanism(denial) {
        return trust::explain(case, suspect, denial, mechanism);
    }
    let workload = suspect.map(|suspect| &*suspect.selection.workload);
    let setup = suspect.map_or(case.setup, |suspect| &suspect.setup);
    let mut simulation = Simulation::default();
    let subject = caller::subject(case, setup, workload, denial, &mut simulation)?;
    let (setup, place) = caller::informed(setup, &subject, workload, denial, &mut simulation);
    let inquest = Inquest { denial, subject: &subject, setup: &setup, place: &place };
    let by_workload =
        suspect.map(|suspect| inquest.as_workload(suspect, &mut simulation)).transpose()?;
    let Trial { fit, simulation: mut found } = match by_workload.flatten() {
        Some(trial) => trial,
        None => inquest.as_call()?,
    };
    if found.results.is_empty() {
        found.note("the message does not say which action was denied; name the program with `--workload`, or paste the call's CloudTrail record");
    }
    found.results.sort_by_key(|result| evidence::fit(result, denial));
    // Where something is sure, what may be is no longer needed to account for the deny.
    let weighed = |result: &&mut CheckResult| fit != Fit::Sure || result.decision.is_deny();
    found.results.iter_mut().filter(weighed).for_each(|result| evidence::apply(result, denial));
    leftover::describe(&mut found, denial, fit);
    simulation.absorb(found);
    Ok(simulation)
}

struct Inquest<'a> {
    denial: &'a Denial,
    subject: &'a Subject<'a>,
    setup: &'a Setup,
    place: &'a Place,
}

/// The checks that a message can be about under one version and setting, decided.
struct Trial {
    fit: Fit,
    simulation: Simulation,
}

impl Inquest<'_> {
    fn as_call(&self) -> Result<Trial, Errors> {
        let stack = Stack::new(self.subject, self.setup, Some(&self.place.account))?;
        let mut simulation = stack.disclosures(self.setup);
        for mut check in matching::of_call(self.denial, self.setup, self.place) {
            let unstated = check.request.context.unstated;
            call::state_principal_tags(self.subject, &mut check.request.context);
            check.request.context.unstated = unstated;
            let result = stack.judge(check.request, &NoBackground, &mut simulation);
            simulation.results.push(CheckResult { name: check.name, why: check.why, ..result });
        }
        Ok(self.trial(simulation))
    }

    fn trial(&self, simulation: Simulation) -> Trial {
        let fits = simulation.results.iter().map(|result| evidence::fit(result, self.denial));
        Trial { fit: fits.min().unwrap_or(Fit::None), simulation }
    }

    /// `None` if the workload makes no such check.
    fn as_workload(
        &self,
        suspect: &Suspect,
        simulation: &mut Simulation,
    ) -> Result<Option<Trial>, Errors> {
        let scene = Scene::new(self.subject, self.setup, &suspect.selection.workload)?;
        let (releases, is_known) = program::releases(suspect, self.subject, Some(self.denial))?;
        let mut best = self.best_trial(&scene, &releases)?;
        if best.is_none() && !is_known {
            best = self.best_trial(&scene, &self.older_release(&scene)?)?;
        }
        let name = &scene.workload.name;
        match &best {
            Some(_) if !suspect.named => simulation.assume(format!("the error is taken to come from `{name}` (--workload)")),
            None if suspect.named => simulation.note(format!(
                "`{name}` is not known to make this check in this version, so the request's tags are not known"
            )),
            _ => {}
        }
        if best.is_some() {
            simulation.absorb(scene.disclosures.clone());
        }
        Ok(best)
    }

    /// The newest release that still made the check.
    fn older_release(&self, scene: &Scene<'_>) -> Result<Vec<Release>, Error> {
        for version in scene.workload.minors().into_iter().rev() {
            let candidates = scene.candidates(Some(version), None)?;
            if candidates.iter().any(|candidate| matching::fits(&candidate.check, self.denial)) {
                let why = "the newest that makes this check";
                return Ok(vec![Release::assumed(scene.workload, version, why)]);
            }
        }
        Ok(Vec::new())
    }

    /// The default settings come first: another is blamed only if they cannot account for the deny.
    fn best_trial(&self, scene: &Scene<'_>, releases: &[Release]) -> Result<Option<Trial>, Error> {
        let mut trials = Vec::new();
        for release in releases {
            trials.extend(self.try_release(scene, release, None)?);
        }
        if trials.iter().all(|trial| trial.fit > Fit::Likely) {
            for release in releases.iter().rev() {
                for setting in scene.open_settings() {
                    trials.extend(self.try_release(scene, release, Some(&setting))?);
                }
            }
        }
        Ok(trials.into_iter().min_by_key(|trial| trial.fit))
    }

    fn try_release(
        &self,
        scene: &Scene<'_>,
        release: &Release,
        setting: Option<&Setting>,
    ) -> Result<Option<Trial>, Error> {
        let all = scene.candidates(release.version, setting)?;
        let mut matched = matching::among(all.clone(), scene.workload, self.denial);
        for candidate in &mut matched {
            matching::inform(&mut candidate.check.request, self.denial, self.setup, self.place);
        }
        let (certain, uncertain): (Vec<_>, Vec<_>) =
            matched.into_iter().partition(|it| it.check.uncertain.is_none());
        // A check that AWS may not make is the answer only where the message leaves no other.
        let is_pointed_to =
            self.denial.action.is_some() || self.denial.resource.is_some() || self.denial.dry_run;
        let sets = [Some(certain), Some(uncertain).filter(|_| is_pointed_to)].into_iter().flatten();
        let trials =
            sets.filter(|set| !set.is_empty()).map(|set| self.trial(judge(scene, set, release)));
        let Some(mut trial) = trials.min_by_key(|trial| trial.fit) else { return Ok(None) };
        if let Some(setting) = setting {
            // A name that is not known would leave almost any check open, and so shows nothing.
            if trial.fit == Fit::Likely && self.denial.resource.is_none() {
                return Ok(None);
            }
            let does =
                if trial.fit <= Fit::Likely { "accounts for the deny" } else { "makes this check" };
            trial.simulation.note(format!(
                "the setting `{}` {does}, and the default does not: the error is explained as with {}",
                setting.0,
                scene::flag(setting)
            ));
        }
        if trial.fit == Fit::Sure {
            note_next_denies(scene, &all, &mut trial.simulation);
        }
        Ok(Some(trial))
    }
}

fn judge(scene: &Scene<'_>, candidates: Vec<Candidate>, release: &Release) -> Simulation {
    let mut simulation = release.assumptions.clone();
    for candidate in candidates {
        let uncertain = candidate.check.uncertain.clone();
        let result = scene.judge(candidate, &mut simulation);
        if let Some(why) = uncertain.filter(|_| Verdict::from(result.decision) != Verdict::Allow) {
            simulation.note(format!("of `{}`: {why}", result.request.action));
        }
        simulation.results.push(result);
    }
    simulation
}

/// Mending one deny is little use if the next call fails too.
fn note_next_denies(scene: &Scene<'_>, all: &[Candidate], simulation: &mut Simulation) {
    let is_shown =
        |action: &String| simulation.results.iter().any(|result| result.request.action == *action);
    let others =
        all.iter().filter(|it| it.check.uncertain.is_none() && !is_shown(&it.check.request.action));
    let denied = others.filter(|candidate| scene.denies(candidate));
    let actions = distinct(denied.map(|candidate| &candidate.check.request.action));
    let on_node = scene.stack.caller.as_ref().is_some_and(|caller| caller.instance_id().is_some());
    if !actions.is_empty() && !on_node {
        simulation.note(format!(
            "these policies also deny {} its {}; `iamcheck simulate --workload {}` explains each",
            scene.workload.title(),
            words::quoted_some(actions, 8, "and"),
            scene.workload.name
        ));
    }
}
