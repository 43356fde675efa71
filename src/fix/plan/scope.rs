//! New statements, as tight as the workload allows and the file can say.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::case::{Case, is_passing, tag_of};
use crate::fix::change::{one_or_many, parsed};
use crate::fix::write::Writer;
use crate::generate::{self, Grant};
use crate::iam::policy::{Condition, Statement};
use crate::text::hole;

/// What can be said in the file that a change goes to. Anything can be said to a person.
#[derive(Clone, Copy)]
pub struct Naming<'a>(pub Option<&'a Writer>);

impl Naming<'_> {
    pub fn can_write(&self, value: &str) -> bool {
        self.0.is_none_or(|writer| writer.can_write(value))
    }

    fn can_write_key(&self, key: &str) -> bool {
        self.0.is_none_or(|writer| writer.can_write_key(key))
    }

    /// With a wildcard for each value that the file has no name for.
    fn pattern(&self, text: &str) -> String {
        if self.can_write(text) {
            return text.to_owned();
        }
        hole::fill(text, |it| (!self.can_write(it.text)).then(|| "*".to_owned())).into_owned()
    }

    /// What to allow the check on. `None` if that would be any resource, or any role to pass.
    pub fn resource(&self, case: &Case<'_>) -> Option<String> {
        let resource = case.grant().resources.pop_first()?;
        let pattern = self.pattern(&resource);
        let is_any_role = is_passing(case.request()) && pattern.ends_with('*');
        (!is_any_role && (pattern != "*" || resource == "*")).then_some(pattern)
    }
}

/// A statement for one check.
pub struct Wanted {
    pub grant: Grant,
    /// Limits that the policy's author put on this action, which the new statement keeps.
    pub kept: Vec<(String, String, Value)>,
    /// The values that it would be limited to, if the file could name them.
    pub unnamed: BTreeSet<String>,
}

impl Wanted {
    /// `None` if it could not be limited at all.
    pub fn new(case: &Case<'_>, kept: &[&Condition], naming: Naming<'_>) -> Option<Self> {
        let Grant { actions, resources, conditions } = case.grant();
        let texts = resources
            .iter()
            .chain(conditions.iter().flat_map(|((_, key), it)| it.iter().chain([key])));
        let holes =
            texts.filter(|text| !naming.can_write(text)).flat_map(|text| hole::all_in(text));
        let unnamed = holes.filter(|it| !naming.can_write(it.text)).map(|it| it.name()).collect();
        let resources = BTreeSet::from([naming.resource(case)?]);
        let mut grant = Grant { actions, resources, conditions: Default::default() };
        let mut stand_ins = Vec::new();
        for ((operator, key), values) in conditions {
            if !naming.can_write_key(&key) {
                stand_ins.extend(stand_in(case, &key, naming));
            } else if values.iter().all(|value| naming.can_write(value)) {
                grant.conditions.insert((operator, key), values);
            } else if operator.starts_with("String")
                && values.iter().all(|it| hole::whole(it).is_none())
            {
                let patterns = values.iter().map(|value| naming.pattern(value));
                grant.conditions.insert(("StringLike", key), patterns.collect());
            }
        }
        stand_ins.retain(|((_, key), _)| grant.conditions.keys().all(|(_, other)| other != key));
        grant.conditions.extend(stand_ins);
        let is_new = |it: &&&Condition| {
            grant.conditions.keys().all(|(_, key)| !key.eq_ignore_ascii_case(&it.key))
        };
        let kept = kept.iter().filter(is_new);
        let kept = kept
            .map(|it| (it.operator.to_string(), it.key.clone(), one_or_many(&it.values)))
            .collect();
        Some(Self { grant, kept, unnamed })
    }

    pub fn statement(&self) -> Option<Statement> {
        statements(&[self], false, &mut BTreeSet::new()).first().and_then(parsed)
    }
}

type Test = ((&'static str, String), BTreeSet<String>);

/// For an owner tag whose key cannot be written: a tag with the cluster as its value, or failing
/// that one that only the workload sets.
fn stand_in(case: &Case<'_>, key: &str, naming: Naming<'_>) -> Option<Test> {
    let (family, cluster) = (tag_of(key)?.0, &case.bounds()?.cluster);
    let own = || {
        case.request().context.iter().filter(|(other, value)| {
            let is_own = |(it, tag): (&str, &str)| {
                it == family && tag.contains(['/', ':']) && case.need.tags.is_own(tag)
            };
            tag_of(other).is_some_and(is_own)
                && !value.values().is_empty()
                && naming.can_write_key(other)
        })
    };
    let by_value =
        own().find(|(_, value)| value.values() == [cluster.as_str()] && naming.can_write(cluster));
    Some(match by_value {
        Some((key, _)) => (("StringEquals", key.to_owned()), BTreeSet::from([cluster.clone()])),
        None => (("StringLike", own().next()?.0.to_owned()), BTreeSet::from(["*".to_owned()])),
    })
}

/// As few statements as say the same. With `has_sids`, each gets a Sid that is not `taken`.
pub fn statements(wanted: &[&Wanted], has_sids: bool, taken: &mut BTreeSet<String>) -> Vec<Value> {
    let mut statements = Vec::new();
    for kept in crate::text::distinct(wanted.iter().map(|it| &it.kept)) {
        let grants = wanted.iter().filter(|it| it.kept == *kept).map(|it| it.grant.clone());
        for (sid, grant) in generate::named(generate::merged(grants), taken) {
            let mut statement = Map::new();
            statement.extend(has_sids.then(|| ("Sid".to_owned(), json!(sid))));
            statement.extend(grant.to_json());
            let mut statement = Value::Object(statement);
            for (operator, key, values) in kept {
                statement["Condition"][operator][key] = values.clone();
            }
            statements.push(statement);
        }
    }
    statements
}
