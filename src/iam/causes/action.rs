//! When the action is not allowed at all.

use super::miss::{ANOTHER_TARGET, EXCLUDED, Miss};
use super::{Cause, Fault, Group, StatementRef};
use crate::iam::catalog;
use crate::iam::eval::{CallerKind, Evaluation, Layer};
use crate::iam::policy::{Effect, Statement, Truth};
use crate::text::{Span, words};

/// Why a statement that was plainly meant for this action does not cover it.
pub(super) fn miss(check: &Evaluation<'_>, statement: &Statement, layer: Layer) -> Option<Miss> {
    let actions = statement.actions.as_ref()?;
    let action = &check.request.action;
    if actions.negated {
        let mut items = actions.items.iter().enumerate();
        let (item, entry) =
            items.find(|(_, entry)| entry.pattern.matches(&check.action) == Truth::Yes)?;
        let predicate =
            format!("leaves out `{action}`, through `{}` under `NotAction`", entry.text);
        return Some(Miss::new(
            Fault::ActionExcluded { item },
            ANOTHER_TARGET,
            &entry.span,
            predicate,
            "`NotAction` leaves it out",
        ));
    }
    if let Some((item, entry)) = actions
        .items
        .iter()
        .enumerate()
        .find(|(_, entry)| is_misspelling(&entry.text, &check.action))
    {
        let predicate =
            format!("has `{}`, which is not an action, where `{action}` is needed", entry.text);
        let miss = Miss::new(
            Fault::ActionMisspelt { item },
            1,
            &entry.span,
            predicate,
            "there is no such action",
        );
        return Some(miss.with_help(format!("write `{action}`")));
    }
    // In a policy on a resource, the statement that names the caller is the one meant for it.
    let principals = statement.principals.as_ref().filter(|_| layer != Layer::Endpoint)?;
    if check.principal_matches(principals, Effect::Allow).any() != Truth::Yes {
        return None;
    }
    let listed = words::quoted_some(actions.items.iter().map(|entry| &entry.text), 4, "and");
    let predicate = format!("allows {listed}, not `{action}`");
    let miss = Miss::new(
        Fault::ActionNotListed,
        EXCLUDED,
        &actions.key_span,
        predicate,
        format!("does not list `{action}`"),
    );
    Some(miss.with_note(about_action(check)).with_help(format!("add `{action}`")))
}

fn is_misspelling(written: &str, action: &str) -> bool {
    written.len().abs_diff(action.len()) <= 2
        && !written.contains(['*', '?'])
        && words::slips(&written.to_ascii_lowercase(), action, 2).is_some()
        && !catalog::knows_action(written)
}

fn about_action(check: &Evaluation<'_>) -> Option<&'static str> {
    (check.action == "sts:tagsession").then_some(
        "a session with tags needs `sts:TagSession` as well as `sts:AssumeRole`; \
         Pod Identity always sets tags, and they pass on to the next role in a chain",
    )
}

/// The cause when no statement is about the action. It points at the most closely related one.
pub(super) fn missing(check: &Evaluation<'_>, group: Group<'_>) -> Cause {
    let action = &check.request.action;
    let title = group.title();
    let related = most_related(check, group);
    let message = match group.layer {
        _ if !group.policies.is_empty() => {
            let instead = related
                .as_ref()
                .and_then(|found| allowed_instead(check, found))
                .unwrap_or_default();
            format!("nothing in {title} allows `{action}` on `{}`{instead}", check.request.resource)
        }
        Layer::Identity => format!("there is no identity policy, so nothing allows `{action}`"),
        Layer::Session if check.caller_kind() == Some(CallerKind::FederatedUser) => {
            "a federated user has no permissions without a session policy".to_owned()
        }
        Layer::Scp => format!("{title} are empty, and every level must allow `{action}`"),
        Layer::Resource if check.same_account() == Truth::No => {
            format!(
                "the resource is in another account, and has no resource policy that allows `{action}`"
            )
        }
        _ => format!("{title} must allow `{action}`, and there is none"),
    };
    let mut cause = Cause::new(group.layer, Fault::ActionMissing, message);
    cause.notes.extend(about_action(check).or(about_layer(group.layer)).map(str::to_owned));
    cause.statement = related;
    let span = match &cause.statement {
        Some(found) => found.statement().actions.as_ref().map(|actions| actions.key_span.clone()),
        None => group.policies.first().map(|policy| policy.span().clone()),
    };
    let label = format!("nothing in {title} allows it, here or elsewhere");
    cause.labels.extend(span.map(|span| (span, label)));
    cause
}

/// What the most closely related statement allows in the same service.
fn allowed_instead(check: &Evaluation<'_>, found: &StatementRef) -> Option<String> {
    let actions = found.statement().actions.as_ref().filter(|actions| !actions.negated)?;
    let of_service = |text: &&str| {
        text.split(':').next().is_some_and(|service| service.eq_ignore_ascii_case(check.service()))
    };
    let mut listed: Vec<_> =
        actions.items.iter().map(|entry| entry.text.as_str()).filter(of_service).take(64).collect();
    listed.sort_by_cached_key(|text| words::distance(text, &check.request.action));
    (!listed.is_empty())
        .then(|| format!("; {} allows {}", found.name(), words::quoted_some(listed, 3, "and")))
}

fn about_layer(layer: Layer) -> Option<&'static str> {
    match layer {
        Layer::Boundary => {
            Some("a request must be allowed by the boundary as well as by an identity policy")
        }
        Layer::Session => {
            Some("a request must be allowed by the session policy as well as by an identity policy")
        }
        Layer::Scp => Some("a request must be allowed at every level of the organization"),
        Layer::Key => {
            Some("identity policies count for a key only if its key policy names the account")
        }
        _ => None,
    }
}

/// The actions of an editable Allow that acts on the same things as the missing action, if the
/// cause's own statement does not. Baselines know a finding by that statement, so it stays.
pub fn same_subject(check: &Evaluation<'_>, cause: &Cause) -> Option<Span> {
    fn subject(action: &str) -> Option<(&str, &str)> {
        let (service, name) = action.split_once(':')?;
        let verb_end = name.match_indices(char::is_uppercase).nth(1)?.0;
        Some((service, name[verb_end..].trim_end_matches('s')))
    }
    let wanted = subject(&check.request.action)?;
    let place = |statement: &Statement| {
        let actions = statement.actions.as_ref().filter(|actions| !actions.negated)?;
        let fits = statement.effect == Some(Effect::Allow)
            && statement.span.file().path().is_some()
            && actions.items.iter().any(|entry| subject(&entry.text) == Some(wanted));
        fits.then(|| actions.key_span.clone())
    };
    if cause.layer != Layer::Identity || place(cause.statement.as_ref()?.statement()).is_some() {
        return None;
    }
    check.layers.identity.iter().flat_map(|policy| &policy.statements).find_map(place)
}

/// The Allow whose actions are most like this one, preferring what the user can edit.
fn most_related(check: &Evaluation<'_>, group: Group<'_>) -> Option<StatementRef> {
    let name = check.action.split_once(':').map_or("", |(_, name)| name);
    let shared = |a: &mut dyn Iterator<Item = u8>, b: &mut dyn Iterator<Item = u8>| {
        a.zip(b).take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count()
    };
    let likeness = |written: &str| match written.split_once(':') {
        Some((service, other)) if service.eq_ignore_ascii_case(check.service()) => {
            1 + shared(&mut other.bytes(), &mut name.bytes())
                + shared(&mut other.bytes().rev(), &mut name.bytes().rev())
        }
        _ => 0,
    };
    let statements = group.policies.iter().flat_map(|policy| {
        let allows = policy
            .statements
            .iter()
            .enumerate()
            .filter(|(_, statement)| statement.effect == Some(Effect::Allow));
        allows.map(move |(index, statement)| (policy, index, statement))
    });
    let best = statements.min_by_key(|(_, _, statement)| {
        let entries = statement.actions.iter().flat_map(|actions| &actions.items);
        let likeness = entries.map(|entry| likeness(&entry.text)).max().unwrap_or(0);
        let covers = likeness > 0 && check.resource_matches(statement, group.layer) == Truth::Yes;
        let built_in = statement.span.file().path().is_none();
        (built_in, std::cmp::Reverse((likeness > 0, covers, likeness)))
    });
    best.map(|(policy, index, _)| StatementRef::new(policy, index))
}
