//! One failure as a drawing: what fails, where, why, and what to do.

use std::collections::BTreeSet;

use crate::iam::causes::{self, Cause, Fault};
use crate::iam::eval::Request;
use crate::iam::policy::Arn;
use crate::report::snippet::{Drawing, Severity};
use crate::simulate::{CheckResult, Failure, Verdict, helps};
use crate::text::{Span, distinct, push_once, words};
use crate::workload::Effect;

const ACTIONS_A_LINE: usize = 4;
const MOST_ALIKE: usize = 2;
const MOST_LABELS: usize = 8;
/// Unknown checks are settled together, so past this many lines one of them says enough.
const MOST_UNKNOWN_LINES: usize = 4;
const MOST_NOTES: usize = 5;

pub fn drawing(failure: &Failure<'_>) -> Drawing {
    let (severity, id) = match failure.verdict {
        Verdict::Deny => (Severity::Error, "denied"),
        _ => (Severity::Warning, "unknown"),
    };
    let mut drawing = Drawing::new(severity, id, failure.title_with_cause());
    // A fault in the wiring stands for no check of AWS's.
    let made: Vec<_> =
        failure.results.iter().copied().filter(|result| result.problem.is_none()).collect();
    drawing.details = checks(&made);
    if failure.verdict != Verdict::Deny && drawing.details.len() > MOST_UNKNOWN_LINES {
        let Request { action, resource, .. } = &made[0].request;
        drawing.details = vec![format!("{} checks, such as {action} on {resource}", made.len())];
    }
    let (missing, others): (Vec<_>, Vec<_>) =
        failure.causes().partition(|cause| cause.fault == Fault::ActionMissing);
    for cause in others.iter().chain(&missing) {
        cause.notes.iter().for_each(|note| push_once(&mut drawing.notes, note.clone()));
    }
    drawing.notes.truncate(MOST_NOTES);
    drawing.helps = helps(&failure.results);
    add_labels(&mut drawing, &others);
    add_missing(&mut drawing, failure);
    if failure.verdict == Verdict::Deny {
        drawing.notes.extend(runners_up(failure));
        drawing.notes.extend(failure.also_stops());
        drawing.notes.extend(consequences(failure));
    }
    drawing
}

fn add_labels(drawing: &mut Drawing, causes: &[&Cause]) {
    let mut left_out: Vec<&Span> = Vec::new();
    let mut drawn: Vec<&Cause> = Vec::new();
    for &cause in causes {
        let Some((span, label)) = cause.labels.first() else {
            if !drawing.title.ends_with(&cause.summary) {
                push_once(&mut drawing.notes, cause.message.clone());
            }
            continue;
        };
        let here: Vec<_> = drawing
            .labels
            .iter()
            .filter(|(other, _)| other == span)
            .map(|(_, label)| label)
            .collect();
        let alike = drawn.iter().filter(|other| is_same_slip(other, cause)).count();
        if here.is_empty() && (drawn.len() >= MOST_LABELS || alike >= MOST_ALIKE) {
            push_once(&mut left_out, span);
        } else if here.is_empty()
            || (here.len() < 3 && cause.fault == Fault::ResourceMissing && !here.contains(&label))
        {
            drawing.labels.extend(cause.labels.iter().cloned());
            drawn.push(cause);
        }
    }
    for file in distinct(left_out.iter().map(|span| span.file().name())) {
        let lines =
            left_out.iter().filter(|span| span.file().name() == file).map(|span| span.start().line);
        let lines: Vec<_> = lines.collect::<BTreeSet<_>>().iter().map(usize::to_string).collect();
        let noun = if lines.len() == 1 { "line" } else { "lines" };
        drawing.notes.push(format!("also at {noun} {} of {file}", words::join(lines, "and")));
    }
}

/// The same ARN fields are wrong in both, so that one label shows the way for the other.
fn is_same_slip(one: &Cause, other: &Cause) -> bool {
    match (&one.fault, &other.fault) {
        (Fault::ResourceDiffers { fields, .. }, Fault::ResourceDiffers { fields: others, .. }) => {
            fields == others
        }
        _ => false,
    }
}

/// No statement is about these actions, so one label in each layer stands for them all.
fn add_missing(drawing: &mut Drawing, failure: &Failure<'_>) {
    let mut layers = Vec::new();
    for result in &failure.results {
        for cause in result.main_causes().filter(|cause| cause.fault == Fault::ActionMissing) {
            if layers.contains(&cause.layer) {
                continue;
            }
            layers.push(cause.layer);
            let Some((span, label)) = cause.labels.first() else {
                drawing.notes.insert(0, cause.message.clone());
                continue;
            };
            let better = causes::same_subject(&result.check(), cause);
            drawing.labels.push((better.unwrap_or_else(|| span.clone()), label.clone()));
        }
    }
}

/// The failing checks: in full if they are few, and otherwise by action and type of resource.
fn checks(results: &[&CheckResult]) -> Vec<String> {
    let pairs =
        distinct(results.iter().map(|result| (&result.request.action, &result.request.resource)));
    if pairs.len() <= 2 {
        let lines = pairs.into_iter().flat_map(|(action, resource)| {
            let result = results.iter().find(|result| {
                (&result.request.action, &result.request.resource) == (action, resource)
            });
            let why = result.and_then(|result| result.why.as_ref()).map(|why| format!("({why})"));
            [Some(format!("{action} on {resource}")), why]
        });
        return lines.flatten().collect();
    }
    let on = |action: &String| {
        let resources = pairs
            .iter()
            .filter(|(other, _)| *other == action)
            .map(|(_, resource)| resource.as_str());
        words::join(distinct(resources.map(short_resource)), "and")
    };
    let actions: Vec<_> = distinct(pairs.iter().map(|(action, _)| *action))
        .into_iter()
        .map(|action| (action, on(action)))
        .collect();
    let lines = distinct(actions.iter().map(|(_, on)| on)).into_iter().flat_map(|on| {
        let same: Vec<_> = actions
            .iter()
            .filter(|(_, other)| other == on)
            .map(|(action, _)| action.as_str())
            .collect();
        same.chunks(ACTIONS_A_LINE)
            .map(|chunk| format!("{} on {on}", chunk.join(", ")))
            .collect::<Vec<_>>()
    });
    lines.collect()
}

/// A resource's type, or all of it if its ARN has none.
fn short_resource(resource: &str) -> &str {
    let typed = Arn::parse(resource)
        .filter(|arn| arn.resource_type() != arn.resource && arn.service != "s3");
    typed.map_or(resource, |arn| arn.resource_type())
}

/// For one check, the other statements that a reader might have expected to allow it.
fn runners_up(failure: &Failure<'_>) -> Vec<String> {
    let single = distinct(
        failure.results.iter().map(|result| (&result.request.action, &result.request.resource)),
    )
    .len()
        == 1;
    let Some(result) = failure.results.first().filter(|_| single) else { return Vec::new() };
    let others = result.causes.iter().filter(|cause| cause.rank == 1);
    if others
        .clone()
        .any(|cause| matches!(cause.fault, Fault::ResourceMissing | Fault::PrincipalDiffers))
    {
        return Vec::new();
    }
    let lines = others.filter_map(|cause| {
        let (span, label) = cause.labels.first()?;
        Some(format!("{}:{}: {label}", span.file().name(), span.start().line))
    });
    let lines: Vec<_> = lines.take(3).collect();
    if lines.is_empty() {
        lines
    } else {
        vec![format!("the next closest statement fails too:\n{}", lines.join("\n"))]
    }
}

/// What the user would see, once for each kind of effect.
fn consequences(failure: &Failure<'_>) -> Vec<String> {
    let mut checks: Vec<_> = failure
        .results
        .iter()
        .filter(|result| result.problem.is_none())
        .filter_map(|result| result.workload.as_ref())
        .collect();
    checks.dedup_by_key(|check| check.effect);
    checks.dedup_by(|one, other| one.symptom.is_some() && one.symptom == other.symptom);
    let lines = checks.iter().map(|check| {
        let usual = match check.effect {
            Effect::Crash => "the process exits",
            Effect::Blocks => "its main job is not done",
            Effect::Stuck => "the deletion never finishes",
            Effect::Degraded => "an error is logged, and the rest goes on",
        };
        format!("effect ({}): {}", check.effect.name(), check.symptom.as_deref().unwrap_or(usual))
    });
    lines.collect()
}
