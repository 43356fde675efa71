//! One check that a workload or an API call causes.

use std::sync::Arc;

use serde::Deserialize;

use super::Limit;
use super::guard::{COMMON, Guard, Overreach, Owner};
use crate::iam::catalog;
use crate::iam::eval::{Context, KeyValue, Request, Unstated};
use crate::iam::policy::Arn;
use crate::text::hole;

pub type Tags = Vec<(String, String)>;

/// Where a call is made. The region and the account may be holes.
#[derive(Clone, Debug)]
pub struct Place {
    pub partition: String,
    pub region: String,
    pub account: String,
}

impl Default for Place {
    fn default() -> Self {
        Self { partition: "aws".to_owned(), region: hole::region(), account: hole::account() }
    }
}

impl Place {
    /// Spells out `ec2:instance/*`. `*`, an ARN and a hole stay as they are.
    pub(super) fn arn(&self, resource: &str) -> String {
        let Self { partition, region, account } = self;
        match resource.split_once(':') {
            None | Some(("arn", _)) => resource.to_owned(),
            Some(("iam", rest)) => format!("arn:{partition}:iam::{account}:{rest}"),
            Some(("ec2", rest)) if rest.starts_with("image/") || rest.starts_with("snapshot/") => {
                format!("arn:{partition}:ec2:{region}::{rest}")
            }
            Some((service, rest)) => ["arn", partition, service, region, account, rest].join(":"),
        }
    }

    /// Route 53 is called in one region of each partition.
    fn region_of(&self, service: &str) -> &str {
        match (service, self.partition.as_str()) {
            ("route53", "aws") => "us-east-1",
            ("route53", "aws-cn") => "cn-northwest-1",
            ("route53", "aws-us-gov") => "us-gov-west-1",
            _ => &self.region,
        }
    }

    /// A request with the keys that follow from its place. No request tag but the stated ones is sent.
    pub(super) fn request(&self, action: &str, resource: String, tags_known: bool) -> Request {
        let mut request = Request::new(action, resource);
        request.context = Context::new(Unstated::UnknownIfSent {
            request_tags_complete: true,
            resource_tags_complete: tags_known,
            principal_tags_complete: false,
        });
        // IAM has one endpoint for each partition, and the evaluator knows its region.
        if !service_of(action).eq_ignore_ascii_case("iam") {
            request.context.set_one("aws:RequestedRegion", self.region_of(service_of(action)));
        }
        if let Some(key) = create_action_key(action) {
            request.context.set(key, KeyValue::Absent);
        }
        request
    }
}

/// What a deny does to the workload, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    /// The process exits.
    Crash,
    /// Its main job is not done.
    Blocks,
    /// Something cannot be deleted.
    Stuck,
    /// An error is logged and work goes on.
    Degraded,
}

impl Effect {
    pub fn name(self) -> &'static str {
        match self {
            Self::Crash => "crash",
            Self::Blocks => "blocks",
            Self::Stuck => "stuck",
            Self::Degraded => "degraded",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Check {
    /// "launch-spot: ec2:CreateTags on spot-instances-request"
    pub name: String,
    /// Its caller is `None`.
    pub request: Request,
    /// The API call that it is part of: `ec2:CreateFleet`.
    pub call: String,
    /// "checked inside CreateFleet, because the spot request is tagged"
    pub why: Option<String>,
    /// Set if a deny is a note and not a result. It is a clause that says why.
    pub uncertain: Option<String>,
    /// `None` outside a workload.
    pub purpose: Option<Purpose>,
}

/// What a workload needs a check for.
#[derive(Clone, Debug)]
pub struct Purpose {
    /// The operation's id.
    pub operation: String,
    /// Follows "Karpenter 1.0 cannot".
    pub phrase: String,
    pub effect: Effect,
    /// What a deny looks like.
    pub symptom: Option<String>,
    /// The AWS managed policy that usually allows it.
    pub managed_policy: Option<String>,
    /// The resource that a policy should name, where the workload file says which.
    pub granted_on: Option<String>,
    /// Whether a generated policy allows it.
    pub is_granted: bool,
    pub bounds: Arc<Bounds>,
}

/// What a policy for one deployment can be limited to.
#[derive(Debug, Default)]
pub struct Bounds {
    /// The tags that mark a resource as the deployment's own. A value may be `*`.
    pub owner_tags: Tags,
    /// The keys of the user's own tags.
    pub user_tags: Vec<String>,
    pub guards: Vec<Guard>,
    pub limits: Vec<Limit>,
    /// The usual value of each setting that has one and was not given.
    pub usual: Vec<(String, String)>,
    /// The place, the cluster and the given settings, whose holes a policy can name.
    pub given: Vec<String>,
    pub region: String,
    pub cluster: String,
}

impl Bounds {
    /// The workload's own guards, and then those that hold for every program.
    pub fn every_guard(&self) -> impl Iterator<Item = &Guard> {
        self.guards.iter().chain(COMMON.iter())
    }

    /// What `guard` forbids next to `own`, which is one of `all` that the workload does.
    pub fn overreach<'a, 'r>(
        &self,
        guard: &'a Guard,
        own: &Request,
        all: impl Iterator<Item = &'r Request>,
    ) -> Option<Overreach<'a>> {
        let Self { cluster, owner_tags: tags, user_tags, .. } = self;
        guard.overreach(own, all, &Owner { cluster, tags, user_tags })
    }
}

impl Check {
    pub(super) fn new(request: Request, call: &str) -> Self {
        let mut check = Self {
            name: String::new(),
            request,
            call: call.to_owned(),
            why: None,
            uncertain: None,
            purpose: None,
        };
        check.name = match check.resource_type() {
            Some(kind) => [&check.request.action, " on ", kind].concat(),
            None => check.request.action.clone(),
        };
        if !call.eq_ignore_ascii_case(&check.request.action) {
            check.why = Some(format!("checked inside {}", bare_name(call)));
        }
        check
    }

    /// The id of the workload's operation that makes it.
    pub fn operation(&self) -> Option<&str> {
        self.purpose.as_ref().map(|purpose| purpose.operation.as_str())
    }

    /// `instance`, `role`; `None` for `*` and for ARNs that hold only a name.
    pub fn resource_type(&self) -> Option<&str> {
        let arn = Arn::parse(&self.request.resource)?;
        let typed = arn.resource_type() != arn.resource && arn.service != "s3";
        Some(arn.resource_type()).filter(|kind| typed && !kind.is_empty())
    }

    /// The extra check that AWS makes because this one creates a resource with `tags`.
    pub(super) fn tagging(&self, place: &Place, tag_action: &str, tags: &Context) -> Self {
        let mut request = place.request(tag_action, self.request.resource.clone(), true);
        request.context.overlay(tags);
        if let Some(key) = create_action_key(tag_action) {
            request.context.set_one(key, bare_name(&self.request.action));
        }
        let noun = match self.resource_type().unwrap_or("resource") {
            "spot-instances-request" => "spot request".to_owned(),
            kind => kind.replace('-', " "),
        };
        let why = format!("checked inside {}, because the {noun} is tagged", bare_name(&self.call));
        Self { why: Some(why), ..Self::new(request, &self.call) }
    }

    /// Whether AWS could send `key` (in lower case) with this check.
    fn has_key(&self, key: &str) -> bool {
        let Request { action, resource, context, .. } = &self.request;
        let is_tag = key == "aws:tagkeys" || tag_of(key).is_some();
        match context.get(key) {
            _ if key.starts_with("aws:") && !is_tag => true,
            Some(stated) => *stated != KeyValue::Absent,
            // What does not exist yet has no tags.
            None if key.contains(":resourcetag/") && resource.ends_with("/*") => false,
            None => catalog::may_send(&action.to_lowercase(), resource, key),
        }
    }
}

/// States each of the user's keys on the checks that have it. A key that none is known to have
/// goes on them all, since the catalogue may be out of date, and gets a note.
pub(super) fn add_context(checks: &mut [Check], given: &Context) -> Vec<String> {
    let mut notes = Vec::new();
    for (key, value) in given.iter() {
        let lookup = key.to_lowercase();
        let listed = checks.iter().any(|check| check.has_key(&lookup));
        for check in checks.iter_mut().filter(|check| !listed || check.has_key(&lookup)) {
            check.request.context.set(key, value.clone());
        }
        if !listed && *value != KeyValue::Absent && !lookup.ends_with(":createaction") {
            notes.push(format!("AWS lists `{key}` for none of these checks; it was given to all"));
        }
    }
    notes
}

/// The key by which a tagging action tells a tagged create from a direct call, which lacks it.
fn create_action_key(action: &str) -> Option<&'static str> {
    match action {
        "ec2:CreateTags" => Some("ec2:CreateAction"),
        "elasticloadbalancing:AddTags" => Some("elasticloadbalancing:CreateAction"),
        "ecs:TagResource" => Some("ecs:CreateAction"),
        _ => None,
    }
}

pub(super) fn service_of(action: &str) -> &str {
    action.split_once(':').map_or(action, |(service, _)| service)
}

pub(super) fn bare_name(action: &str) -> &str {
    action.split_once(':').map_or(action, |(_, name)| name)
}

/// `team` for `aws:RequestTag/team`, `ec2:ResourceTag/team` and the like.
pub(super) fn tag_of(key: &str) -> Option<&str> {
    let (prefix, tag) = key.split_once('/')?;
    let (_, kind) = prefix.split_once(':')?;
    ["RequestTag", "ResourceTag"].iter().any(|it| it.eq_ignore_ascii_case(kind)).then_some(tag)
}
