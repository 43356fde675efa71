//! Whether one value can pass some tests and fail others.

use std::mem::discriminant;

use super::budget::{Budget, Exhausted};
use super::pattern::Pattern;
use super::{boundary_values, strings};
use crate::iam::eval;
use crate::iam::policy::{Arn, ArnPattern, Condition, Test, Truth};

/// Gives a policy variable's value by its lower-case key.
pub type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

/// The set of values that pass a test. Tests with equal shapes are one test.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// Matches one of the patterns.
    Listed(Vec<Pattern>),
    /// Matches none of them.
    Unlisted(Vec<Pattern>),
    /// Is an ARN, and matches none of them.
    UnlistedArn(Vec<Pattern>),
    /// A number, date or address, against bounds as they were written.
    Bounded { test: Test, negated: bool, bounds: Vec<String> },
}

/// What the evaluator makes of the same test.
pub enum Origin<'a> {
    Condition(&'a Condition),
    Resources(Vec<ArnPattern>),
}

pub struct Predicate<'a> {
    pub shape: Shape,
    pub origin: Origin<'a>,
}

/// A test, and whether the value has to pass it or fail it.
pub type Demand<'a> = (&'a Predicate<'a>, bool);

impl Predicate<'_> {
    pub fn passes(&self, value: &str, variables: Variables<'_>) -> Truth {
        match &self.origin {
            Origin::Condition(condition) => eval::passes(condition, value, variables),
            Origin::Resources(patterns) => {
                let arn = Arn::parse(value);
                Truth::any(patterns.iter().map(|each| each.matches(value, arn.as_ref(), variables)))
            }
        }
    }

    pub fn patterns(&self) -> &[Pattern] {
        match &self.shape {
            Shape::Listed(patterns) | Shape::Unlisted(patterns) | Shape::UnlistedArn(patterns) => {
                patterns
            }
            Shape::Bounded { .. } => &[],
        }
    }

    fn bounded(&self) -> Option<&Condition> {
        match (&self.shape, &self.origin) {
            (Shape::Bounded { .. }, Origin::Condition(condition)) => Some(condition),
            _ => None,
        }
    }
}

/// Whether `value` meets the demands, as the evaluator sees it.
pub fn meets(demands: &[Demand<'_>], value: &str, variables: Variables<'_>) -> Truth {
    Truth::all(demands.iter().map(|&(predicate, passes)| {
        let truth = predicate.passes(value, variables);
        if passes { truth } else { !truth }
    }))
}

/// False only if no value meets the demands, whatever the holes and variables hold.
pub fn is_possible(demands: &[Demand<'_>], budget: &Budget) -> Result<bool, Exhausted> {
    Ok(bounds_agree(demands, budget)? && text(demands, budget)?.is_some())
}

/// The numbers, dates and addresses that are worth trying.
pub fn landmarks(demands: &[Demand<'_>]) -> Option<Vec<String>> {
    let conditions: Vec<_> = demands.iter().filter_map(|(test, _)| test.bounded()).collect();
    if conditions.is_empty() {
        return Some(Vec::new());
    }
    boundary_values::around(
        conditions.iter().flat_map(|each| &each.values).map(|item| &item.pattern),
    )
}

/// A value of the wrong type fails every test, so only a type that has to pass one can conflict.
fn bounds_agree(demands: &[Demand<'_>], budget: &Budget) -> Result<bool, Exhausted> {
    let type_of = |test: &Predicate<'_>| Some(discriminant(&test.bounded()?.operator.test));
    for wanted in demands.iter().filter(|(_, passes)| *passes).filter_map(|(test, _)| type_of(test))
    {
        let alike: Vec<_> =
            demands.iter().copied().filter(|(test, _)| type_of(test) == Some(wanted)).collect();
        let Some(values) = landmarks(&alike) else { continue };
        budget.spend(values.len() * (1 + values.len() / 64))?;
        if values.iter().all(|value| meets(&alike, value, &|_| None) == Truth::No) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// A string that meets the demands on text, or failing that one that may for some value of a symbol.
pub fn text(demands: &[Demand<'_>], budget: &Budget) -> Result<Option<String>, Exhausted> {
    let needs_arn = demands.iter().any(|(test, _)| matches!(test.shape, Shape::UnlistedArn(_)));
    let any_arn = if needs_arn { Pattern::any_arn() } else { Pattern::default() };
    let mut start = Choice::default();
    let mut clauses: Vec<Vec<(&Pattern, bool)>> = Vec::new();
    for &(predicate, passes) in demands {
        let one_of = || predicate.patterns().iter().map(|pattern| (pattern, true));
        match (&predicate.shape, passes) {
            (Shape::Bounded { .. }, _) => {}
            (Shape::Listed(_), true) | (Shape::Unlisted(_), false) => {
                clauses.push(one_of().collect());
            }
            (Shape::Listed(patterns), false) | (Shape::Unlisted(patterns), true) => {
                start.excluded.extend(patterns);
            }
            (Shape::UnlistedArn(patterns), true) => {
                start.required.push(&any_arn);
                start.excluded.extend(patterns);
            }
            (Shape::UnlistedArn(_), false) => {
                clauses.push(one_of().chain([(&any_arn, false)]).collect());
            }
        }
    }
    clauses.sort_by_key(Vec::len);
    choose(start, &clauses, budget)
}

/// Takes one way out of each clause, and gives up on a choice as soon as it is impossible.
fn choose<'a>(
    start: Choice<'a>,
    clauses: &[Vec<(&'a Pattern, bool)>],
    budget: &Budget,
) -> Result<Option<String>, Exhausted> {
    let mut doubtful = None;
    let mut pending = vec![(start, clauses)];
    while let Some((choice, clauses)) = pending.pop() {
        let Some((clause, rest)) = clauses.split_first() else {
            match choice.solve(budget)? {
                Solution::Sure(text) => return Ok(Some(text)),
                Solution::Doubtful(text) => doubtful = doubtful.or(Some(text)),
                Solution::None => {}
            }
            continue;
        };
        if choice.required.is_empty() || !matches!(choice.solve(budget)?, Solution::None) {
            budget.spend(clause.len() * (1 + choice.excluded.len() / 16))?;
            pending.extend(clause.iter().rev().map(|&way| (choice.with(way), rest)));
        }
    }
    Ok(doubtful)
}

#[derive(Clone, Default)]
struct Choice<'a> {
    required: Vec<&'a Pattern>,
    excluded: Vec<&'a Pattern>,
}

enum Solution {
    Sure(String),
    /// The patterns meet only if a symbol has a particular value.
    Doubtful(String),
    None,
}

impl<'a> Choice<'a> {
    fn with(&self, (pattern, matched): (&'a Pattern, bool)) -> Self {
        let mut next = self.clone();
        let list = if matched { &mut next.required } else { &mut next.excluded };
        if !list.contains(&pattern) {
            list.push(pattern);
        }
        next
    }

    fn solve(&self, budget: &Budget) -> Result<Solution, Exhausted> {
        if let Some(text) = strings::find(&self.required, &self.excluded, budget)? {
            return Ok(Solution::Sure(text));
        }
        let is_plain = |pattern: &&Pattern| pattern.symbols().next().is_none();
        if self.required.len() < 2 || self.required.iter().all(is_plain) {
            return Ok(Solution::None);
        }
        for pattern in &self.required {
            if strings::find(&[pattern], &self.excluded, budget)?.is_none() {
                return Ok(Solution::None);
            }
        }
        let widened: Vec<_> = self.required.iter().map(|pattern| pattern.widened()).collect();
        let text = strings::find(&widened.iter().collect::<Vec<_>>(), &self.excluded, budget)?;
        Ok(text.map_or(Solution::None, Solution::Doubtful))
    }
}
