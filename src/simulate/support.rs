//! The range of versions that some policies serve.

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

/// What a deny does to the workload. `Blocks` stands for every effect that is worse than `Degraded`.
type Worst = Option<Effect>;

/// One role and node class, tried in many versions. Finding causes for dozens of versions would take
/// too long, so it only decides, and only the operations that differ from those of a version before.
struct Trials<'a> {
    session: &'a Session<'a>,
    variant: &'a Variant,
    judges_trust: bool,
    /// What is known of assuming the role.
    credentials: Vec<(Alike, Worst)>,
    /// What is known of each operation, by its place in the file.
    operations: Vec<Vec<(Alike, Worst)>>,
}

impl<'a> Trials<'a> {
    fn new(
        installation: &Installation<'_>,
        session: &'a Session<'a>,
        variant: &'a Variant,
    ) -> Self {
        let judges_trust = installation.judges_trust;
        let operations = vec![Vec::new(); session.workload.operations.len()];
        Self { session, variant, judges_trust, credentials: Vec::new(), operations }
    }

    fn worst_deny(&mut self, version: Version) -> Worst {
        let (mut worst, untried) = self.recall(version);
        if let Some(operations) = untried.filter(|_| worst != Some(Effect::Blocks)) {
            worst = match self.judge(version, &operations) {
                Ok(()) => self.recall(version).0,
                Err(_) => Some(Effect::Blocks),
            };
        }
        worst
    }

    /// The worst that is known of a version, and unless all is known, the operations left to try.
    fn recall(&self, version: Version) -> (Worst, Option<Vec<usize>>) {
        let known = |tried: &[(Alike, Worst)]| {
            tried.iter().rfind(|(alike, _)| alike.holds(version)).map(|(_, worst)| *worst)
        };
        let of_credentials = known(&self.credentials);
        let (mut effects, mut untried) = (Vec::from_iter(of_credentials.flatten()), Vec::new());
        for (position, tried) in self.operations.iter().enumerate() {
            match known(tried) {
                Some(worst) => effects.extend(worst),
                None => untried.push(position),
            }
        }
        let is_open = of_credentials.is_none() || !untried.is_empty();
        (effects.into_iter().min(), is_open.then_some(untried))
    }

    fn judge(&mut self, version: Version, operations: &[usize]) -> Result<(), Errors> {
        let Session { workload, stack, .. } = self.session;
        let deployment = &Deployment { version: Some(version), ..self.variant.deployment.clone() };
        let plan = workload.plan_some(deployment, Some(operations))?;
        let (plan, credentials) = self.session.sign(plan, deployment, &mut Remarks::default());
        let mut trust = credentials.checks.iter().filter(|_| self.judges_trust);
        let is_refused = trust.any(|(request, layers)| eval::decide(layers, request).is_deny());
        self.credentials.push((plan.alike, is_refused.then_some(Effect::Blocks)));
        let mut denies: Vec<(String, Effect)> = Vec::new();
        for check in plan.checks.into_iter().filter(|check| check.uncertain.is_none()) {
            let Some(purpose) = check.purpose else { continue };
            let is_degraded = purpose.effect == Effect::Degraded;
            let deny =
                (purpose.operation, if is_degraded { Effect::Degraded } else { Effect::Blocks });
            if !denies.contains(&deny) && stack.denies(check.request) {
                denies.push(deny);
            }
        }
        for (position, alike) in plan.operations_alike {
            let id = workload.operations[position].id();
            let own = denies.iter().filter(|(operation, _)| operation == id);
            self.operations[position].push((alike, own.map(|(_, effect)| *effect).min()));
        }
        Ok(())
    }
}
