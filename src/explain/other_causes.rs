//! What is left to look at when the policies do not account for a deny, and how to learn more.

use std::sync::Arc;

use super::evidence::{self, Fit};
use super::layers::{blame, how_to_pass, layer_words};
use super::{Answer, Doubt};
use crate::iam::causes;
use crate::iam::eval::{self, Decision, Layer, Layers};
use crate::iam::policy::Arn;
use crate::input::errors::{Denial, redaction};
use crate::input::inventory::NamedPolicy;
use crate::project::Subject;
use crate::project::binding::trusts_pods;
use crate::simulate::CheckResult;
use crate::text::{distinct, words};

const MOST_KEYS: usize = 6;

/// Adds what else there is to say of one denial, whose results `answer` holds.
pub fn describe(answer: &mut Answer, subject: &Subject<'_>, denial: &Denial, fit: Fit) {
    let mut notes = Vec::new();
    let results = &answer.simulation.results;
    if let Some(first) = results.first().filter(|_| fit > Fit::Likely) {
        let left = unaccounted(results, first, denial);
        if answer.doubt == Some(Doubt::Dependent) {
            notes.extend(left)
        } else {
            answer.leads.extend(left)
        }
    }
    if let Some(first) = results.first().filter(|_| fit == Fit::Sure) {
        notes.extend(held_elsewhere(first, subject));
        let is_guarded = first.check().resource_layer() == Some(Layer::Trust);
        if is_guarded && !evidence::is_given(Layer::Trust, first) {
            notes.push(format!(
                "the role's trust policy has to allow `{}` too, and was not given: {}",
                first.request.action,
                how_to_pass(Layer::Trust)
            ));
        }
    }
    if let Some((phrase, otherwise)) =
        denial.phrase.and_then(|phrase| Some((&phrase.text, phrase.otherwise.as_ref()?)))
    {
        notes.push(format!("of `{phrase}`, if no policy is the cause: {otherwise}"));
    }
    if fit == Fit::Likely
        && denial
            .resource
            .as_deref()
            .and_then(Arn::parse)
            .is_some_and(|arn| redaction::any_in(arn.resource))
    {
        notes.push("the resource was redacted in the error, so a mismatch there proves nothing; use the original text, which never leaves this machine".to_owned());
    }
    notes.extend(listed_statements(denial, fit));
    if let Some(policy) = denial.policy.as_ref().filter(|_| fit <= Fit::Likely) {
        notes.push(format!("AWS says that the Deny is in `{policy}`"));
    }
    notes.extend(decoding(denial, fit));
    notes.extend(denial.authorization_id.iter().filter(|_| !denial.detailed).map(|id| {
        format!("for the request's real keys, add to the paste the output of:\n`aws iam-toolbox get-request-authorization-details --authorization-id {id}`")
    }));
    notes.into_iter().for_each(|note| answer.simulation.remarks.note(note));
}

/// A policy that was written for this very request, and is attached to the wrong role or to none.
fn held_elsewhere(result: &CheckResult, subject: &Subject<'_>) -> Option<String> {
    let role = subject.identity.as_ref().filter(|_| result.decision == Decision::ImplicitDeny)?;
    let would_allow = |named: &&NamedPolicy| {
        if named.kind.has_principals()
            || !named.policy.spells_out(&result.request.action.to_lowercase())
        {
            return false;
        }
        let mut layers = Layers::clone(&result.layers);
        layers.identity.push(Arc::clone(&named.policy));
        eval::decide(&layers, &result.request) == Decision::Allow
    };
    // Another pod's policies are for that pod.
    let others = subject
        .inventory
        .identities
        .iter()
        .filter(|other| other.arn != role.arn && !trusts_pods(other));
    let mut held = others.filter_map(|other| {
        Some((other.policies.iter().find(would_allow)?, format!("`{}`", other.label())))
    });
    let (named, holder) = held.next().or_else(|| {
        Some((subject.inventory.unattached().find(would_allow)?, "nothing".to_owned()))
    })?;
    Some(format!(
        "`{}` ({}) would allow it, but is attached to {holder}, not to `{}`",
        named.name,
        named.span,
        role.label()
    ))
}

fn unaccounted(results: &[CheckResult], first: &CheckResult, denial: &Denial) -> Vec<String> {
    let call = denial.call.as_ref().filter(|_| denial.phrase.is_none());
    let action = denial.action.as_ref().or(call).unwrap_or(&first.request.action);
    let is_missing = |layer: &Layer| !evidence::is_given(*layer, first);
    if first.request.caller.as_ref().is_none_or(|caller| caller.is_in_an_account())
        && is_missing(&Layer::Identity)
    {
        return Vec::new();
    }
    let finding = match first.decision {
        Decision::Allow => format!("these policies allow `{action}`"),
        Decision::Unknown => format!("these policies may allow `{action}`"),
        _ => format!("these policies deny `{action}` in another way"),
    };
    if let Some(layer) = denial.layer.filter(is_missing) {
        return vec![format!(
            "{finding}, but AWS {}, and none was given: {}",
            blame(denial),
            how_to_pass(layer)
        )];
    }
    let mut left = Vec::new();
    if let Some(node) =
        denial.caller().filter(|caller| caller.instance_id().is_some() && first.role.is_none())
    {
        left.push(format!(
            "most likely, the pod did not get the role that has these policies, since it called as its node's role, `{}`",
            node.name
        ));
    }
    if denial.explicit == Some(true) {
        left.push("a policy with that Deny is attached, but is not among the inputs".to_owned());
    }
    let guard =
        first.check().resource_layer().filter(|layer| matches!(layer, Layer::Trust | Layer::Key));
    if let Some(guard) = guard.filter(is_missing) {
        left.push(format!(
            "the {} has to allow it too: {}",
            layer_words(guard).0,
            how_to_pass(guard)
        ));
    }
    if denial.layer.is_none() {
        let guardrails = [Layer::Scp, Layer::Boundary, Layer::Session, Layer::Endpoint].into_iter();
        let on_resource = first
            .check()
            .resource_layer()
            .filter(|_| guard.is_none() && first.request.resource != "*");
        let missing = on_resource.into_iter().chain(guardrails).filter(is_missing);
        let flags = distinct(missing.map(|layer| layer_words(layer).1.trim_end_matches(" FILE")));
        left.extend(
            (!flags.is_empty())
                .then(|| format!("a layer that was not given denies it ({})", flags.join(", "))),
        );
    }
    left.extend(conditions_relied_on(results).filter(|_| denial.explicit != Some(true)));
    left.push(
        "what is deployed has drifted from these files, or the error is older than they are"
            .to_owned(),
    );
    left.push(match denial.caller() {
        Some(caller) => format!("the policies are attached to another role than the caller, `{}`", caller.name),
        None => "the caller has another role than the one meant; `aws sts get-caller-identity` in the pod shows it".to_owned(),
    });
    vec![format!(
        "{finding}, but AWS denied it and {}; what is left:\n- {}",
        blame(denial),
        left.join("\n- ")
    )]
}

/// The request's keys came from a model of the caller, and the real ones may differ.
pub fn conditions_relied_on(results: &[CheckResult]) -> Option<String> {
    let allowed = results.iter().filter(|result| result.decision == Decision::Allow);
    let statements = allowed.flat_map(|result| causes::allowed_by(&result.check()));
    let statements: Vec<_> = statements
        .map(|(_, found)| found)
        .filter(|found| !found.statement().conditions.is_empty())
        .collect();
    let keys = statements
        .iter()
        .flat_map(|found| &found.statement().conditions)
        .map(|condition| &condition.key);
    let names = distinct(
        statements.iter().map(|found| format!("{} ({})", found.name(), found.statement().anchor())),
    );
    (!names.is_empty()).then(|| {
        format!(
            "the real request fails a condition of {}, on {}",
            words::join(names.iter().take(3), "or"),
            words::quoted_some(distinct(keys), MOST_KEYS, "or")
        )
    })
}

/// A decoded message is often the only view that a user gets of an SCP.
fn listed_statements(denial: &Denial, fit: Fit) -> Option<String> {
    let statements = denial.statements.iter().map(|statement| {
        let sid = if statement.sid.is_empty() {
            "one without a Sid".to_owned()
        } else {
            format!("`{}`", statement.sid)
        };
        let keys = words::quoted(&statement.keys, "and");
        if keys.is_empty() { sid } else { format!("{sid} (on {keys})") }
    });
    let source = match (fit, denial.layer) {
        (Fit::Sure | Fit::Likely, _) | (_, Some(_)) => "",
        _ => "; a statement that none of the role's policies holds is most often an SCP's (--scp)",
    };
    (!denial.statements.is_empty()).then(|| {
        format!(
            "AWS lists the Deny statements that applied: {}{source}",
            words::join(statements, "and")
        )
    })
}

fn decoding(denial: &Denial, fit: Fit) -> Option<String> {
    let is_needed = denial.action.is_none() || fit != Fit::Sure;
    let encoded = denial
        .encoded
        .as_deref()
        .filter(|encoded| !denial.detailed && (is_needed || !encoded.is_empty()))?;
    let gives =
        if denial.action.is_none() { "the action and the resource" } else { "more of the request" };
    let encoded = if encoded.is_empty() { "MESSAGE" } else { encoded };
    Some(format!(
        "the encoded message holds {gives}, and only STS can decode it; add to the paste the output of:\n\
         `aws sts decode-authorization-message --output text --encoded-message={encoded}`"
    ))
}
