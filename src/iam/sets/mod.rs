//! Whether one set of requests lies inside another, with a witness.
//!
//! Actions are divided into classes (`actions`). For each class, what the policies allow becomes a
//! formula (`translate`, `outcome`) over facts about the resource and each context key (`space`).
//! `search` looks for facts that can be true together (`value`, `strings`, `landmarks`). It may
//! find too much but never too little, so finding nothing is a proof. What it does find is made
//! into a request (`example`) and believed only if the evaluator agrees (`witness`).

mod actions;
mod allowed;
mod boundary_values;
mod budget;
mod compare;
mod cover;
mod example;
mod formula;
mod pattern;
mod question;
mod requests;
mod sample;
mod search;
mod space;
mod strings;
mod translate;
mod unknown;
mod value;
mod witness;

use std::collections::HashSet;
use std::sync::Arc;

use super::eval::{Decision, Evaluation, Layer, Layers, Request};
use super::policy::{Effect, Item, Policy, Statement, Truth};
use crate::text::{Gap, Span, hole, words};
pub use actions::weight;
use budget::{Budget, Exhausted, SEARCH_STEPS};
pub use compare::{Difference, Direction, differences};
pub use cover::cover;
use formula::Formula;
use question::{Member, Question};
pub use requests::Requests;
use unknown::Unknowns;
pub use unknown::{Fingerprint, fingerprint};
pub use witness::is_plausible;

#[derive(Debug)]
pub enum Answer {
    /// A request that the evaluator has confirmed.
    Found(Request),
    /// It is proved that there is none.
    None,
    Undecided(ProofGap),
}

/// Why a question was left undecided.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProofGap {
    /// Completes "undecided, because …".
    pub reason: String,
    pub remedy: Option<String>,
    pub span: Option<Span>,
}

impl ProofGap {
    pub fn new(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), remedy: None, span: None }
    }

    pub fn at(self, span: &Span) -> Self {
        Self { span: Some(span.clone()), ..self }
    }

    fn of_values(names: &str) -> Self {
        let remedy = "give the value with `--var`, `--cluster`, `--region` or `--account`";
        Self { remedy: Some(remedy.to_owned()), ..Self::new(format!("it depends on {names}")) }
    }

    fn about<T>(item: &Item<T>) -> Self {
        let names: Vec<_> = hole::all_in(&item.text).map(|hole| hole.name()).collect();
        match item.gap.as_deref() {
            Some(gap) => gap.into(),
            None if names.is_empty() => {
                Self::new(format!("what `{}` covers is not known", item.text)).at(&item.span)
            }
            None => Self::of_values(&words::quoted(names, "and")).at(&item.span),
        }
    }
}

impl From<&Gap> for ProofGap {
    fn from(gap: &Gap) -> Self {
        Self { remedy: gap.remedy.clone(), ..Self::new(&gap.reason).at(&gap.span) }
    }
}

impl From<Exhausted> for ProofGap {
    fn from(_: Exhausted) -> Self {
        Self::new("the search passed its budget of steps")
    }
}

/// One of `requests` that `layers` allow.
pub fn find_allowed(layers: &Layers, requests: &Requests) -> Answer {
    find(layers, requests, true)
}

/// One of `requests` that `layers` deny, explicitly or not.
pub fn find_refused(layers: &Layers, requests: &Requests) -> Answer {
    find(layers, requests, false)
}

fn find(layers: &Layers, requests: &Requests, allowed: bool) -> Answer {
    let policy = requests.as_policy();
    let mut question = question_about(&policy, requests, &[layers], Unknowns(&|_| false));
    let (actions, scope) = (question.actions.clone(), question.members[0].statement);
    let replay = |request: &Request| {
        let check = Evaluation::new(layers, request);
        let decision = check.assess().decision();
        let as_wanted = if allowed { decision == Decision::Allow } else { decision.is_deny() };
        as_wanted && contains(scope, &check)
    };
    let (mut goals, mut undecided) = (Vec::new(), None);
    for service in actions.services_of(0) {
        let classes = actions.classes(service, &question.translator.space.budget);
        undecided = undecided.or(classes.is_err().then(|| Exhausted.into()));
        for class in classes.unwrap_or_default() {
            let specimen = requests.blank(class.specimen());
            let check = Evaluation::new(layers, &specimen);
            let outcome = question.outcome(&class, &check).allowed;
            let goal = question.applies(0, &class, &check, Effect::Allow)
                & if allowed { outcome } else { !outcome };
            if goal != Formula::FALSE {
                goals.push((
                    goal,
                    witness::examples(&actions.members(service, &class), class.specimen()),
                ));
            }
        }
    }
    goals.sort_by_cached_key(|(_, examples)| examples.iter().map(|action| weight(action)).min());
    for (goal, examples) in goals {
        match question.witness(&goal, &examples, requests, &replay) {
            Answer::Undecided(doubt) => undecided = undecided.or(Some(doubt)),
            Answer::None => {}
            found => return found,
        }
    }
    undecided.map_or(Answer::None, Answer::Undecided)
}

/// `scope` is `requests` as a policy.
fn question_about<'a>(
    scope: &'a Policy,
    requests: &Requests,
    sides: &[&'a Layers],
    unknowns: Unknowns<'a>,
) -> Question<'a> {
    let policies = sides.iter().flat_map(|layers| layers.policies());
    let mut seen = HashSet::new();
    let policies = policies.filter(|policy| seen.insert(Arc::as_ptr(policy))).map(|each| &**each);
    let members = [scope].into_iter().chain(policies).flat_map(Member::all_of).collect();
    let mut question = Question::new(members, unknowns, Budget::new(SEARCH_STEPS));
    question.translator.known = requests.known();
    question
}

fn contains(scope: &Statement, check: &Evaluation<'_>) -> bool {
    let rest = check.applies(scope, Layer::Identity, Effect::Allow).any();
    scope.matches_action(&check.action) & rest == Truth::Yes
}
