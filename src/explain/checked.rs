//! The resource on which AWS made the check, where that is not the one that the message shows.

use super::{clues, matching};
use crate::iam::policy::{Arn, Effect};
use crate::input::errors::Denial;
use crate::project::{Setup, Subject};
use crate::text::{Remarks, distinct};
use crate::workload::{Place, Workload};

/// Stands for the random characters that end each secret's ARN. A hole would not have their length.
const SUFFIX: &str = "AbCdEf";

/// The message with the action and the resource that AWS checked, if they are other than it says.
pub fn restated(
    denial: &Denial,
    subject: &Subject<'_>,
    setup: &Setup,
    place: &Place,
    workload: Option<&Workload>,
    remarks: &mut Remarks,
) -> Option<Denial> {
    let resource = match &denial.resource {
        Some(shown) => with_suffix(shown, subject, remarks),
        // A workload's own settings say which bucket it uses.
        None if workload.is_some() => None,
        None => in_only_bucket(denial, subject, place, remarks),
    };
    let restated = resource.map(|resource| Denial { resource: Some(resource), ..denial.clone() });
    as_session(restated.as_ref().unwrap_or(denial), setup, place).or(restated)
}

fn as_session(denial: &Denial, setup: &Setup, place: &Place) -> Option<Denial> {
    let call = matching::call_of(denial, setup, place)?;
    let session = call.session_on(denial.resource.as_deref()?)?.request;
    Some(Denial {
        action: Some(session.action),
        resource: Some(session.resource),
        ..denial.clone()
    })
}

/// The ARNs of `service` that the subject's Allows list.
fn allowed_arns<'a>(subject: &'a Subject<'_>, service: &'a str) -> impl Iterator<Item = Arn<'a>> {
    let statements = subject.policies.iter().flat_map(|named| &named.policy.statements);
    let allows = statements.filter(|statement| statement.effect == Some(Effect::Allow));
    let items = allows.flat_map(|statement| &statement.resources).flat_map(|clause| &clause.items);
    items.filter_map(|item| Arn::parse(&item.text)).filter(move |arn| arn.service == service)
}

/// The message repeats the id that the caller gave, and the check is on the secret's whole ARN.
fn with_suffix(shown: &str, subject: &Subject<'_>, remarks: &mut Remarks) -> Option<String> {
    let arn = Arn::parse(shown).filter(|arn| arn.service == "secretsmanager")?;
    let is_random = |end: &str| {
        end.len() == SUFFIX.len()
            && end.contains(|c: char| c.is_ascii_uppercase() || c.is_ascii_digit())
    };
    if arn.resource.ends_with(['*', '>'])
        || arn.resource.rsplit_once('-').is_some_and(|(_, end)| is_random(end))
    {
        return None;
    }
    let spelt = allowed_arns(subject, arn.service).find_map(|listed| {
        let end = listed.resource.strip_prefix(arn.resource)?.strip_prefix('-')?;
        let pairs = end.chars().zip(SUFFIX.chars());
        let filled = pairs.map(|(own, sample)| if own == '?' { sample } else { own });
        (end.len() == SUFFIX.len() && !end.contains('*')).then(|| filled.collect())
    });
    let suffix = spelt.unwrap_or_else(|| SUFFIX.to_owned());
    remarks.note(format!(
        "a secret's ARN ends in a hyphen and six random characters, which a policy has to match, as `NAME-??????` does; \
         the message leaves them out, so `{suffix}` stands for them here"
    ));
    Some(format!("{shown}-{suffix}"))
}

/// S3's older messages name no bucket. Where the policies are about one, a mismatch there would be a guess.
fn in_only_bucket(
    denial: &Denial,
    subject: &Subject<'_>,
    place: &Place,
    remarks: &mut Remarks,
) -> Option<String> {
    let action = matching::action_of_call(denial).filter(|_| denial.action.is_none())?;
    let buckets =
        distinct(allowed_arns(subject, "s3").filter_map(|arn| arn.resource.split('/').next()));
    let [bucket] = buckets.as_slice() else { return None };
    if !action.starts_with("s3:") || bucket.contains(['*', '?', '$']) {
        return None;
    }
    let resource = clues::in_bucket(bucket, &action, &place.partition)?;
    remarks.assume(format!("the bucket is `{bucket}`, the only one that the policies name"));
    Some(resource)
}
