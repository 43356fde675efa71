//! The output of `aws sts decode-authorization-message`.

use super::fields::{self, Field};
use super::{Denial, MatchedStatement, redaction, sentence};
use crate::iam::eval::{Caller, Context, KeyValue};
use crate::iam::policy::Arn;

/// Where a message is recognised: near its start, or if that was cut off, at its second half.
pub const STARTS: [&str; 2] = ["\"explicitDeny\":", "\"context\": {\"principal\""];

/// Names that EC2 lists among the keys although no policy can use them.
const INTERNAL_KEYS: [&str; 8] = [
    "aws:Region",
    "aws:ID",
    "aws:Service",
    "aws:Resource",
    "aws:Type",
    "aws:Account",
    "aws:ARN",
    "iam:RoleName",
];

/// Reads the message at the start of `text`, and gives what follows it.
pub fn read(text: &str) -> (Denial, &str) {
    let message = fields::until_closed(text, "\"explicitDeny\"");
    let all = fields::read(message);
    let request = fields::inside(&all, "context");
    let keys = conditions(request);
    let internal = |name| keys.iter().find(|(key, _)| *key == name)?.1.first().cloned();
    let resource = fields::value(request, "resource").or_else(|| internal("aws:ARN"));
    let resource = resource.filter(|resource| resource == "*" || Arn::parse(resource).is_some());
    let named = fields::value(request, "action");
    let (action, call) = if named.as_ref().is_some_and(|name| name.contains(':')) {
        (named, None)
    } else {
        (None, named)
    };
    let denial = Denial {
        principal: fields::value(request, "arn").filter(|arn| Caller::parse(arn).is_some()),
        service: call.as_ref().map(|_| "ec2".to_owned()),
        action,
        call,
        resource: resource.as_deref().map(sentence::with_lost_star),
        explicit: fields::value(&all, "explicitDeny").and_then(|value| value.parse().ok()),
        statements: statements(fields::inside(&all, "matchedStatements")),
        region: internal("aws:Region"),
        context: context(&keys),
        detailed: true,
        ..Denial::default()
    };
    (denial, text.split_at(message.len()).1)
}

fn statements(list: &[Field]) -> Vec<MatchedStatement> {
    let denies =
        |item: &&[Field]| fields::value(item, "effect").is_none_or(|effect| effect == "DENY");
    let statement = |item| MatchedStatement {
        sid: fields::value(item, "statementId").unwrap_or_default(),
        keys: conditions(item).into_iter().map(|(key, _)| key.to_owned()).collect(),
    };
    fields::items(fields::inside(list, "items")).into_iter().filter(denies).map(statement).collect()
}

fn conditions(object: &[Field]) -> Vec<(&str, Vec<String>)> {
    let mut keys: Vec<(&str, Vec<String>)> = Vec::new();
    for field in fields::inside(object, "conditions") {
        match (field.name.as_str(), field.value(), keys.last_mut()) {
            ("key", Some(key), _) => keys.push((key, Vec::new())),
            ("value", Some(value), Some((_, values))) => values.push(value.to_owned()),
            _ => {}
        }
    }
    keys.truncate(fields::MOST_ITEMS);
    keys
}

fn context(keys: &[(&str, Vec<String>)]) -> Context {
    let mut context = Context::default();
    for (key, values) in keys {
        if INTERNAL_KEYS.contains(key) || values.is_empty() {
            continue;
        }
        let tag = key.strip_prefix("ec2:ResourceTag/").or_else(|| {
            let (prefix, tag) = key.split_once(':')?;
            let is_account =
                prefix.bytes().all(|byte| byte.is_ascii_digit()) || redaction::any_in(prefix);
            is_account.then_some(tag)
        });
        let key = tag.map_or_else(|| (*key).to_owned(), |tag| format!("aws:ResourceTag/{tag}"));
        context.set(key, KeyValue::Present(values.clone()));
    }
    context
}
