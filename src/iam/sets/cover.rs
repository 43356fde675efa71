//! Whether other statements of a policy apply wherever one does.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};

use super::budget::{Budget, Exhausted, SEARCH_STEPS};
use super::formula::Formula;
use super::question::{Member, Question};
use super::sample;
use super::strings::UNNAMED;
use super::unknown::Unknowns;
use crate::iam::eval::{Evaluation, Layer, Layers, Request};
use crate::iam::policy::{Effect, Policy, PrincipalPattern, Statement, Truth};

/// Every policy that is checked pays for this search, and nothing is lost when it gives up.
const STEPS: usize = SEARCH_STEPS / 200;

/// The work grows with the square of their number, and no policy that IAM accepts has as many.
const MOST_STATEMENTS: usize = 500;

/// Some statements that are proved to apply, together, to every request that the one at `position`
/// does. `may_cover` says which positions may be among them.
pub fn cover<'a>(
    policy: &'a Policy,
    position: usize,
    may_cover: &dyn Fn(usize) -> bool,
) -> Option<Vec<&'a Statement>> {
    let statement = policy.statements.get(position).filter(|statement| statement.gap.is_none())?;
    if policy.statements.len() > MOST_STATEMENTS {
        return None;
    }
    let is_candidate = |other: usize, theirs: &Statement| {
        other != position
            && theirs.gap.is_none()
            && may_cover(other)
            && names_as_many(theirs, statement)
    };
    let mut all = policy.statements.iter().enumerate();
    all.find(|&(other, theirs)| is_candidate(other, theirs))?;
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

/// The statements that match a sample of each of the statement's actions. Nearly every statement
/// has a sample request that no other applies to, and then the search is spared.
fn candidates(
    policy: &Policy,
    statement: &Statement,
    is_candidate: &dyn Fn(usize, &Statement) -> bool,
) -> Option<Vec<usize>> {
    let actions = statement.actions.as_ref()?;
    let listed = actions.items.iter().map(|item| sample::text(&item.pattern));
    let unlisted = actions.negated.then(|| UNNAMED.to_string());
    let (mut others, mut tried) = (BTreeSet::new(), HashSet::new());
    let mut samples = LazyCell::new(|| sample::requests(statement));
    let layers = Layers::default();
    for action in listed.filter(|_| !actions.negated).chain(unlisted) {
        let matching = policy.statements_for(&action);
        let matching: Vec<_> = matching.filter(|&(at, it, _)| is_candidate(at, it)).collect();
        let positions = Vec::from_iter(matching.iter().map(|(position, ..)| *position));
        positions.first()?;
        others.extend(&positions);
        if !tried.insert(positions) {
            continue;
        }
        for request in samples.iter_mut() {
            request.action.clone_from(&action);
            let check = Evaluation::new(&layers, request);
            let is_left_out = matching.iter().all(|(_, it, _)| applies(&check, it) == Truth::No);
            if is_left_out && applies(&check, statement) == Truth::Yes {
                return None;
            }
        }
    }
    Some(others.into_iter().collect())
}

/// Whether the resources and conditions match, whatever the action and the caller.
fn applies(check: &Evaluation<'_>, statement: &Statement) -> Truth {
    let conditions = || Truth::all(statement.conditions.iter().map(|each| check.holds(each)));
    check.resource_matches(statement, Layer::Resource).and_then(conditions)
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
            let check = Evaluation::new(&layers, &request);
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
