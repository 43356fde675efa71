//! Failure with no deny message: the checks that could cause it, or else its other causes.

use super::candidates::{self, Candidate, Candidates};
use super::evidence::is_given;
use super::{Paste, Program, caller, from_error};
use crate::iam::causes::{Cause, Fault};
use crate::iam::eval::{Decision, Layer};
use crate::input::errors::Denial;
use crate::project::Installation;
use crate::project::{Setup, Subject};
use crate::simulate::{CheckResult, Simulation, Verdict};
use crate::text::{Error, Errors, distinct, hole, words};
use crate::workload::{RunsAs, Symptom, Version};

/// Each symptom in the paste with its checks. `denies` has what the paste's own denies led to;
/// beside those, a symptom counts only if it shows another deny.
pub fn explain_all(
    paste: &Paste<'_>,
    denies: &Simulation,
) -> Result<Vec<(String, Simulation)>, Errors> {
    let mut shown: Vec<_> = paste
        .programs
        .iter()
        .flat_map(|program| {
            let symptoms = program.selection.workload.symptoms.iter();
            symptoms
                .filter(|symptom| paste.mentions(&symptom.phrases))
                .map(move |symptom| (program, symptom))
        })
        .collect();
    if shown.iter().any(|(program, _)| program.named) {
        shown.retain(|(program, _)| program.named);
    }
    let has_denies = !paste.incident.denials.is_empty();
    let is_shared =
        distinct(shown.iter().map(|(program, _)| &program.selection.workload.name)).len() > 1;
    let mut found = Vec::new();
    for (program, symptom) in shown {
        if has_denies && is_accounted_for(symptom, paste, denies) {
            continue;
        }
        let simulation = match explain(paste, program, symptom, is_shared) {
            Err(_) if has_denies => continue,
            other => other?,
        };
        if !has_denies || simulation.verdict() == Verdict::Deny {
            found.push((symptom.summary.clone(), simulation));
        }
    }
    Ok(found)
}

fn is_accounted_for(symptom: &Symptom, paste: &Paste<'_>, denies: &Simulation) -> bool {
    let leads_in = |denial: &Denial| {
        symptom.phrases.iter().any(|it| crate::input::errors::mentions(&denial.lead_in, it))
    };
    let mut checks = denies.results.iter().filter_map(|result| result.workload.as_ref());
    paste.incident.denials.iter().any(leads_in)
        || (!symptom.is_of_one_call()
            && checks.any(|check| symptom.operations().any(|id| id == check.operation)))
}

fn explain(
    paste: &Paste<'_>,
    program: &Program,
    symptom: &Symptom,
    is_shared: bool,
) -> Result<Simulation, Errors> {
    let mut all = Simulation::default();
    for subject in caller::chosen(paste, &program.setup, Some(program))? {
        all.absorb(explain_as(subject, program, symptom, is_shared)?);
    }
    Ok(all)
}

fn explain_as(
    subject: Subject<'_>,
    program: &Program,
    symptom: &Symptom,
    is_shared: bool,
) -> Result<Simulation, Errors> {
    let workload = &*program.selection.workload;
    let mut simulation = Simulation::default();
    let policies = [subject.documents(), program.setup.layers.identity.clone()].concat();
    let is_another_role =
        subject.identity.is_none() && workload.recognises("", &policies).is_none();
    if is_shared && workload.runs_as == RunsAs::Node && is_another_role && !policies.is_empty() {
        simulation.remarks.note(format!(
            "the node role could cause this too, and its policies were not given (--workload {})",
            workload.name
        ));
        return Ok(simulation);
    }
    let setup = with_implied_settings(program, symptom, &subject);
    let (setup, _) =
        from_error::settle(&setup, &subject, Some(workload), &Denial::default(), &mut simulation);
    let installation = &Installation::new(subject, setup, &program.selection);
    simulation.remarks.absorb(installation.remarks.clone());
    for session in installation.sessions()? {
        let candidates = Candidates { installation, session };
        candidates.disclose(&mut simulation.remarks);
        simulation.remarks.absorb(installation.versions.remarks.clone());
        for &version in &installation.versions.each {
            run(&candidates, symptom, version, &mut simulation)?;
        }
    }
    if simulation.verdict() != Verdict::Deny && !symptom.other_causes.is_empty() {
        let finding = match simulation.verdict() {
            Verdict::Allow => "these policies are not why",
            _ => "these policies may not be why",
        };
        simulation.remarks.note(format!(
            "{finding} {}; the other causes are:\n- {}",
            symptom.summary,
            symptom.other_causes.join("\n- ")
        ));
    }
    Ok(simulation)
}

/// A symptom shows that a setting is in use, but what the user or the inputs say of it comes first.
fn with_implied_settings(program: &Program, symptom: &Symptom, subject: &Subject<'_>) -> Setup {
    let workload = &program.selection.workload;
    let hinted = workload.infer(&subject.documents()).settings;
    let facts = subject.inventory.cluster.workloads.iter().flat_map(|facts| &facts.settings);
    let known: Vec<_> =
        facts.map(|(name, _)| name).chain(hinted.iter().map(|(name, _)| name)).collect();
    let mut setup = program.setup.clone();
    let implied =
        symptom.implied_settings(workload).into_iter().filter(|(name, _)| !known.contains(&name));
    setup.settings.splice(..0, implied);
    setup
}

fn run(
    candidates: &Candidates<'_>,
    symptom: &Symptom,
    version: Option<Version>,
    simulation: &mut Simulation,
) -> Result<(), Error> {
    let mut results = candidates.credentials(version, &mut simulation.remarks)?;
    for candidate in possible(symptom, candidates.all(version, None)?) {
        let uncertain = candidate.check.uncertain.clone();
        let mut result = candidates.judge(candidate, &mut simulation.remarks);
        if let Some(why) = uncertain.filter(|_| result.decision.is_deny()) {
            simulation.remarks.note(format!("of `{}`: {why}", result.request.action));
        }
        without_policies(&mut result);
        results.push(result);
    }
    if results.is_empty() {
        simulation.remarks.note(format!(
            "{} makes no call in this version and with these settings that could cause it",
            candidates.session.workload.title()
        ));
    }
    if results.iter().all(|result| result.decision == Decision::Allow) {
        note_other_settings(candidates, symptom, version, simulation)?;
    }
    simulation.results.extend(results);
    Ok(())
}

/// A check that AWS may not make counts only if the symptom has no other.
fn possible(symptom: &Symptom, mut all: Vec<Candidate>) -> Vec<Candidate> {
    all.retain(|candidate| symptom.could_come_from(&candidate.check));
    if all.iter().any(|candidate| candidate.check.uncertain.is_none()) {
        all.retain(|candidate| candidate.check.uncertain.is_none());
    }
    all
}

/// Nothing shows a deny here, so policies that were not given are not taken to be empty.
fn without_policies(result: &mut CheckResult) {
    if result.decision == Decision::ImplicitDeny
        && !is_given(Layer::Identity, result)
        && result.causes.iter().all(|cause| cause.layer == Layer::Identity)
    {
        let cause =
            Cause::new(Layer::Identity, Fault::Unknown, "the caller's policies were not given");
        let help = "pass the files or the folder that define them, or `--managed NAME`";
        result.causes = vec![Cause { help: Some(help.to_owned()), ..cause }];
        result.decision = Decision::Unknown;
    }
}

/// A symptom is too weak to show that a setting is in use, so those that would deny are only named.
fn note_other_settings(
    candidates: &Candidates<'_>,
    symptom: &Symptom,
    version: Option<Version>,
    simulation: &mut Simulation,
) -> Result<(), Error> {
    for setting in candidates.open_settings().iter().filter(|(_, value)| !hole::any_in(value)) {
        let possible = possible(symptom, candidates.all(version, Some(setting))?);
        let denied = possible.iter().filter(|candidate| candidates.denies(candidate));
        let actions = distinct(denied.map(|candidate| &candidate.check.request.action));
        if !actions.is_empty() {
            let actions = words::quoted_some(actions, 4, "and");
            simulation
                .remarks
                .note(format!("with {} they would deny {actions}", candidates::flag(setting)));
        }
    }
    Ok(())
}
