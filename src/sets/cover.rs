//! Whether other statements of a policy apply wherever one does.

use std::collections::BTreeSet;

use super::budget::{Budget, Exhausted, SEARCH_STEPS};
use super::formula::Formula;
use super::question::{Member, Question};
use super::strings::UNNAMED;
use super::unknown::Unknowns;
use crate::eval::{Check, Layers, Request};
use crate::policy::{Effect, Policy, PrincipalPattern, Statement, Truth};

/// Every policy that is checked pays for this search, and nothing is lost when it gives up.
const STEPS: usize = SEARCH_STEPS / 200;

/// Some statements that are proved to apply, together, to every request that the one at `position`
/// does. `may_cover` says which positions may be among them.
pub fn cover<'a>(
    policy: &'a Policy,
    position: usize,
    may_cover: &dyn Fn(usize) -> bool,
) -> Option<Vec<&'a Statement>> {
    let statement = policy.statements.get(position).filter(|statement| statement.gap.is_none())?;
    let is_candidate = |other: usize, theirs: &Statement| {
        other != position
            && theirs.gap.is_none()
            && may_cover(other)
            && names_as_many(theirs, statement)
    };
    let mut others = candidates(policy, statement, &is_candidate)?;
    let is_covered = |others: &[usize]| matches!(covers(policy, position, others), Ok(true));
    if !is_covered(&others) {
        return None;
    }
    if let Some(&alone) =
        others.iter().take(8).find(|&&other| others.len() > 1 && is_covered(&[other]))
    {
        others = vec![alone];
    }
    others.into_iter().map(|other| policy.statements.get(other)).collect()
}

/// The statements that match a sample of each of the statement's actions and resources. Nearly
/// every statement has one that no other matches, and then the search is spared.
fn candidates(
    policy: &Policy,
    statement: &Statement,
    is_candidate: &dyn Fn(usize, &Statement) -> bool,
) -> Option<Vec<usize>> {
    let sample = |text: &str| text.replace(['*', '?'], UNNAMED.encode_utf8(&mut [0; 4]));
    let actions = statement.actions.as_ref()?;
    let listed = actions.items.iter().map(|item| sample(&item.text));
    let unlisted = actions.negated.then(|| sample("*"));
    let resource = statement
        .resources
        .iter()
        .filter(|clause| !clause.negated)
        .flat_map(|clause| &clause.items);
    let resource =
        resource.filter(|item| !item.text.contains('$')).map(|item| sample(&item.text)).next();
    let (layers, mut others) = (Layers::default(), BTreeSet::new());
    for action in listed.filter(|_| !actions.negated).chain(unlisted) {
        let request = Request::new(action, resource.clone().unwrap_or_default());
        let check = Check::new(&layers, &request);
        let matching = policy
            .statements_for(&check.action)
            .filter(|&(other, theirs, _)| is_candidate(other, theirs));
        let matching: Vec<_> = matching.collect();
        let has_resource = |theirs: &Statement| {
            let matches = theirs
                .resources
                .as_ref()
                .map(|clause| clause.matches(|each| check.pattern_matches(each)));
            resource.is_none() || matches != Some(Truth::No)
        };
        matching.iter().find(|(_, theirs, _)| has_resource(theirs))?;
        others.extend(matching.iter().map(|(other, ..)| *other));
    }
    Some(others.into_iter().collect())
}

/// Whether `wide` surely names every caller that `narrow` does, and as strongly.
fn names_as_many(wide: &Statement, narrow: &Statement) -> bool {
    let (Some(wide), Some(narrow)) = (&wide.principals, &narrow.principals) else {
        return wide.principals.is_none() && narrow.principals.is_none();
    };
    let lists = |pattern: &PrincipalPattern| {
        wide.items.iter().any(|item| item.gap.is_none() && item.pattern == *pattern)
    };
    !wide.negated
        && (lists(&PrincipalPattern::Everyone)
            || !narrow.negated && narrow.items.iter().all(|item| lists(&item.pattern)))
}

/// A statement that applies to nothing has another fault, and is not said to be covered.
fn covers(policy: &Policy, position: usize, others: &[usize]) -> Result<bool, Exhausted> {
    let member = |&position: &usize| {
        Some(Member { policy, position, statement: policy.statements.get(position)? })
    };
    let members: Vec<_> = [position].iter().chain(others).filter_map(member).collect();
    let count = members.len();
    let mut question = Question::new(members, Unknowns(&|_| false), Budget::new(STEPS));
    let (actions, layers) = (question.actions.clone(), Layers::default());
    let mut applies_somewhere = false;
    for service in actions.services_of(0) {
        for class in actions.classes(service, &question.translator.space.budget)? {
            let request = Request::new(class.specimen(), "*");
            let check = Check::new(&layers, &request);
            let own = question.applies(0, &class, &check, Effect::Allow);
            if own == Formula::FALSE {
                continue;
            }
            let others =
                (1..count).map(|number| question.applies(number, &class, &check, Effect::Allow));
            let beyond = own.clone() & !Formula::any(others);
            if question.is_possible(&beyond)? {
                return Ok(false);
            }
            applies_somewhere = applies_somewhere || question.is_possible(&own)?;
        }
    }
    Ok(applies_somewhere)
}
