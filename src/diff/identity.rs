//! A role's own name, path and tags, which conditions can test.

use std::sync::Arc;

use super::side::Side;
use crate::iam::eval::{Caller, Evaluation, KeyValue, Layers, Request};
use crate::iam::policy::{Glob, Kind, Policy, Statement, Truth};
use crate::input::inventory::{Identity, NamedPolicy};
use crate::text::{Node, Span, Value};

const TAG: &str = "aws:principaltag/";
const NAME_KEYS: [&str; 3] = ["aws:principalarn", "aws:username", "aws:userid"];

/// The keys, in lower case, whose values differ between two versions of an identity.
pub fn changed_keys(old: &Identity, new: &Identity) -> Vec<String> {
    let mut keys =
        Vec::from_iter(NAME_KEYS.into_iter().filter(|_| old.arn != new.arn).map(str::to_owned));
    let (before, after) =
        (old.tags.as_deref().unwrap_or_default(), new.tags.as_deref().unwrap_or_default());
    let changed = before
        .iter()
        .filter(|tag| !after.contains(tag))
        .chain(after.iter().filter(|tag| !before.contains(tag)));
    keys.extend(changed.map(|(key, _)| format!("{TAG}{}", key.to_lowercase())));
    keys
}

/// Whether a condition or a policy variable uses one of `keys`.
pub fn tests(policy: &Policy, keys: &[String]) -> bool {
    let mut conditions = policy.statements.iter().flat_map(|statement| &statement.conditions);
    let mut is_variable = false;
    policy.tree.each_string(&mut |text, _| {
        is_variable |= keys.iter().any(|key| text.to_lowercase().contains(&format!("${{{key}")))
    });
    is_variable || conditions.any(|condition| keys.contains(&condition.lookup))
}

/// The policy as it is for this identity: with each test of `keys` settled, where it can be.
pub fn settled(policy: &Arc<Policy>, identity: &Identity, keys: &[String]) -> Arc<Policy> {
    let mut request = Request { caller: Caller::parse(&identity.arn), ..Request::new("", "*") };
    for key in keys.iter().filter(|key| key.starts_with(TAG)) {
        let tags = identity
            .tags
            .as_ref()
            .map(|tags| tags.iter().find(|(name, _)| name.to_lowercase() == key[TAG.len()..]));
        request.context.set(
            key,
            tags.map_or(KeyValue::Unknown, |tag| {
                tag.map_or(KeyValue::Absent, |(_, value)| KeyValue::one(value))
            }),
        );
    }
    let layers = Layers::default();
    let evaluation = Evaluation::new(&layers, &request);
    let mut tree = policy.tree.clone();
    for statement in &policy.statements {
        for condition in
            statement.conditions.iter().filter(|condition| keys.contains(&condition.lookup))
        {
            match evaluation.holds(condition) {
                Truth::Yes => remove(&mut tree, &|entry, _| entry == Some(&condition.key_span)),
                Truth::No => remove(&mut tree, &|_, node| {
                    node.span == statement.span && node.get("Effect").is_some()
                }),
                Truth::Unknown => {}
            }
        }
    }
    tree.edit_strings(&mut |text| {
        for key in keys {
            let variable = format!("${{{key}}}");
            if let (Some(at), [value]) =
                (text.to_ascii_lowercase().find(&variable), evaluation.key(key).values())
            {
                text.replace_range(at..at + variable.len(), value);
            }
        }
    });
    let mut settled = Policy::parse(tree);
    // A policy with no statement left is not an invalid one.
    settled
        .statements
        .retain(|statement| policy.statements.iter().any(|own| own.span == statement.span));
    Arc::new(settled)
}

fn remove(node: &mut Node, is_it: &dyn Fn(Option<&Span>, &Node) -> bool) {
    match &mut node.value {
        Value::List(items) => {
            items.retain(|item| !is_it(None, item));
            items.iter_mut().for_each(|item| remove(item, is_it));
        }
        Value::Map(entries) => {
            entries.retain(|entry| !is_it(Some(&entry.key_span), &entry.value));
            entries.iter_mut().for_each(|entry| remove(&mut entry.value, is_it));
        }
        _ => {}
    }
}

/// A policy on something else that may treat the identity's two versions differently.
pub fn told_apart_by<'a>(
    side: &'a Side,
    [old, new]: [&Identity; 2],
    keys: &[String],
) -> Option<&'a NamedPolicy> {
    let tells_apart =
        |text: &str| Glob::new(text).matches(&old.arn) != Glob::new(text).matches(&new.arn);
    let names_one = |statement: &Statement| {
        let principals =
            statement.principals.iter().flat_map(|clause| &clause.items).map(|item| &item.text);
        let values = statement
            .conditions
            .iter()
            .flat_map(|condition| &condition.values)
            .map(|item| &item.text);
        old.arn != new.arn
            && principals.chain(values).any(|text| text.starts_with("arn:") && tells_apart(text))
    };
    let tags: Vec<_> = keys.iter().filter(|key| key.starts_with(TAG)).cloned().collect();
    let all = side
        .environments
        .iter()
        .flat_map(|environment| environment.inventory.policies_with_repeats());
    let mut others = all.filter(|named| named.kind.has_principals() || named.kind == Kind::Scp);
    others
        .find(|named| tests(&named.policy, &tags) || named.policy.statements.iter().any(names_one))
}
