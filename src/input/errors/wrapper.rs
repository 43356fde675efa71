//! What SDKs and programs write around AWS's message.

use super::{Denial, phrase, word};

const LEAD_IN_BYTES: usize = 900;
/// A line that starts this close to the message is probably the continuation of another.
const SHORT_START: usize = 130;

/// SDKs' names for services, squeezed and in lower case, where the IAM prefix differs.
const SERVICES: [(&str, &str); 8] = [
    ("elasticloadbalancingv2", "elasticloadbalancing"),
    ("eksauth", "eks-auth"),
    ("arczonalshift", "arc-zonal-shift"),
    ("efs", "elasticfilesystem"),
    ("cloudwatchlogs", "logs"),
    ("monitoring", "cloudwatch"),
    ("wafregional", "waf-regional"),
    ("resourcegroupstaggingapi", "tag"),
];

/// The program's own words before a message. `before` starts no earlier than the last deny's end.
pub fn lead_in(before: &str) -> &str {
    let before = phrase::tail(before, LEAD_IN_BYTES);
    let message = ["User:", "User :"].iter().filter_map(|start| before.rfind(start)).max();
    let own_words = message.unwrap_or(before.len());
    let is_start = |&offset: &usize| {
        own_words.saturating_sub(offset) > SHORT_START
            && !word::fills_the_width(before, before.split_at(offset).1)
    };
    let start = before.rmatch_indices('\n').map(|(offset, _)| offset).find(is_start);
    before.get(start.unwrap_or(0)..).unwrap_or_default()
}

/// Records the lead-in, and the call that it names.
pub fn describe(denial: &mut Denial, lead_in: &str) {
    lead_in.trim().clone_into(&mut denial.lead_in);
    let last = |marker| phrase::splits(lead_in, marker).next_back().map(|(_, after)| after);
    let (service, call) = match last("operation error").and_then(|rest| rest.split_once(':')) {
        Some((service, rest)) => (Some(service), rest.split_once(',').map(|(call, _)| call)),
        None => {
            let call =
                last("when calling the").and_then(|rest| phrase::splits(rest, "operation:").next());
            (None, call.map(|(call, _)| call))
        }
    };
    denial.service = denial.service.take().or(service.and_then(service_prefix));
    denial.call = denial.call.take().or(call.and_then(name));
}

/// The service of the innermost call that an SDK's wrapper names.
pub fn last_service(text: &str) -> Option<String> {
    let (_, rest) = phrase::splits(text, "operation error").next_back()?;
    service_prefix(rest.split_once(':')?.0)
}

/// The IAM prefix for a service as an SDK or CloudTrail names it.
pub fn service_prefix(service: &str) -> Option<String> {
    let service = name(service)?.to_lowercase();
    let known = SERVICES.iter().find(|(name, _)| *name == service);
    Some(known.map_or(service, |&(_, prefix)| prefix.to_owned()))
}

fn name(text: &str) -> Option<String> {
    let name: String = text.split_whitespace().collect();
    let valid = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    (valid && (2..64).contains(&name.len())).then_some(name)
}
