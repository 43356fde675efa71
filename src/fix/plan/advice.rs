//! What to do about a deny that no edit of an Allow should cure.

use std::sync::Arc;

use super::case::{Case, is_on_resource, tag_of};
use crate::iam::catalog;
use crate::iam::causes::{Cause, Fault, layer_title};
use crate::iam::eval::{Evaluation, KeyValue, Layer};
use crate::iam::policy::{Condition, Statement, Truth};
use crate::text::{distinct, hole, words};
use crate::workload::{self, RunsAs, Workload};

/// The layers that grant. The others only limit, and are never edited.
pub fn is_editable(layer: Layer) -> bool {
    matches!(layer, Layer::Identity | Layer::Trust | Layer::Key | Layer::Resource)
}

/// Why the policies must be left alone, if they must.
pub fn instead_of_a_fix(case: &Case<'_>) -> Vec<String> {
    let on_node = case.request().caller.as_ref().is_some_and(|it| it.instance_id().is_some());
    if case.result.remedy.is_fallback || (on_node && is_made_by_a_pod(case)) {
        let advice = "the pod runs as the node's role, which must not be widened: give it its own role, \
            by annotating its service account with `eks.amazonaws.com/role-arn` or by a Pod Identity \
            association for that service account's exact name";
        return vec![advice.to_owned()];
    }
    let check = case.result.check();
    let causes = case.result.main_causes();
    let mut advice = distinct(causes.flat_map(|cause| on_guardrail(case, &check, cause)));
    let once = case
        .need
        .check
        .uncertain
        .as_ref()
        .filter(|_| check.action == "iam:createservicelinkedrole");
    if let Some(why) = once.filter(|_| advice.is_empty()) {
        advice.push(format!(
            "create the role once by hand, rather than let the workload do it: {why}"
        ));
    }
    advice
}

/// Outside a workload, that shows in a node's role being asked for what only a pod needs.
fn is_made_by_a_pod(case: &Case<'_>) -> bool {
    if case.result.workload.is_some() {
        return case.need.runs_as == RunsAs::Pod;
    }
    let workloads = workload::built_ins();
    let makes = |it: &&Arc<Workload>| {
        let mut actions = it.operations.iter().flat_map(|operation| it.actions_of(operation));
        actions.any(|action| action.eq_ignore_ascii_case(&case.request().action))
    };
    let makers: Vec<_> = workloads.iter().filter(makes).collect();
    let mut nodes = workloads.iter().filter(|it| it.runs_as == RunsAs::Node);
    !makers.is_empty()
        && makers.iter().all(|it| it.runs_as == RunsAs::Pod)
        && nodes.any(|node| node.recognises("", &case.result.layers.identity).is_some())
}

fn on_guardrail(case: &Case<'_>, check: &Evaluation<'_>, cause: &Cause) -> Vec<String> {
    let owner = format!("whoever owns {}", layer_title(cause.layer));
    match (&cause.fault, &cause.statement) {
        (Fault::FixedRule, _) => vec!["no policy can allow this, so change the request".to_owned()],
        (Fault::ExplicitDeny, Some(found)) => {
            let deny = found.statement();
            let role = caller(case);
            let exception = format!(
                "no Allow overrides a Deny: if the request is right, ask {owner} to exempt {role} from {}, with `ArnNotLike` on `aws:PrincipalArn`",
                found.name()
            );
            let conditions: Vec<_> = deny.conditions.iter().collect();
            let own = misplaced(check, deny)
                .map(|it| format!("ask {owner} to limit {} {it}", found.name()));
            own.or_else(|| send_tags(case, check, &conditions))
                .into_iter()
                .chain([exception])
                .collect()
        }
        _ if is_editable(cause.layer) => Vec::new(),
        _ => vec![format!(
            "ask {owner} to allow this there: no change to the role's own policies can"
        )],
    }
}

/// For a Deny that tests a key on a resource that never has it: where it belongs.
fn misplaced(check: &Evaluation<'_>, deny: &Statement) -> Option<String> {
    let resource = &check.request.resource;
    let condition = deny.conditions.iter().find(|it| {
        let is_request_tag = it.lookup.starts_with("aws:requesttag/");
        let never_sent = match is_request_tag && check.service() == "ec2" {
            true => !resource.ends_with("/*") && check.action != "ec2:createtags",
            false => {
                !it.lookup.starts_with("aws:")
                    && !catalog::may_send(&check.action, resource, &it.lookup)
            }
        };
        never_sent && *check.key(&it.lookup) == KeyValue::Absent
    })?;
    let types = catalog::action(&check.action)?.resources();
    let carriers = types.filter(|it| it.keys().any(|key| key.eq_ignore_ascii_case(&condition.key)));
    let carriers: Vec<_> = carriers.map(|it| it.resource_type.name).collect();
    let such_as = match carriers.as_slice() {
        [] => String::new(),
        names => format!(" ({})", words::quoted_some(names, 3, "and")),
    };
    Some(format!(
        "to the resources whose checks have `{}`{such_as}: no request can meet it here",
        condition.key
    ))
}

/// Which tags are missing from the request or the resource.
fn send_tags(case: &Case<'_>, check: &Evaluation<'_>, conditions: &[&Condition]) -> Option<String> {
    let absent = conditions.iter().filter(|it| *check.key(&it.lookup) == KeyValue::Absent);
    let tags: Vec<_> = absent.filter_map(|it| tag_of(&it.key)).collect();
    let on_resource = is_on_resource(tags.first()?.0);
    let tags =
        distinct(tags.iter().filter(|it| is_on_resource(it.0) == on_resource).map(|it| it.1));
    let named = format!(
        "the {} {}",
        if tags.len() == 1 { "tag" } else { "tags" },
        words::quoted(&tags, "and")
    );
    let is_own = case
        .request()
        .context
        .iter()
        .any(|(key, _)| tag_of(key).is_some_and(|it| case.need.tags.is_own(it.1)));
    let workload = case.result.workload.as_ref().and_then(|run| workload::built_in(&run.name).ok());
    Some(match workload.as_ref().and_then(|workload| workload.tags_go_to.as_ref()) {
        _ if on_resource && !is_own => {
            format!("put {named} on the resource, and try it with `--resource-tag`")
        }
        Some(place) => {
            format!("add {named} to {place}, and try it with `--tag`")
        }
        _ => format!(
            "send {named} with the request that creates the resource, and try it with `--tag`"
        ),
    })
}

/// For a statement that would allow the check but for a limit that someone chose.
pub fn meet_limits(
    case: &Case<'_>,
    check: &Evaluation<'_>,
    name: &str,
    limits: &[&Condition],
) -> String {
    let failing: Vec<_> =
        limits.iter().copied().filter(|it| check.holds(it) == Truth::No).collect();
    send_tags(case, check, &failing).unwrap_or_else(|| {
        let keys = words::quoted(distinct(failing.iter().map(|it| &it.key)), "and");
        format!("change the request so that it meets {name} on {keys}; a fix never drops a condition, so only its author should loosen it")
    })
}

/// For a policy on a resource that does not let the caller in.
pub fn let_in(case: &Case<'_>, layer: Layer) -> String {
    let caller = caller(case);
    let action = &case.request().action;
    format!(
        "if {caller} should have this access, allow it `{action}` in {}; a fix never lets in a new principal",
        layer_title(layer)
    )
}

fn caller(case: &Case<'_>) -> String {
    let known = case.request().caller.as_ref().filter(|it| !hole::any_in(&it.name));
    known.map_or("the role".to_owned(), |it| format!("`{}`", it.arn))
}
