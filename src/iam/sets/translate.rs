//! A statement's resources and conditions as a formula. `eval` is the authority on what they mean.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::ProofGap;
use super::formula::Formula;
use super::pattern::{self, Pattern, Reading};
use super::space::{RESOURCE, Space};
use super::unknown::Unknowns;
use super::value::{Origin, Shape, Variables};
use crate::iam::catalog;
use crate::iam::eval::{self, KeyValue};
use crate::iam::policy::{ArnPattern, Clause, Condition, Glob, Item, Operand, Test, Truth};
use crate::text::hole;

/// Each policy variable in a list may be present or absent, which doubles the cases.
const MOST_VARIABLES: usize = 6;

pub struct Translator<'a> {
    pub space: Space<'a>,
    pub unknowns: Unknowns<'a>,
    /// Keys that some condition tests with `ForAllValues` or `ForAnyValue`.
    pub quantified: HashSet<&'a str>,
    /// Keys whose one value the question fixes.
    pub known: HashMap<String, String>,
}

/// The service whose `ResourceTag` key this is, if AWS fills it and `aws:ResourceTag` from one tag.
pub fn twin_service(lookup: &str) -> Option<&str> {
    let (prefix, _) = lookup.split_once(":resourcetag/")?;
    (prefix != "aws" && catalog::knows_key(lookup)).then_some(prefix)
}

impl<'a> Translator<'a> {
    pub fn resources(&mut self, clause: &'a Clause<ArnPattern>) -> Formula {
        let (doubtful, sure): (Vec<_>, Vec<_>) =
            clause.items.iter().partition(|item| item.gap.is_some());
        let (varying, plain): (Vec<_>, Vec<_>) =
            sure.into_iter().partition(|item| item.pattern.whole().variables().next().is_some());
        let mut listed = vec![self.resource_in(plain.iter().map(|item| &item.pattern), &|_| None)];
        listed.extend(varying.into_iter().map(|item| self.resource_entry(item)));
        for item in doubtful {
            let matched = match hole::whole(&item.text) {
                Some(hole) if hole.kind == hole::Kind::Text => Formula::TRUE,
                _ => self.resource_entry(item),
            };
            listed.push(matched & self.entry_is_there("resource", item));
        }
        if clause.negated { !Formula::any(listed) } else { Formula::any(listed) }
    }

    /// The unknown of an entry that has a gap or a hole.
    pub fn entry_is_there<T>(&mut self, element: &str, item: &Item<T>) -> Formula {
        let identity = self.unknowns.item(item).tagged(element);
        self.space.open(identity, || ProofGap::about(item))
    }

    fn resource_entry(&mut self, item: &'a Item<ArnPattern>) -> Formula {
        let keys = item.pattern.whole().variables().collect();
        let cases = self.by_variables(keys, &|this, variables| {
            this.resource_in([&item.pattern].into_iter(), variables)
        });
        cases.unwrap_or_else(|| self.entry_is_there("resource", item))
    }

    /// The resource matches one of `patterns`.
    pub fn resource_in<'p>(
        &mut self,
        patterns: impl Iterator<Item = &'p ArnPattern>,
        variables: Variables<'_>,
    ) -> Formula {
        let origin: Vec<_> = patterns.cloned().collect();
        if origin.iter().any(|pattern| pattern.whole().is_any()) {
            return Formula::TRUE;
        }
        let resolved = origin.iter().filter_map(|each| arn_pattern(each.whole(), variables));
        match tidy(resolved.collect()) {
            none if none.is_empty() => Formula::FALSE,
            some => {
                self.space.value(RESOURCE, Shape::Listed(some), Origin::Resources(origin), true)
            }
        }
    }

    /// `service` is the one that the action belongs to.
    pub fn condition(&mut self, condition: &'a Condition, service: &str) -> Formula {
        let twin = (twin_service(&condition.lookup) == Some(service))
            .then(|| Some(format!("aws:{}", condition.key.split_once(':')?.1)))
            .flatten();
        let slot = self.slot(twin.as_ref().unwrap_or(&condition.key));
        self.space.slots[slot].twins.extend(twin.map(|_| condition.key.clone()));
        let present = self.space.present(slot);
        if condition.operator.test == Test::Null {
            let if_present = self.null(condition, &KeyValue::one("value"));
            return present.select(if_present, self.null(condition, &KeyValue::Absent));
        }
        let keys = condition.values.iter().filter_map(|item| item.pattern.glob());
        let cases = self.by_variables(keys.flat_map(Glob::variables).collect(), &|this, values| {
            let Some(shape) = shape(condition, values) else { return this.opaque(condition, "") };
            let origin = Origin::Condition(condition);
            match condition.operator.needs_every_value() && this.space.slots[slot].multivalued {
                true => !this.space.value(slot, shape, origin, false),
                false => this.space.value(slot, shape, origin, true),
            }
        });
        let if_present = cases.unwrap_or_else(|| self.opaque(condition, ""));
        present.select(if_present, condition.operator.holds_when_absent().into())
    }

    fn null(&mut self, condition: &Condition, value: &KeyValue) -> Formula {
        match eval::holds(condition, value, &|_| None) {
            Truth::Unknown => self
                .opaque(condition, if *value == KeyValue::Absent { "absent" } else { "present" }),
            truth => (truth == Truth::Yes).into(),
        }
    }

    /// A condition whose values cannot be reasoned about is equal only to itself.
    fn opaque(&mut self, condition: &Condition, case: &str) -> Formula {
        let values = self.unknowns.items(&condition.values);
        let identity =
            values.tagged(&condition.lookup).tagged(condition.operator.to_string()).tagged(case);
        let unknown = |item: &&Item<Operand>| item.gap.is_some() || hole::any_in(&item.text);
        self.space.open(identity, || match condition.values.iter().find(unknown) {
            Some(item) => ProofGap::about(item),
            None => ProofGap::new(format!("the values of `{}` cannot be compared", condition.key))
                .at(&condition.values_span),
        })
    }

    fn slot(&mut self, key: &str) -> usize {
        self.space.slot(key, |lookup| match catalog::knows_key(lookup) {
            true => catalog::is_multivalued(lookup),
            false => self.quantified.contains(lookup),
        })
    }

    /// Builds a formula for each way that `keys` can be present or absent. `None` if there are too many.
    fn by_variables(
        &mut self,
        keys: BTreeSet<&str>,
        build: &dyn Fn(&mut Self, Variables<'_>) -> Formula,
    ) -> Option<Formula> {
        let mut values = HashMap::new();
        let mut free = Vec::new();
        for key in keys.into_iter().filter(|key| !catalog::is_multivalued(key)) {
            match self.known.get(key) {
                Some(value) => drop(values.insert(key, value.clone())),
                None => free.push(key),
            }
        }
        (free.len() <= MOST_VARIABLES).then(|| self.cases(&free, values, build))
    }

    fn cases<'k>(
        &mut self,
        keys: &[&'k str],
        mut values: HashMap<&'k str, String>,
        build: &dyn Fn(&mut Self, Variables<'_>) -> Formula,
    ) -> Formula {
        let Some((key, rest)) = keys.split_first() else {
            return build(self, &|key| values.get(key).cloned());
        };
        let if_absent = self.cases(rest, values.clone(), build);
        values.insert(key, pattern::variable(key));
        let if_present = self.cases(rest, values, build);
        let slot = self.slot(
            catalog::key(key)
                .map(|known| known.name)
                .map_or(key, |name| if name.eq_ignore_ascii_case(key) { name } else { key }),
        );
        self.space.present(slot).select(if_present, if_absent)
    }
}

fn arn_pattern(glob: &Glob, variables: Variables<'_>) -> Option<Pattern> {
    Pattern::arn(&ArnPattern::new(glob.resolve(variables)?.into_owned()))
}

fn tidy(mut patterns: Vec<Pattern>) -> Vec<Pattern> {
    patterns.sort_unstable();
    patterns.dedup();
    patterns
}

/// The values that pass a condition's test. `None` if they are not known.
fn shape(condition: &Condition, variables: Variables<'_>) -> Option<Shape> {
    let (test, negated) = (condition.operator.test, condition.operator.negated);
    let mut patterns = Vec::new();
    for item in &condition.values {
        let text = |glob: &Glob, reading| Some(Pattern::text(&*glob.resolve(variables)?, reading));
        patterns.extend(match (&item.pattern, test) {
            _ if item.gap.is_some() => return None,
            (Operand::Text(glob), Test::StringLike) => text(glob, Reading::WithWildcards),
            (Operand::Text(glob), Test::StringEquals) => text(glob, Reading::Exact),
            (Operand::Text(glob), _) => glob
                .resolve(variables)
                .map(|glob| Pattern::text(&glob.to_lowercase(), Reading::InAnyCase)),
            (Operand::Arn(arn), _) if arn.whole().is_any() => Some(Pattern::any_arn()),
            // Without a colon it is matched whole, but only against ARNs.
            (Operand::Arn(arn), _) if arn.fields().is_none() && !arn.whole().has_holes() => {
                match item.text.starts_with(['a', '*', '?']) && arn.whole().has_wildcards() {
                    true => return None,
                    false => None,
                }
            }
            (Operand::Arn(arn), _) => Pattern::arn(arn),
            (Operand::Deferred(glob), Test::Arn) => arn_pattern(glob, variables),
            (Operand::Deferred(_), _) => return None,
            (Operand::Bool(value), _) => {
                text(&Glob::literal(&value.to_string()), Reading::InAnyCase)
            }
            (Operand::Bytes(_), _) => text(&Glob::literal(&item.text), Reading::Exact),
            (
                Operand::Number(_) | Operand::Instant(_) | Operand::Network(_) | Operand::Invalid,
                _,
            ) => None,
        });
    }
    Some(match test {
        Test::Numeric(_) | Test::Date(_) | Test::IpAddress => {
            let bounds: BTreeSet<_> =
                condition.values.iter().map(|item| item.text.clone()).collect();
            Shape::Bounded { test, negated, bounds: bounds.into_iter().collect() }
        }
        _ if !negated => Shape::Listed(tidy(patterns)),
        Test::Arn => Shape::UnlistedArn(tidy(patterns)),
        _ => Shape::Unlisted(tidy(patterns)),
    })
}
