//! The parts of a statement that several rules look at.

use super::Document;
use crate::iam::catalog::{self, Action};
use crate::iam::policy::{
    Clause, Condition, Effect, Glob, Item, Operand, Policy, Statement, Token, Truth,
};
use crate::input::inventory::Identity;
use crate::text::{Span, hole};

/// The entries of a clause or of its `Not` twin.
pub fn entries<T>(clause: &Option<Clause<T>>) -> impl Iterator<Item = &Item<T>> {
    clause.iter().flat_map(|clause| &clause.items)
}

/// The entries of a clause that is not negated.
pub fn listed<T>(clause: &Option<Clause<T>>) -> &[Item<T>] {
    clause.as_ref().filter(|clause| !clause.negated).map_or(&[], |clause| &clause.items)
}

/// The actions of an entry that the catalogue describes. One that names no service has none.
pub fn described(entry: &Item<Glob>) -> impl Iterator<Item = &'static Action> {
    let start = entry.pattern.tokens().first().and_then(Token::text);
    let expands = entry.pattern.has_wildcards() && start.is_some_and(|start| start.contains(':'));
    let matching = expands.then(|| catalog::actions_matching(&entry.pattern));
    let named = entry.pattern.as_literal().and_then(|_| catalog::action(&entry.text));
    named.into_iter().chain(matching.into_iter().flatten()).filter(|action| action.is_described())
}

/// The described actions that the statement names without a wildcard.
pub fn named_actions(statement: &Statement) -> impl Iterator<Item = &'static Action> {
    let named = listed(&statement.actions).iter().filter(|entry| !entry.pattern.has_wildcards());
    named.flat_map(described)
}

/// Each condition's values that hold neither a hole nor a policy variable.
pub fn plain_values(statement: &Statement) -> impl Iterator<Item = (&Condition, &Item<Operand>)> {
    let values = statement.conditions.iter().flat_map(|it| it.values.iter().map(move |v| (it, v)));
    values.filter(|(_, value)| !hole::any_in(&value.text) && !value.text.contains("${"))
}

/// The catalogue's entry for a condition's key, if no hole leaves doubt about which key it is.
pub fn known_key(condition: &Condition) -> Option<catalog::Key> {
    let stem = condition.key.split('/').next().unwrap_or_default();
    (!hole::any_in(stem)).then(|| catalog::key(&condition.key)).flatten()
}

pub fn is_allow(statement: &Statement) -> bool {
    statement.effect == Some(Effect::Allow)
}

/// "allows" or "denies".
pub fn verb(statement: &Statement) -> &'static str {
    if statement.effect == Some(Effect::Deny) { "denies" } else { "allows" }
}

/// A value may be written far from the statements that use it.
pub fn places(statement: &Statement) -> impl Iterator<Item = &Span> {
    let actions = statement.actions.iter().flat_map(|it| &it.items).map(|it| &it.span);
    let resources = statement.resources.iter().flat_map(|it| &it.items).map(|it| &it.span);
    let conditions = statement.conditions.iter();
    let conditions =
        conditions.flat_map(|it| it.values.iter().map(|it| &it.span).chain([&it.key_span]));
    [&statement.span].into_iter().chain(actions).chain(resources).chain(conditions)
}

/// Whether an Allow is all a downloaded module's own, so that the user cannot mend it.
pub fn is_downloaded(statement: &Statement) -> bool {
    is_allow(statement) && places(statement).all(|span| span.file().is_downloaded())
}

/// Whether a part of an Allow that does nothing loses nothing either, since another statement
/// allows that action on everything: in this policy, or in another of each that holds it.
pub fn is_allowed_anyway(document: &Document<'_>, statement: &Statement, action: &str) -> bool {
    let action = action.to_ascii_lowercase();
    let allows = |policy: &Policy| {
        plain_allows(policy, &action)
            .any(|other| listed(&other.resources).iter().any(|resource| resource.text == "*"))
    };
    let has_it = |holder: &&Identity| holder.policies.iter().any(|named| allows(&named.policy));
    is_allow(statement)
        && !action.contains(['*', '?'])
        && !hole::any_in(&action)
        && (allows(document.policy)
            || (!document.holders.is_empty() && document.holders.iter().all(has_it)))
}

/// The statements that allow the action `lookup` to the policy's holder, on no condition.
pub fn plain_allows<'a>(
    policy: &'a Policy,
    lookup: &'a str,
) -> impl Iterator<Item = &'a Statement> {
    let matching = policy.statements_for(lookup).filter(|(.., matched)| *matched == Truth::Yes);
    matching.map(|(_, statement, _)| statement).filter(|statement| {
        is_allow(statement)
            && statement.conditions.is_empty()
            && statement.principals.is_none()
            && statement.gap.is_none()
    })
}
