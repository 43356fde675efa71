//! The policies that eksctl writes by itself.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use crate::iam::policy::{Kind, Policy};
use crate::input::inventory::NamedPolicy;
use crate::text::Origin;
use crate::text::{Gap, MappedText, Node, SourceFile, Span, Value, hole, json};

/// What a switch of `wellKnownPolicies` or `withAddonPolicies` adds.
pub enum Addition {
    Managed(&'static str),
    Statements(Vec<Json>),
    /// Statements that are not modelled, and that allow only actions of these services.
    Unknown(&'static str),
}

pub fn addition(switch: &str, partition: &str) -> Addition {
    let in_route53 = |action, kind| allow(action, &format!("arn:{partition}:route53:::{kind}/*"));
    let change_records = || in_route53("route53:ChangeResourceRecordSets", "hostedzone");
    match switch {
        "imageBuilder" => Addition::Managed("AmazonEC2ContainerRegistryPowerUser"),
        "cloudWatch" => Addition::Managed("CloudWatchAgentServerPolicy"),
        "ebs" | "ebsCSIController" => Addition::Managed(EBS_POLICY),
        "autoScaler" => Addition::Statements(vec![allow(AUTOSCALER, "*")]),
        "externalDNS" => Addition::Statements(vec![change_records(), allow(EXTERNAL_DNS, "*")]),
        "certManager" => Addition::Statements(vec![
            change_records(),
            in_route53("route53:GetChange", "change"),
            allow("route53:ListHostedZonesByName route53:ListResourceRecordSets", "*"),
        ]),
        "efsCSIController" => Addition::Statements(efs_controller()),
        "xRay" => Addition::Unknown("xray"),
        "efs" => Addition::Unknown("elasticfilesystem ec2"),
        "fsx" => Addition::Unknown("fsx iam"),
        "awsLoadBalancerController" | "albIngress" => Addition::Unknown(
            "elasticloadbalancing ec2 iam acm cognito-idp shield waf-regional wafv2",
        ),
        _ => Addition::Unknown(""),
    }
}

fn efs_controller() -> Vec<Json> {
    let if_tagged = |action, family| {
        let mut statement = allow(action, "*");
        let key = format!("aws:{family}/efs.csi.aws.com/cluster");
        statement["Condition"] = json!({"StringLike": {key: "true"}});
        statement
    };
    vec![
        allow("elasticfilesystem:DescribeAccessPoints elasticfilesystem:DescribeFileSystems", "*"),
        if_tagged("elasticfilesystem:CreateAccessPoint", "RequestTag"),
        if_tagged("elasticfilesystem:TagResource", "RequestTag"),
        if_tagged("elasticfilesystem:DeleteAccessPoint", "ResourceTag"),
    ]
}

const EXTERNAL_DNS: &str =
    "route53:ListHostedZones route53:ListResourceRecordSets route53:ListTagsForResource";

pub const EBS_POLICY: &str = "service-role/AmazonEBSCSIDriverPolicy";

const AUTOSCALER: &str = "autoscaling:DescribeAutoScalingGroups autoscaling:DescribeAutoScalingInstances
    autoscaling:DescribeLaunchConfigurations autoscaling:DescribeScalingActivities autoscaling:DescribeTags
    autoscaling:SetDesiredCapacity autoscaling:TerminateInstanceInAutoScalingGroup ec2:DescribeImages
    ec2:DescribeInstanceTypes ec2:DescribeLaunchTemplateVersions ec2:GetInstanceTypesFromInstanceRequirements
    eks:DescribeNodegroup";

pub const KARPENTER: &str = "ec2:CreateFleet ec2:CreateLaunchTemplate ec2:CreateTags ec2:DeleteLaunchTemplate
    ec2:DescribeAvailabilityZones ec2:DescribeCapacityReservations ec2:DescribeImages ec2:DescribeInstances
    ec2:DescribeInstanceTypeOfferings ec2:DescribeInstanceTypes ec2:DescribeLaunchTemplates
    ec2:DescribeSecurityGroups ec2:DescribeSpotPriceHistory ec2:DescribeSubnets ec2:RunInstances
    ec2:TerminateInstances eks:DescribeCluster iam:AddRoleToInstanceProfile iam:CreateInstanceProfile
    iam:CreateServiceLinkedRole iam:DeleteInstanceProfile iam:GetInstanceProfile iam:ListInstanceProfiles
    iam:ListInstanceProfilesForRole iam:PassRole iam:RemoveRoleFromInstanceProfile iam:TagInstanceProfile
    pricing:GetProducts ssm:GetParameter";

pub const KARPENTER_QUEUE: &str =
    "sqs:DeleteMessage sqs:GetQueueAttributes sqs:GetQueueUrl sqs:ReceiveMessage";

pub const CNI_IPV6: &str = "ec2:AssignIpv6Addresses ec2:DescribeInstances ec2:DescribeInstanceTypes
    ec2:DescribeNetworkInterfaces ec2:DescribeSubnets ec2:DescribeTags";

pub fn allow(actions: &str, resource: &str) -> Json {
    json!({"Effect": "Allow", "Action": Vec::from_iter(actions.split_whitespace()), "Resource": resource})
}

/// Makes policies that point at the line which asks for them, but that no fix may edit.
pub struct Generator {
    /// A read-only twin of the user's file.
    file: Arc<SourceFile>,
}

impl Generator {
    pub fn new(file: &SourceFile) -> Self {
        let path = file.path().map(ToOwned::to_owned);
        let file =
            SourceFile::new(file.name().to_owned(), path, file.text().to_owned(), file.encoding());
        file.mark_read_only(Origin::Eksctl);
        Self { file }
    }

    pub fn policy(&self, name: &str, kind: Kind, statements: &[Json], span: &Span) -> NamedPolicy {
        let span = Span::new(&self.file, span.range());
        let mut text = MappedText::new(&span);
        text.push(&json!({"Version": "2012-10-17", "Statement": statements}).to_string(), &span);
        let tree = json::parse_mapped(&text).unwrap_or_else(|_| Node::new(Value::Null, &span));
        NamedPolicy::new(name, kind, Policy::parse(tree))
    }

    /// A policy that denies nothing, and may allow any action of `services`, or of all if none.
    pub fn unknown(&self, name: &str, services: &str, gap: &Gap) -> NamedPolicy {
        // Not named like a variable, since no `--var` can fill it.
        let label = format!("actions of {name}");
        let open = hole::new(hole::Kind::Name, &label);
        let actions: Vec<_> =
            services.split_whitespace().map(|service| format!("{service}:{open}")).collect();
        let actions = if actions.is_empty() {
            hole::new(hole::Kind::Text, &label)
        } else {
            actions.join(" ")
        };
        self.policy(name, Kind::Inline, &[allow(&actions, "*")], &gap.span)
            .doubted(&Arc::new(gap.clone()))
    }
}
