//! The narrowest statement that allows one check for every resource of its kind.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

use crate::iam::catalog;
use crate::iam::policy::Arn;
use crate::text::hole::{self, Hole, Kind};
use crate::workload::{Bounds, Check};

/// Keys that a request states only to say what it is for.
const NARROWING_KEYS: [(&str, &str); 7] = [
    ("StringEquals", "ec2:CreateAction"),
    ("StringEquals", "elasticloadbalancing:CreateAction"),
    ("StringEquals", "iam:PassedToService"),
    ("StringEquals", "iam:AWSServiceName"),
    ("StringEquals", "kms:ViaService"),
    ("Bool", "kms:GrantIsForAWSResource"),
    ("StringEquals", "arc-zonal-shift:ResourceIdentifier"),
];
/// EC2 resources that another account may own and share.
const SHAREABLE: [&str; 4] = ["subnet", "security-group", "capacity-reservation", "vpc"];

/// An Allow statement. Its text may hold the deployment's holes, and no others.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Grant {
    pub actions: BTreeSet<String>,
    pub resources: BTreeSet<String>,
    /// Values by operator and key.
    pub conditions: BTreeMap<(&'static str, String), BTreeSet<String>>,
}

impl Grant {
    /// Limited by resource type, region and owner tags, as far as the check has them.
    pub fn for_check(check: &Check) -> Self {
        let region =
            check.request.context.get("aws:requestedregion").and_then(|it| it.values().first());
        let region = region.cloned().unwrap_or_default();
        let of_a_call =
            Bounds { given: vec![region.clone(), hole::account()], region, ..Bounds::default() };
        let bounds = check.purpose.as_ref().map_or(&of_a_call, |purpose| &purpose.bounds);
        let mut grant = Self {
            actions: BTreeSet::from([check.request.action.clone()]),
            resources: BTreeSet::from([resource_pattern(check, bounds)]),
            conditions: BTreeMap::new(),
        };
        grant.limit_to_owner(check, bounds);
        grant.limit_as_upstream(check, bounds);
        grant.limit_to_purpose(check, bounds);
        grant
    }

    fn require(&mut self, operator: &'static str, key: impl Into<String>, values: &[String]) {
        if !values.is_empty() {
            self.conditions.insert((operator, key.into()), values.iter().cloned().collect());
        }
    }

    fn limit_to_owner(&mut self, check: &Check, bounds: &Bounds) {
        for (tag, value) in &bounds.owner_tags {
            let operator = if value.contains(['*', '?']) { "StringLike" } else { "StringEquals" };
            for key in ["aws:RequestTag", "aws:ResourceTag"].map(|kind| format!("{kind}/{tag}")) {
                if !stated(check, &key).is_empty() {
                    self.require(operator, key, std::slice::from_ref(value));
                }
            }
        }
    }

    fn limit_as_upstream(&mut self, check: &Check, bounds: &Bounds) {
        for limit in
            bounds.limits.iter().filter(|limit| limit.actions.contains(&check.request.action))
        {
            for key in &limit.keys {
                let operator = match stated(check, key) {
                    [] if limit.if_exists => "StringEqualsIfExists",
                    [] => continue,
                    _ if limit.value.contains(['*', '?']) => "StringLike",
                    _ => "StringEquals",
                };
                self.require(operator, key, std::slice::from_ref(&limit.value));
            }
        }
    }

    fn limit_to_purpose(&mut self, check: &Check, bounds: &Bounds) {
        let nameable = |values: &[String]| values.iter().all(|it| widened(it, bounds) == *it);
        for (operator, key) in NARROWING_KEYS {
            if nameable(stated(check, key)) {
                self.require(operator, key, stated(check, key));
            }
        }
        let region = stated(check, "aws:RequestedRegion");
        if self.resources.contains("*") && region == [bounds.region.as_str()] {
            self.require("StringEquals", "aws:RequestedRegion", region);
        }
        let action = &check.request.action;
        let only_tags =
            *action == check.call && catalog::action(action).is_some_and(|it| it.access().tagging);
        if only_tags && nameable(stated(check, "aws:TagKeys")) {
            self.require("ForAllValues:StringEquals", "aws:TagKeys", stated(check, "aws:TagKeys"));
        }
    }

    /// The statement, without a Sid.
    pub fn to_json(&self) -> Map<String, Value> {
        let one_or_many = |values: &BTreeSet<String>| match values.first() {
            Some(only) if values.len() == 1 => json!(only),
            _ => json!(values),
        };
        let mut statement = Map::new();
        statement.insert("Effect".to_owned(), json!("Allow"));
        statement.insert("Action".to_owned(), one_or_many(&self.actions));
        statement.insert("Resource".to_owned(), one_or_many(&self.resources));
        for ((operator, key), values) in &self.conditions {
            statement.entry("Condition").or_insert(Value::Null)[operator][key] =
                one_or_many(values);
        }
        statement
    }
}

fn stated<'a>(check: &'a Check, key: &str) -> &'a [String] {
    check.request.context.get(&key.to_lowercase()).map_or(&[], |value| value.values())
}

/// `text` with a usual value or a wildcard for each hole that a policy cannot name.
fn widened(text: &str, bounds: &Bounds) -> String {
    let replacement = |hole: Hole<'_>| {
        let usual =
            bounds.usual.iter().find(|(name, _)| hole.kind == Kind::Path && *name == hole.name());
        let is_given = bounds.given.iter().any(|given| given.contains(hole.text));
        (!is_given).then(|| usual.map_or_else(|| "*".to_owned(), |(_, value)| value.clone()))
    };
    hole::fill(text, replacement).into_owned()
}

fn resource_pattern(check: &Check, bounds: &Bounds) -> String {
    let granted_on = check.purpose.as_ref().and_then(|purpose| purpose.granted_on.as_ref());
    let pattern = widened(granted_on.unwrap_or(&check.request.resource), bounds);
    let Some(mut arn) = Arn::parse(&pattern) else { return pattern };
    let kind = arn.resource_type();
    let resource = match arn.resource.split_once('*') {
        // Every EC2 id of a type starts alike, so `instance/i-*` says no more than `instance/*`.
        Some((start, "")) if arn.service == "ec2" && start.ends_with('-') => {
            if SHAREABLE.contains(&kind) {
                arn.account = "*";
            }
            format!("{kind}/*")
        }
        _ => arn.resource.to_owned(),
    };
    Arn { resource: &resource, ..arn }.fields().join(":")
}
