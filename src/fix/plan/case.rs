//! One denied check, with what is known of why it is made.

use std::sync::Arc;

use crate::generate::Grant;
use crate::iam::catalog;
use crate::iam::eval::{self, KeyValue, Request};
use crate::iam::policy::{Arn, Condition};
use crate::simulate::{CheckResult, Need};
use crate::workload::{self, Bounds, RunsAs, TagHistory};

/// Keys that say which call a statement is for, and restrict nobody.
const PURPOSE_KEYS: [&str; 5] = [
    "ec2:createaction",
    "elasticloadbalancing:createaction",
    "iam:passedtoservice",
    "iam:awsservicename",
    "kms:viaservice",
];

pub struct Case<'a> {
    /// Its place among the run's results.
    pub index: usize,
    pub result: &'a CheckResult,
    pub need: Arc<Need>,
}

impl<'a> Case<'a> {
    pub fn new(index: usize, result: &'a CheckResult) -> Self {
        let need = result.remedy.need.clone().unwrap_or_else(|| Arc::new(of_a_call(result)));
        Self { index, result, need }
    }

    pub fn request(&self) -> &'a Request {
        &self.result.request
    }

    /// `None` outside a workload.
    pub fn bounds(&self) -> Option<&Bounds> {
        self.need.check.purpose.as_ref().map(|purpose| &*purpose.bounds)
    }

    pub fn resource_type(&self) -> &'a str {
        resource_type(&self.request().resource)
    }

    /// The tightest statement that allows the check.
    pub fn grant(&self) -> Grant {
        let mut grant = Grant::for_check(&self.need.check);
        let purpose = self.need.check.purpose.as_ref();
        if purpose.and_then(|it| it.granted_on.as_ref()) == Some(&self.request().resource) {
            return grant;
        }
        // An id in an error is of one instance or interface, and the workload's next has another.
        let any_id = |resource: String| match Arn::parse(&resource) {
            Some(arn) if arn.service == "ec2" && self.bounds().is_some() => {
                Arn { resource: &format!("{}/*", arn.resource_type()), ..arn }.fields().join(":")
            }
            Some(arn) if self.bounds().is_some() && arn.service == "iam" => without_hash(resource),
            _ => without_generated_id(resource),
        };
        grant.resources = std::mem::take(&mut grant.resources).into_iter().map(any_id).collect();
        grant
    }

    /// Whether the condition is a limit that someone chose for requests like this one. If not, it
    /// only says which of a workload's calls or versions its statement is for.
    pub fn is_limited_by(&self, check: &eval::Evaluation<'_>, condition: &Condition) -> bool {
        let (lookup, resource) = (condition.lookup.as_str(), &self.request().resource);
        let is_new = resource.ends_with("/*");
        let is_absent = *check.key(lookup) == KeyValue::Absent;
        let may_be_sent = || catalog::may_send(&check.action, resource, lookup);
        match tag_of(&condition.key) {
            Some((_, tag)) if self.need.tags.is_own(tag) => !is_absent,
            Some((family, _)) if is_absent && is_on_resource(family) => !is_new && may_be_sent(),
            Some((family, _)) if is_absent && family.eq_ignore_ascii_case("aws:RequestTag") => {
                let is_existing =
                    check.service() == "ec2" && !is_new && check.action != "ec2:createtags";
                !is_existing && may_be_sent()
            }
            _ if is_purpose_key(lookup) => false,
            _ if lookup == "aws:tagkeys" => self.bounds().is_none(),
            _ if lookup == "aws:requestedregion" => self.is_in_own_region(check),
            _ if is_absent && !lookup.starts_with("aws:") && catalog::knows_key(lookup) => {
                may_be_sent()
            }
            _ => true,
        }
    }

    /// IAM and pricing are called in a region of their own.
    pub fn is_in_own_region(&self, check: &eval::Evaluation<'_>) -> bool {
        let region = check.key("aws:requestedregion");
        check.service() != "iam"
            && self.bounds().is_none_or(|it| region.values() == [it.region.as_str()])
    }
}

/// `name_*` for `name_1234567890123456789`.
fn without_hash(resource: String) -> String {
    let is_hash = |text: &str| text.len() > 12 && text.bytes().all(|byte| byte.is_ascii_digit());
    let stem = resource.rsplit_once('_').filter(|(_, end)| is_hash(end));
    stem.map(|(stem, _)| format!("{stem}_*")).unwrap_or(resource)
}

/// With a wildcard for an id that AWS put beside the resource's name, and that changes whenever
/// the resource is made again.
fn without_generated_id(resource: String) -> String {
    let Some(arn) = Arn::parse(&resource) else { return resource };
    let is_id = |part: &str| {
        let digits = part.bytes().filter(u8::is_ascii_hexdigit).count();
        matches!((part.len(), digits), (16, 16) | (36, 32))
    };
    let is_suffix = |end: &str| {
        end.len() == 6
            && end.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && end.bytes().any(|byte| byte.is_ascii_uppercase())
    };
    let name = match (arn.service, arn.resource.rsplit_once('-')) {
        ("secretsmanager", Some((name, end))) if is_suffix(end) => format!("{name}-??????"),
        ("elasticloadbalancing" | "autoscaling" | "eks" | "cloudformation", _) => {
            let any_id = |piece: &str| {
                let part = piece.trim_end_matches(['/', ':']);
                if is_id(part) { piece.replacen(part, "*", 1) } else { piece.to_owned() }
            };
            arn.resource.split_inclusive(['/', ':']).map(any_id).collect()
        }
        _ => return resource,
    };
    Arn { resource: &name, ..arn }.fields().join(":")
}

/// A call that stands alone may still carry the tags of a built-in workload.
fn of_a_call(result: &CheckResult) -> Need {
    let Request { action, context, .. } = &result.request;
    let tags: Vec<_> = context.iter().filter_map(|(key, _)| Some(tag_of(key)?.1)).collect();
    let workloads = if tags.is_empty() { Vec::new() } else { workload::built_ins() };
    let histories = workloads.iter().map(|workload| workload.tag_history());
    let known = |history: &TagHistory| {
        tags.iter().filter(|tag| history.knows(tag) && tag.contains('/')).count()
    };
    let history = histories.filter(|history| known(history) > 0).max_by_key(known);
    let is_implied =
        context.iter().any(|(key, it)| key.ends_with(":CreateAction") && *it != KeyValue::Absent);
    let check = workload::Check {
        name: result.name.clone(),
        request: result.request.clone(),
        call: if is_implied { String::new() } else { action.clone() },
        why: None,
        uncertain: None,
        purpose: None,
    };
    Need { check, runs_as: RunsAs::Node, tags: history.unwrap_or_default() }
}

pub fn is_passing(request: &Request) -> bool {
    request.action.eq_ignore_ascii_case("iam:PassRole")
}

pub fn is_purpose_key(lookup: &str) -> bool {
    PURPOSE_KEYS.contains(&lookup)
}

/// `aws:RequestTag` and `team`, for `aws:RequestTag/team`.
pub fn tag_of(key: &str) -> Option<(&str, &str)> {
    key.split_once('/').filter(|(family, _)| {
        let family = family.to_lowercase();
        family.ends_with(":requesttag") || family.ends_with(":resourcetag")
    })
}

pub fn is_on_resource(family: &str) -> bool {
    family.to_lowercase().ends_with(":resourcetag")
}

pub fn resource_type(resource: &str) -> &str {
    Arn::parse(resource).map_or("*", |arn| arn.resource_type())
}
