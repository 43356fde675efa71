//! Failure with no deny message: the checks that could cause it, or else its other causes.

use super::candidates::{Assignment, Candidate, Candidates, possible};
use super::evidence::is_given;
use super::{
    Answer, Doubt, Paste, Program, caller, clues, from_error, implied, trouble, wiring, workload,
};
use crate::iam::causes::{Cause, Fault};
use crate::iam::eval::{Decision, Layer};
use crate::iam::policy::{Arn, Truth, same_text};
use crate::input::errors::{Denial, mentions};
use crate::project::Installation;
use crate::project::Subject;
use crate::project::wiring::JOIN_THE_CLUSTER;
use crate::simulate::{CheckResult, Simulation, Verdict};
use crate::text::{Error, Errors, distinct, hole, words};
use crate::workload::{Actor, Operation, RunsAs, Symptom, Version};

/// The operation by which a node joins its cluster.
const JOIN: &str = "join";

/// Each symptom in the paste with its checks. `denies` has what the paste's own denies led to;
/// beside those or a timeout, a symptom counts only if it shows another deny.
pub fn explain_all(
    paste: &Paste<'_>,
    denies: &Simulation,
) -> Result<Vec<(String, Answer)>, Errors> {
    let incident = paste.incident;
    // A program without credentials has asked no policy.
    if trouble::lack_of_credentials(incident).is_some() && incident.denials.is_empty() {
        return Ok(Vec::new());
    }
    let (mut shown, mut unclaimed) = (Vec::new(), Vec::new());
    for program in paste.programs {
        for symptom in &program.selection.workload.symptoms {
            let Some(seen) = symptom.phrases.iter().find_map(|phrase| incident.sighting(phrase))
            else {
                continue;
            };
            if workload::may_show_symptom(paste, program, &seen.excerpt) {
                shown.push((program, symptom));
            } else {
                unclaimed.push((program, symptom));
            }
        }
    }
    if shown.iter().any(|(program, _)| program.named) {
        shown.retain(|(program, _)| program.named);
    }
    let has_cause = !incident.denials.is_empty() || !incident.unreachable.is_empty();
    if shown.is_empty() && !has_cause && incident.lookalikes.is_empty() {
        return Ok(Vec::from_iter(of_unknown_program(&unclaimed)));
    }
    let is_shared =
        distinct(shown.iter().map(|(program, _)| &program.selection.workload.name)).len() > 1;
    let mut found = Vec::new();
    for (program, symptom) in shown {
        if has_cause && is_accounted_for(symptom, paste, denies) {
            continue;
        }
        let answer = match explain(paste, program, symptom, is_shared) {
            Err(_) if has_cause => continue,
            other => other?,
        };
        if !has_cause || answer.simulation.verdict() == Verdict::Deny {
            found.push((symptom.summary.clone(), answer));
        }
    }
    // Where one symptom has its cause, the other causes of the rest are noise.
    if found.iter().any(|(_, answer)| answer.simulation.verdict() == Verdict::Deny) {
        let others =
            found.iter_mut().filter(|(_, answer)| answer.simulation.verdict() != Verdict::Deny);
        others.for_each(|(_, answer)| answer.leads.clear());
    }
    Ok(found)
}

fn of_unknown_program(unclaimed: &[(&Program, &Symptom)]) -> Option<(String, Answer)> {
    let (_, symptom) = unclaimed.first()?;
    let names = distinct(unclaimed.iter().map(|(program, _)| &program.selection.workload.name));
    let mut answer = Answer { doubt: Some(Doubt::Program), ..Answer::default() };
    answer.lead(format!(
        "nothing shows that this comes from a known program; if it is {}, say so with `--workload`",
        words::quoted(names, "or")
    ));
    Some((symptom.summary.clone(), answer))
}

fn is_accounted_for(symptom: &Symptom, paste: &Paste<'_>, denies: &Simulation) -> bool {
    let leads_in =
        |denial: &Denial| symptom.phrases.iter().any(|phrase| mentions(&denial.lead_in, phrase));
    let mut checks = denies.results.iter().filter_map(|result| result.workload.as_ref());
    let unreached = paste.incident.unreachable.iter().map(|(_, seen)| &seen.excerpt);
    let mut unreached =
        unreached.flat_map(|line| symptom.phrases.iter().map(move |phrase| (line, phrase)));
    paste.incident.denials.iter().any(leads_in)
        || unreached.any(|(line, phrase)| mentions(line, phrase))
        || (!symptom.is_of_one_call()
            && checks.any(|check| symptom.operations().any(|id| id == check.operation)))
}

fn explain(
    paste: &Paste<'_>,
    program: &Program,
    symptom: &Symptom,
    is_shared: bool,
) -> Result<Answer, Errors> {
    let repository = paste
        .incident
        .sighting(clues::REGISTRY)
        .and_then(|seen| clues::repository_in(&seen.excerpt));
    let mut all = Answer::default();
    for subject in caller::chosen(paste, &program.setup, Some(program))? {
        let under = |setting| {
            explain_as(subject.clone(), program, symptom, setting, repository.as_deref(), is_shared)
        };
        let mut answer = under(None)?;
        for (hinted, default) in &implied::overruled_defaults(program, &subject) {
            let mut other = under(Some(default))?;
            let known = denied_actions(&answer);
            if denied_actions(&other).iter().all(|action| known.contains(action)) {
                continue;
            }
            let (name, usual) = default;
            other.leads = vec![format!(
                "look at `{name}` first: these policies are written for `{name}={hinted}`, and with the default, `{usual}`, they cause this. If it is `{hinted}`, pass `--set {name}={hinted}`"
            )];
            other.simulation.absorb(answer.simulation);
            answer = other;
        }
        all.merge(with_other_causes(answer, symptom));
    }
    Ok(all)
}

fn denied_actions(answer: &Answer) -> Vec<&str> {
    let denied = answer.simulation.results.iter().filter(|result| result.decision.is_deny());
    denied.map(|result| result.request.action.as_str()).collect()
}

fn explain_as(
    subject: Subject<'_>,
    program: &Program,
    symptom: &Symptom,
    setting: Option<&Assignment>,
    repository: Option<&str>,
    is_shared: bool,
) -> Result<Answer, Errors> {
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
        return Ok(Answer { simulation, ..Answer::default() });
    }
    let mut setup = implied::setup(program, symptom, &subject);
    setup.settings.extend(setting.cloned());
    let mut leads = Vec::new();
    let (setup, place) =
        from_error::settle(&setup, &subject, Some(workload), &Denial::default(), &mut simulation);
    let repository = repository.map(|arn| from_error::restored(arn, &place));
    let installation = &Installation::new(subject, setup, &program.selection);
    simulation.remarks.absorb(installation.remarks.clone());
    for session in installation.sessions()? {
        let candidates = Candidates { installation, session };
        candidates.disclose(&mut simulation.remarks);
        simulation.remarks.absorb(installation.versions.remarks.clone());
        for &version in &installation.versions.each {
            run(&candidates, symptom, version, repository.as_deref(), &mut simulation)?;
        }
        let older = installation.versions.written_for.filter(|_| installation.versions.is_open());
        if let (Some(version), Verdict::Deny) = (older, simulation.verdict()) {
            let checks = possible(symptom, candidates.all(Some(version), None)?);
            if !checks.iter().any(|candidate| candidates.denies(candidate)) {
                leads.push(format!("this is the cause only in a newer version: {version}, which the policy seems written for, would be allowed all that it needs here"));
            }
        }
    }
    Ok(Answer { simulation, leads, doubt: None })
}

fn with_other_causes(mut answer: Answer, symptom: &Symptom) -> Answer {
    let finding = match answer.simulation.verdict() {
        _ if symptom.other_causes.is_empty() || answer.simulation.results.is_empty() => {
            return answer;
        }
        Verdict::Allow => "these policies are not why",
        Verdict::Unknown => "these policies may not be why",
        Verdict::Deny => return answer,
    };
    let list = format!(
        "{finding} {}; the other causes are:\n- {}",
        symptom.summary,
        symptom.other_causes.join("\n- ")
    );
    if answer.simulation.verdict() == Verdict::Allow {
        answer.lead(list)
    } else {
        answer.simulation.remarks.note(list)
    }
    answer
}

fn run(
    candidates: &Candidates<'_>,
    symptom: &Symptom,
    version: Option<Version>,
    repository: Option<&str>,
    simulation: &mut Simulation,
) -> Result<(), Error> {
    let mut results = candidates.credentials(version, &mut simulation.remarks)?;
    // A node that cannot join shows no other symptom.
    let is_about_joining = |result: &CheckResult| {
        result.problem.as_ref().is_some_and(|problem| problem.phrase == JOIN_THE_CLUSTER)
    };
    let operations = candidates.session.workload.operations.iter();
    let on_nodes = operations.filter(|operation| operation.actor == Some(Actor::NodeRole));
    let joining: Vec<_> = on_nodes.map(Operation::id).chain([JOIN]).collect();
    let may_be_joining = symptom.operations().any(|id| joining.contains(&id));
    results.retain(|result| may_be_joining || !is_about_joining(result));
    results.iter_mut().filter(|result| is_about_joining(result)).for_each(wiring::make_likely);
    let mut possible = possible(symptom, candidates.all(version, None)?);
    if let Some(repository) = repository {
        possible = on_repository(possible, repository);
    }
    for candidate in possible {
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
        implied::note_other_settings(candidates, symptom, version, simulation)?;
    }
    simulation.results.extend(results);
    Ok(())
}

/// The checks on repositories are made on the paste's own, unless they are only for some others.
fn on_repository(all: Vec<Candidate>, repository: &str) -> Vec<Candidate> {
    let name = Arn::parse(repository).map_or("", |arn| arn.resource);
    let mut kept: Vec<Candidate> = Vec::new();
    for mut candidate in all {
        let request = &mut candidate.check.request;
        if let Some(planned) = Arn::parse(&request.resource).filter(|arn| arn.service == "ecr") {
            let is_for_others =
                hole::any_in(planned.resource) && same_text(planned.resource, name) == Truth::No;
            if is_for_others
                || kept.iter().any(|known| known.check.request.action == request.action)
            {
                continue;
            }
            if !hole::any_in(planned.resource) {
                candidate.check.why = None;
            }
            repository.clone_into(&mut request.resource);
        }
        kept.push(candidate);
    }
    kept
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
