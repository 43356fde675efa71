//! Runs an environment's installations: those that the configuration names, and those that its inputs show.

use super::rules::{unpinned_version, workload_unknown};
use super::{Finding, apply, not_run};
use crate::iam::eval::Decision;

use crate::project::{Environment, Installation, large_account};
use crate::simulate::{self, CheckResult, Simulation, Verdict};
use crate::text::{Errors, Severity, parallel};
use crate::workload::{self, Version};

pub struct Run<'a> {
    pub installation: Installation<'a>,
    pub simulation: Simulation,
    /// The configuration asked for it.
    pub is_configured: bool,
}

/// The runs, and findings on what could not be run or had to be guessed.
pub fn run_all(environment: &Environment) -> (Vec<Run<'_>>, Vec<Finding>) {
    let (mut runs, mut findings) = (Vec::new(), Vec::new());
    if environment.setup().is_err() {
        return (runs, Vec::from_iter(not_run::invalid_organization_policy(environment)));
    }
    for wanted in environment.runs() {
        let run = environment.configured_installation(wanted).and_then(|installation| {
            let simulation = at_its_version(&installation, &mut findings)?;
            Ok(Run { installation, simulation, is_configured: true })
        });
        match run {
            Ok(run) => runs.push(run),
            Err(errors) => findings.extend(not_run::findings(
                environment,
                &errors,
                &wanted.name.span,
                &wanted.subject,
            )),
        }
    }
    let known: Vec<_> = runs.iter().map(|run| &run.installation).collect();
    let detected = environment.detected_installations(&known);
    let outcomes = parallel::map(&detected, apply::MANY, |installation| {
        let mut findings = Vec::new();
        let mut simulation = at_its_version(installation, &mut findings);
        if let (Ok(simulation), true) =
            (&mut simulation, large_account::is_large(&environment.inventory))
        {
            forget_allowed(simulation);
        }
        (simulation, findings)
    });
    for (installation, (simulation, more)) in detected.into_iter().zip(outcomes) {
        findings.extend(more);
        match simulation {
            Ok(simulation) => runs.push(Run { installation, simulation, is_configured: false }),
            Err(errors) => findings.push(not_simulated(&installation, &errors)),
        }
    }
    (runs, findings)
}

/// An invalid policy has its own finding.
fn not_simulated(installation: &Installation<'_>, errors: &Errors) -> Finding {
    let reason = errors.0.first().map(|error| error.message.as_str()).unwrap_or_default();
    let message = format!("{} was not simulated, because {reason}", installation.workload.title());
    let mut finding = Finding::new(&workload_unknown::RULE, message);
    finding.labels.extend(installation.subject.span().map(|span| (span.clone(), String::new())));
    finding.demote(Severity::Note).undecided = true;
    finding
}

/// Runs the version that is named or installed, or else the one that the policy was written for.
fn at_its_version(
    installation: &Installation<'_>,
    findings: &mut Vec<Finding>,
) -> Result<Simulation, Errors> {
    let assumed = installation.version_from_policy();
    let simulation = simulate::run_assuming(installation, assumed)?;
    if let Some(version) = assumed {
        let runs = simulation.verdict() != Verdict::Deny;
        let newest = runs.then(|| simulate::newest_supported(installation, version));
        // An add-on's version is worth a word only if it makes a difference.
        if workload::launches_nodes(&installation.workload.name)
            || newest != installation.workload.newest()
        {
            findings.extend(unpinned(installation, version, newest));
        }
    }
    Ok(simulation)
}

fn unpinned(
    installation: &Installation<'_>,
    version: Version,
    newest: Option<Version>,
) -> Option<Finding> {
    let support = newest.map_or("it falls short of that".to_owned(), |newest| {
        format!("the newest that it supports is {newest}")
    });
    let (title, name) = (installation.workload.title(), &installation.workload.name);
    let message = format!(
        "the version of {title} is not pinned, so the policy was checked as {version}; {support}"
    );
    let mut finding = Finding::new(&unpinned_version::RULE, message);
    finding.label(installation.subject.span()?, "").help(format!(
        "pin it in `iamcheck.toml`, with `name = \"{name}@VERSION\"` under `[[environment.workload]]`"
    ));
    finding.subject = Some(name.clone());
    Some(finding)
}

/// Allowed checks are kept so that no fix breaks them. In an account's dump, nothing can be fixed.
fn forget_allowed(simulation: &mut Simulation) {
    let is_read_only = |result: &CheckResult| {
        result.layers.policies().all(|policy| policy.span().file().read_only().is_some())
    };
    if simulation.results.iter().all(is_read_only) {
        // The first still names the workload.
        let mut is_first = true;
        simulation
            .results
            .retain(|result| std::mem::take(&mut is_first) || result.decision != Decision::Allow);
        simulation.results.shrink_to_fit();
    }
}
