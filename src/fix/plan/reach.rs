//! Whether one more entry in a statement would grant anything unrelated.
//!
//! A statement allows every pair of its actions and resources, so a new entry must be needed by
//! each partner that it can be paired with.

use super::case::{Case, resource_type, tag_of};
use crate::iam::catalog::{self, Action};
use crate::iam::eval::Evaluation;
use crate::iam::policy::{Condition, Statement, Truth};
use crate::simulate::CheckResult;

fn actions(statement: &Statement) -> impl Iterator<Item = &'static Action> {
    let items = statement.actions.iter().flat_map(|clause| &clause.items);
    items.flat_map(|item| catalog::actions_matching(&item.pattern))
}

fn checks_of<'a>(run: &'a [CheckResult], action: &'a str) -> impl Iterator<Item = &'a CheckResult> {
    run.iter().filter(move |result| result.request.action.eq_ignore_ascii_case(action))
}

pub fn resource_is_needed_by_all(
    statement: &Statement,
    case: &Case<'_>,
    run: &[CheckResult],
) -> bool {
    let (resource, kind) = (&case.request().resource, case.resource_type());
    let is_listed = statement.actions.as_ref().is_some_and(|clause| !clause.negated);
    let mut partners = actions(statement).filter(|action| action.resource_for(resource).is_some());
    is_listed
        && partners.all(|action| {
            action.name.eq_ignore_ascii_case(&case.request().action)
                || checks_of(run, action.name).any(|it| resource_type(&it.request.resource) == kind)
        })
}

pub fn value_is_needed_by_all(
    statement: &Statement,
    condition: &Condition,
    case: &Case<'_>,
    run: &[CheckResult],
) -> bool {
    let value = case.request().context.get(&condition.lookup);
    actions(statement).all(|action| {
        checks_of(run, action.name).any(|it| it.request.context.get(&condition.lookup) == value)
    })
}

/// Whether the statement is about the action's service, has the limits that a new one would, and each of its resources that the action
/// can be checked on is one that it is needed on.
pub fn action_belongs_in(
    statement: &Statement,
    check: &Evaluation<'_>,
    case: &Case<'_>,
    run: &[CheckResult],
) -> bool {
    let (Some(actions), Some(resources)) = (&statement.actions, &statement.resources) else {
        return false;
    };
    let of_service = |text: &str| {
        text.split(':').next().is_some_and(|it| it.eq_ignore_ascii_case(check.service()))
    };
    let known = catalog::action(&check.action).filter(|action| action.is_described());
    let takes_none =
        case.request().resource == "*" || known.is_some_and(|it| it.resources().next().is_none());
    let mut entries = resources.items.iter();
    // Only the tags that mark an owner, and the region, may be left to the statement's author.
    let grant = case.grant();
    let mut limits = grant
        .conditions
        .keys()
        .map(|(_, key)| key)
        .filter(|key| tag_of(key).is_none() && *key != "aws:RequestedRegion");
    limits.all(|key| statement.conditions.iter().any(|it| it.key.eq_ignore_ascii_case(key)))
        && !actions.negated
        && !resources.negated
        && actions.items.iter().any(|item| of_service(&item.text))
        && known.is_none_or(|known| is_about_the_same(statement, known))
        && entries.all(|entry| match resource_type(&entry.text) {
            "*" if catalog::resource_type_of(&entry.text).is_none() => takes_none,
            _ if known.is_some_and(|it| it.resource_for(&entry.text).is_none()) => true,
            // Where the action is allowed already, it may be under conditions that this would lift.
            _ => checks_of(run, &check.action)
                .filter(|it| it.decision.is_deny())
                .any(|it| it.check().pattern_matches(&entry.pattern) == Truth::Yes),
        })
}

/// Whether the statement already reads from the action's service, if the action only reads, or
/// else acts on the same kind of thing.
fn is_about_the_same(statement: &Statement, action: &Action) -> bool {
    let only_reads = |action: &Action| {
        let access = action.access();
        !(access.write || access.tagging || access.permissions)
    };
    let is_akin = |other: &Action| {
        let has = |name| other.resources().any(|resource| resource.resource_type.name == name);
        (only_reads(action) && only_reads(other))
            || action.resources().any(|resource| has(resource.resource_type.name))
            || (!only_reads(other) && noun(action.name) == noun(other.name))
    };
    actions(statement).filter(|other| other.service() == action.service()).any(is_akin)
}

/// What an action is done to: `LaunchTemplate`, for `ec2:DescribeLaunchTemplates`.
pub fn noun(action: &str) -> &str {
    let name = action.rsplit(':').next().unwrap_or_default();
    let after_capital = name.strip_prefix(char::is_uppercase).unwrap_or(name);
    after_capital.trim_start_matches(char::is_lowercase).trim_end_matches('s')
}
