//! What `check` says it judged: one entry for each installation that it found.

use crate::project::version::Evidence;
use crate::project::{Environment, Installation};
use crate::simulate::{Simulation, Support, Verdict};
use crate::text::Span;
use crate::workload::{Effect, Version, Workload};

#[derive(Clone, Debug)]
pub struct RunSummary {
    pub workload: String,
    pub title: String,
    pub version: Option<Version>,
    pub evidence: Option<Evidence>,
    /// Where the inputs state the version, if they state several.
    pub stated_at: Option<Span>,
    pub supports: Option<(Version, Version)>,
    pub role: Option<String>,
    /// The role, or else the file that holds the policies.
    pub label: Option<String>,
    pub scope: String,
    /// `None` if it was not run.
    pub verdict: Option<Verdict>,
    /// What is denied only makes it work less well.
    pub is_degraded: bool,
    /// Completes "because …", unless it passed.
    pub reason: Option<String>,
    pub caveat: Option<String>,
    /// It is not deployed, and was judged as if it were.
    pub is_switched_off: bool,
}

impl RunSummary {
    /// A workload that no role was found for.
    pub fn not_run(environment: &Environment, workload: &Workload, reason: String) -> Self {
        let scope = if environment.configured.is_some() {
            environment.name()
        } else {
            &environment.inventory.scope
        };
        let stated = environment
            .inventory
            .cluster
            .workloads
            .iter()
            .filter(|facts| facts.workload == workload.name);
        let version =
            stated.filter_map(|facts| Version::parse(&facts.version.as_ref()?.value)).max();
        Self {
            workload: workload.name.clone(),
            title: workload.title().to_owned(),
            version,
            evidence: version.map(|_| Evidence::Stated),
            stated_at: None,
            supports: None,
            role: None,
            label: None,
            scope: scope.to_owned(),
            verdict: None,
            is_degraded: false,
            reason: Some(reason),
            caveat: workload.caveat.clone(),
            is_switched_off: environment.is_switched_off,
        }
    }

    /// An installation that could not be run.
    pub fn skipped(
        environment: &Environment,
        installation: &Installation<'_>,
        reason: String,
    ) -> Self {
        let subject = &installation.subject;
        let summary = Self::not_run(environment, &installation.workload, reason);
        let scope = subject
            .scope()
            .filter(|_| environment.configured.is_none())
            .unwrap_or(summary.scope.clone());
        Self { role: subject.role_name(), label: Some(installation.label()), scope, ..summary }
    }

    /// One for each version that was run.
    pub fn of(
        environment: &Environment,
        installation: &Installation<'_>,
        simulation: &Simulation,
        support: Option<&Support>,
    ) -> Vec<Self> {
        let versions = &installation.versions;
        let each = if versions.is_open() {
            std::slice::from_ref(&versions.written_for)
        } else {
            &versions.each
        };
        let supports = support.and_then(|support| support.range);
        let summary = |&version: &Option<Version>| {
            let text = version.map(|version| version.to_string());
            let results = simulation.results.iter().filter(|result| {
                result.workload.as_ref().is_some_and(|check| check.version == text)
            });
            let worst = results.min_by_key(|result| {
                (std::cmp::Reverse(Verdict::from(result.decision)), result.effect())
            });
            let mut verdict = worst.map_or(Verdict::Allow, |result| result.decision.into());
            let mut reason = worst.and_then(|result| match verdict {
                Verdict::Allow => None,
                Verdict::Deny => Some(format!("`{}` is denied", result.request.action)),
                Verdict::Unknown => Some(result.main_causes().next()?.summary.clone()),
            });
            // Where only the policy speaks, it is held to the version that it was written for.
            if verdict == Verdict::Deny
                && supports.is_some()
                && versions.evidence == Evidence::Bounded
            {
                verdict = Verdict::Unknown;
                reason = reason
                    .map(|reason| format!("the version is not pinned, and in this one {reason}"));
            }
            let stated_at = versions
                .places
                .iter()
                .find(|(stated, _)| each.len() > 1 && Some(*stated) == version);
            Self {
                version,
                evidence: version.map(|_| versions.evidence),
                stated_at: stated_at.map(|(_, span)| span.clone()),
                supports,
                verdict: Some(verdict),
                is_degraded: worst.is_some_and(|result| result.effect() == Some(Effect::Degraded)),
                reason,
                ..Self::skipped(environment, installation, String::new())
            }
        };
        each.iter().map(summary).collect()
    }
}
