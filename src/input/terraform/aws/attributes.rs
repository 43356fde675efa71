//! The names, ids and ARNs that resources will have.

use super::Resource;
use crate::iam::policy::Truth;
use crate::input::terraform::value::{Value, text};
use crate::text::hole::{self, Kind};

/// How the ARN of a resource type is made.
struct Naming {
    kind: &'static str,
    service: &'static str,
    /// What stands before the name.
    prefix: &'static str,
    /// The argument that names it, or `id` if AWS does.
    name: &'static str,
}

const fn naming(
    kind: &'static str,
    service: &'static str,
    prefix: &'static str,
    name: &'static str,
) -> Naming {
    Naming { kind, service, prefix, name }
}

const NAMINGS: [Naming; 23] = [
    naming("aws_iam_role", "iam", "role", "name"),
    naming("aws_iam_user", "iam", "user", "name"),
    naming("aws_iam_group", "iam", "group", "name"),
    naming("aws_iam_policy", "iam", "policy", "name"),
    naming("aws_iam_instance_profile", "iam", "instance-profile", "name"),
    naming("aws_iam_saml_provider", "iam", "saml-provider", "name"),
    naming("aws_iam_openid_connect_provider", "iam", "oidc-provider", "url"),
    naming("aws_sqs_queue", "sqs", "", "name"),
    naming("aws_sns_topic", "sns", "", "name"),
    naming("aws_s3_bucket", "s3", "", "bucket"),
    naming("aws_kms_key", "kms", "key/", "id"),
    naming("aws_kms_alias", "kms", "", "name"),
    naming("aws_eks_cluster", "eks", "cluster/", "name"),
    naming("aws_ecr_repository", "ecr", "repository/", "name"),
    naming("aws_dynamodb_table", "dynamodb", "table/", "name"),
    naming("aws_secretsmanager_secret", "secretsmanager", "secret:", "name"),
    naming("aws_ssm_parameter", "ssm", "parameter/", "name"),
    naming("aws_cloudwatch_log_group", "logs", "log-group:", "name"),
    naming("aws_cloudwatch_event_bus", "events", "event-bus/", "name"),
    naming("aws_lambda_function", "lambda", "function:", "function_name"),
    naming("aws_efs_file_system", "elasticfilesystem", "file-system/", "id"),
    naming("aws_vpc_endpoint", "ec2", "vpc-endpoint/", "id"),
    naming("aws_route53_zone", "route53", "hostedzone/", "id"),
];

const INLINE_POLICIES: [&str; 3] =
    ["aws_iam_role_policy", "aws_iam_user_policy", "aws_iam_group_policy"];

pub fn predict(resource: &mut dyn Resource, attribute: &str) -> Option<String> {
    let header = resource.header();
    let kind = header.kind.trim_start_matches("data.");
    if INLINE_POLICIES.contains(&kind) && attribute == "name" {
        return Some(given_or_generated(resource, "name"));
    }
    if kind == "aws_iam_service_linked_role" && matches!(attribute, "arn" | "id") {
        return service_linked_role(resource);
    }
    let naming = NAMINGS.iter().find(|naming| naming.kind == kind)?;
    Some(match (kind, attribute) {
        (_, "arn") => arn(resource, naming),
        ("aws_sqs_queue", "id" | "url") => {
            let host = format!("sqs.{}.{}", resource.region(), resource.dns_suffix());
            format!("https://{host}/{}/{}", resource.account(), name(resource, naming))
        }
        ("aws_iam_policy" | "aws_sns_topic" | "aws_secretsmanager_secret", "id")
        | ("aws_iam_openid_connect_provider" | "aws_iam_saml_provider", "id") => {
            arn(resource, naming)
        }
        ("aws_kms_key", "key_id") | ("aws_route53_zone", "zone_id") | (_, "id") => {
            name(resource, naming)
        }
        (_, "path") if naming.service == "iam" => path(resource),
        _ if attribute == naming.name => name(resource, naming),
        _ => return None,
    })
}

fn service_linked_role(role: &mut dyn Resource) -> Option<String> {
    let service = role.setting("aws_service_name")?;
    let name = match service.as_str() {
        "spot.amazonaws.com" => "AWSServiceRoleForEC2Spot",
        "autoscaling.amazonaws.com" => "AWSServiceRoleForAutoScaling",
        _ => return None,
    };
    let suffix =
        role.setting("custom_suffix").map(|suffix| format!("_{suffix}")).unwrap_or_default();
    Some(format!(
        "arn:{}:iam::{}:role/aws-service-role/{service}/{name}{suffix}",
        role.partition(),
        role.account()
    ))
}

fn name(resource: &mut dyn Resource, naming: &Naming) -> String {
    match naming.name {
        "id" => generated(resource, "id"),
        "url" => without_scheme(&resource.argument("url")),
        argument => given_or_generated(resource, argument),
    }
}

fn without_scheme(url: &Value) -> String {
    let text = url.setting().unwrap_or_default();
    if text::starts_with(&text, "https://") != Truth::Unknown {
        return text.trim_start_matches("https://").to_owned();
    }
    // The same hole as for the usual way to drop it by hand.
    let [scheme, nothing] = ["https://", ""].map(|text| Value::text(text, &url.span));
    hole::new(text::kind_of_part(&text), &Value::derived_name("replace", [url, &scheme, &nothing]))
}

fn given_or_generated(resource: &mut dyn Resource, argument: &str) -> String {
    resource.setting(argument).unwrap_or_else(|| {
        let prefix = resource.setting(&format!("{argument}_prefix"));
        prefix.unwrap_or_else(|| "terraform-".to_owned()) + &generated(resource, "suffix")
    })
}

fn generated(resource: &mut dyn Resource, part: &str) -> String {
    let header = resource.header();
    // What a data source finds exists already, so someone may have written it down.
    let kind = if header.kind.starts_with("data.") { Kind::Name } else { Kind::Generated };
    resource.options().hole(kind, &resource.hole_name(part))
}

fn path(resource: &mut dyn Resource) -> String {
    resource.setting("path").unwrap_or_else(|| "/".to_owned())
}

fn arn(resource: &mut dyn Resource, naming: &Naming) -> String {
    let Naming { service, prefix, .. } = naming;
    let (partition, name) = (resource.partition(), name(resource, naming));
    let name = match *service {
        "iam" => {
            return format!(
                "arn:{partition}:iam::{}:{prefix}{}{name}",
                resource.account(),
                path(resource)
            );
        }
        "s3" | "route53" => return format!("arn:{partition}:{service}:::{prefix}{name}"),
        "ssm" => name.trim_start_matches('/').to_owned(),
        "secretsmanager" => format!("{name}-{}", generated(resource, "arn_suffix")),
        _ => name,
    };
    format!("arn:{partition}:{service}:{}:{}:{prefix}{name}", resource.region(), resource.account())
}
