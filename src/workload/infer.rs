//! What a workload's own policies show about its deployment.

use std::cmp::Reverse;
use std::sync::Arc;

use super::check::{service_of, tag_of};
use super::format::Hint;
use super::{Deployment, Setting, Workload};
use crate::iam::policy::arn::is_account_id;
use crate::iam::policy::{
    Arn, Condition, Effect, Field, Glob, Item, Policy, Statement, Test, Truth,
};
use crate::text::hole::{self, Kind};
use crate::text::{Located, Span};

/// Candidates, each at its first place, the most frequent first. They may hold holes.
#[derive(Clone, Debug, Default)]
pub struct Inferred {
    pub clusters: Vec<Located<String>>,
    pub partitions: Vec<Located<String>>,
    pub regions: Vec<Located<String>>,
    pub accounts: Vec<Located<String>>,
    /// Only settings that have a candidate.
    pub settings: Vec<(String, Vec<Located<String>>)>,
}

/// `k8s.io/cluster-autoscaler/enabled` has the shape of a key that names a cluster.
const NOT_CLUSTERS: [&str; 2] = ["*", "enabled"];

type Found<'a> = (&'a str, &'a Span);

impl Workload {
    pub fn infer(&self, policies: &[Arc<Policy>]) -> Inferred {
        let statements: Vec<_> = allows(policies).collect();
        let arns = self.own_arns(&statements);
        let field = |field| arns.iter().map(move |(arn, span)| (arn.field(field), *span));
        let conditions = statements.iter().flat_map(|statement| &statement.conditions);
        let regions =
            conditions.filter(|it| matches!(&*it.lookup, "aws:requestedregion" | "ec2:region"));
        let is_account = |text: &str| hole::whole(text).is_some() || is_account_id(text);
        let settings =
            self.settings.iter().map(|it| (it.name().to_owned(), candidates(it, &statements)));
        let clusters = self.cluster_hints.iter().flat_map(|hint| hinted(hint, &statements));
        let is_arn =
            |name: &str| hole::whole(name).is_some_and(|hole| hole.kind == hole::Kind::Arn);
        let clusters = clusters.filter(|(name, _)| !NOT_CLUSTERS.contains(name) && !is_arn(name));
        Inferred {
            clusters: ranked(clusters, "cluster"),
            partitions: ranked(field(Field::Partition).filter(is_exact), "partition"),
            regions: ranked(
                field(Field::Region).chain(regions.flat_map(wanted)).filter(is_exact),
                "region",
            ),
            accounts: ranked(field(Field::Account).filter(|(text, _)| is_account(text)), "account"),
            settings: settings.filter(|(_, found)| !found.is_empty()).collect(),
        }
    }

    /// The settings that show in a policy naming one action, in lower case, and not another.
    pub fn settings_named_by(&self, names: impl Fn(&str) -> bool) -> Vec<(String, String)> {
        let mut found = Vec::new();
        for setting in &self.settings {
            for hint in &setting.hints {
                if let Hint::Only { action, without, value } = hint
                    && names(&action.to_lowercase())
                    && !without.iter().any(|other| names(&other.to_lowercase()))
                {
                    found.push((setting.name().to_owned(), value.clone()));
                }
            }
        }
        found
    }

    /// A setting that completes another's name, as the policies' resources show it.
    pub fn completion(
        &self,
        setting: &Setting,
        deployment: &Deployment,
        policies: &[Arc<Policy>],
    ) -> Option<String> {
        setting.hints.iter().find_map(|hint| {
            let Hint::After { text, like } = hint else { return None };
            let (start, like) = (self.render(text, deployment)?, Glob::new(like));
            let resources = allows(policies).flat_map(|statement| listed(&statement.resources));
            let rests = resources
                .filter_map(|item| Arn::parse(&item.text)?.resource.strip_prefix(start.as_str()));
            let mut exact = rests.filter(|rest| !rest.contains(['*', '?']));
            let fits =
                |rest: &&str| hole::whole(rest).is_some() || like.matches(rest) == Truth::Yes;
            exact.find(fits).map(str::to_owned)
        })
    }

    /// The ARNs of the services that the workload uses in its own account and region.
    fn own_arns<'a>(&self, statements: &[&'a Statement]) -> Vec<(Arn<'a>, &'a Span)> {
        const OFTEN_SHARED: [&str; 3] = ["ecr", "kms", "sts"];
        let entries = self.operations.iter().flat_map(|operation| self.entries(operation));
        let mut services: Vec<_> =
            entries.flat_map(|(_, entry)| entry.actions()).map(|it| service_of(it)).collect();
        services.retain(|service| !OFTEN_SHARED.contains(service));
        services.dedup();
        let assumes = |statement: &Statement| names_action(statement, "sts:assumerole");
        let resources =
            statements.iter().filter(|it| !assumes(it)).flat_map(|it| listed(&it.resources));
        let arns = resources.filter_map(|item| Some((Arn::parse(&item.text)?, &item.span)));
        arns.filter(|(arn, _)| services.contains(&arn.service)).collect()
    }
}

/// The roles that the policies allow to be passed, the most frequent first.
pub fn passed_roles(policies: &[Arc<Policy>]) -> Vec<Located<String>> {
    let statements: Vec<_> = allows(policies).collect();
    ranked(hinted(&Hint::ResourceOf("iam:PassRole".to_owned()), &statements).into_iter(), "role")
}

pub(super) fn allows(policies: &[Arc<Policy>]) -> impl Iterator<Item = &Statement> {
    let statements = policies.iter().flat_map(|policy| &policy.statements);
    statements.filter(|statement| statement.effect == Some(Effect::Allow))
}

/// The entries of `Action` or `Resource`, and not those of its `Not` twin.
pub(super) fn listed<T>(clause: &Option<crate::iam::policy::Clause<T>>) -> &[Item<T>] {
    clause.as_ref().filter(|clause| !clause.negated).map_or(&[], |clause| &clause.items)
}

/// Whether the statement is about `action` (in lower case), rather than about everything.
fn names_action(statement: &Statement, action: &str) -> bool {
    let mut items = listed(&statement.actions).iter();
    items.any(|item| !item.pattern.is_any() && item.pattern.matches(action) == Truth::Yes)
}

fn candidates(setting: &Setting, statements: &[&Statement]) -> Vec<Located<String>> {
    let found = setting.hints.iter().flat_map(|hint| hinted(hint, statements));
    ranked(found, setting.name())
}

fn hinted<'a>(hint: &'a Hint, statements: &[&'a Statement]) -> Vec<Found<'a>> {
    let conditions = statements.iter().flat_map(|statement| &statement.conditions);
    let tags =
        conditions.clone().filter_map(|condition| Some((tag_of(&condition.key)?, condition)));
    match hint {
        Hint::TagKeyPrefix(prefix) => tags
            .filter(|(_, condition)| !condition.operator.negated)
            .filter_map(|(tag, condition)| Some((tag.strip_prefix(prefix)?, &condition.key_span)))
            .filter(is_exact)
            .collect(),
        Hint::TagValue(key) => {
            let tags = tags.filter(|(tag, _)| tag.eq_ignore_ascii_case(key));
            tags.flat_map(|(_, condition)| wanted(condition)).collect()
        }
        Hint::KeyValue(key) => {
            let own = conditions.filter(|condition| condition.key.eq_ignore_ascii_case(key));
            own.flat_map(wanted).collect()
        }
        Hint::Only { action, without, value } => {
            let naming = naming(statements, action, without).into_iter();
            naming.map(|statement| (value.as_str(), &statement.span)).collect()
        }
        Hint::ResourceOf(action) => in_resources(statements, action, &[], name_in),
        Hint::ArnOf { action, without } => in_resources(statements, action, without, arn_in),
        Hint::FolderOf(action) => in_resources(statements, action, &[], folder_in),
        // It depends on the other settings.
        Hint::After { .. } => Vec::new(),
    }
}

/// The statements about `action`, unless one of the actions `without` may be allowed too.
fn naming<'a>(
    statements: &[&'a Statement],
    action: &str,
    without: &[String],
) -> Vec<&'a Statement> {
    let may_allow = |other: &String| {
        let other = other.to_lowercase();
        statements.iter().any(|statement| statement.matches_action(&other) != Truth::No)
    };
    if without.iter().any(may_allow) {
        return Vec::new();
    }
    let action = action.to_lowercase();
    statements.iter().copied().filter(|statement| names_action(statement, &action)).collect()
}

/// What `part` finds in each resource of those statements, given the action's service.
fn in_resources<'a>(
    statements: &[&'a Statement],
    action: &str,
    without: &[String],
    part: fn(&'a str, &str) -> Option<&'a str>,
) -> Vec<Found<'a>> {
    let statements = naming(statements, action, without).into_iter();
    let resources = statements.flat_map(|statement| listed(&statement.resources));
    resources.filter_map(|item| Some((part(&item.text, service_of(action))?, &item.span))).collect()
}

fn arn_in<'a>(resource: &'a str, service: &str) -> Option<&'a str> {
    let service = if service == "sts" { "iam" } else { service };
    let is_own = match Arn::parse(resource) {
        Some(arn) => arn.service == service,
        None => hole::whole(resource).is_some(),
    };
    is_own.then_some(resource)
}

/// `logs/` for the objects `bucket/logs/*`.
fn folder_in<'a>(resource: &'a str, service: &str) -> Option<&'a str> {
    let arn = Arn::parse(resource).filter(|arn| arn.service == service)?;
    arn.resource.split_once('/')?.1.strip_suffix('*')
}

/// A resource's name with its path, or all of an entry that is `*` or a hole.
fn name_in<'a>(resource: &'a str, service: &str) -> Option<&'a str> {
    let Some(arn) = Arn::parse(resource) else {
        return (resource == "*" || hole::whole(resource).is_some()).then_some(resource);
    };
    let name = match service {
        "s3" => arn.resource.split('/').next()?,
        "logs" => arn.resource.split(':').nth(1)?,
        _ => arn.resource.split_once('/').map_or(arn.resource, |(_, name)| name),
    };
    let other_type = service == "iam" && !arn.resource.starts_with(['r', '*']);
    (arn.service == service && !other_type).then_some(name)
}

/// The values that a condition asks its key to have.
fn wanted(condition: &Condition) -> impl Iterator<Item = Found<'_>> {
    let asks = !condition.operator.negated && condition.operator.test != Test::Null;
    condition.values.iter().filter(move |_| asks).map(|item| (item.text.as_str(), &item.span))
}

fn is_exact((text, _): &Found<'_>) -> bool {
    !text.is_empty() && !text.contains(['*', '?'])
}

/// Exact values come before patterns, whose wildcards become holes called `name`.
fn ranked<'a>(found: impl Iterator<Item = Found<'a>>, name: &str) -> Vec<Located<String>> {
    const MOST_CANDIDATES: usize = 64;
    let mut counted: Vec<(Found<'a>, usize)> = Vec::new();
    for found in found.filter(|(text, _)| !text.is_empty() && !text.contains("${")) {
        match counted.iter().position(|((text, _), _)| *text == found.0) {
            Some(index) => counted[index].1 += 1,
            None if counted.len() < MOST_CANDIDATES => counted.push((found, 1)),
            None => {}
        }
    }
    counted.sort_by_key(|(found, count)| (found.0 == "*", !is_exact(found), Reverse(*count)));
    let any = hole::new(Kind::Name, name);
    let located = |((text, span), _): (Found<'_>, usize)| Located {
        value: text.replace('*', &any).replace('?', "x"),
        span: span.clone(),
    };
    counted.into_iter().map(located).collect()
}
