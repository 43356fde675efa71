//! Many one-check statements → a few that allow nothing more of use.

use std::collections::BTreeSet;

use super::render::pascal_case;
use super::{Document, Grant};
use crate::iam::catalog;
use crate::iam::policy::{Arn, Glob, Truth};

/// Joins the statements that can be joined, keeping the order in which they first came.
pub fn merged(grants: impl Iterator<Item = Grant>) -> Vec<Grant> {
    let by_action = joined(grants, |left, right| {
        left.actions == right.actions && left.conditions == right.conditions
    });
    let by_action = joined(by_action.into_iter(), |left, right| {
        left.actions == right.actions && alike(left, right)
    });
    let by_action: Vec<_> = by_action.into_iter().map(without_covered_resources).collect();
    let needed =
        |grant: &&Grant| !by_action.iter().any(|other| other != *grant && covers(other, grant));
    let by_action = by_action.iter().filter(needed).cloned();
    let by_resource = joined(by_action, |left, right| {
        left.resources == right.resources && left.conditions == right.conditions
    });
    joined(by_resource.into_iter(), |left, right| {
        left.conditions == right.conditions
            && adds_nothing(left, right)
            && adds_nothing(right, left)
    })
}

fn joined(
    grants: impl Iterator<Item = Grant>,
    can_join: impl Fn(&Grant, &Grant) -> bool,
) -> Vec<Grant> {
    let mut result: Vec<Grant> = Vec::new();
    for grant in grants {
        let Some(earlier) = result.iter_mut().find(|earlier| can_join(earlier, &grant)) else {
            result.push(grant);
            continue;
        };
        earlier.actions.extend(grant.actions);
        earlier.resources.extend(grant.resources);
        for (key, values) in grant.conditions {
            earlier.conditions.entry(key).or_default().extend(values);
        }
    }
    result
}

/// Whether the conditions differ only in which creates may tag, or which keys may be written.
fn alike(left: &Grant, right: &Grant) -> bool {
    let is_list = |key: &str| key.ends_with(":CreateAction") || key == "aws:TagKeys";
    let mut pairs = left.conditions.iter().zip(&right.conditions);
    left.conditions.len() == right.conditions.len()
        && pairs.all(|(left, right)| left.0 == right.0 && (left.1 == right.1 || is_list(&left.0.1)))
}

fn covers(wide: &Grant, narrow: &Grant) -> bool {
    wide.actions.is_superset(&narrow.actions)
        && wide.resources.is_superset(&narrow.resources)
        && wide.conditions.iter().all(|(key, values)| narrow.conditions.get(key) == Some(values))
}

fn without_covered_resources(mut grant: Grant) -> Grant {
    let all: Vec<_> =
        grant.resources.iter().filter(|arn| arn.contains(['*', '?'])).cloned().collect();
    let covers = |wide: &String, narrow: &String| {
        wide != narrow && Glob::new(wide).matches(narrow) == Truth::Yes
    };
    grant
        .resources
        .retain(|narrow| !all.iter().any(|wide| covers(wide, narrow) && !covers(narrow, wide)));
    grant
}

/// Whether `own`'s actions can never be checked on the resources that `other` would bring.
fn adds_nothing(own: &Grant, other: &Grant) -> bool {
    let mut brought = other.resources.difference(&own.resources);
    brought.all(|resource| {
        let service = Arn::parse(resource).map(|arn| arn.service);
        let known_type = catalog::resource_type_of(resource).is_some();
        own.actions.iter().all(|action| {
            let action = catalog::action(action).filter(|it| it.resources().next().is_some());
            action.is_some_and(|it| {
                known_type && Some(it.service()) == service && it.resource_for(resource).is_none()
            })
        })
    })
}

/// Gives each statement a Sid that is not yet `taken`.
pub fn named(grants: Vec<Grant>, taken: &mut BTreeSet<String>) -> Document {
    let name = |grant: Grant| {
        let stem = sid(&grant);
        let numbered = (2..).map(|number| format!("{stem}{number}"));
        let free =
            std::iter::once(stem.clone()).chain(numbered).find(|it| taken.insert(it.clone()));
        (free.unwrap_or_default(), grant)
    };
    grants.into_iter().map(name).collect()
}

/// What is done to what: `TerminateInstancesIfOwned`, `CreateAndRunEc2IfTagged`.
fn sid(grant: &Grant) -> String {
    const LIMITS: [(&str, &str); 4] = [
        (":CreateAction", "AtCreation"),
        (":ResourceTag/", "IfOwned"),
        (":RequestTag/", "IfTagged"),
        (":RequestedRegion", "InRegion"),
    ];
    let names: Vec<_> = grant.actions.iter().filter_map(|it| it.split(':').nth(1)).collect();
    let verb = |name: &&str| {
        let mut letters = name.chars();
        letters.next().into_iter().chain(letters.take_while(char::is_ascii_lowercase)).collect()
    };
    let verbs: BTreeSet<String> = names.iter().map(verb).collect();
    let what = match names.as_slice() {
        [only] => (*only).to_owned(),
        _ if verbs.len() > 2 => format!("Use-{}", noun(grant)),
        _ => format!("{}-{}", Vec::from_iter(verbs).join("And"), noun(grant)),
    };
    let has = |part: &str| grant.conditions.keys().any(|(_, key)| key.contains(part));
    let limit = LIMITS.iter().find(|(part, _)| has(part)).map_or("", |(_, limit)| limit);
    pascal_case(&what) + limit
}

/// The one type of the resources, or else the one service of the actions.
fn noun(grant: &Grant) -> &str {
    fn only<'a>(all: impl Iterator<Item = Option<&'a str>>) -> Option<&'a str> {
        let all: BTreeSet<_> = all.collect();
        all.first().copied().filter(|_| all.len() == 1)?
    }
    let types = grant.resources.iter().map(|it| Some(catalog::resource_type_of(it)?.name));
    let services = grant.actions.iter().map(|action| action.split(':').next());
    only(types).or_else(|| only(services)).unwrap_or("resources")
}
