//! One deny message → the checks that account for it.

use super::candidates::{self, Candidate, Scene, Setting};
use super::evidence::{self, Fit};
use super::workload::{self, Release};
use super::{Case, Suspect, caller, from_error, matching, other_causes, trust};
use crate::iam::catalog;
use crate::iam::causes::NoBackground;
use crate::iam::eval::Layer;
use crate::input::errors::Denial;
use crate::project::{Setup, Stack, Subject};
use crate::simulate::{CheckResult, Simulation, Verdict, call};
use crate::text::{Error, Errors, Flag, distinct, words};
use crate::workload::{Check, Place};

pub fn explain(case: &Case<'_>, denial: &Denial) -> Result<Simulation, Errors> {
    let suspect = workload::of(case, denial);
    if let Some(mechanism) = trust::mechanism(denial) {
        return trust::explain(case, suspect, denial, mechanism);
    }
    let workload = suspect.map(|suspect| &*suspect.selection.workload);
    let setup = suspect.map_or(case.setup, |suspect| &suspect.setup);
    let mut simulation = Simulation::default();
    let subject = caller::subject(case, setup, workload, denial, &mut simulation)?;
    let (mut setup, place) = from_error::settle(setup, &subject, workload, denial, &mut simulation);
    setup.principal = setup.principal.or_else(|| caller::principal(denial, &subject, &place));
    if subject.policies.is_empty() {
        assume_identity(&mut setup, denial);
    }
    let inquest = Inquest { denial, subject: &subject, setup: &setup, place: &place };
    let by_workload =
        suspect.map(|suspect| inquest.as_workload(suspect, &mut simulation)).transpose()?;
    let Trial { fit, simulation: mut found } = match by_workload.flatten() {
        Some(trial) => trial,
        None => inquest.as_call()?,
    };
    if found.results.is_empty() {
        found.remarks.note("the message does not say which action was denied; name the program with `--workload`, or paste the call's CloudTrail record");
    }
    let is_named = |result: &CheckResult| {
        denial.call.as_deref() == Some(matching::bare_name(&result.request.action))
    };
    found.results.sort_by_key(|result| (evidence::fit(result, denial), !is_named(result)));
    // Where something is sure, what may be is no longer needed to account for the deny.
    let weighed = |result: &&mut CheckResult| fit != Fit::Sure || result.decision.is_deny();
    found.results.iter_mut().filter(weighed).for_each(|result| evidence::apply(result, denial));
    other_causes::describe(&mut found, denial, fit);
    simulation.absorb(found);
    Ok(simulation)
}

/// A guardrail that AWS blames can be examined alone.
fn assume_identity(setup: &mut Setup, denial: &Denial) {
    let layers = &mut setup.layers;
    let is_given = match denial.layer {
        Some(Layer::Boundary) => !layers.boundary.is_empty(),
        Some(Layer::Session) => !layers.session.is_empty(),
        Some(Layer::Endpoint) => !layers.endpoint.is_empty(),
        Some(Layer::Rcp) => !layers.rcp.is_empty(),
        Some(Layer::Scp) => !layers.scp.is_empty(),
        None => denial.explicit == Some(true) && !layers.scp.is_empty(),
        Some(Layer::Resource | Layer::Trust | Layer::Key) => !layers.resource.is_empty(),
        Some(Layer::Identity) => false,
    };
    if is_given && layers.identity.is_empty() {
        layers
            .identity
            .extend(catalog::managed_policy("AdministratorAccess").map(|all| all.policy));
        let assumption = "the caller's own policies were not given, and are taken to allow everything (pass their files)";
        setup.assumptions.push(assumption.into());
    }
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

impl Trial {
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

impl Inquest<'_> {
    fn as_call(&self) -> Result<Trial, Errors> {
        let stack = Stack::new(self.subject, self.setup, Some(&self.place.account))?;
        let mut simulation =
            Simulation { results: Vec::new(), remarks: stack.disclosures(self.setup) };
        for mut check in matching::of_call(self.denial, self.setup, self.place) {
            let unstated = check.request.context.unstated;
            call::state_principal_tags(self.subject, &mut check.request.context);
            check.request.context.unstated = unstated;
            let result = CheckResult::of_subject(
                &stack,
                check.request,
                &NoBackground,
                &mut simulation.remarks,
            );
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
        let (releases, is_known) = workload::releases(suspect, self.subject, Some(self.denial))?;
        let mut best = self.best_trial(&scene, &releases)?;
        if best.is_none() && !is_known {
            best = self.best_trial(&scene, &self.older_release(&scene)?)?;
        }
        let name = &scene.workload.name;
        match &best {
            Some(_) if !suspect.named => simulation.remarks.assume(Flag::Workload.overrides(format!("the error is taken to come from `{name}`"))),
            None if suspect.named => simulation.remarks.note(format!(
                "`{name}` is not known to make this check in this version, so the request's tags are not known"
            )),
            _ => {}
        }
        if best.is_some() {
            simulation.remarks.absorb(scene.disclosures.clone());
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
    /// Of two versions, the one that needs fewer faults to account for it is the likelier.
    fn best_trial(&self, scene: &Scene<'_>, releases: &[Release]) -> Result<Option<Trial>, Error> {
        let mut by_default = Vec::new();
        for release in releases {
            by_default.extend(self.try_release(scene, release, None)?);
        }
        let allowing = by_default.iter().find(|trial| trial.simulation.verdict() == Verdict::Allow);
        let allowing = allowing
            .and_then(|trial| trial.simulation.results.first()?.workload.as_ref()?.version.clone());
        let mut trials = Vec::from_iter(
            by_default.into_iter().min_by_key(|trial| (trial.rank(), trial.faults())),
        );
        if let Some((trial, version)) =
            trials.first_mut().filter(|trial| trial.accounts()).zip(allowing)
        {
            trial
                .simulation
                .remarks
                .note(format!("the deny depends on the version: {version} would be allowed this"));
        }
        if !trials.iter().any(Trial::accounts) {
            for release in releases {
                for setting in scene.open_settings() {
                    trials.extend(self.try_release(scene, release, Some(&setting))?);
                }
            }
        }
        Ok(trials.into_iter().min_by_key(Trial::rank))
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
        let Some(mut trial) = trials.min_by_key(Trial::rank) else { return Ok(None) };
        if let Some(setting) = setting {
            // A name that is not known would leave almost any check open, and so shows nothing.
            if trial.fit == Fit::Likely && self.denial.resource.is_none() {
                return Ok(None);
            }
            let does = if trial.accounts() { "accounts for the deny" } else { "makes this check" };
            trial.simulation.remarks.note(format!(
                "the setting `{}` {does}, and the default does not: the error is explained as with {}",
                setting.0,
                candidates::flag(setting)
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
        let result = scene.judge(candidate, &mut simulation.remarks);
        if let Some(why) = uncertain.filter(|_| Verdict::from(result.decision) != Verdict::Allow) {
            simulation.remarks.note(format!("of `{}`: {why}", result.request.action));
        }
        simulation.results.push(result);
    }
    simulation
}

/// Mending one deny is little use if the next call fails too. Those of the same operation come first.
fn note_next_denies(scene: &Scene<'_>, all: &[Candidate], simulation: &mut Simulation) {
    let results = &simulation.results;
    let on_node = scene.stack.caller.as_ref().is_some_and(|caller| caller.instance_id().is_some());
    if on_node || !results.iter().any(|result| evidence::is_given(Layer::Identity, result)) {
        return;
    }
    let is_shown =
        |check: &Check| results.iter().any(|result| result.request.action == check.request.action);
    let operations: Vec<_> =
        results.iter().filter_map(|result| Some(&*result.workload.as_ref()?.operation)).collect();
    let others = all.iter().filter(|it| it.check.uncertain.is_none() && !is_shown(&it.check));
    let mut denied: Vec<_> =
        others.filter(|candidate| scene.denies(candidate)).map(|it| &it.check).collect();
    denied.sort_by_key(|check| check.operation().is_none_or(|own| !operations.contains(&own)));
    if !denied.is_empty() {
        simulation.remarks.note(format!(
            "{} would also be denied {}; `iamcheck simulate --workload {}` explains each",
            scene.workload.title(),
            words::quoted_some(
                distinct(denied.iter().map(|check| &check.request.action)),
                8,
                "and"
            ),
            scene.workload.name
        ));
    }
}
