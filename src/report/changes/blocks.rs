//! Changes, put into words and gathered by the statement that causes them.

use std::collections::HashMap;

use super::{Block, paths, rules, workloads};

use crate::diff::{Change, Comparison, Name, Undecided};
use crate::iam::causes::Fault;
use crate::iam::eval::{KeyValue, Request};
use crate::iam::sets::Direction;
use crate::text::{Span, distinct, words};

/// How many services a block gives a line, and how many actions a line names.
const MOST_SERVICES: usize = 6;
const MOST_ACTIONS: usize = 4;
const MOST_SCOPES: usize = 8;

/// What happens to workloads, then gains, then what is undecided, then losses.
pub fn all(comparison: &Comparison) -> Vec<Block> {
    let (mut gains, mut losses) = (Vec::new(), Vec::new());
    for (changes, subjects) in gather(&comparison.changes) {
        let list = if changes[0].direction == Direction::Gained { &mut gains } else { &mut losses };
        list.push(of_changes(&changes, &subjects, comparison));
    }
    let undecided = comparison.undecided.iter().map(of_undecided);
    let all = workloads::blocks(&comparison.impact)
        .into_iter()
        .chain(gains)
        .chain(paths::blocks(comparison))
        .chain(undecided);
    all.chain(losses).map(|block| at_call(block, None, comparison)).collect()
}

/// Starts a block that lies in a downloaded module at the user's call: that of `role`, if known.
fn at_call(mut block: Block, role: Option<&str>, comparison: &Comparison) -> Block {
    let Some(span) = block.new.first().map(|(span, _)| span).or(block.home.as_ref()) else {
        return block;
    };
    let calls = comparison.calls.iter().filter(|call| call.holds(span));
    if let Some(call) = calls.min_by_key(|call| role.and_then(|role| call.role(role)).is_none()) {
        block.new.insert(0, (call.header.clone(), "in this module".to_owned()));
    }
    block
}

/// The changes that each statement causes, with all the subjects in which it causes just those.
fn gather(changes: &[Change]) -> Vec<(Vec<&Change>, Vec<&Name>)> {
    let source = |change: &Change| change.grant.as_ref().map(|grant| grant.source.to_string());
    let (mut groups, mut positions) = (Vec::<Vec<&Change>>::new(), HashMap::new());
    for change in changes {
        let Name { noun, label, scope, .. } = &change.subject;
        let key = (change.direction, noun, label, scope, source(change));
        let position = *positions.entry(key).or_insert(groups.len());
        match groups.get_mut(position) {
            Some(group) => group.push(change),
            None => groups.push(vec![change]),
        }
    }
    let (mut gathered, mut positions) = (Vec::<(Vec<&Change>, Vec<&Name>)>::new(), HashMap::new());
    for group in groups {
        let (first, actions) = (group[0], group.iter().map(|it| &it.actions).collect::<Vec<_>>());
        let refused_at = first.refusal.first().and_then(|cause| cause.span()).map(Span::to_string);
        let key = (first.direction, first.subject.noun, source(first), refused_at, actions);
        let position = *positions.entry(key).or_insert(gathered.len());
        match gathered.get_mut(position) {
            Some((_, subjects)) => subjects.push(&first.subject),
            None => gathered.push((group, vec![&first.subject])),
        }
    }
    gathered
}

fn of_changes(changes: &[&Change], subjects: &[&Name], comparison: &Comparison) -> Block {
    let first = changes[0];
    let is_gain = first.direction == Direction::Gained;
    let rule = if is_gain { &rules::GAINED } else { &rules::LOST };
    let mut block = Block::new(rule, title(changes, subjects));
    if actions_of(changes).is_none() {
        block.details.extend(changes.iter().take(MOST_SERVICES).map(|change| service_line(change)));
        let rest = changes.iter().skip(MOST_SERVICES).map(|change| service_name(change));
        block
            .details
            .extend((rest.len() > 0).then(|| format!("also {}", words::join(rest, "and"))));
    }
    block.details.push(format!("for example: {}", example(&first.witness)));
    let (allows, refuses) = if is_gain { ("now", "before") } else { ("before", "now") };
    let granted = first.grant.iter().map(|grant| {
        let by =
            grant.managed_policy.as_ref().map(|name| format!("by the AWS managed policy `{name}`"));
        (grant.span.clone(), format!("{allows}: allowed {}", by.unwrap_or("here".to_owned())))
    });
    let is_alone = |names: &&[Option<Name>; 2]| {
        names.contains(&None) && names.iter().flatten().any(|name| *name == first.subject)
    };
    let is_alone = comparison.roster.iter().any(|names| is_alone(&names));
    let mut refused = Vec::new();
    for cause in first.refusal.iter().filter(|_| !is_alone).take(2) {
        match cause.labels.first().filter(|_| cause.fault != Fault::ActionMissing) {
            Some((span, label)) => refused.push((span.clone(), format!("{refuses}: {label}"))),
            None => block.notes.push(format!("{refuses}: {}", cause.message)),
        }
    }
    (block.new, block.old) =
        if is_gain { (granted.collect(), refused) } else { (refused, granted.collect()) };
    block.home = (is_gain || !is_alone).then(|| first.subject.span.clone());
    block.sid = first.grant.as_ref().and_then(|grant| grant.sid.clone());
    let scopes = subjects.iter().filter(|name| name.is_one_of_several).map(|name| &name.scope);
    let scopes = distinct(scopes);
    if !scopes.is_empty() {
        block.notes.push(format!("in {}", words::quoted_some(scopes, MOST_SCOPES, "and")));
    }
    block.notes.extend(caveats(changes));
    at_call(block, Some(&first.subject.label), comparison)
}

fn caveats(changes: &[&Change]) -> Vec<String> {
    let sensitive = || changes.iter().flat_map(|change| change.sensitive());
    let Change { witness, direction, needs_own_access, principals, .. } = changes[0];
    let is_worrying =
        *direction == Direction::Gained && principals.is_empty() && sensitive().next().is_some();
    let notes = [
        is_worrying.then(|| {
            format!(
                "permission management or escalation: {}",
                words::quoted_some(sensitive(), MOST_ACTIONS, "and")
            )
        }),
        needs_own_access
            .then(|| "the example's caller also has a policy of its own that allows it".to_owned()),
        changes[0].is_unlikely().then(|| {
            format!(
                "`{}` is not known to be checked on such a resource, so this may have no effect",
                witness.action
            )
        }),
    ];
    notes.into_iter().flatten().collect()
}

/// "role `ci` gains `iam:PassRole`".
fn title(changes: &[&Change], subjects: &[&Name]) -> String {
    let Change { direction, principals, .. } = changes[0];
    let what = actions_of(changes).unwrap_or_else(|| {
        let count = words::count(changes.iter().map(|change| change.actions.len()).sum(), "action");
        match changes {
            _ if changes.iter().any(|change| change.service.is_empty()) => {
                "actions of nearly every service".to_owned()
            }
            [only] => format!("{count} of `{}`", only.service),
            _ => format!("{count} of {}", words::count(changes.len(), "service")),
        }
    });
    let who = format!(
        "{} {}",
        subjects[0].noun,
        words::quoted_some(distinct(subjects.iter().map(|it| &it.label)), 2, "and")
    );
    let is_guard = changes[0].grant.is_none() || !principals.is_empty();
    let verb = match (direction, is_guard) {
        (Direction::Gained, false) => "gains",
        (Direction::Lost, false) => "loses",
        (Direction::Gained, true) => "now allows",
        (Direction::Lost, true) => "no longer allows",
    };
    let whom = principals.first().map(|principal| format!(" to `{principal}`")).unwrap_or_default();
    format!("{who} {verb} {what}{whom}")
}

/// The actions by name, if they are few.
fn actions_of(changes: &[&Change]) -> Option<String> {
    let actions: Vec<_> = changes.iter().flat_map(|change| &change.actions).collect();
    (actions.len() < MOST_ACTIONS).then(|| words::quoted(actions, "and"))
}

fn service_name(change: &Change) -> String {
    match change.service.as_str() {
        "" => words::count(change.actions.len(), "other service"),
        service => format!("`{service}`"),
    }
}

fn service_line(change: &Change) -> String {
    match change.service.is_empty() {
        true => format!("every action of {}", service_name(change)),
        false => words::quoted_some(&change.actions, MOST_ACTIONS, "and"),
    }
}

pub fn example(request: &Request) -> String {
    let keys = request.context.iter().map(|(key, value)| match value {
        KeyValue::Present(values) => format!("`{key}={}`", values.join(",")),
        KeyValue::Absent | KeyValue::Unknown => format!("no `{key}`"),
    });
    let keys = Some(words::join(keys, "and")).filter(|keys| !keys.is_empty());
    let owner = request.resource_account.as_ref().map(|owner| format!(" in account `{owner}`"));
    let with = keys.map(|keys| format!(" with {keys}"));
    format!(
        "`{}` on `{}`{}{}",
        request.action,
        request.resource,
        owner.unwrap_or_default(),
        with.unwrap_or_default()
    )
}

fn of_undecided(part: &Undecided) -> Block {
    let verb = match part.direction {
        Some(Direction::Gained) => "gain",
        Some(Direction::Lost) => "lose",
        None => "gain or lose",
    };
    let what = match part.actions.len() {
        1..=50 => words::quoted_some(&part.actions, MOST_ACTIONS - 1, "and"),
        _ => "access".to_owned(),
    };
    let title =
        part.subject.as_ref().map(|subject| format!("{} may {verb} {what}", subject.phrase()));
    let mut block = Block::new(
        &rules::UNDECIDED,
        title.unwrap_or("a part of the inputs could not be compared".to_owned()),
    );
    block.details.push(format!("because {}", part.doubt.reason));
    let place = part.doubt.span.as_ref().or(part.source.as_ref());
    block.new.extend(place.map(|span| (span.clone(), String::new())));
    block.helps.extend(part.doubt.remedy.clone());
    block.home = part.subject.as_ref().map(|subject| subject.span.clone());
    block
}
