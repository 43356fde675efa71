//! One trouble as a drawing: what fails, where, why, and what to do.

use crate::analysis::{CheckResult, Trouble, Verdict, distinct, push_once};
use crate::explain::{Cause, Fault};
use crate::policy::Arn;
use crate::report::snippet::{Drawing, Severity};
use crate::source::{Span, words};
use crate::workload::Effect;

const MOST_ACTIONS: usize = 8;
const MOST_LABELS: usize = 8;
const MOST_NOTES: usize = 5;

pub fn drawing(trouble: &Trouble<'_>) -> Drawing {
    let (severity, id) = match trouble.verdict {
        Verdict::Deny => (Severity::Error, "denied"),
        _ => (Severity::Warning, "unknown"),
    };
    let mut drawing = Drawing::new(severity, id, trouble.title());
    drawing.details = checks(&trouble.results);
    let (missing, others): (Vec<_>, Vec<_>) =
        trouble.causes().partition(|cause| is_plainly_missing(cause));
    for cause in others.iter().chain(&missing) {
        cause.notes.iter().for_each(|note| push_once(&mut drawing.notes, note.clone()));
        cause.help.iter().for_each(|help| push_once(&mut drawing.helps, help.clone()));
    }
    drawing.notes.truncate(MOST_NOTES);
    drawing.helps.truncate(MOST_NOTES);
    add_labels(&mut drawing, &others);
    add_missing(&mut drawing, &missing);
    if trouble.verdict == Verdict::Deny {
        drawing.notes.extend(runners_up(trouble));
        drawing.notes.extend(consequence(trouble));
    }
    drawing
}

/// No statement is about the action, so one label can stand for many such causes.
fn is_plainly_missing(cause: &Cause) -> bool {
    cause.fault == Fault::ActionMissing && cause.message.starts_with("nothing in")
}

fn add_labels(drawing: &mut Drawing, causes: &[&Cause]) {
    let mut left_out: Vec<&Span> = Vec::new();
    for cause in causes {
        if cause.labels.is_empty() {
            push_once(&mut drawing.notes, cause.message.clone());
        }
        for (span, label) in &cause.labels {
            let here = drawing.labels.iter().filter(|(other, _)| other == span);
            let here: Vec<_> = here.map(|(_, label)| label).collect();
            if here.is_empty() && drawing.labels.len() >= MOST_LABELS {
                push_once(&mut left_out, span);
            } else if here.is_empty()
                || (here.len() < 3
                    && cause.fault == Fault::ResourceMissing
                    && !here.contains(&label))
            {
                drawing.labels.push((span.clone(), label.clone()));
            }
        }
    }
    if !left_out.is_empty() {
        let places = left_out.iter().take(MOST_LABELS).map(ToString::to_string);
        drawing.notes.push(format!(
            "also at {}; `--format json` has every cause",
            words::join(places, "and")
        ));
    }
}

fn add_missing(drawing: &mut Drawing, causes: &[&Cause]) {
    for layer in distinct(causes.iter().map(|cause| cause.layer)) {
        let of_layer: Vec<_> = causes.iter().filter(|cause| cause.layer == layer).collect();
        let Some(first) = of_layer.first() else { continue };
        let text = match first.message.split_once(" allows ") {
            Some((subject, _)) if of_layer.iter().any(|cause| cause.message != first.message) => {
                format!("{subject} allows these actions")
            }
            _ => first.message.clone(),
        };
        match first.span() {
            Some(span) => drawing.labels.push((span.clone(), text)),
            None => drawing.notes.insert(0, text),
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
    let actions = distinct(pairs.iter().map(|(action, _)| *action));
    let lines = actions.iter().take(MOST_ACTIONS).map(|&action| {
        let resources: Vec<_> = pairs
            .iter()
            .filter(|(other, _)| *other == action)
            .map(|(_, resource)| resource.as_str())
            .collect();
        let types = distinct(
            resources
                .iter()
                .map(|resource| Arn::parse(resource).map_or(*resource, |arn| arn.resource_type())),
        );
        format!(
            "{action} on {}",
            if resources.len() == 1 { resources.concat() } else { words::join(types, "and") }
        )
    });
    let rest = actions.get(MOST_ACTIONS..).filter(|rest| !rest.is_empty());
    lines.chain(rest.map(|rest| format!("and {}", words::join(rest, "and")))).collect()
}

/// For one check, the other statements that a reader might have expected to allow it.
fn runners_up(trouble: &Trouble<'_>) -> Vec<String> {
    let single = distinct(
        trouble.results.iter().map(|result| (&result.request.action, &result.request.resource)),
    )
    .len()
        == 1;
    let Some(result) = trouble.results.first().filter(|_| single) else { return Vec::new() };
    let others = result.causes.iter().filter(|cause| cause.rank == 1);
    let lines = others.filter_map(|cause| {
        let (span, label) = cause.labels.first()?;
        Some(format!("line {}: {label}", span.start().line))
    });
    let lines: Vec<_> = lines.take(3).collect();
    if lines.is_empty() {
        lines
    } else {
        vec![format!("the next closest statement fails too:\n{}", lines.join("\n"))]
    }
}

fn consequence(trouble: &Trouble<'_>) -> Option<String> {
    let worst = trouble.results.first()?.workload.as_ref()?;
    let usual = match worst.effect {
        Effect::Crash => "the process exits",
        Effect::Blocks => "this cannot be done at all",
        Effect::Stuck => "the deletion never finishes",
        Effect::Degraded => "an error is logged, and the rest goes on",
    };
    Some(format!("effect ({}): {}", worst.effect.name(), worst.symptom.as_deref().unwrap_or(usual)))
}
