//! Requests close to a denied one that no fix for it may let through.

use super::case::{Case, is_on_resource, tag_of};
use crate::analysis::CheckResult;
use crate::eval::{self, Decision, KeyValue, Layers, Request};
use crate::policy::{Arn, Truth};
use crate::source::hole;
use crate::workload::Bounds;

const ANOTHER: &str = "iamcheck-probe";

/// The same request for another cluster's resource, without the cluster's tags, or passing
/// another role.
pub fn around(case: &Case<'_>, run: &[CheckResult]) -> Vec<Request> {
    let request = case.request();
    let mut probes = Vec::new();
    if let Some(arn) = Arn::parse(&request.resource).filter(|_| is_passing(request)) {
        let resource = Arn { resource: &format!("role/{ANOTHER}"), ..arn }.fields().join(":");
        probes.push(Request { resource, ..request.clone() });
    }
    if let Some(bounds) = case.bounds().filter(|bounds| is_guarded(case, bounds)) {
        probes.extend([true, false].into_iter().filter_map(|it| foreign(request, bounds, it)));
    }
    // What is looked for before it exists has no tags, so the same read cannot turn on them.
    let has_tags = |it: &Request| it.context.iter().any(|(key, _)| tag_of(key).is_some());
    let mut others = run.iter().map(|result| &result.request);
    if others.any(|it| {
        (&it.action, &it.resource) == (&request.action, &request.resource) && !has_tags(it)
    }) {
        probes.retain(|probe| probe.resource != request.resource);
    }
    probes.extend(hijack(request));
    probes
}

/// Whether this answer to a probe is one too many. A role's name that the inputs leave open could
/// be the probe's, which says nothing against it.
pub fn gets_through(probe: &Request, allowed: Truth) -> bool {
    allowed == Truth::Yes || (allowed == Truth::Unknown && !is_passing(probe))
}

pub fn is_let_through(probe: &Request, layers: &Layers) -> bool {
    match eval::decide(layers, probe) {
        Decision::Allow => true,
        Decision::Unknown => gets_through(probe, Truth::Unknown),
        Decision::ImplicitDeny | Decision::ExplicitDeny => false,
    }
}

pub fn is_passing(request: &Request) -> bool {
    request.action.eq_ignore_ascii_case("iam:PassRole")
}

/// Where the inputs never name the cluster, no statement can be limited to it. That is
/// tolerated for all but instances.
fn is_guarded(case: &Case<'_>, bounds: &Bounds) -> bool {
    let is_unnamed = hole::whole(&bounds.cluster).is_some_and(|it| it.name() == "cluster");
    !is_unnamed || case.resource_type() == "instance"
}

/// With the resource's tags, or else the request's, no longer this cluster's.
fn foreign(request: &Request, bounds: &Bounds, on_resource: bool) -> Option<Request> {
    let (mut probe, mut gone) = (request.clone(), Vec::new());
    for (key, value) in request.context.iter() {
        let Some((_, tag)) =
            tag_of(key).filter(|(family, _)| is_on_resource(family) == on_resource)
        else {
            continue;
        };
        let marks_owner = bounds.owner_tags.iter().any(|(owner, it)| owner == tag && it != "*");
        if marks_owner && !value.values().is_empty() {
            probe.context.set(key, KeyValue::Absent);
            gone.push(tag);
        } else if value.values() == [bounds.cluster.as_str()] {
            // Any other name could be the one that a parameter stands for.
            probe.context.set(key, KeyValue::Absent);
        }
    }
    if let Some(keys) = request.context.get("aws:tagkeys").filter(|_| !on_resource) {
        let kept = keys.values().iter().filter(|key| !gone.contains(&key.as_str()));
        probe.context.set("aws:TagKeys", KeyValue::Present(kept.cloned().collect()));
    }
    (!gone.is_empty()).then_some(probe)
}

/// Putting the tags of a launch on a resource that exists, which would make it the caller's own.
fn hijack(request: &Request) -> Option<Request> {
    request.context.get("ec2:createaction")?.values().first()?;
    let resource = format!("{}{ANOTHER}", request.resource.strip_suffix('*')?);
    let mut probe = Request { resource, ..request.clone() };
    probe.context.set("ec2:CreateAction", KeyValue::Absent);
    Some(probe)
}
