//! The requests that one set of layers allows and another does not.

use std::collections::HashMap;
use std::ptr;

use super::actions::Class;
use super::allowed::Allowed;
use super::formula::Formula;
use super::question::Question;
use super::unknown::Unknowns;
use super::{Answer, ProofGap, Requests, contains, question_about, witness};
use crate::iam::eval::{self, Decision, Evaluation, Layer, Layers, Request};
use crate::iam::policy::{Effect, Statement, Truth};
use crate::text::Gap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Direction {
    Gained,
    Lost,
}

/// Actions of one service that one statement allows on only one side.
pub struct Difference<'a> {
    pub direction: Direction,
    /// The statement, on the side that allows. `None` if the search ended before it was known.
    pub granted_by: Option<&'a Statement>,
    /// Empty for all the services that no policy names.
    pub service: String,
    pub actions: Vec<String>,
    /// A request that was replayed on both sides, or why there is none.
    pub witness: Result<Request, ProofGap>,
}

/// Every difference among `requests`. None at all proves that the two sides allow the same.
/// `is_shared` says whether an unknown that both sides spell alike is the same on both.
pub fn differences<'a>(
    [old, new]: [&'a Layers; 2],
    requests: &Requests,
    is_shared: &dyn Fn(&Gap) -> bool,
) -> Vec<Difference<'a>> {
    let scope = requests.as_policy();
    let question = question_about(&scope, requests, &[old, new], Unknowns(is_shared));
    let actions = question.actions.clone();
    let mut comparison =
        Comparison { question, requests, old, new, found: Vec::new(), settled: HashMap::new() };
    for service in actions.services_of(0) {
        comparison.settled.clear();
        comparison.question.translator.space.budget.renew();
        match actions.classes(service, &comparison.question.translator.space.budget) {
            Ok(classes) => classes.iter().for_each(|class| comparison.compare(service, class)),
            Err(exhausted) => comparison.found.push(Difference {
                direction: Direction::Gained,
                granted_by: None,
                service: service.to_owned(),
                actions: vec![format!("{service}:*")],
                witness: Err(exhausted.into()),
            }),
        }
    }
    comparison.found
}

struct Comparison<'a, 'q> {
    question: Question<'q>,
    requests: &'q Requests,
    old: &'a Layers,
    new: &'a Layers,
    found: Vec<Difference<'a>>,
    /// For the present service, the goals that have been searched, and the difference each led to.
    settled: HashMap<(Direction, usize, Formula), Option<usize>>,
}

impl<'a> Comparison<'a, '_> {
    fn compare(&mut self, service: &str, class: &Class) {
        let specimen = self.requests.blank(class.specimen());
        let (old, new) =
            (Evaluation::new(self.old, &specimen), Evaluation::new(self.new, &specimen));
        if self.question.outline(class, &old) == self.question.outline(class, &new) {
            return;
        }
        let within = self.question.applies(0, class, &new, Effect::Allow);
        if within == Formula::FALSE {
            return;
        }
        let (old, new) = (self.question.outcome(class, &old), self.question.outcome(class, &new));
        if old.allowed != new.allowed {
            self.one_way(
                Direction::Gained,
                service,
                class,
                &new,
                within.clone() & !old.allowed.clone(),
            );
            self.one_way(Direction::Lost, service, class, &old, within & !new.allowed);
        }
    }

    /// Shares out among the granting statements what `wider` allows in `refused`.
    fn one_way(
        &mut self,
        direction: Direction,
        service: &str,
        class: &Class,
        wider: &Allowed,
        refused: Formula,
    ) {
        let mut rest = refused & wider.allowed.clone();
        if matches!(self.question.is_possible(&rest), Ok(false)) {
            return;
        }
        let mut members = self.question.actions.members(service, class);
        let examples = witness::examples(&members, class.specimen());
        let is_invented = members.is_empty();
        if is_invented {
            members.push(self.question.actions.pattern_of(service, class));
        }
        for (number, layer, applies) in &wider.granting {
            let key = (direction, *number, rest.clone() & applies.clone());
            let index = self.settled.get(&key).copied().unwrap_or_else(|| {
                let difference = self.search(direction, (*layer, *number), &key.2, &examples)?;
                self.found.push(Difference { service: service.to_owned(), ..difference });
                Some(self.found.len() - 1)
            });
            self.settled.insert(key, index);
            let Some(difference) = index.and_then(|index| self.found.get_mut(index)) else {
                continue;
            };
            // Actions that are yet to be invented go without saying beside real ones.
            if difference.actions.is_empty() || !is_invented {
                difference.actions.extend(members.iter().cloned());
            }
            if difference.witness.is_ok() {
                rest = rest & !applies.clone();
            }
        }
    }

    fn search(
        &mut self,
        direction: Direction,
        (layer, number): (Layer, usize),
        goal: &Formula,
        examples: &[String],
    ) -> Option<Difference<'a>> {
        let (wider, narrower) = match direction {
            Direction::Gained => (self.new, self.old),
            Direction::Lost => (self.old, self.new),
        };
        let (scope, granting) =
            (self.question.members[0].statement, self.question.members[number].statement);
        let replay = |request: &Request| {
            let check = Evaluation::new(wider, request);
            check.assess().decision() == Decision::Allow
                && eval::decide(narrower, request).is_deny()
                && check.applies(granting, layer, Effect::Allow).any() == Truth::Yes
                && contains(scope, &check)
        };
        let witness = match self.question.witness(goal, examples, self.requests, &replay) {
            Answer::Found(request) => Ok(request),
            Answer::Undecided(doubt) => Err(doubt),
            Answer::None => return None,
        };
        let mut statements =
            wider.identity.iter().chain(&wider.resource).flat_map(|p| &p.statements);
        let granted_by = statements.find(|each| ptr::eq(*each, granting));
        Some(Difference {
            direction,
            granted_by,
            service: String::new(),
            actions: Vec::new(),
            witness,
        })
    }
}
