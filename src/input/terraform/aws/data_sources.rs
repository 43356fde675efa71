//! Data sources whose answers can be told without asking AWS.

use super::{Resource, attributes};
use crate::iam::catalog;
use crate::iam::policy::Arn;
use crate::input::terraform::functions::merge_yaml;
use crate::input::terraform::value::{Evaluated, Value};
use crate::text::{Assumption, hole};

/// Those that find a resource by the same name that its ARN is made from.
const FOUND_BY_NAME: [(&str, &str); 14] = [
    ("data.aws_iam_role", "name"),
    ("data.aws_iam_policy", "name"),
    ("data.aws_iam_instance_profile", "name"),
    ("data.aws_iam_openid_connect_provider", "url"),
    ("data.aws_sqs_queue", "name"),
    ("data.aws_sns_topic", "name"),
    ("data.aws_s3_bucket", "bucket"),
    ("data.aws_kms_alias", "name"),
    ("data.aws_eks_cluster", "name"),
    ("data.aws_ecr_repository", "name"),
    ("data.aws_dynamodb_table", "name"),
    ("data.aws_secretsmanager_secret", "name"),
    ("data.aws_cloudwatch_log_group", "name"),
    ("data.aws_lambda_function", "function_name"),
];

pub fn predict(source: &mut dyn Resource, name: &str) -> Evaluated<Option<Value>> {
    let header = source.header();
    let text = match (header.kind.trim_start_matches("data."), name) {
        ("aws_partition", "partition" | "id") => Some(source.partition()),
        ("aws_partition", "dns_suffix") => Some(source.dns_suffix().to_owned()),
        ("aws_region", "region" | "name" | "id") => {
            Some(source.setting("name").unwrap_or_else(|| source.region()))
        }
        ("aws_caller_identity", "account_id" | "id") => Some(source.account()),
        ("aws_service_principal", "name") => service_principal(source),
        ("aws_default_tags", "tags") => return Ok(source.default_tags().and_then(Value::non_null)),
        ("utils_deep_merge_yaml", "output") => return Ok(deep_merge(source)),
        ("aws_arn", "partition" | "service" | "region" | "account" | "resource") => {
            return Ok(Some(arn_fields(&source.argument("arn"), "account")?.field(name)));
        }
        ("aws_iam_policy", "arn" | "id" | "name" | "policy")
            if let Some(managed) = aws_managed(source) =>
        {
            Some(match name {
                "policy" => {
                    return Ok(Some(Value::from_node(&managed.policy.tree).to_json(&header.span)));
                }
                "name" => managed.name.to_owned(),
                _ => managed.arn,
            })
        }
        ("aws_iam_openid_connect_provider", "url") if let Some(arn) = source.setting("arn") => {
            arn.split_once(":oidc-provider/").map(|(_, url)| url.to_owned())
        }
        _ => found_by_name(source, name),
    };
    Ok(text.map(|text| Value::text(&text, &header.span)))
}

/// Modules build a chart's values with it. Its options for merging lists are not followed.
fn deep_merge(source: &mut dyn Resource) -> Option<Value> {
    let options = ["append_list", "deep_copy_list"].map(|name| source.argument(name));
    if options.iter().any(|option| !option.is_null() && option.to_bool().unwrap_or(true)) {
        return None;
    }
    merge_yaml(&source.argument("input"), &source.header().span)
}

fn service_principal(source: &mut dyn Resource) -> Option<String> {
    let service = source.setting("service_name")?;
    let is_local = source.partition() == "aws-cn"
        && ["codedeploy", "elasticmapreduce", "logs"].contains(&service.as_str());
    Some(format!("{service}.amazonaws.com{}", if is_local { ".cn" } else { "" }))
}

fn aws_managed(source: &mut dyn Resource) -> Option<catalog::ManagedPolicy> {
    let arn = source.setting("arn").or_else(|| {
        Some(format!("arn:{}:iam::aws:policy/{}", source.partition(), source.setting("name")?))
    });
    catalog::managed_policy(&arn?)
}

fn found_by_name(source: &mut dyn Resource, attribute: &str) -> Option<String> {
    let header = source.header();
    let (_, argument) = FOUND_BY_NAME.iter().find(|(kind, _)| *kind == header.kind)?;
    source.setting(argument).filter(|_| attribute != "path")?;
    let has_path = header.kind.starts_with("data.aws_iam_") && *argument == "name";
    if has_path && attribute == "arn" {
        source.assume(Assumption::from(format!(
            "what `{}` finds is taken to have the path `/`",
            header.address
        )));
    }
    attributes::predict(source, attribute)
}

/// An ARN's fields as an object, with the account under `account_key`.
pub fn arn_fields(arn: &Value, account_key: &str) -> Evaluated {
    let text = arn.to_text()?;
    let splits_surely = |fields: &Arn<'_>| {
        let before_resource = [fields.partition, fields.service, fields.region, fields.account];
        before_resource.into_iter().flat_map(hole::all_in).all(|hole| hole.kind < hole::Kind::Arn)
    };
    let Some(fields) = Arn::parse(&text).filter(splits_surely) else {
        return arn.exact_text().and(Err(arn.mismatch("an ARN")));
    };
    let fields = [
        ("partition", fields.partition),
        ("service", fields.service),
        ("region", fields.region),
        (account_key, fields.account),
        ("resource", fields.resource),
    ];
    Ok(Value::record(fields.map(|(name, text)| (name, Value::text(text, &arn.span))), &arn.span))
}
