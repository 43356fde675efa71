//! Why a condition does not hold, or does.

use super::miss::{ANOTHER_PURPOSE, Miss};
use super::resource::about_variables;
use super::{Background, Fault, StatementRef};
use crate::iam::catalog;
use crate::iam::eval::{self, Evaluation, KeyValue, Unstated};
use crate::iam::policy::{Condition, Glob, Operand, Quantifier, Test, Truth};
use crate::text::{hole, words};

/// Why `condition`, at `index` in an Allow, does not hold.
pub(super) fn miss(
    check: &Evaluation<'_>,
    found: &StatementRef,
    index: usize,
    condition: &Condition,
    background: &dyn Background,
) -> Miss {
    let value = check.key(&condition.lookup);
    let miss = match &*value {
        KeyValue::Present(values) => {
            wrong_value(check, found, index, condition, values, background)
        }
        KeyValue::Absent => absent(check, index, condition, background),
        KeyValue::Unknown => {
            let predicate = format!("has a test of `{}` that no request passes", condition.key);
            Miss::new(
                Fault::ValueDiffers { condition: index },
                2,
                &condition.key_span,
                predicate,
                "no request passes this",
            )
        }
    };
    let label =
        if is_computed(condition) { miss.predicate.clone() + &miss.detail } else { miss.label };
    Miss { key: Some(condition.key.clone()), label, ..miss }
}

/// Whether the source shows an expression where the policy has a plain key or value.
fn is_computed(condition: &Condition) -> bool {
    let values = condition.values.iter().map(|item| (&item.text, &item.span));
    let mut parts = values.chain([(&condition.key, &condition.key_span)]);
    parts.any(|(text, span)| !hole::any_in(text) && !span.text().contains(text.as_str()))
}

/// What the condition asks for: "`k` to be `a` or `b`".
pub(super) fn requirement(condition: &Condition) -> String {
    let (key, operator) = (&condition.key, condition.operator);
    let values = words::quoted_some(condition.values.iter().map(|item| &item.text), 8, "or");
    if operator.test == Test::Null {
        let absent =
            condition.values.iter().any(|item| matches!(item.pattern, Operand::Bool(true)));
        return format!("`{key}` to be {}", if absent { "absent" } else { "present" });
    }
    let subject = match operator.quantifier {
        Some(Quantifier::All) => format!("every value of `{key}`"),
        Some(Quantifier::Any) => format!("some value of `{key}`"),
        None => format!("`{key}`"),
    };
    let not = if operator.negated { "not " } else { "" };
    match operator.test {
        _ if condition.values.is_empty() => format!("{subject} {not}to be in an empty list"),
        Test::StringLike | Test::Arn => format!("{subject} {not}to match {values}"),
        Test::IpAddress => format!("{subject} {not}to be within {values}"),
        Test::Numeric(_) | Test::Date(_) => {
            format!("{subject} to pass `{}` {values}", operator.base)
        }
        _ => format!("{subject} {not}to be {values}"),
    }
}

/// What the request has: "the request has `a` and `b`".
pub(super) fn found_values(values: &[String]) -> String {
    match values {
        [only] if only.is_empty() => "the request has the empty string".to_owned(),
        _ => format!("the request has {}", words::quoted_some(values, 8, "and")),
    }
}

fn absent(
    check: &Evaluation<'_>,
    index: usize,
    condition: &Condition,
    background: &dyn Background,
) -> Miss {
    let similar = similar_key(check, condition, background);
    let instead = similar.as_ref().map(|key| format!("; it has `{key}`")).unwrap_or_default();
    let predicate = format!("needs {}", requirement(condition));
    let short =
        similar.as_ref().map(|key| format!(", which has `{}`", distinct_part(key, &condition.key)));
    let label = format!("not in the request{}", short.unwrap_or_default());
    let never_there = condition.lookup.ends_with(":createaction")
        || (condition.lookup.contains(":resourcetag/") && check.request.resource.ends_with("/*"));
    let distance = match &similar {
        _ if never_there => ANOTHER_PURPOSE,
        Some(_) => 2,
        None => 3,
    };
    let note = why_absent(check, condition, background);
    let fault = Fault::KeyAbsent { condition: index, similar };
    Miss::new(fault, distance, &condition.key_span, predicate, label)
        .with_detail(format!(", and the request has no such key{instead}"))
        .with_note(note)
}

/// `key` without the `aws:RequestTag/` or the like that `other` has too.
fn distinct_part<'a>(key: &'a str, other: &str) -> &'a str {
    match (key.split_once("Tag/"), other.split_once("Tag/")) {
        (Some((family, tag)), Some((other_family, _))) if family == other_family => tag,
        _ => key,
    }
}

/// The key in the request that the policy's author most likely meant.
pub(super) fn similar_key(
    check: &Evaluation<'_>,
    condition: &Condition,
    background: &dyn Background,
) -> Option<String> {
    fn tag(key: &str) -> Option<&str> {
        Some(key.split_once("tag/")?.1)
    }
    /// `karpenter.sh/a` and `karpenter.sh/b` share one, but not any two tags.
    fn folder(key: &str) -> Option<&str> {
        Some(key.rsplit_once('/')?.0).filter(|folder| folder.contains("tag/"))
    }
    fn claim(key: &str) -> Option<&str> {
        key.rsplit_once(':')
            .filter(|(issuer, _)| !issuer.starts_with("aws"))
            .map(|(_, claim)| claim)
    }
    let wanted = hole::show(&condition.lookup).to_lowercase();
    let successor = background.successor(&condition.key).map(|tag| tag.to_lowercase());
    let likeness = |key: &str| {
        let key = hole::show(key).to_lowercase();
        let shares = |part: fn(&str) -> Option<&str>| {
            part(&wanted).is_some_and(|own| part(&key) == Some(own))
        };
        let has_affix = tag(&wanted).zip(tag(&key)).is_some_and(|(wanted, found)| {
            let extends = |long: &str, short: &str| {
                long.strip_prefix(short)
                    .is_some_and(|rest| rest.starts_with(['/', '-', '_', ':', '.']))
            };
            extends(wanted, found) || extends(found, wanted)
        });
        let is_successor = successor.is_some() && tag(&key) == successor.as_deref();
        let is_kin = is_successor || has_affix || shares(tag) || shares(folder) || shares(claim);
        let distance =
            if is_kin { words::distance(&key, &wanted) } else { words::slips(&key, &wanted, 2)? };
        Some((!shares(tag), !is_successor, !has_affix, distance))
    };
    let present = check.request.context.iter().filter(|(key, value)| {
        !value.values().is_empty() && !key.eq_ignore_ascii_case(&condition.key)
    });
    let best = present.filter_map(|(key, _)| Some((likeness(key)?, key))).min();
    best.map(|(_, key)| key.to_owned())
}

/// Why a key is not in this check's context, where that can be told.
pub(super) fn why_absent(
    check: &Evaluation<'_>,
    condition: &Condition,
    background: &dyn Background,
) -> Option<String> {
    let (key, context) = (&condition.key, &check.request.context);
    let on_resource = condition
        .lookup
        .strip_prefix("aws:requesttag/")
        .and_then(|tag| context.get(&format!("aws:resourcetag/{tag}")));
    let already_set = || {
        on_resource.map(|_| {
            "the resource already has this tag, and the request does not set it again".to_owned()
        })
    };
    let left_out = context.unstated == Unstated::Absent && context.get(&condition.lookup).is_none();
    why_never_sent(check, condition)
        .or_else(already_set)
        .or_else(|| background.about_key(key))
        .or_else(|| {
            left_out.then(|| format!("the request does not state `{key}`, so it counts as absent"))
        })
}

/// Why no request of this kind has the key.
fn why_never_sent(check: &Evaluation<'_>, condition: &Condition) -> Option<String> {
    let (key, lookup, action) = (&condition.key, condition.lookup.as_str(), &check.request.action);
    let on = check.arn.map_or_else(String::new, |arn| match arn.resource_type() {
        resource_type if resource_type == arn.resource || arn.service == "s3" => String::new(),
        resource_type => format!(" on the {resource_type}"),
    });
    let is_request_tag = lookup.starts_with("aws:requesttag/") || lookup == "aws:tagkeys";
    let is_tag = is_request_tag || lookup.contains(":resourcetag/");
    let is_existing =
        check.arn.is_some_and(|arn| arn.service == "ec2" && !arn.resource.ends_with("/*"));
    let is_claim = lookup.split(':').next().is_some_and(|issuer| issuer.contains('.'));
    let never_sent = || !catalog::may_send(&check.action, &check.request.resource, lookup);
    Some(if lookup.starts_with("arn:") || lookup.starts_with("https:") {
        "a claim's key is the issuer's host and path with the claim's name, without `arn:…:oidc-provider/` or `https://`".to_owned()
    } else if lookup == "ec2:createaction" {
        "`ec2:CreateAction` is set only when a resource is tagged as it is created".to_owned()
    } else if lookup.starts_with("aws:principaltag/") {
        "Pod Identity sets principal tags; IRSA sets none, and then only the role's own tags are there".to_owned()
    } else if is_claim || hole::any_in(lookup) && !is_tag {
        return None;
    } else if !is_tag && !catalog::knows_key(lookup) {
        let suggestion = catalog::suggest_key(key).map(|key| format!("; did you mean `{key}`?"));
        format!(
            "`{key}` is not a condition key that AWS documents{}",
            suggestion.unwrap_or_default()
        )
    } else if is_request_tag
        && is_existing
        && check.action != "ec2:createtags"
        && check.key("aws:tagkeys").values().is_empty()
    {
        format!(
            "request tags are only on the resources that a call creates, so this check{on} has none"
        )
    } else if (is_tag || !lookup.starts_with("aws:")) && never_sent() {
        format!(
            "AWS does not send `{key}` with `{action}`{on}; each resource of a call is checked with its own keys"
        )
    } else {
        return None;
    })
}

fn wrong_value(
    check: &Evaluation<'_>,
    found: &StatementRef,
    index: usize,
    condition: &Condition,
    values: &[String],
    background: &dyn Background,
) -> Miss {
    let operator = condition.operator;
    let needs = format!("needs {}", requirement(condition));
    let variable = |key: &str| check.variable(key);
    let failing: Vec<_> = values
        .iter()
        .filter(|value| eval::passes(condition, value, &variable) == Truth::No)
        .cloned()
        .collect();
    let matches_as = |pattern: &str, value: &str| Glob::new(pattern).matches(value) == Truth::Yes;
    let may_match_as = |pattern: &str, value: &str| Glob::new(pattern).matches(value) != Truth::No;
    let all_would = |test: &dyn Fn(&str, &str) -> bool| {
        let passes = |value: &String| condition.values.iter().any(|item| test(&item.text, value));
        !operator.negated
            && !failing.is_empty()
            && if operator.needs_every_value() {
                failing.iter().all(passes)
            } else {
                failing.iter().any(passes)
            }
    };
    let has = found_values(values);
    if matches!(operator.test, Test::StringEquals | Test::StringEqualsIgnoreCase)
        && all_would(&may_match_as)
    {
        let predicate = format!("{needs} exactly, because `{operator}` takes a wildcard literally");
        let label = format!("`{}` takes a wildcard literally, and {has}", operator.base);
        let like = operator.to_string().replace(operator.base, "StringLike");
        return Miss::new(
            Fault::WildcardIsLiteral { condition: index },
            1,
            &condition.key_span,
            predicate,
            label,
        )
        .with_detail(format!(", and {has}"))
        .with_help(format!("test `{}` with `{like}`", condition.key));
    }
    let mut miss = if operator.quantifier == Some(Quantifier::All) && !operator.negated {
        let outside = words::quoted_some(&failing, 8, "and");
        let detail = format!(", and the request has {outside}, outside that list");
        let label = format!("the request has {outside}, outside this list");
        let history = failing.iter().filter(|_| condition.lookup == "aws:tagkeys");
        let notes = history
            .filter_map(|tag| background.about_key(&format!("aws:RequestTag/{tag}")))
            .collect();
        let fault = Fault::OutsideList { condition: index, values: failing.clone() };
        Miss {
            notes,
            ..Miss::new(fault, 2, &condition.key_span, needs, label)
                .with_detail(detail)
                .with_help(format!("add {outside} to the list"))
        }
    } else {
        let detail = format!(", and {has}");
        Miss::new(Fault::ValueDiffers { condition: index }, 2, &condition.key_span, needs, has)
            .with_detail(detail)
    };
    let of_variables = condition
        .values
        .iter()
        .find_map(|item| about_variables(check, found, item.pattern.glob()?));
    let ill_typed = condition.values.iter().find(|item| matches!(item.pattern, Operand::Invalid));
    let all_empty = operator.test == Test::StringLike
        && condition.values.iter().all(|item| item.text.is_empty());
    miss.notes.extend(of_variables.or(if let Some(item) = ill_typed {
        Some(format!("`{}` is not a value that `{}` can compare", item.text, operator.base))
    } else if all_empty && !condition.values.is_empty() {
        Some("the pattern is empty, so its asterisk seems to have been lost".to_owned())
    } else if all_would(&|pattern, value| {
        matches_as(&pattern.to_lowercase(), &value.to_lowercase())
    }) {
        Some("they differ only in case, and the test is case-sensitive".to_owned())
    } else {
        held_by_another_key(check, condition)
    }));
    miss
}

/// A value that was put under the wrong key: a service account under `aud`, say.
fn held_by_another_key(check: &Evaluation<'_>, condition: &Condition) -> Option<String> {
    let telling = condition
        .values
        .iter()
        .filter(|item| !condition.operator.negated && item.text.contains(':'));
    telling.into_iter().find_map(|item| {
        let mut others = check
            .request
            .context
            .iter()
            .filter(|(key, _)| !key.eq_ignore_ascii_case(&condition.key));
        let (key, _) =
            others.find(|(_, value)| value.values() == std::slice::from_ref(&item.text))?;
        Some(format!("the request has `{}` under `{key}`", item.text))
    })
}
