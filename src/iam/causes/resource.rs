//! Why a statement's resources do not cover the request's.

use super::miss::{ANOTHER_TARGET, EXCLUDED, Miss, UNRELATED};
use super::{Fault, StatementRef};
use crate::iam::eval::{Evaluation, Layer};
use crate::iam::policy::{Arn, ArnPattern, Clause, Field, Glob, Item, Token, Truth};
use crate::text::words;

pub(super) fn miss(check: &Evaluation<'_>, found: &StatementRef, layer: Layer) -> Option<Miss> {
    let statement = found.statement();
    if check.resource_matches(statement, layer) != Truth::No {
        return None;
    }
    let Some(resources) = &statement.resources else {
        let predicate = "has no `Resource`, so it does nothing".to_owned();
        return Some(Miss::new(
            Fault::ResourceMissing,
            2,
            &statement.anchor(),
            predicate,
            "has no `Resource`",
        ));
    };
    if resources.negated {
        let mut items = resources.items.iter().enumerate();
        let (item, entry) =
            items.find(|(_, entry)| check.pattern_matches(&entry.pattern) == Truth::Yes)?;
        let predicate =
            format!("leaves the resource out, through `{}` under `NotResource`", entry.text);
        return Some(Miss::new(
            Fault::ResourceExcluded { item },
            EXCLUDED,
            &entry.span,
            predicate,
            "`NotResource` leaves it out",
        ));
    }
    let Some(arn) = check.arn else { return Some(needs_star(check, resources)) };
    let same_type = resources.items.iter().enumerate().filter_map(|(item, entry)| {
        let fields = differing_fields(check, &entry.pattern, &arn)?;
        let distance = || words::distance(&entry.text, &check.request.resource);
        (!fields.contains(&Field::Service) && is_of_type(&entry.pattern, &arn, &fields))
            .then(|| (fields, distance(), item, entry))
    });
    Some(match same_type.min_by_key(|(fields, distance, ..)| (fields.len(), *distance)) {
        Some((fields, _, item, entry)) => differs(check, found, &arn, (item, entry), fields),
        None => not_listed(check, resources, &arn),
    })
}

fn differing_fields(
    check: &Evaluation<'_>,
    pattern: &ArnPattern,
    arn: &Arn<'_>,
) -> Option<Vec<Field>> {
    let differs = |glob: &Glob, text| {
        glob.resolve(&|key| check.variable(key)).is_none_or(|glob| glob.matches(text) == Truth::No)
    };
    let pairs = pattern.fields()?.iter().zip(Field::ALL);
    Some(
        pairs
            .filter(|&(glob, field)| differs(glob, arn.field(field)))
            .map(|(_, field)| field)
            .collect(),
    )
}

/// Whether the entry is for the same type of resource. Buckets and queues have no type in their ARN.
fn is_of_type(pattern: &ArnPattern, arn: &Arn<'_>, differing: &[Field]) -> bool {
    let untyped =
        arn.resource_type() == arn.resource || (arn.service == "s3" && arn.account.is_empty());
    let written = match pattern.field(Field::Resource).and_then(|glob| glob.tokens().first()) {
        Some(Token::Text(start)) => start.split(['/', ':']).next().unwrap_or_default(),
        _ => return true,
    };
    let misspelt = written.len() > 5 && words::slips(written, arn.resource_type(), 1) == Some(1);
    untyped
        || !differing.contains(&Field::Resource)
        || written.eq_ignore_ascii_case(arn.resource_type())
        || misspelt
}

fn needs_star(check: &Evaluation<'_>, resources: &Clause<ArnPattern>) -> Miss {
    let (action, resource) = (&check.request.action, &check.request.resource);
    let listed = words::quoted_some(resources.items.iter().map(|entry| &entry.text), 2, "and");
    let predicate = format!("is limited to {listed}, and `{action}` is checked on `{resource}`");
    Miss::new(
        Fault::ResourceMissing,
        EXCLUDED,
        &resources.key_span,
        predicate,
        format!("no ARN matches a check on `{resource}`"),
    )
    .with_help(format!("allow `{action}` on `\"Resource\": \"*\"`, in a statement of its own"))
}

fn not_listed(check: &Evaluation<'_>, resources: &Clause<ArnPattern>, arn: &Arn<'_>) -> Miss {
    let resource = &check.request.resource;
    let typed = arn.resource_type() != arn.resource && arn.service != "s3";
    let of_service = |entry: &&Item<ArnPattern>| {
        Arn::parse(&entry.text).filter(|other| other.service == arn.service).is_some()
    };
    let siblings: Vec<_> = resources.items.iter().filter(of_service).collect();
    let listed = words::quoted_some(resources.items.iter().map(|entry| &entry.text), 6, "and");
    let what = if typed {
        format!("`{}`", arn.resource_type())
    } else {
        format!("`{}` resource", arn.service)
    };
    let (predicate, detail) = match resources.items.len() {
        0 => ("has an empty list of resources".to_owned(), String::new()),
        _ => (
            format!("lists no {what}"),
            format!(": the request is for `{resource}`, and it has {listed}"),
        ),
    };
    let distance = if siblings.is_empty() { UNRELATED } else { ANOTHER_TARGET };
    let miss = Miss::new(
        Fault::ResourceMissing,
        distance,
        &resources.key_span,
        predicate,
        format!("lists no {what}"),
    );
    let model = siblings
        .iter()
        .filter_map(|entry| Arn::parse(&entry.text))
        .find(|other| other.account.is_empty() == arn.account.is_empty());
    let wanted = match model {
        Some(model) if typed && model.resource.ends_with("/*") => {
            format!(
                "arn:{}:{}:{}:{}:{}/*",
                model.partition,
                arn.service,
                model.region,
                model.account,
                arn.resource_type()
            )
        }
        _ => resource.clone(),
    };
    miss.with_detail(detail).with_help(format!("add `{wanted}`"))
}

fn differs(
    check: &Evaluation<'_>,
    found: &StatementRef,
    arn: &Arn<'_>,
    (item, entry): (usize, &Item<ArnPattern>),
    fields: Vec<Field>,
) -> Miss {
    let written = split_outside_variables(&entry.text);
    let show = |text: &str| if text.is_empty() { "empty".to_owned() } else { format!("`{text}`") };
    let values = fields.iter().map(|&field| {
        let own = written.get(field as usize).copied().unwrap_or("*");
        (field.name(), show(own), show(arn.field(field)))
    });
    let labels = values.clone().map(|(field, own, wanted)| {
        format!("the {field} is {own} here and {wanted} in the request")
    });
    let label = labels.collect::<Vec<_>>().join("; ");
    let differences =
        values.map(|(field, own, wanted)| format!("{field} is {own} and not {wanted}"));
    let predicate =
        format!("has an ARN whose {}", differences.collect::<Vec<_>>().join(", and whose "));
    let detail = format!(" (the entry is `{}`)", entry.text);
    let note = about_variables(check, found, entry.pattern.whole())
        .or_else(|| about_fields(arn, &written, &fields));
    let distance = 1 + u32::try_from(fields.len()).unwrap_or(6);
    Miss::new(Fault::ResourceDiffers { item, fields }, distance, &entry.span, predicate, label)
        .with_detail(detail)
        .with_note(note)
}

/// The six fields as written. A colon inside `${…}` does not end one.
fn split_outside_variables(text: &str) -> Vec<&str> {
    let mut inside = false;
    let fields = text.splitn(6, move |character| {
        inside = (inside || character == '{') && character != '}';
        character == ':' && !inside
    });
    fields.collect()
}

/// What a policy variable in `pattern` came to, which the source does not show.
pub(super) fn about_variables(
    check: &Evaluation<'_>,
    found: &StatementRef,
    pattern: &Glob,
) -> Option<String> {
    let inert = |token: &Token| matches!(token, Token::Text(text) if text.contains("${"));
    let version = found.policy().version.as_ref().map(|version| version.value.as_str());
    if version != Some("2012-10-17") && pattern.tokens().iter().any(inert) {
        return Some(
            "`${…}` is plain text unless the policy has `\"Version\": \"2012-10-17\"`".to_owned(),
        );
    }
    let (key, default) = pattern.tokens().iter().find_map(|token| match token {
        Token::Variable { key, default } => Some((key, default)),
        _ => None,
    })?;
    Some(match (check.variable(key), default) {
        (Some(value), _) => format!("`${{{key}}}` is `{value}` in this request"),
        (None, Some(default)) => {
            format!("`${{{key}}}` has no value in this request, so it is `{default}`")
        }
        (None, None) => {
            format!("`${{{key}}}` has no value in this request, so what holds it matches nothing")
        }
    })
}

fn about_fields(arn: &Arn<'_>, written: &[&str], fields: &[Field]) -> Option<String> {
    let resource = written.get(Field::Resource as usize).copied().unwrap_or_default();
    let in_resource = fields.contains(&Field::Resource);
    let owner = if arn.resource_type() == arn.resource { arn.service } else { arn.resource_type() };
    let note = if in_resource && resource.ends_with('/') {
        "this ARN ends in `/`, so its asterisks seem to have been lost; Markdown removes them from pasted text".to_owned()
    } else if let Some(field) = [Field::Account, Field::Region]
        .into_iter()
        .find(|&field| fields.contains(&field) && arn.field(field).is_empty())
    {
        format!("this `{owner}` ARN has no {}, so the field must be empty or `*`", field.name())
    } else if written.len() < 6 {
        "this ARN has too few fields; a `*` stays inside its own field".to_owned()
    } else if [Field::Account, Field::Region]
        .iter()
        .any(|field| fields.contains(field) && written.get(*field as usize) == Some(&""))
    {
        "an empty field matches only an empty field; `*` matches any".to_owned()
    } else if !in_resource {
        return None;
    } else if Glob::new(&resource.to_lowercase()).matches(&arn.resource.to_lowercase())
        == Truth::Yes
    {
        "ARNs are case-sensitive".to_owned()
    } else if arn.service == "iam" && resource.rsplit('/').next() == Some(arn.name()) {
        "the path is part of an IAM ARN".to_owned()
    } else if arn.service == "s3"
        && resource.split('/').next() == Some(arn.resource_type())
        && resource.contains('/') != arn.resource.contains('/')
    {
        "a bucket (`name`) and its objects (`name/*`) are different resources".to_owned()
    } else if arn.resource.ends_with("/*") && arn.service == "ec2" {
        "a resource that is being created has no id yet, so only `*` matches it".to_owned()
    } else {
        return None;
    };
    Some(note)
}
