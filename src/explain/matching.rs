//! Which checks a message can be about, and what it adds to them.

use super::candidates::Candidate;
use super::from_error::restored;
use crate::iam::catalog;
use crate::iam::eval::{KeyValue, Request, Unstated};
use crate::iam::policy::{Arn, Truth, same_text};
use crate::input::errors::{Denial, mentions, redaction};
use crate::project::Setup;
use crate::project::binding::{Mechanism, POD_IDENTITY};
use crate::simulate::call::setting;
use crate::text::hole;
use crate::workload::{Call, Check, Place, Workload, renamed_calls};

/// Where several services have a call of one name, these are the likeliest.
const USUAL_SERVICES: [&str; 10] =
    ["ec2", "s3", "iam", "kms", "sqs", "ssm", "sts", "ecr", "route53", "secretsmanager"];

const IMAGE_KEYS: [&str; 4] = ["ec2:Owner", "ec2:Public", "ec2:ImageType", "aws:ResourceAccount"];

/// How the role was being assumed, if the message is about that.
pub fn mechanism(denial: &Denial) -> Option<Mechanism> {
    let named = denial.action.as_deref().or(denial.call.as_deref())?;
    if named.ends_with("AssumeRoleWithWebIdentity") {
        Some(Mechanism::Irsa)
    } else {
        (denial.principal.as_deref() == Some(POD_IDENTITY)).then_some(Mechanism::PodIdentity)
    }
}

pub fn bare_name(action: &str) -> &str {
    action.rsplit(':').next().unwrap_or(action)
}

/// The operations that the program's own words point to.
pub fn logged_operations<'a>(workload: &'a Workload, denial: &Denial) -> Vec<&'a str> {
    let is_logged = |marks: &[String]| marks.iter().any(|mark| mentions(&denial.lead_in, mark));
    let operations = workload.operations.iter().filter(|operation| is_logged(&operation.log_marks));
    let mut ids: Vec<_> = operations.map(|operation| operation.id()).collect();
    if ids.is_empty() {
        let symptoms = workload.symptoms.iter().filter(|symptom| is_logged(&symptom.phrases));
        ids.extend(symptoms.flat_map(|symptom| symptom.operations()));
    }
    ids
}

/// Whether the message or the program's own words say what it was doing.
pub fn is_placed(workload: &Workload, denial: &Denial) -> bool {
    denial.action.is_some()
        || denial.call.is_some()
        || !logged_operations(workload, denial).is_empty()
}

/// Whether `check` has the message's action and type of resource, as far as the message gives them.
pub fn fits(check: &Check, denial: &Denial) -> bool {
    let action = &check.request.action;
    let is_in_service = denial
        .service
        .as_deref()
        .is_none_or(|service| check.call.split(':').next() == Some(service));
    let fits_action = match (&denial.action, &denial.call) {
        (Some(named), _) => named.eq_ignore_ascii_case(action),
        (None, Some(call)) => is_in_service && is_part_of(check, call) && fails_the_call(check),
        (None, None) => is_in_service && fails_the_call(check),
    };
    fits_action
        && denial.resource.as_deref().is_none_or(|resource| is_alike(resource, &check.request))
}

fn is_part_of(check: &Check, call: &str) -> bool {
    let creating = check.request.context.get("ec2:createaction").map(KeyValue::values);
    let actions =
        [&check.call, &check.request.action].into_iter().chain(creating.unwrap_or_default());
    actions.into_iter().any(|action| is_called_by(action, call))
}

/// Whether the call of this name needs `action`.
pub fn is_called_by(action: &str, call: &str) -> bool {
    bare_name(action) == call
        || renamed_calls().any(|(name, own)| own == action && bare_name(name) == call)
}

/// A deny of a key or of a service-linked role shows later, or under a code of its own.
fn fails_the_call(check: &Check) -> bool {
    let action = &check.request.action;
    *action == check.call
        || !(action.starts_with("kms:") || action == "iam:CreateServiceLinkedRole")
}

fn is_alike(named: &str, request: &Request) -> bool {
    let (Some(named), Some(planned)) = (Arn::parse(named), Arn::parse(&request.resource)) else {
        // Calls that take no resource are reported on `*`, or on an ARN made up for the occasion.
        return named == "*" || !request.resource.starts_with("arn:");
    };
    let has_type = |arn: Arn<'_>| arn.service != "s3" && arn.resource_type() != arn.resource;
    let same_type =
        !has_type(named) || !has_type(planned) || named.resource_type() == planned.resource_type();
    // Tagging at creation and tagging later are different checks. Stars may stand for either.
    let creating = request.context.iter().find(|(key, _)| key.ends_with(":CreateAction"));
    let same_age = match creating {
        None => true,
        Some(_) if named.name().starts_with("**") => true,
        Some((_, call)) if named.name() == "*" => {
            planned.name() == "*" || !call.values().is_empty()
        }
        // One placeholder may stand for the star too.
        Some(_) => {
            planned.name() != "*" || (named.service != "ec2" && redaction::any_in(named.name()))
        }
    };
    named.service == planned.service && same_type && same_age
}

/// What the model says of the resource does not hold for one that the workload would not have made or chosen.
pub fn forget_foreign_resource(request: &mut Request, denial: &Denial, setup: &Setup) {
    let named = denial.resource.as_deref().map(redaction::as_holes);
    let Some((named, planned)) =
        named.as_deref().and_then(Arn::parse).zip(Arn::parse(&request.resource))
    else {
        return;
    };
    let pattern = redaction::as_pattern(planned.resource);
    let is_image = named.resource_type() == "image";
    if named.name() == "*" || (!is_image && same_text(named.resource, &pattern) != Truth::No) {
        return;
    }
    let is_given = |key: &str| {
        let tag = key.split_once('/').map(|(_, tag)| tag);
        setup.context.get(&key.to_lowercase()).is_some()
            || setup.resource_tags.iter().any(|(own, _)| Some(own.as_str()) == tag)
    };
    let describes_it =
        |key: &&str| key.contains(":ResourceTag/") || (is_image && IMAGE_KEYS.contains(key));
    let keys = request
        .context
        .iter()
        .map(|(key, _)| key)
        .filter(describes_it)
        .filter(|key| !is_given(key));
    let (keys, id): (Vec<_>, _) = (keys.map(str::to_owned).collect(), named.name().to_owned());
    keys.into_iter().for_each(|key| request.context.set(key, KeyValue::Unknown));
    if let Unstated::UnknownIfSent { resource_tags_complete, .. } = &mut request.context.unstated {
        *resource_tags_complete = false;
    }
    if is_image && !is_given("ec2:ImageID") {
        request.context.set_one("ec2:ImageID", id);
    }
}

/// Those of `candidates` that fit, less those that the message's other clues speak against.
pub fn among(
    mut candidates: Vec<Candidate>,
    workload: &Workload,
    denial: &Denial,
) -> Vec<Candidate> {
    candidates.retain(|candidate| fits(&candidate.check, denial));
    let mut prefer = |test: &dyn Fn(&Check) -> bool| {
        if candidates.iter().any(|candidate| test(&candidate.check)) {
            candidates.retain(|candidate| test(&candidate.check));
        }
    };
    let logged = logged_operations(workload, denial);
    prefer(&|check| check.operation().is_some_and(|operation| logged.contains(&operation)));
    prefer(&|check| denial.call.as_deref().is_some_and(|call| is_part_of(check, call)));
    prefer(&|check| agrees_in_context(check, denial));
    candidates
}

fn agrees_in_context(check: &Check, denial: &Denial) -> bool {
    denial.context.iter().all(|(key, shown)| {
        let planned = check.request.context.get(&key.to_lowercase()).map(KeyValue::values);
        match (planned, shown.values()) {
            (Some([planned]), [shown]) => same_text(planned, shown) != Truth::No,
            _ => true,
        }
    })
}

/// Gives `request` the message's own resource and keys. The user's keys still come last.
pub fn inform(request: &mut Request, denial: &Denial, setup: &Setup, place: &Place) {
    if let Some(resource) = &denial.resource {
        request.resource = with_all_parts(restored(resource, place), &request.resource);
    }
    for (key, value) in denial.context.iter() {
        if setup.context.get(&key.to_lowercase()).is_none() {
            let values = value.values().iter().map(|value| redaction::as_holes(value));
            request.context.set(redaction::as_holes(key), KeyValue::Present(values.collect()));
        }
    }
}

/// One placeholder at the end of an ARN may stand for several of its parts.
fn with_all_parts(named: String, planned: &str) -> String {
    let last = named.rsplit('/').next().filter(|last| hole::whole(last).is_some());
    let missing = planned.matches('/').count().saturating_sub(named.matches('/').count());
    let rest =
        last.filter(|_| !named.contains(":iam:")).map(|last| format!("/{last}").repeat(missing));
    format!("{named}{}", rest.unwrap_or_default())
}

/// The call that a message is about, with what the user says of it.
pub fn call_of(denial: &Denial, setup: &Setup, place: &Place) -> Option<Call> {
    Some(Call {
        action: denial.action.clone().or_else(|| action_of_call(denial))?,
        place: place.clone(),
        tags: setup.tags.clone(),
        resource_tags: setup.resource_tags.clone(),
        context: setup.context.clone(),
        key: setting(setup, &[Call::KEY_SETTING]),
        ..Call::default()
    })
}

/// The checks behind a message that is no workload's. Any tag may have been sent.
pub fn of_call(denial: &Denial, setup: &Setup, place: &Place) -> Vec<Check> {
    let Some(call) = call_of(denial, setup, place) else { return Vec::new() };
    let resource = denial.resource.as_deref().map(|resource| restored(resource, place));

    let mut checks = match &resource {
        Some(resource) => vec![call.on(resource)],
        None => call.checks().0,
    };
    checks.retain(|check| {
        check.uncertain.is_none() && (denial.action.is_none() || fits(check, denial))
    });
    for request in checks.iter_mut().map(|check| &mut check.request) {
        request.context.unstated = Unstated::UnknownIfSent {
            request_tags_complete: !setup.tags.is_empty(),
            resource_tags_complete: false,
            principal_tags_complete: false,
        };
        // What EC2 has yet to create is tagged only inside the call that creates it.
        if request.action == "ec2:CreateTags" && request.context.get("ec2:createaction").is_none() {
            let creating =
                denial.call.clone().filter(|call| call != "CreateTags" && call != "CreateFleet");
            let on_creation = creating.map_or(KeyValue::Unknown, KeyValue::one);
            let is_new = request.resource.ends_with("/*");
            request
                .context
                .set("ec2:CreateAction", if is_new { on_creation } else { KeyValue::Absent });
        }
        inform(request, denial, setup, place);
    }
    checks
}

pub fn action_of_call(denial: &Denial) -> Option<String> {
    let call = denial.call.as_deref()?;
    let is_it = |name: &str| match &denial.service {
        Some(service) => name == format!("{service}:{call}"),
        None => bare_name(name) == call,
    };
    if let Some((_, action)) = renamed_calls().find(|(name, _)| is_it(name)) {
        return Some(action.to_owned());
    }
    if let Some(service) = &denial.service {
        return Some(format!("{service}:{call}"));
    }
    let usual =
        USUAL_SERVICES.iter().find_map(|service| catalog::action(&format!("{service}:{call}")));
    let only = || {
        let mut named = catalog::actions().filter(|action| bare_name(action.name) == call);
        named.next().filter(|_| named.next().is_none())
    };
    usual.or_else(only).map(|action| action.name.to_owned())
}
