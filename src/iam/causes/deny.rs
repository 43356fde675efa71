//! Why a Deny applies.

use super::condition::{found_values, requirement, similar_key, why_absent};
use super::principal::caller_name;
use super::resource::about_variables;
use super::{Background, Cause, Fault, Group, StatementRef, statements_for};
use crate::iam::eval::{Evaluation, KeyValue};
use crate::iam::policy::{Condition, Effect, Quantifier, Statement, Test, Truth};
use crate::text::{Span, words};

pub(super) fn causes(
    check: &Evaluation<'_>,
    group: Group<'_>,
    background: &dyn Background,
) -> Vec<Cause> {
    let applying = statements_for(check, group.policies).filter(|(found, action)| {
        let statement = found.statement();
        statement.effect == Some(Effect::Deny)
            && (*action & check.applies(statement, group.layer, Effect::Deny).any()) == Truth::Yes
    });
    applying.map(|(found, _)| cause(check, group, found, background)).collect()
}

/// One part of why the statement applies.
struct Reason {
    span: Span,
    sentence: String,
    /// Continues the sentence with what the request has.
    detail: String,
    label: String,
}

fn cause(
    check: &Evaluation<'_>,
    group: Group<'_>,
    found: StatementRef,
    background: &dyn Background,
) -> Cause {
    let statement = found.statement();
    let mut reasons = exclusions_missed(check, statement);
    let mut notes = Vec::new();
    for condition in &statement.conditions {
        reasons.push(condition_met(check, condition));
        if *check.key(&condition.lookup) == KeyValue::Absent {
            notes.extend(why_absent(check, condition, background));
            let similar = similar_key(check, condition, background);
            notes.extend(
                similar.map(|key| format!("the request has `{key}`, not `{}`", condition.key)),
            );
        }
        notes.extend(
            condition
                .values
                .iter()
                .find_map(|item| about_variables(check, &found, item.pattern.glob()?)),
        );
    }
    let (action, resource, name) =
        (&check.request.action, &check.request.resource, group.name(&found));
    let (mut because, mut detail) = (String::new(), String::new());
    if let Some((first, rest)) = reasons.split_first() {
        because = format!(", because {}", first.sentence);
        detail.clone_from(&first.detail);
        detail.extend(
            rest.iter().map(|reason| format!("; and {}{}", reason.sentence, reason.detail)),
        );
    }
    let message = format!("{name} denies `{action}` on `{resource}`{because}{detail}");
    let summary = format!("{name} denies `{action}`{because}");
    let mut labels = vec![(statement.anchor(), format!("{name} denies it"))];
    let is_hidden = statement.span.file().is_confidential();
    labels.extend(reasons.into_iter().map(|part| {
        (part.span, if is_hidden { part.sentence + &part.detail } else { part.label })
    }));
    let absent = statement
        .conditions
        .iter()
        .find(|condition| *check.key(&condition.lookup) == KeyValue::Absent);
    let key = absent.or(statement.conditions.first()).map(|condition| condition.key.clone());
    Cause {
        labels,
        key,
        notes,
        statement: Some(found),
        summary,
        ..Cause::new(group.layer, Fault::ExplicitDeny, message)
    }
}

/// The `Not…` lists that would have spared the request.
fn exclusions_missed(check: &Evaluation<'_>, statement: &Statement) -> Vec<Reason> {
    let outside = |span: &Span, what: String, element: &str, listed: String| Reason {
        span: span.clone(),
        detail: String::new(),
        sentence: format!("{what} is not under its `{element}` ({listed})"),
        label: format!("{what} is not among these exceptions"),
    };
    let mut reasons = Vec::new();
    if let Some(actions) = statement.actions.as_ref().filter(|clause| clause.negated) {
        let listed = words::quoted_some(actions.items.iter().map(|item| &item.text), 4, "and");
        reasons.push(outside(&actions.key_span, "the action".to_owned(), "NotAction", listed));
    }
    if let Some(resources) = statement.resources.as_ref().filter(|clause| clause.negated) {
        let listed = words::quoted_some(resources.items.iter().map(|item| &item.text), 4, "and");
        reasons.push(outside(
            &resources.key_span,
            "the resource".to_owned(),
            "NotResource",
            listed,
        ));
    }
    if let Some(principals) = statement.principals.as_ref().filter(|clause| clause.negated) {
        let listed = words::quoted_some(principals.items.iter().map(|item| &item.text), 4, "and");
        let despite = match check.listed(principals).any() {
            Truth::No => None,
            _ if check.has_boundary() => {
                Some("`NotPrincipal` never spares a caller that has a permissions boundary")
            }
            _ => Some(
                "`NotPrincipal` surely spares a caller only if its account, role and session are all listed",
            ),
        };
        reasons.push(match despite {
            Some(text) => Reason {
                detail: String::new(),
                span: principals.key_span.clone(),
                sentence: text.to_owned(),
                label: text.to_owned(),
            },
            None => outside(&principals.key_span, caller_name(check), "NotPrincipal", listed),
        });
    }
    reasons
}

fn condition_met(check: &Evaluation<'_>, condition: &Condition) -> Reason {
    let (key, operator) = (&condition.key, condition.operator);
    let mut detail = String::new();
    let (sentence, label) = match &*check.key(&condition.lookup) {
        KeyValue::Absent if operator.test == Test::Null => {
            (format!("`{key}` is not in the request"), "not in the request".to_owned())
        }
        KeyValue::Absent => {
            let form = match operator.quantifier {
                Some(Quantifier::All) => "`ForAllValues`".to_owned(),
                _ => format!("`{operator}`"),
            };
            let values =
                words::quoted_some(condition.values.iter().map(|item| &item.text), 8, "or");
            let effect = format!("an absent key makes {form} true");
            (
                format!("`{key}` is absent from this check, and {effect} (against {values})"),
                format!("absent from this check, and {effect}"),
            )
        }
        KeyValue::Present(values) => {
            let has = found_values(values);
            detail = format!(", and {has}");
            (format!("it looks for {}", requirement(condition)), has)
        }
        KeyValue::Unknown => (
            format!("every request passes its test of `{key}`"),
            "every request passes this".to_owned(),
        ),
    };
    Reason { span: condition.key_span.clone(), sentence, detail, label }
}
