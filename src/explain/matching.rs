//! Which checks a message can be about, and what it adds to them.

use super::candidates::Candidate;
use super::from_error::restored;
use crate::iam::catalog;
use crate::iam::eval::{KeyValue, Request, Unstated};
use crate::iam::policy::{Arn, Truth, same_text};
use crate::input::errors::{Denial, mentions, redaction};
use crate::project::Setup;
use crate::project::binding::{Mechanism, POD_IDENTITY};
use crate::text::hole;
use crate::workload::{Call, Check, Place, Workload};

/// S3's calls whose permission has another name.
const RENAMED_CALLS: [(&str, &str); 8] = [
    ("HeadObject", "s3:GetObject"),
    ("HeadBucket", "s3:ListBucket"),
    ("ListObjects", "s3:ListBucket"),
    ("ListObjectsV2", "s3:ListBucket"),
    ("DeleteObjects", "s3:DeleteObject"),
    ("CreateMultipartUpload", "s3:PutObject"),
    ("UploadPart", "s3:PutObject"),
    ("CompleteMultipartUpload", "s3:PutObject"),
];

/// Where several services have a call of one name, these are the likeliest.
const USUAL_SERVICES: [&str; 6] = ["ec2", "s3", "iam", "kms", "sqs", "ssm"];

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

/// Whether `check` has the message's action and type of resource, as far as the message gives them.
pub fn fits(check: &Check, denial: &Denial) -> bool {
    let action = &check.request.action;
    let fits_action = match (&denial.action, &denial.call) {
        (Some(named), _) => named.eq_ignore_ascii_case(action),
        (None, Some(call)) => is_part_of(check, call) && fails_the_call(check),
        // Only EC2 refuses without naming anything.
        (None, None) => check.call.starts_with("ec2:") && fails_the_call(check),
    };
    fits_action
        && denial.resource.as_deref().is_none_or(|resource| is_alike(resource, &check.request))
}

fn is_part_of(check: &Check, call: &str) -> bool {
    let creating = check.request.context.get("ec2:createaction").map(KeyValue::values);
    let actions =
        [&check.call, &check.request.action].into_iter().chain(creating.unwrap_or_default());
    actions.map(|action| bare_name(action)).any(|name| name == call)
}

/// A deny of a key or of a service-linked role shows later, or under a code of its own.
fn fails_the_call(check: &Check) -> bool {
    let action = &check.request.action;
    *action == check.call
        || !(action.starts_with("kms:") || action == "iam:CreateServiceLinkedRole")
}

fn is_alike(named: &str, request: &Request) -> bool {
    let (planned, is_tagging) = (&request.resource, request.action == "ec2:CreateTags");
    let (Some(named), Some(planned)) = (Arn::parse(named), Arn::parse(planned)) else {
        // Calls that take no resource are reported on `*`, or on an ARN made up for the occasion.
        return named == "*" || !planned.starts_with("arn:");
    };
    let has_type = |arn: Arn<'_>| arn.resource_type() != arn.resource;
    let same_type =
        !has_type(named) || !has_type(planned) || named.resource_type() == planned.resource_type();
    let is_new = |arn: Arn<'_>| arn.service == "ec2" && arn.name() == "*";
    // Tagging at creation and tagging later are different checks. Stars may stand for either.
    let same_age =
        is_new(named) == is_new(planned) || named.name().starts_with("**") || !is_tagging;
    named.service == planned.service && same_type && same_age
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

/// The checks behind a message that is no workload's. Any tag may have been sent.
pub fn of_call(denial: &Denial, setup: &Setup, place: &Place) -> Vec<Check> {
    let Some(action) = denial.action.clone().or_else(|| action_of_call(denial)) else {
        return Vec::new();
    };
    let call = Call {
        action,
        place: place.clone(),
        tags: setup.tags.clone(),
        resource_tags: setup.resource_tags.clone(),
        context: setup.context.clone(),
        ..Call::default()
    };
    let mut checks = match &denial.resource {
        Some(resource) => vec![call.on(&restored(resource, place))],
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

fn action_of_call(denial: &Denial) -> Option<String> {
    let call = denial.call.as_deref()?;
    if let Some((_, action)) = RENAMED_CALLS.iter().find(|(name, _)| *name == call) {
        return Some((*action).to_owned());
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
