//! Managed policies and resource policies.

use std::sync::Arc;

use super::{Collector, Read};
use crate::iam::policy::{Kind, Policy};
use crate::input::inventory::{NamedPolicy, ResourcePolicy, Unread, Unresolved};
use crate::input::terraform::aws::{DOCUMENT, Header, Resource};
use crate::input::terraform::value::{Evaluated, Stop, Value};
use crate::text::{self, Gap, Node, hole};

/// A resource type that carries a resource policy.
struct Carrier {
    kind: &'static str,
    /// The argument that names the resource, if the policy is a resource of its own.
    target: Option<&'static str>,
    service: &'static str,
    /// What stands before the resource's name in its ARN.
    prefix: &'static str,
}

const fn own(kind: &'static str, service: &'static str) -> Carrier {
    Carrier { kind, target: None, service, prefix: "" }
}

const fn separate(
    kind: &'static str,
    target: &'static str,
    service: &'static str,
    prefix: &'static str,
) -> Carrier {
    Carrier { kind, target: Some(target), service, prefix }
}

const CARRIERS: [Carrier; 15] = [
    own("aws_sqs_queue", "sqs"),
    own("aws_kms_key", "kms"),
    own("aws_s3_bucket", "s3"),
    own("aws_sns_topic", "sns"),
    own("aws_secretsmanager_secret", "secretsmanager"),
    own("aws_vpc_endpoint", "ec2"),
    separate("aws_sqs_queue_policy", "queue_url", "sqs", ""),
    separate("aws_kms_key_policy", "key_id", "kms", "key/"),
    separate("aws_s3_bucket_policy", "bucket", "s3", ""),
    separate("aws_sns_topic_policy", "arn", "sns", ""),
    separate("aws_secretsmanager_secret_policy", "secret_arn", "secretsmanager", "secret:"),
    separate("aws_vpc_endpoint_policy", "vpc_endpoint_id", "ec2", "vpc-endpoint/"),
    separate("aws_ecr_repository_policy", "repository", "ecr", "repository/"),
    separate("aws_efs_file_system_policy", "file_system_id", "elasticfilesystem", "file-system/"),
    separate("aws_cloudwatch_event_bus_policy", "event_bus_name", "events", "event-bus/"),
];

pub fn reader(kind: &str) -> Option<Read> {
    match kind {
        "aws_iam_policy" => Some(managed_policy),
        _ => CARRIERS.iter().any(|carrier| carrier.kind == kind).then_some(resource_policy),
    }
}

fn managed_policy(collector: &mut Collector, resource: &mut dyn Resource) {
    let name = resource.attribute("name").setting().unwrap_or_default();
    let policy =
        collector.policy(&name, Kind::Managed, &resource.argument("policy"), &resource.header());
    collector
        .inventory
        .policies
        .push(NamedPolicy { arn: resource.attribute("arn").setting(), ..policy });
}

fn resource_policy(collector: &mut Collector, resource: &mut dyn Resource) {
    let header = resource.header();
    let Some(carrier) = CARRIERS.iter().find(|carrier| carrier.kind == header.kind) else { return };
    if matches!(carrier.kind, "aws_sqs_queue" | "aws_kms_key") {
        collector.inventory.resources.extend(resource.attribute("arn").located());
    }
    let text = resource.argument("policy");
    if text.setting().is_none_or(|text| text == "{}") {
        return;
    }
    let kind = match carrier.service {
        "kms" => Kind::Key,
        "ec2" => Kind::Endpoint,
        _ => Kind::Resource,
    };
    let mut policy = collector.policy(&header.address, kind, &text, &header);
    if let Some(gap) = &header.doubt {
        policy = policy.doubted(gap);
    }
    // A resource has one policy. A separate one replaces its own, which a state repeats.
    let held = ResourcePolicy { resource: target_arn(resource, carrier), policy };
    let all = &mut collector.inventory.resource_policies;
    match all.iter_mut().find(|other| other.resource == held.resource && header.doubt.is_none()) {
        Some(other) if carrier.target.is_some() => *other = held,
        Some(_) => {}
        None => all.push(held),
    }
}

fn target_arn(resource: &mut dyn Resource, carrier: &Carrier) -> String {
    let Carrier { target, service, prefix, .. } = carrier;
    let Some(target) = target else {
        return resource.attribute("arn").setting().unwrap_or_default();
    };
    let name = resource.setting(target).unwrap_or_else(|| "default".to_owned());
    if name.starts_with("arn:")
        || hole::whole(&name).is_some_and(|hole| hole.kind == hole::Kind::Arn)
    {
        return name;
    }
    let (partition, mut path) = (resource.partition(), name.rsplit('/'));
    let (name, account) = match (*service, path.next(), path.next()) {
        ("s3", ..) => return format!("arn:{partition}:s3:::{name}"),
        ("sqs", Some(queue), Some(account)) => (queue, account.to_owned()),
        _ => (name.as_str(), resource.account()),
    };
    format!("arn:{partition}:{service}:{}:{account}:{prefix}{name}", resource.region())
}

/// Notes why parts of a policy are unknown, or may not be there.
fn open_parts(node: &Node, unresolved: &mut Vec<Unresolved>) {
    match &node.value {
        text::Value::Unknown(gap) | text::Value::Maybe(gap, _) => {
            unresolved.push(Unresolved::new(Gap::clone(gap)))
        }
        text::Value::List(items) => items.iter().for_each(|item| open_parts(item, unresolved)),
        _ => node.entries().iter().for_each(|entry| open_parts(&entry.value, unresolved)),
    }
}

impl Collector {
    /// Lists an `aws_iam_policy_document` as a policy of its own, of the kind that it looks like.
    pub fn document(&mut self, source: &mut dyn Resource, even_if_empty: bool) {
        let (header, text) = (source.header(), source.attribute("json"));
        if !even_if_empty && text.tree().is_some_and(|tree| tree.field("Statement").is_null()) {
            return;
        }
        let name = header.address.rsplit_once(&format!("{DOCUMENT}.")).map_or("", |(_, name)| name);
        let named = self.policy(name, Kind::Identity, &text, &header);
        self.inventory.policies.push(NamedPolicy { kind: named.policy.apparent_kind(), ..named });
    }

    /// The policy in a string argument. One that cannot be read is reported, and unknown.
    pub(super) fn policy(
        &mut self,
        name: &str,
        kind: Kind,
        text: &Value,
        header: &Header,
    ) -> NamedPolicy {
        let policy = match self.parse(text) {
            Ok(policy) => {
                open_parts(&policy.tree, &mut self.inventory.unresolved);
                policy
            }
            Err(stop) => Policy::unknown(self.unread(stop, header)),
        };
        NamedPolicy {
            address: Some(header.address.clone()),
            span: header.span.clone(),
            group: format!("{} {}", self.inventory.scope, header.module),
            ..NamedPolicy::new(name, kind, policy)
        }
    }

    fn parse(&mut self, text: &Value) -> Evaluated<Policy> {
        if text.setting().is_none_or(|text| text.trim().is_empty()) {
            self.empty_policies.push(text.span.clone());
            return Err(Stop::Unknown(Gap::new("the policy's text is empty", &text.span).into()));
        }
        let Some(tree) = text.tree() else { return text.parse_json().map(Policy::parse) };
        if let Some(gap) = tree.gap() {
            return Err(Stop::Unknown(gap));
        }
        tree.gather_traps(&mut self.inventory.traps);
        // Statements keep their lists, which fixes edit. The tree is what AWS is sent.
        let mut policy = Policy::parse(tree.to_node());
        policy.tree = tree.as_decoded().to_node();
        Ok(policy)
    }

    fn unread(&mut self, stop: Stop, header: &Header) -> Gap {
        match stop {
            Stop::Unknown(gap) => {
                let gap = Arc::unwrap_or_clone(gap);
                let reason =
                    format!("the policy of `{}` is not known: {}", header.address, gap.reason);
                self.inventory.unresolved.push(Unresolved::of(
                    Unread::Policy,
                    &header.address,
                    Gap { reason, ..gap.clone() },
                ));
                gap
            }
            Stop::Error(error) => {
                let gap =
                    Gap::new(format!("the policy cannot be read: {}", error.message), &header.span);
                self.inventory.errors.push(error);
                gap
            }
        }
    }
}
