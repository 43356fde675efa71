//! Looks for a request that a formula holds for, and trusts it only once the evaluator agrees.

use std::collections::{BTreeSet, HashSet};

use super::actions::{FAMILIAR, weight};
use super::budget::Exhausted;
use super::example::{self, Builder};
use super::formula::{Formula, Literal};
use super::question::Question;
use super::search::Models;
use super::space::RESOURCE;
use super::strings::UNNAMED;
use super::{Answer, ProofGap, Requests, pattern, value};
use crate::iam::catalog;
use crate::iam::eval::{Caller, Context, KeyValue, Request};
use crate::iam::policy::{Arn, ArnPattern, Glob, Truth};
use crate::text::{hole, words};

/// How many ways to satisfy a formula are replayed before it is left undecided.
const MOST_MODELS: usize = 24;

/// How many sets of resource types are tried before any resource will do.
const MOST_SHAPES: usize = 12;

/// Replays a request, and says whether it shows what it was meant to.
pub type Replay<'a> = &'a dyn Fn(&Request) -> bool;

impl Question<'_> {
    /// Whether any request at all may satisfy `goal`.
    pub fn is_possible(&mut self, goal: &Formula) -> Result<bool, Exhausted> {
        self.translator.space.budget.renew();
        Ok(Models::of(goal.clone()).next(&mut self.translator.space)?.is_some())
    }

    /// A request for one of `actions`, which `goal` treats alike, on a resource that suits it if
    /// there is one.
    pub fn witness(
        &mut self,
        goal: &Formula,
        actions: &[String],
        about: &Requests,
        replay: Replay<'_>,
    ) -> Answer {
        match self.is_possible(goal) {
            Ok(true) => {}
            Ok(false) => return Answer::None,
            Err(exhausted) => return Answer::Undecided(exhausted.into()),
        }
        let mut actions: Vec<_> = actions.iter().collect();
        actions.sort_by_cached_key(|action| weight(action));
        let mut tried = HashSet::new();
        for action in &actions {
            let formats = resource_formats(action);
            if tried.len() == MOST_SHAPES || !tried.insert(formats.clone()) {
                continue;
            }
            let patterns: Vec<_> = formats.into_iter().map(ArnPattern::new).collect();
            let usual = patterns.get(..1).filter(|_| patterns.len() > 1);
            for patterns in usual.into_iter().chain([&patterns[..]]) {
                let suited = goal.clone() & self.translator.resource_in(patterns.iter(), &|_| None);
                if let Answer::Found(request) = self.confirm(suited, &about.blank(action), replay) {
                    return Answer::Found(request);
                }
            }
        }
        let action = actions.first().map_or("", |action| action.as_str());
        self.confirm(goal.clone(), &about.blank(action), replay)
    }

    fn confirm(&mut self, goal: Formula, blank: &Request, replay: Replay<'_>) -> Answer {
        self.translator.space.budget.renew();
        let (mut models, mut doubt) = (Models::of(goal), None);
        for _ in 0..MOST_MODELS {
            let model = match models.next(&mut self.translator.space) {
                Ok(Some(model)) => model,
                Ok(None) => break,
                Err(Exhausted) => return Answer::Undecided(Exhausted.into()),
            };
            match self.example(&model, blank, replay) {
                Ok(Some(request)) => return Answer::Found(simplify(request, replay)),
                Ok(None) => doubt = doubt.or_else(|| Some(self.doubt(&model))),
                Err(Exhausted) => return Answer::Undecided(Exhausted.into()),
            }
            // Where the formula itself insists on an unknown, no other model does better.
            if self.insists_on_unknown(&model, &models) {
                break;
            }
        }
        doubt.map_or(Answer::None, Answer::Undecided)
    }

    fn insists_on_unknown(&self, model: &[Literal], models: &Models) -> bool {
        let mut unknowns =
            model.iter().filter(|each| self.translator.space.doubt_of(each.fact).is_some());
        unknowns.any(|&literal| models.all_hold(literal))
    }

    fn example(
        &self,
        model: &[Literal],
        blank: &Request,
        replay: Replay<'_>,
    ) -> Result<Option<Request>, Exhausted> {
        let hunches = self.hunches(model)?;
        for hunch in [None].into_iter().chain(hunches.iter().map(|hunch| Some(hunch.as_str()))) {
            let request =
                Builder::new(&self.translator.space, model, blank.clone(), hunch).build()?;
            // Identity policies alone decide a request only in the caller's own account.
            let own = request.caller.as_ref().map(|caller| caller.account.clone());
            let at_home = Request {
                resource_account: blank.resource_account.clone().or(own),
                ..request.clone()
            };
            if let Some(request) = [request, at_home].into_iter().find(|request| replay(request)) {
                return Ok(Some(request));
            }
        }
        Ok(None)
    }

    /// Values with which a policy variable might make two patterns meet.
    fn hunches(&self, model: &[Literal]) -> Result<BTreeSet<String>, Exhausted> {
        let space = &self.translator.space;
        let mut hunches = BTreeSet::new();
        if example::variables_in(space, model).is_empty() {
            return Ok(hunches);
        }
        let slots: BTreeSet<_> = model.iter().filter_map(|each| space.slot_of(each.fact)).collect();
        for slot in slots {
            for demands in space.needs(model, slot).values {
                let text = value::text(&demands, &space.budget)?.unwrap_or_default();
                let text = text.replace(UNNAMED, "x");
                let name = Arn::parse(&text)
                    .filter(|_| slot == RESOURCE)
                    .map_or(&*text, |arn| arn.resource);
                let parts = name.split(['/', ':']).chain(name.split(['/', ':', '-'])).chain([name]);
                hunches.extend(parts.filter(|part| !hole::any_in(part)).take(8).map(str::to_owned));
            }
        }
        Ok(hunches)
    }

    /// Why a model could not be confirmed.
    fn doubt(&self, model: &[Literal]) -> ProofGap {
        let space = &self.translator.space;
        if let Some(doubt) = model.iter().find_map(|literal| space.doubt_of(literal.fact)) {
            return doubt.clone();
        }
        let slots = model.iter().filter_map(|literal| space.slot_of(literal.fact));
        let in_keys = slots.flat_map(|slot| hole::all_in(&space.slots[slot].name));
        let holes = example::holes_in(space, model).chain(in_keys);
        // Nearly every ARN has these two, so they are to blame only if nothing else is.
        let (usual, others): (Vec<_>, Vec<_>) =
            holes.partition(|it| it.text == hole::account() || it.text == hole::region());
        let holes = if others.is_empty() { usual } else { others };
        let names: BTreeSet<_> = holes.into_iter().map(pattern::name_of).collect();
        match names.is_empty() {
            true => ProofGap::new("no example of a difference could be confirmed"),
            false => ProofGap::of_values(&words::quoted_some(names, 3, "and")),
        }
    }
}

/// Whether the request's resource is of a type that its action is checked on, as far as is known.
pub fn is_plausible(request: &Request) -> bool {
    let arn = Arn::parse(&request.resource);
    let mut formats = resource_formats(&request.action).into_iter().map(ArnPattern::new);
    let is_described = catalog::action(&request.action).is_some_and(catalog::Action::is_described);
    !is_described
        || catalog::action(&request.action)
            .and_then(|it| it.resource_for(&request.resource))
            .is_some()
        || formats
            .any(|format| format.matches(&request.resource, arn.as_ref(), &|_| None) != Truth::No)
}

/// The ARNs that an action is checked on, as patterns with the most usual first, and `*` itself if there are none.
fn resource_formats(action: &str) -> Vec<Glob> {
    let Some(action) = catalog::action(action).filter(|action| action.is_described()) else {
        let service = action.split(':').next().unwrap_or_default();
        return vec![Glob::literal("*"), Glob::new(&format!("arn:*:{service}:*:*:?*"))];
    };
    let required = action.resources().any(|resource| resource.required);
    let types =
        action.resources().filter(|each| each.required || !required || action.service() == "ec2");
    let mut types: Vec<_> = types.collect();
    types.sort_by_key(|each| !["instance", "object", "bucket"].contains(&each.resource_type.name));
    let formats = types.into_iter().flat_map(|resource| resource.resource_type.patterns());
    let formats: Vec<_> = formats.map(|format| with_names(&format)).collect();
    if formats.is_empty() { vec![Glob::literal("*")] } else { formats }
}

/// An ARN format in which no part of the resource's name is empty.
fn with_names(format: &str) -> Glob {
    let name = Arn::parse(format).map_or(format, |arn| arn.resource);
    let start = format.strip_suffix(name).unwrap_or_default();
    Glob::new(&format!("{start}{}", name.replace('*', "?*")))
}

/// Leaves out the keys that the request can do without, and makes the rest agree with each other.
fn simplify(mut request: Request, replay: Replay<'_>) -> Request {
    let attempt = |request: &mut Request, change: &dyn Fn(&mut Request)| {
        let mut changed = request.clone();
        change(&mut changed);
        if replay(&changed) {
            *request = changed;
        }
    };
    let stated_caller = request.context.get("aws:principalarn").and_then(|v| v.values().first());
    if let Some(caller) = stated_caller.and_then(|arn| Caller::parse(arn)) {
        attempt(&mut request, &|changed| changed.caller = Some(caller.clone()));
    }
    let keys: Vec<_> = request.context.iter().map(|(key, _)| key.to_owned()).collect();
    // Without these, a replay would depend on the clock.
    let is_time = |key: &str| ["aws:currenttime", "aws:epochtime"].contains(&&*key.to_lowercase());
    for key in keys.iter().filter(|key| !is_time(key)) {
        attempt(&mut request, &|changed| changed.context = without(&changed.context, key));
    }
    attempt(&mut request, &list_tags_in_tag_keys);
    let named_owner = Arn::parse(&request.resource).map(|arn| arn.account);
    let own = request.caller.as_ref().map(|caller| caller.account.as_str());
    if request.resource_account.as_deref() == named_owner.filter(|id| !id.is_empty()).or(own) {
        attempt(&mut request, &|changed| changed.resource_account = None);
    }
    request
}

fn without(context: &Context, dropped: &str) -> Context {
    let mut rest = Context::default();
    for (key, value) in context.iter().filter(|(key, _)| *key != dropped) {
        rest.set(key, value.clone());
    }
    rest
}

fn list_tags_in_tag_keys(request: &mut Request) {
    let Some(KeyValue::Present(mut keys)) = request.context.get("aws:tagkeys").cloned() else {
        return;
    };
    for (key, _) in request.context.iter().filter(|(_, value)| !value.values().is_empty()) {
        let tag =
            key.split_once('/').filter(|(kind, _)| kind.eq_ignore_ascii_case("aws:RequestTag"));
        keys.extend(tag.map(|(_, tag)| tag.to_owned()).filter(|tag| !keys.contains(tag)));
    }
    request.context.set("aws:TagKeys", KeyValue::Present(keys));
}

/// Real actions to try as examples for a class with these members. `specimen` is the last resort.
pub fn examples(members: &[String], specimen: &str) -> Vec<String> {
    let is_whole = |action: &str| {
        action.split_once(':').is_some_and(|(prefix, _)| members.contains(&format!("{prefix}:*")))
    };
    let real: Vec<_> = match specimen.starts_with(':') {
        true => {
            let familiar = FAMILIAR.into_iter().chain(catalog::actions().map(|action| action.name));
            familiar.filter(|action| is_whole(action)).take(3).map(str::to_owned).collect()
        }
        false => members.to_vec(),
    };
    if real.is_empty() { vec![specimen.replace(UNNAMED, "X")] } else { real }
}
