//! Every check that an installation causes, for each version and node class.

use super::run::Runner;
use super::{Simulation, Verdict, subject};
use crate::iam::eval;
use crate::project::settings::Variant;
use crate::project::{Installation, Session};
use crate::text::{Errors, Remarks};
use crate::workload::{Alike, Deployment, Effect, Version};

/// What the policies serve of the versions that an open one may be.
pub struct Support {
    /// The unbroken range, nearest to the version that was asked about, in which nothing is denied.
    pub range: Option<(Version, Version)>,
    /// In some admissible version, no deny stops the workload.
    pub may_work: bool,
}

/// Runs each at the versions that are installed, or else at the newest that it may have.
pub fn run_installations(installations: &[Installation<'_>]) -> Result<Simulation, Errors> {
    let mut all = Simulation::default();
    for installation in installations {
        let mut simulation = run_at(installation, None)?;
        let Installation { workload, versions, subject: who, .. } = installation;
        let (denied, written_for) = (simulation.verdict() == Verdict::Deny, versions.written_for);
        if let (true, Some(version)) = (denied, written_for)
            && let Some((first, last)) = support(installation, version)?.range
        {
            simulation.remarks.note(format!("the inputs leave the version of {} open, and the policies support {first} to {last}", workload.title()));
        }
        if installations.len() > 1 {
            let checks: Vec<_> =
                simulation.results.iter().flat_map(|result| &result.workload).collect();
            let scope = who.scope().map(|scope| format!(" in `{scope}`")).unwrap_or_default();
            let line = format!(
                "{} as `{}`{scope}: {}",
                subject(&checks),
                who.label(),
                simulation.verdict().name()
            );
            all.remarks.note(line);
        }
        all.absorb(simulation);
    }
    Ok(all)
}

/// Runs `assumed` if the version is open, and otherwise as [`run_installations`] does.
pub fn run_at(
    installation: &Installation<'_>,
    assumed: Option<Version>,
) -> Result<Simulation, Errors> {
    let versions = &installation.versions;
    let (each, of_version) = match assumed {
        Some(_) if versions.is_open() => (std::slice::from_ref(&assumed), &Remarks::default()),
        _ => (versions.each.as_slice(), &versions.remarks),
    };
    let mut simulation = Simulation::default();
    for session in installation.sessions()? {
        for remarks in [&session.stack.remarks, of_version, &installation.remarks, &session.remarks]
        {
            simulation.remarks.absorb(remarks.clone());
        }
        let runner = Runner(&session);
        for &version in each {
            simulation.results.extend(runner.problems(installation, version));
            for variant in &session.variants {
                runner.run(version, variant, &mut simulation)?;
            }
        }
    }
    if !installation.judges_trust {
        simulation.results.retain(|result| {
            result.problem.is_some() || !result.request.action.starts_with("sts:")
        });
    }
    Ok(simulation)
}

/// Tries the admissible versions outwards from `near`.
pub fn support(installation: &Installation<'_>, near: Version) -> Result<Support, Errors> {
    let (admissible, sessions) = (&installation.versions.admissible, installation.sessions()?);
    let runs = sessions
        .iter()
        .flat_map(|session| session.variants.iter().map(move |variant| (session, variant)));
    let mut trials: Vec<_> =
        runs.map(|(session, variant)| Trials::new(installation, session, variant)).collect();
    let mut worst_at = |position: usize| {
        let mut worst = None;
        for trial in &mut trials {
            match trial.worst_deny(admissible[position]) {
                Some(Effect::Blocks) => return Some(Effect::Blocks),
                other => worst = worst.or(other),
            }
        }
        worst
    };
    let centre = admissible.partition_point(|version| *version < near);
    let mut outwards: Vec<_> = (0..admissible.len()).collect();
    outwards.sort_by_key(|position| position.abs_diff(centre));
    let Some(found) = outwards.iter().copied().find(|&position| worst_at(position).is_none())
    else {
        return Ok(Support {
            range: None,
            may_work: outwards
                .into_iter()
                .any(|position| worst_at(position) == Some(Effect::Degraded)),
        });
    };
    let first = (0..found)
        .rev()
        .take_while(|&position| worst_at(position).is_none())
        .last()
        .unwrap_or(found);
    let last = (found..admissible.len())
        .take_while(|&position| worst_at(position).is_none())
        .last()
        .unwrap_or(found);
    Ok(Support { range: Some((admissible[first], admissible[last])), may_work: true })
}

/// One role and node class, tried in many versions. It only decides, since finding causes for
/// dozens of versions would take too long.
struct Trials<'a> {
    session: &'a Session<'a>,
    variant: &'a Variant,
    judges_trust: bool,
    known: Vec<(Alike, Option<Effect>)>,
    /// The operation that last stopped the workload, and is likely to in the next version too.
    suspect: Option<String>,
}

impl<'a> Trials<'a> {
    fn new(
        installation: &Installation<'_>,
        session: &'a Session<'a>,
        variant: &'a Variant,
    ) -> Self {
        let judges_trust = installation.judges_trust;
        Self { session, variant, judges_trust, known: Vec::new(), suspect: None }
    }

    /// `Blocks` stands for every effect that is worse than `Degraded`.
    fn worst_deny(&mut self, version: Version) -> Option<Effect> {
        if let Some((_, worst)) = self.known.iter().find(|(alike, _)| alike.holds(version)) {
            return *worst;
        }
        let deployment = Deployment { version: Some(version), ..self.variant.deployment.clone() };
        // Which checks get the user's own keys depends on all the others.
        let is_apart = deployment.context.iter().next().is_none();
        let of_suspect = self.suspect.clone().filter(|_| is_apart).and_then(|suspect| {
            self.judge(&Deployment { operations: Some(vec![suspect]), ..deployment.clone() })
        });
        let is_enough = |(_, worst): &(Alike, _)| *worst == Some(Effect::Blocks);
        let Some((alike, worst)) = of_suspect.filter(is_enough).or_else(|| self.judge(&deployment))
        else {
            return Some(Effect::Blocks);
        };
        self.known.push((alike, worst));
        worst
    }

    /// `None` if the deployment cannot be planned.
    fn judge(&mut self, deployment: &Deployment) -> Option<(Alike, Option<Effect>)> {
        let (plan, credentials) = self.session.plan(deployment, &mut Remarks::default()).ok()?;
        let mut trust = credentials.checks.iter().filter(|_| self.judges_trust);
        if trust.any(|(request, layers)| eval::decide(layers, request).is_deny()) {
            return Some((plan.alike, Some(Effect::Blocks)));
        }
        let mut worst = None;
        for check in plan.checks.into_iter().filter(|check| check.uncertain.is_none()) {
            if !self.session.stack.denies(check.request) {
                continue;
            }
            match check.purpose {
                Some(purpose) if purpose.effect == Effect::Degraded => {
                    worst = Some(Effect::Degraded)
                }
                purpose => {
                    self.suspect = purpose.map(|purpose| purpose.operation);
                    return Some((plan.alike, Some(Effect::Blocks)));
                }
            }
        }
        Some((plan.alike, worst))
    }
}
