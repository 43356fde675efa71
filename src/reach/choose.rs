//! The condition keys that a caller sets by how it words a request, and values that would get it through.

use crate::iam::catalog;
use crate::iam::eval::{CallerKind, Context, Evaluation, KeyValue, Layer, Unstated};
use crate::iam::policy::{Condition, Effect, Glob, Quantifier, Statement, Test, Token, Truth};
use crate::text::hole;

/// Allow statements that are each tried as the one to meet.
const MOST_ATTEMPTS: usize = 8;

/// What stands for a name that the caller makes up.
pub const MADE_UP: &str = "example";

/// Starts of service keys that describe the credentials, the route or the resource.
const NOT_CHOSEN: [&str; 12] = [
    "codebuild:buildarn",
    "codebuild:projectarn",
    "ec2:roledelivery",
    "ec2:sourceinstancearn",
    "glue:credentialissuingservice",
    "glue:roleassumedby",
    "identitystore:",
    "kms:viaservice",
    "lambda:sourcefunctionarn",
    "s3:existingobjecttag/",
    "saml:",
    "ssm:sourceinstancearn",
];

/// What a caller can choose besides the parameters of its call.
pub struct Freedom<'f> {
    /// It makes the resource.
    pub is_new: bool,
    /// It writes the resource's tags.
    pub retags: bool,
    /// The keys of those of its own tags that it writes.
    pub own_tags: &'f [String],
}

/// Contexts in which the caller has chosen what is its to choose.
pub fn contexts(check: &Evaluation<'_>, freedom: &Freedom<'_>) -> Vec<Context> {
    let mut statements = Vec::new();
    for (layer, _, policies) in check.groups() {
        let all = policies.iter().flat_map(|policy| policy.statements_for(&check.action));
        for (_, statement, _) in all {
            let applies = |effect| check.applies(statement, layer, effect).any() != Truth::No;
            if statement.effect.is_some_and(applies) {
                statements.push((layer, statement));
            }
        }
    }
    let is_chosen = |condition: &&Condition| is_free(check, &condition.lookup, freedom);
    if !statements.iter().any(|(_, each)| each.conditions.iter().any(|each| is_chosen(&each))) {
        return Vec::new();
    }
    let is_allow = |statement: &Statement| statement.effect == Some(Effect::Allow);
    let attempt = |&(own, lead): &(Layer, &Statement)| {
        let others = statements.iter().filter(|(layer, other)| *layer != own || !is_allow(other));
        let all = [lead].into_iter().chain(others.map(|(_, other)| *other));
        let conditions = all.flat_map(|statement| {
            let chosen = statement.conditions.iter().filter(is_chosen);
            chosen.map(|condition| (condition, is_allow(statement)))
        });
        meeting(check, &conditions.collect::<Vec<_>>())
    };
    statements.iter().filter(|(_, each)| is_allow(each)).take(MOST_ATTEMPTS).map(attempt).collect()
}

/// Each condition comes with whether it should hold. The earlier ones win.
fn meeting(check: &Evaluation<'_>, conditions: &[(&Condition, bool)]) -> Context {
    let mut context = check.request.context.clone();
    if let Unstated::UnknownIfSent { request_tags_complete, .. } = &mut context.unstated {
        *request_tags_complete = true;
    }
    let mut settle = |value: &dyn Fn(&Condition, bool) -> Option<KeyValue>| {
        for &(condition, should_hold) in conditions {
            // The keys of the tags follow from the tags.
            let follows = condition.lookup == "aws:tagkeys"
                && !(should_hold && condition.operator.quantifier == Some(Quantifier::Any));
            if !follows
                && context.get(&condition.lookup).is_none()
                && let Some(value) = value(condition, should_hold)
            {
                context.set(&condition.key, value);
            }
        }
    };
    settle(&|condition, should_hold| {
        if condition.operator.test == Test::Null || should_hold == condition.operator.negated {
            return None;
        }
        let listed = condition.values.first()?;
        Some(KeyValue::one(match listed.pattern.glob() {
            Some(glob) => example(&*glob.resolve(&|key| check.variable(key))?),
            None => listed.text.clone(),
        }))
    });
    settle(&|condition, should_hold| {
        let tests_absence = condition.values.first()?.text.eq_ignore_ascii_case("true");
        let is_needed = condition.operator.test == Test::Null && tests_absence != should_hold;
        is_needed.then(|| KeyValue::one(MADE_UP))
    });
    settle(&|_, _| Some(KeyValue::Absent));
    context
}

fn is_free(check: &Evaluation<'_>, lookup: &str, freedom: &Freedom<'_>) -> bool {
    let Freedom { is_new, retags, own_tags } = *freedom;
    let value = check.key(lookup);
    let is_open = *value == KeyValue::Unknown || value.values().iter().any(|x| hole::any_in(x));
    if !is_open || check.request.context.get(lookup).is_some() {
        return false;
    }
    let caller = check.caller_kind();
    let service = lookup.split(':').next().unwrap_or_default();
    match lookup {
        "aws:requestedregion" | "ec2:region" => {
            is_new || check.arn.is_none_or(|arn| arn.region.is_empty())
        }
        "aws:sourcearn" | "aws:sourceaccount" => caller == Some(CallerKind::Service),
        "aws:tagkeys" | "iam:associatedresourcearn" => true,
        _ if lookup.starts_with("aws:requesttag/") => true,
        _ if lookup.contains(":resourcetag/") => is_new || retags,
        _ if own_tags.iter().any(|own| own == lookup) => true,
        _ if service == "aws" => false,
        _ if caller == Some(CallerKind::Provider) => true,
        _ if service.contains('.') || hole::any_in(service) => false,
        _ if NOT_CHOSEN.iter().any(|start| lookup.starts_with(start)) => false,
        _ => is_new || service == "sts" || is_parameter(&check.request.action, lookup),
    }
}

/// Whether the catalogue has the key with the action, rather than with one of its resources.
fn is_parameter(action: &str, lookup: &str) -> bool {
    let mut keys = catalog::action(action).into_iter().flat_map(catalog::Action::keys);
    keys.any(|key| match key.split_once(['$', '<']) {
        Some((start, _)) => lookup.starts_with(&start.to_ascii_lowercase()),
        None => key.eq_ignore_ascii_case(lookup),
    })
}

/// Some text that the pattern matches.
pub fn example(pattern: &Glob) -> String {
    let parts = pattern.tokens().iter().map(|token| match token {
        Token::Text(text) => text.as_str(),
        Token::One => "x",
        Token::Any | Token::Variable { .. } => MADE_UP,
    });
    parts.collect()
}
