//! A comparison as JSON.

use serde_json::{Value, json};

use crate::diff::{Change, Comparison, Name, SettingChange, Undecided};
use crate::iam::sets::Direction;
use crate::report::assumptions;
use crate::report::json::{Location, SCHEMA};
use crate::report::simulation::json::Record;
use crate::simulate::request_line;
use crate::text::Span;

pub fn document(comparison: &Comparison) -> Value {
    let (mut added, mut removed, mut renamed) = (Vec::new(), Vec::new(), Vec::new());
    for names in &comparison.roster {
        match names {
            [Some(old), Some(new)] => renamed.push(json!({"old": old.label, "new": new.label})),
            [old, new] => {
                removed.extend(old.iter().map(|name| &name.label));
                added.extend(new.iter().map(|name| &name.label));
            }
        }
    }
    json!({
        "schema": SCHEMA,
        "verdict": comparison.verdict().name(),
        "workloads": {
            "broken": comparison.impact.broken.iter().map(Record::new).collect::<Vec<_>>(),
            "mended": comparison.impact.mended.iter().map(Record::new).collect::<Vec<_>>(),
        },
        "changes": comparison.changes.iter().map(change).collect::<Value>(),
        "paths": super::paths::records(comparison),
        "undecided": comparison.undecided.iter().map(undecided).collect::<Value>(),
        "added": added,
        "removed": removed,
        "renamed": renamed,
        "settings": comparison.settings.iter().map(setting).collect::<Value>(),
        "assumptions": assumptions::lines(&comparison.assumptions),
    })
}

fn change(change: &Change) -> Value {
    let Name { noun, label, scope, .. } = &change.subject;
    let grant = change.grant.as_ref();
    let refusal = change.refusal.iter().map(|cause| {
        placed(json!({"layer": cause.layer.name(), "message": cause.message}), cause.span())
    });
    let record = json!({
        "role": label,
        "kind": noun.trim_end_matches(" of"),
        "scope": scope,
        "direction": direction(change.direction),
        "service": Some(&change.service).filter(|service| !service.is_empty()),
        "actions": change.actions,
        "principals": change.principals,
        "witness": request_line::write(&change.witness),
        "refused_by": refusal.collect::<Value>(),
        "sid": grant.and_then(|grant| grant.sid.as_ref()),
    });
    placed(record, grant.map(|grant| &grant.span))
}

fn undecided(part: &Undecided) -> Value {
    let record = json!({
        "role": part.subject.as_ref().map(|subject| &subject.label),
        "direction": part.direction.map(direction),
        "actions": part.actions,
        "reason": part.doubt.reason,
        "help": part.doubt.remedy,
    });
    placed(record, part.doubt.span.as_ref().or(part.source.as_ref()))
}

fn setting(setting: &SettingChange) -> Value {
    let change = if setting.added { "added" } else { "removed" };
    placed(
        json!({"kind": setting.kind, "change": change, "text": setting.text}),
        Some(&setting.span),
    )
}

fn direction(direction: Direction) -> &'static str {
    match direction {
        Direction::Gained => "gained",
        Direction::Lost => "lost",
    }
}

fn placed(mut record: Value, span: Option<&Span>) -> Value {
    if let (Value::Object(fields), Value::Object(place)) = (&mut record, json!(Location::new(span)))
    {
        fields.extend(place);
    }
    record
}
