//! What a workload must not be able to do: its own requests, changed so that they overreach.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::spanned::Spanned;
use super::when::{Many, When};
use crate::iam::eval::{KeyValue, Request};
use crate::iam::policy::{Arn, Glob, Truth};

/// A `[[guard]]` as it is written. `docs/workloads.md` describes each field.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct GuardEntry {
    pub phrase: Spanned<String>,
    #[serde(default)]
    pub when: When,
    #[serde(default)]
    level: GuardLevel,
    action: Many<String>,
    #[serde(default, rename = "type")]
    types: Many<String>,
    resource_tags: Option<Foreign>,
    request_tags: Option<Foreign>,
    #[serde(default)]
    without: Many<String>,
    name: Option<String>,
    #[serde(default)]
    context: BTreeMap<String, String>,
}

/// How `check` reports it when it is open. `fix` keeps to a guard of any level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GuardLevel {
    Off,
    Note,
    #[default]
    Warning,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Foreign {
    /// Without the tags that name this cluster.
    OtherCluster,
    /// Without any of the owner's tags.
    Unowned,
}

/// A guard of one deployment.
#[derive(Clone, Debug)]
pub struct Guard {
    /// Follows "can": "terminate another cluster's instances".
    pub phrase: String,
    pub level: GuardLevel,
    actions: Vec<Glob>,
    types: Vec<String>,
    resource_tags: Option<Foreign>,
    request_tags: Option<Foreign>,
    /// Patterns for keys, in lower case.
    without: Vec<Glob>,
    name: Option<String>,
    context: Vec<(String, String)>,
}

/// How a deployment's resources are known.
pub(super) struct Owner<'a> {
    pub cluster: &'a str,
    pub tags: &'a [(String, String)],
    /// The keys of the user's own tags.
    pub user_tags: &'a [String],
}

/// A request that a guard forbids.
pub struct Overreach<'a> {
    pub guard: &'a Guard,
    pub request: Request,
}

/// Those that hold for every program.
pub(super) static COMMON: LazyLock<Vec<Guard>> = LazyLock::new(|| {
    #[derive(Default, Deserialize)]
    struct File {
        guard: Vec<GuardEntry>,
    }
    let file: File = toml::from_str(include_str!("guards.toml")).unwrap_or_default();
    file.guard.iter().map(|entry| entry.with_values(&|text| Some(text.to_owned()))).collect()
});

impl GuardEntry {
    pub fn with_values(&self, render: &dyn Fn(&str) -> Option<String>) -> Guard {
        let pattern = |text: &String| Glob::new(&text.to_lowercase());
        let without = self.without.iter().filter_map(|key| render(key));
        let context = self.context.iter().filter_map(|(key, value)| render(key).zip(render(value)));
        Guard {
            phrase: self.phrase.get_ref().clone(),
            level: self.level,
            actions: self.action.iter().map(pattern).collect(),
            types: self.types.to_vec(),
            resource_tags: self.resource_tags,
            request_tags: self.request_tags,
            without: without.map(|key| pattern(&key)).collect(),
            name: self.name.clone(),
            context: context.collect(),
        }
    }

    pub fn templates(&self) -> impl Iterator<Item = &String> {
        self.without.iter().chain(self.context.keys()).chain(self.context.values())
    }

    /// If not, it would forbid what the workload needs.
    pub fn changes_something(&self) -> bool {
        self.resource_tags.or(self.request_tags).is_some()
            || self.name.is_some()
            || self.templates().next().is_some()
    }
}

impl Guard {
    /// Whether it is about another cluster, which only a policy that can name this one keeps out.
    pub fn needs_owner_tags(&self) -> bool {
        self.resource_tags.or(self.request_tags).is_some()
    }

    /// Nothing, if among `all` that the workload does is the same call without what the guard
    /// takes away, since no policy could then tell the two apart.
    pub(super) fn overreach<'r>(
        &self,
        own: &Request,
        all: impl Iterator<Item = &'r Request>,
        owner: &Owner<'_>,
    ) -> Option<Overreach<'_>> {
        let request = self.change(own, owner)?;
        let mut alike = all.filter(|other| is_alike(own, other));
        let is_told_apart = alike.all(|other| self.keys_taken(other, owner).is_some());
        is_told_apart.then_some(Overreach { guard: self, request })
    }

    /// The keys that the guard takes away. `None` unless it is about `own`, and `own` has them all.
    fn keys_taken<'r>(&self, own: &'r Request, owner: &Owner<'_>) -> Option<Vec<&'r str>> {
        let lower = LazyCell::new(|| own.action.to_ascii_lowercase());
        let is_listed = |pattern: &Glob| match pattern.as_literal() {
            Some(action) => action.eq_ignore_ascii_case(&own.action),
            None => pattern.matches(&lower) == Truth::Yes,
        };
        let is_of_type =
            |kind: &String| Arn::parse(&own.resource).is_some_and(|x| x.resource_type() == kind);
        if !self.actions.iter().any(is_listed)
            || !(self.types.is_empty() || self.types.iter().any(is_of_type))
        {
            return None;
        }
        let mut gone = Vec::new();
        for (family, foreign) in [(RESOURCE, self.resource_tags), (REQUEST, self.request_tags)] {
            if let Some(foreign) = foreign {
                gone.extend(owners_keys(own, family, foreign, owner)?);
            }
        }
        if self.without.is_empty() {
            return Some(gone);
        }
        let is_dropped = |key: &str| {
            let key = key.to_lowercase();
            self.without.iter().any(|pattern| {
                pattern.as_literal() == Some(&key) || pattern.matches(&key) == Truth::Yes
            })
        };
        let dropped: Vec<_> = sent(own).map(|(key, _)| key).filter(|key| is_dropped(key)).collect();
        if dropped.is_empty() {
            return None;
        }
        gone.extend(dropped);
        Some(gone)
    }

    fn change(&self, own: &Request, owner: &Owner<'_>) -> Option<Request> {
        let gone = self.keys_taken(own, owner)?;
        let mut request = own.clone();
        if let Some(name) = &self.name {
            request.resource = renamed(&own.resource, name)?;
        }
        gone.iter().for_each(|key| request.context.set(*key, KeyValue::Absent));
        self.context.iter().for_each(|(key, value)| request.context.set_one(key, value));
        let tags = sent(&request).filter_map(|(key, _)| key.strip_prefix(REQUEST));
        let tags: Vec<_> = tags.map(str::to_owned).collect();
        if own.context.get("aws:tagkeys").is_some() {
            request.context.set("aws:TagKeys", KeyValue::Present(tags));
        }
        Some(request)
    }
}

const RESOURCE: &str = "aws:ResourceTag/";
const REQUEST: &str = "aws:RequestTag/";

fn sent(request: &Request) -> impl Iterator<Item = (&str, &[String])> {
    let all = request.context.iter().map(|(key, value)| (key, value.values()));
    all.filter(|(_, values)| !values.is_empty())
}

/// The keys of one family that show whose the resource is. `None` if none is an owner's tag.
fn owners_keys<'a>(
    request: &'a Request,
    family: &str,
    foreign: Foreign,
    owner: &Owner<'_>,
) -> Option<Vec<&'a str>> {
    let cluster = owner.cluster;
    let (mut keys, mut is_owned) = (Vec::new(), false);
    for (key, values) in sent(request).filter(|(key, _)| key.starts_with(family)) {
        let tag = &key[family.len()..];
        let names_cluster = values == [cluster] || tag.rsplit('/').next() == Some(cluster);
        let marks_owner = owner.tags.iter().any(|(own, value)| own == tag && value != "*")
            && (names_cluster || foreign == Foreign::Unowned);
        // The user's own tags may be how the policy tells this cluster's resources.
        let is_users = family == RESOURCE && owner.user_tags.iter().any(|own| own == tag);
        is_owned |= marks_owner;
        if marks_owner || names_cluster || is_users {
            keys.push(key);
        }
    }
    is_owned.then_some(keys)
}

/// The ARN of a resource of the same type that is called `name`.
pub fn renamed(resource: &str, name: &str) -> Option<String> {
    let arn = Arn::parse(resource)?;
    let start = arn.resource.find(['/', ':']).filter(|_| arn.service != "s3");
    let kind = start.map_or("", |end| &arn.resource[..=end]);
    Some(Arn { resource: &format!("{kind}{name}"), ..arn }.fields().join(":"))
}

/// The same call, on a resource of the same type that exists or does not in both.
fn is_alike(one: &Request, other: &Request) -> bool {
    let kind = |request| Arn::parse(request).map(|arn| arn.resource_type());
    one.action == other.action
        && one.resource.ends_with("/*") == other.resource.ends_with("/*")
        && (one.resource == other.resource || kind(&one.resource) == kind(&other.resource))
}
