//! Runs an environment's installations: those that the configuration names, and those that its inputs show.

use super::rules::{unpinned_version, workload_unknown};
use super::runs::RunSummary;
use super::{Finding, apply, guards, not_run};
use crate::iam::eval::Decision;
use crate::project::{Environment, Installation, large_account, unlinked};
use crate::simulate::{self, CheckResult, Simulation, Support};
use crate::text::{Errors, Severity, parallel};
use crate::workload::{self, RunsAs};

pub struct Run<'a> {
    pub installation: Installation<'a>,
    pub simulation: Simulation,
    /// Set if the version is open.
    pub support: Option<Support>,
    /// The configuration asked for it.
    pub is_configured: bool,
}

#[derive(Default)]
pub struct Runs<'a> {
    pub done: Vec<Run<'a>>,
    pub summaries: Vec<RunSummary>,
    /// On what could not be run, or had to be guessed.
    pub findings: Vec<Finding>,
}

/// The last are the findings on its guards.
type Judged = (Simulation, Option<Support>, Vec<Finding>);

pub fn run_all(environment: &Environment) -> Runs<'_> {
    let mut runs = Runs::default();
    if environment.setup().is_err() {
        runs.findings.extend(not_run::invalid_organization_policy(environment));
        return runs;
    }
    for wanted in environment.runs() {
        match environment
            .configured_installation(wanted)
            .and_then(|installation| Ok((judge(&installation)?, installation)))
        {
            Ok((judged, installation)) => runs.add(environment, installation, judged, true),
            Err(errors) => {
                runs.findings.extend(not_run::findings(
                    environment,
                    &errors,
                    &wanted.name.span,
                    &wanted.subject,
                ));
                let workload =
                    environment.select(&wanted.name.value).map(|selection| selection.workload);
                runs.summaries.extend(workload.map(|workload| {
                    RunSummary::not_run(environment, &workload, first_message(&errors))
                }));
            }
        }
    }
    let known: Vec<_> = runs.done.iter().map(|run| &run.installation).collect();
    let mut detected = environment.detected_installations(&known);
    for installation in
        detected.extract_if(.., |installation| installation.superseded_by().is_some())
    {
        // A node role with an add-on's policy is no installation of its own.
        if let (Some(other), RunsAs::Pod) =
            (installation.superseded_by(), installation.workload.runs_as)
        {
            let reason = format!("its service account is given `{}` instead", other.label());
            runs.summaries.push(RunSummary::skipped(environment, &installation, reason));
        }
    }
    let outcomes = parallel::map(&detected, apply::MANY, |installation| {
        let (mut simulation, support, open) = judge(installation)?;
        if large_account::is_large(&environment.inventory) {
            forget_allowed(&mut simulation);
        }
        Ok((simulation, support, open))
    });
    for (installation, outcome) in detected.into_iter().zip(outcomes) {
        match outcome {
            Ok(judged) => runs.add(environment, installation, judged, false),
            Err(errors) => runs.add_failure(environment, &installation, &errors),
        }
    }
    let found: Vec<_> = runs.summaries.iter().map(|summary| summary.workload.clone()).collect();
    let without_role = unlinked::workloads(&environment.inventory, &found).into_iter();
    runs.summaries.extend(
        without_role.map(|(workload, reason)| RunSummary::not_run(environment, &workload, reason)),
    );
    runs
}

/// An open version is judged as the one that the policy was written for, beside the range that it supports.
fn judge(installation: &Installation<'_>) -> Result<Judged, Errors> {
    let assumed = installation.versions.written_for;
    let run = || {
        let simulation = simulate::run_at(installation, assumed)?;
        let open = guards::findings(&installation.subject, &simulation.results);
        Ok::<_, Errors>((simulation, open))
    };
    let (support, ran) = match assumed {
        Some(version) => parallel::both(|| simulate::support(installation, version).map(Some), run),
        None => (Ok(None), run()),
    };
    let (support, (simulation, open)) = (support?, ran?);
    Ok((simulation, support, open))
}

fn first_message(errors: &Errors) -> String {
    errors.0.first().map(|error| error.message.clone()).unwrap_or_default()
}

impl<'a> Runs<'a> {
    fn add(
        &mut self,
        environment: &Environment,
        installation: Installation<'a>,
        (simulation, support, open): Judged,
        is_configured: bool,
    ) {
        self.summaries.extend(RunSummary::of(
            environment,
            &installation,
            &simulation,
            support.as_ref(),
        ));
        self.findings.extend(support.as_ref().and_then(|support| unpinned(&installation, support)));
        self.findings.extend(open);
        self.done.push(Run { installation, simulation, support, is_configured });
    }

    /// An invalid policy has its own finding.
    fn add_failure(
        &mut self,
        environment: &Environment,
        installation: &Installation<'_>,
        errors: &Errors,
    ) {
        let reason = first_message(errors);
        let message =
            format!("{} was not simulated, because {reason}", installation.workload.title());
        let finding = self.findings.push_mut(Finding::new(&workload_unknown::RULE, message));
        finding
            .labels
            .extend(installation.subject.span().map(|span| (span.clone(), String::new())));
        finding.demote(Severity::Note).undecided = true;
        self.summaries.push(RunSummary::skipped(environment, installation, reason));
    }
}

fn unpinned(installation: &Installation<'_>, support: &Support) -> Option<Finding> {
    let Installation { workload, versions, subject, .. } = installation;
    // An add-on's version is worth a word only if it makes a difference.
    let reaches_newest = support.range.map(|(_, last)| last) == versions.admissible.last().copied();
    if reaches_newest && !workload::launches_nodes(&workload.name) {
        return None;
    }
    let supported = match support.range {
        Some((first, last)) if first == last => format!("it supports only {first}"),
        Some((first, last)) => format!("it supports {first} to {last}"),
        None => "it falls short in every version that may be installed".to_owned(),
    };
    let (title, name, version) = (workload.title(), &workload.name, versions.written_for?);
    let message = format!(
        "the version of {title} is not pinned, so the policy was checked as {version}; {supported}"
    );
    let mut finding = Finding::new(&unpinned_version::RULE, message);
    finding.label(subject.span()?, "").help(format!(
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
