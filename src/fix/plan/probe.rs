//! Requests close to a denied one that no fix for it may let through.

use super::case::{Case, is_on_resource, resource_type, tag_of};
use crate::iam::eval::{self, Decision, KeyValue, Layers, Request};
use crate::iam::policy::{Arn, Truth};
use crate::simulate::CheckResult;
use crate::text::hole;
use crate::workload::Bounds;

const ANOTHER: &str = "iamcheck-probe";

/// The same request for another cluster's resource, without the cluster's tags, or passing
/// another role.
pub fn around<'a>(case: &Case<'a>, run: &'a [CheckResult]) -> Vec<Request> {
    let request = case.request();
    let mut probes = Vec::new();
    if let Some(arn) = Arn::parse(&request.resource).filter(|_| is_passing(request)) {
        let resource = Arn { resource: &format!("role/{ANOTHER}"), ..arn }.fields().join(":");
        probes.push(Request { resource, ..request.clone() });
    }
    if let Some(bounds) = case.bounds().filter(|bounds| is_guarded(case, bounds)) {
        // If the workload does the same to what it does not own, tags cannot limit it.
        let is_alike = |it: &&Request| {
            it.action == request.action
                && resource_type(&it.resource) == case.resource_type()
                && it.resource.ends_with("/*") == request.resource.ends_with("/*")
        };
        let name = |it: &'a CheckResult| {
            it.workload.as_ref().map(|check| (&check.name, &it.scope, &it.role))
        };
        let own = run.iter().filter(|it| name(it) == name(case.result));
        let mut alike = own.map(|result| &result.request).filter(is_alike);
        if alike.all(|it| is_owned(it, bounds)) {
            probes.extend([true, false].into_iter().filter_map(|it| foreign(request, bounds, it)));
        }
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

fn marks_owner(tag: &str, bounds: &Bounds) -> bool {
    bounds.owner_tags.iter().any(|(owner, value)| owner == tag && value != "*")
}

fn is_owned(request: &Request, bounds: &Bounds) -> bool {
    let sent = request.context.iter().filter(|(_, value)| !value.values().is_empty());
    sent.filter_map(|(key, _)| tag_of(key)).any(|(_, tag)| marks_owner(tag, bounds))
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
        if marks_owner(tag, bounds) && !value.values().is_empty() {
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
