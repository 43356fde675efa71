//! Runs the workloads that the configuration names, and those that are recognised without it.

use std::sync::Arc;

use super::detect::{self, KARPENTER};
use super::large_account::Crowd;
use super::rules::{unpinned_version, workload_unknown};
use super::subjects::{self, Setting};
use super::{Finding, Unit, apply};
use crate::input::config::WorkloadRun;
use crate::project::{Setup, Subject};
use crate::simulate::{self, Simulation, Verdict};
use crate::text::{Errors, Severity, Span, parallel};
use crate::workload::{self, Selection, Version, Workload};

/// One workload under one role, or under policies that are attached to nothing.
pub struct Run<'a> {
    pub subject: Subject<'a>,
    pub simulation: Simulation,
    /// The configuration asked for it.
    pub is_configured: bool,
}

/// The runs, and findings on what could not be run or had to be guessed.
pub fn simulate<'a>(unit: &'a Unit<'_>) -> (Vec<Run<'a>>, Vec<Finding>) {
    let (mut runs, mut findings) = (Vec::new(), Vec::new());
    let setting = match Setting::new(unit) {
        Ok(setting) => setting,
        Err(failures) => return (runs, failures),
    };
    for wanted in unit.environment.iter().flat_map(|environment| &environment.workloads) {
        match configured(&setting, wanted, &mut findings) {
            Ok(run) => runs.push(run),
            Err(errors) => {
                findings.extend(setting.failures(&errors, &wanted.name.span, &wanted.subject))
            }
        }
    }
    let crowd = Crowd::new(&unit.inventory);
    for workload in detect::likely(&unit.inventory) {
        let mut found = detect::subjects(&unit.inventory, &workload, &runs);
        found.iter_mut().for_each(|subject| crowd.thin_out(subject));
        let outcomes = parallel::map(&found, apply::MANY, |subject| {
            let (mut simulation, findings) = recognised(subject, &setting.setup, &workload);
            simulation.iter_mut().for_each(|it| crowd.forget_allowed(it));
            (simulation, findings)
        });
        for (subject, (simulation, more)) in found.into_iter().zip(outcomes) {
            runs.extend(simulation.map(|simulation| Run {
                subject,
                simulation,
                is_configured: false,
            }));
            findings.extend(more);
        }
    }
    (runs, findings)
}

impl Run<'_> {
    pub fn is_of(&self, workload: &str) -> bool {
        self.simulation.results.iter().flat_map(|it| &it.workload).any(|it| it.name == workload)
    }
}

fn configured<'a>(
    setting: &Setting<'a>,
    wanted: &WorkloadRun,
    findings: &mut Vec<Finding>,
) -> Result<Run<'a>, Errors> {
    let selection = workload::select(&wanted.name.value, &|path| {
        setting.unit.options.files.read_argument(path)
    })?;
    let refused = wanted.settings.iter().filter_map(|(name, value)| {
        Some(selection.workload.accept_setting(name, &value.value).err()?.at(&value.span))
    });
    Errors::check(refused.collect())?;
    let settings = wanted.settings.iter().map(|(name, value)| (name.clone(), value.value.clone()));
    let setup = Setup {
        settings: settings.collect(),
        tags: wanted.tags.clone(),
        ..setting.setup_for(&wanted.subject)
    };
    let subject = setting.subject(&wanted.subject, &setup, Some(&selection.workload))?;
    let simulation = at_its_version(&subject, &setup, selection, true, findings)?;
    Ok(Run { subject, simulation, is_configured: true })
}

fn recognised(
    subject: &Subject<'_>,
    setup: &Setup,
    workload: &Arc<Workload>,
) -> (Option<Simulation>, Vec<Finding>) {
    let selection =
        Selection { workload: Arc::clone(workload), versions: Vec::new(), notes: Vec::new() };
    let mut findings = Vec::new();
    let setup = Setup { settings: detect::settings(subject, workload), ..setup.clone() };
    let simulation =
        at_its_version(subject, &setup, selection, false, &mut findings).inspect_err(|errors| {
            // An invalid policy has its own finding.
            let reason = errors.0.first().map(|error| error.message.as_str()).unwrap_or_default();
            let message = format!("{} was not simulated, because {reason}", workload.title());
            let finding = findings.push_mut(Finding::new(&workload_unknown::RULE, message));
            finding
                .labels
                .extend(subjects::place(subject).map(|span| (span.clone(), String::new())));
            finding.demote(Severity::Note).undecided = true;
        });
    (simulation.ok(), findings)
}

/// Runs the version that is named or installed, or else the one that the policy was written for.
fn at_its_version(
    subject: &Subject<'_>,
    setup: &Setup,
    mut selection: Selection,
    is_configured: bool,
    findings: &mut Vec<Finding>,
) -> Result<Simulation, Errors> {
    let workload = Arc::clone(&selection.workload);
    let run = |selection: &Selection| {
        let mut simulation = simulate::run_workload(subject, setup, selection)?;
        if !is_configured && !detect::judges_trust(subject, &workload) {
            simulation.results.retain(|result| !result.request.action.starts_with("sts:"));
        }
        Ok::<_, Errors>(simulation)
    };
    let facts =
        subject.inventory.cluster.workloads.iter().filter(|it| it.workload == workload.name);
    let mut installed = facts.filter_map(|facts| facts.version.as_ref());
    let is_pinned = !selection.versions.is_empty()
        || installed.any(|text| workload.release(&text.value, &mut Vec::new()).is_ok());
    let guess =
        || workload.newest_feature(&subject.documents()).or(workload.minors().first().copied());
    let Some(version) = (!is_pinned).then(guess).flatten() else {
        return run(&selection);
    };
    selection.versions = vec![version];
    let simulation = run(&selection)?;
    let runs = simulation.verdict() != Verdict::Deny;
    let newest = runs.then(|| newest_supported(selection, run)).flatten();
    // An add-on's version is worth a word only if it makes a difference.
    if workload.name == KARPENTER || newest != workload.newest() {
        findings.extend(
            subjects::place(subject).map(|span| unpinned(&workload, version, newest, span)),
        );
    }
    Ok(simulation)
}

/// The last of the later versions before one that is denied something.
fn newest_supported(
    mut selection: Selection,
    run: impl Fn(&Selection) -> Result<Simulation, Errors>,
) -> Option<Version> {
    let first = *selection.versions.first()?;
    let later = selection.workload.minors().into_iter().filter(|minor| *minor > first);
    let supported = later.take_while(|&minor| {
        selection.versions = vec![minor];
        run(&selection).is_ok_and(|it| it.verdict() != Verdict::Deny)
    });
    supported.last().or(Some(first))
}

fn unpinned(
    workload: &Workload,
    version: Version,
    newest: Option<Version>,
    span: &Span,
) -> Finding {
    let support = newest.map_or("it falls short of that".to_owned(), |it| {
        format!("the newest that it supports is {it}")
    });
    let (title, name) = (workload.title(), &workload.name);
    let message = format!(
        "the version of {title} is not pinned, so the policy was checked as {version}; {support}"
    );
    let mut finding = Finding::new(&unpinned_version::RULE, message);
    finding.label(span, "").help(format!(
        "pin it in `iamcheck.toml`, with `name = \"{name}@VERSION\"` under `[[environment.workload]]`"
    ));
    finding.subject = Some(name.clone());
    finding
}
