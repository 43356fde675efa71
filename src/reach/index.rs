//! Finds the few holders of an action whose statements could be about some resource.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound::{Excluded, Unbounded};

use super::directory::{fixed_start, is_open};
use super::node::{Actor, Id};
use crate::iam::eval::Context;
use crate::iam::policy::{Arn, ArnPattern, Effect, Field, Statement, Test, Token};
use crate::text::hole;

/// The group of principals that an index is over.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Gate {
    /// The holders of the first action of the edge at this position.
    Edge(usize),
    /// Those that can pass some role to this service, and start something there.
    Pass(&'static str),
    /// Those that could take the edge at this position into compute that the inputs do not define.
    Unseen(usize),
    Anyone,
}

#[derive(Default)]
pub struct Index {
    pub buckets: Vec<Vec<Id>>,
    /// By the last field of the one ARN that a statement names.
    exact: BTreeMap<String, usize>,
    /// By how that field starts.
    starts: BTreeMap<String, usize>,
    longest_start: usize,
    /// By a key that describes the resource, and the value that a statement demands of it.
    facts: HashMap<String, HashMap<String, usize>>,
}

impl Index {
    /// A principal that is tried for every resource.
    pub fn add_for_all(&mut self, id: Id) {
        self.add_start(id, "");
    }

    /// `action` is in lower case. `retags` if the actor may give a resource the tags that it needs.
    pub fn add(&mut self, id: Id, actor: &Actor<'_>, action: &str, retags: bool) {
        let all = actor.layers.identity.iter().flat_map(|policy| policy.statements_for(action));
        for (_, statement, _) in all.filter(|(_, each, _)| each.effect != Some(Effect::Deny)) {
            if let Some((key, values)) = demanded_fact(statement, actor).filter(|_| !retags) {
                for value in values {
                    let known = self.facts.entry(key.clone()).or_default();
                    let bucket = *known.entry(value).or_insert(self.buckets.len());
                    self.put(id, bucket);
                }
                continue;
            }
            match statement.resources.as_ref().filter(|clause| !clause.negated) {
                Some(clause) => {
                    clause.items.iter().for_each(|item| self.add_pattern(id, &item.pattern, actor));
                }
                None => self.add_for_all(id),
            }
        }
    }

    fn add_pattern(&mut self, id: Id, pattern: &ArnPattern, actor: &Actor<'_>) {
        let resource = pattern.field(Field::Resource);
        let resolved = resource.and_then(|glob| glob.resolve(&|key| Some(own_value(actor, key))));
        match resolved.as_deref().map(|glob| glob.tokens()) {
            Some([Token::Text(name)]) if !is_open(name) => {
                let bucket = *self.exact.entry(name.to_string()).or_insert(self.buckets.len());
                self.put(id, bucket);
            }
            Some([Token::Text(start), ..]) => self.add_start(id, fixed_start(start)),
            _ => self.add_for_all(id),
        }
    }

    fn add_start(&mut self, id: Id, start: &str) {
        self.longest_start = self.longest_start.max(start.len());
        let bucket = *self.starts.entry(start.to_owned()).or_insert(self.buckets.len());
        self.put(id, bucket);
    }

    fn put(&mut self, id: Id, bucket: usize) {
        match self.buckets.get_mut(bucket) {
            Some(holders) if holders.last() == Some(&id) => {}
            Some(holders) => holders.push(id),
            None => self.buckets.push(vec![id]),
        }
    }

    /// The buckets that could hold a statement about `arn`. `facts` is `None` if its tags are not known.
    pub fn find(&self, arn: &str, facts: Option<&Context>) -> Vec<usize> {
        if self.buckets.is_empty() {
            return Vec::new();
        }
        let resource = Arn::parse(arn).map_or("", |arn| arn.resource);
        let fixed = fixed_start(resource);
        let starts = (0..=fixed.len().min(self.longest_start)).filter_map(|end| fixed.get(..end));
        let mut found: Vec<_> = self.exact.get(resource).into_iter().copied().collect();
        found.extend(starts.filter_map(|start| self.starts.get(start)));
        if fixed.len() < resource.len() || resource.is_empty() {
            found.extend(longer(&self.starts, fixed));
        }
        if is_open(resource) || resource.is_empty() {
            found.extend(longer(&self.exact, fixed));
        }
        for (key, buckets) in &self.facts {
            match facts.map(|facts| facts.get(key).and_then(|value| value.values().first())) {
                Some(None) => {}
                Some(Some(value)) if !hole::any_in(value) => found.extend(buckets.get(value)),
                _ => found.extend(buckets.values()),
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}

fn longer<'m>(
    map: &'m BTreeMap<String, usize>,
    start: &'m str,
) -> impl Iterator<Item = usize> + 'm {
    let after = map.range::<str, _>((Excluded(start), Unbounded));
    after.take_while(move |(key, _)| key.starts_with(start)).map(|(_, bucket)| *bucket)
}

/// A policy variable, or a hole if it is not one of the actor's own.
fn own_value(actor: &Actor<'_>, key: &str) -> String {
    let stated = actor.keys.get(key).and_then(|value| value.values().first());
    match stated {
        None if key == "aws:username" => actor.caller.name.clone(),
        _ => stated.cloned().unwrap_or_else(|| hole::new(hole::Kind::Text, key)),
    }
}

/// A tag or a boundary without which the statement does not apply, and the values that will do.
fn demanded_fact(statement: &Statement, actor: &Actor<'_>) -> Option<(String, Vec<String>)> {
    statement.conditions.iter().find_map(|condition| {
        let operator = condition.operator;
        let is_demand = matches!(operator.test, Test::StringEquals | Test::StringLike | Test::Arn)
            && !operator.holds_when_absent()
            && !operator.negated;
        if !is_demand || hole::any_in(&condition.lookup) {
            return None;
        }
        let key = match condition.lookup.split_once(":resourcetag/") {
            Some((_, tag)) => format!("aws:resourcetag/{tag}"),
            None if condition.lookup == "iam:permissionsboundary" => condition.lookup.clone(),
            None => return None,
        };
        let values = condition.values.iter().map(|value| {
            let glob = value.pattern.glob()?.resolve(&|key| Some(own_value(actor, key)))?;
            glob.as_literal().filter(|text| !hole::any_in(text)).map(str::to_owned)
        });
        Some((key, values.collect::<Option<_>>()?))
    })
}
