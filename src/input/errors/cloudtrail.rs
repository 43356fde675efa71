//! CloudTrail records.

use super::fields::{self, Field};
use super::{Denial, phrase, sentence, wrapper};
use crate::iam::eval::{Caller, Context};

pub const CODE_FIELD: &str = "\"errorCode\"";
pub const MESSAGE_FIELD: &str = "\"errorMessage\"";

/// What the record around `field` says, if `before` ends inside that field's value.
pub fn around(before: &str, rest: &str, field: &str) -> Option<Denial> {
    let (_, value) = phrase::tail(before, 600).rsplit_once(field)?;
    if value.matches('"').count() != 1 {
        return None;
    }
    let outside = before.get(..before.len() - value.len() - field.len())?;
    let from_field = format!("{field}{value}{}", fields::until_closed(rest, field));
    let text = fields::enclosing(outside, &from_field, field);
    let record = fields::read(&text);
    let has_sentence = |message: String| phrase::contains(&message, sentence::CORE);
    // The sentence is read in its turn, and takes the record with it.
    if field == CODE_FIELD && fields::value(&record, "errorMessage").is_some_and(has_sentence) {
        return None;
    }
    let mut denial = denial(&record);
    denial.call = denial.call.or_else(|| retyped(&text, "eventName"));
    denial.service =
        denial.service.or_else(|| wrapper::service_prefix(&retyped(&text, "eventSource")?));
    Some(denial)
}

/// The first word of a field that was copied from the console, or typed: `eventName : RunInstances`.
fn retyped(text: &str, name: &str) -> Option<String> {
    let value = text.split_once(name)?.1.trim_start_matches([' ', ':', '"', '[']);
    let word = value.split(|character: char| !character.is_ascii_alphanumeric()).next()?;
    (!word.is_empty()).then(|| word.to_owned())
}

fn denial(record: &[Field]) -> Denial {
    let identity = fields::inside(record, "userIdentity");
    let parameters = fields::inside(record, "requestParameters");
    let source = fields::value(record, "eventSource");
    let mut denial = Denial {
        principal: fields::value(identity, "arn").filter(|arn| Caller::parse(arn).is_some()),
        role_arn: fields::value(fields::inside(identity, "sessionIssuer"), "arn"),
        call: fields::value(record, "eventName"),
        service: source.and_then(|host| wrapper::service_prefix(host.split('.').next()?)),
        dry_run: fields::value(parameters, "dryRun").is_some_and(|value| value == "true"),
        region: fields::value(record, "awsRegion"),
        user_agent: fields::value(record, "userAgent"),
        context: context(record, identity),
        ..Denial::default()
    };
    if denial.call.as_deref().is_some_and(|call| call.starts_with("AssumeRole")) {
        let listed = || fields::value(fields::inside(record, "resources"), "ARN");
        denial.resource = fields::value(parameters, "roleArn").or_else(listed);
    }
    if let Some(provider) = fields::value(identity, "identityProvider") {
        let issuer = provider.split_once("oidc-provider/").map_or(&*provider, |(_, issuer)| issuer);
        let subject = fields::value(identity, "userName");
        // `principalId` is PROVIDER:AUDIENCE:SUBJECT.
        let audience = fields::value(identity, "principalId").and_then(|id| {
            let rest = id.split_once(issuer)?.1.strip_suffix(subject.as_deref()?)?;
            Some(rest.trim_matches(':').to_owned())
        });
        for (claim, value) in [("sub", subject), ("aud", audience)] {
            value.inspect(|value| denial.context.set_one(format!("{issuer}:{claim}"), value));
        }
        denial.principal = Some(provider);
    }
    denial
}

fn context(record: &[Field], identity: &[Field]) -> Context {
    let mut context = Context::default();
    let endpoint = fields::value(record, "vpcEndpointId");
    let address = fields::value(record, "sourceIPAddress");
    let address = address.filter(|address| address.parse::<std::net::IpAddr>().is_ok());
    let address_key = if endpoint.is_some() { "aws:VpcSourceIp" } else { "aws:SourceIp" };
    let is_kms = fields::value(record, "eventSource").is_some_and(|host| host.starts_with("kms."));
    let via = fields::value(identity, "invokedBy").filter(|_| is_kms).and_then(|host| {
        let (service, domain) = host.split_once('.')?;
        Some(format!("{service}.{}.{domain}", fields::value(record, "awsRegion")?))
    });
    for (key, value) in
        [(address_key, address), ("aws:SourceVpce", endpoint), ("kms:ViaService", via)]
    {
        value.inspect(|value| context.set_one(key, value));
    }
    context
}
