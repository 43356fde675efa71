use crate::check::{Example, Group, Rule, RunsOn};
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "workload-unknown",
    group: Group::Workloads,
    severity: Severity::Warning,
    summary: "it cannot be told whether a workload is allowed what it needs",
    explanation: "\
        The answer turns on something that the inputs leave open, such as a variable with no \
        value or a key that depends on the network. The finding says what would settle it. It is \
        a note for nodes and add-ons that the configuration does not name. For any other \
        workload that it does not name, it is a note if all that is unknown is whether an open \
        value matches an Allow. `--fail-on unknown` fails on it either way.\n\n\
        A node class gets it when no input defines its role, since nothing then links it to a \
        controller.",
    aws_codes: &[],
    example: Example::File {
        name: "policy.json",
        bad: r#"{"Version": "2012-10-17", "Statement": [
  {"Effect": "Allow", "Action": ["ec2:Describe*", "ecr:Get*", "ecr:BatchGetImage", "eks:DescribeCluster", "eks-auth:*"], "Resource": "*",
   "Condition": {"StringEquals": {"aws:SourceVpc": "vpc-0a1b2c3d"}}}
]}"#,
        good: r#"{"Version": "2012-10-17", "Statement": [
  {"Effect": "Allow", "Action": ["ec2:Describe*", "ecr:Get*", "ecr:BatchGetImage", "eks:DescribeCluster", "eks-auth:*"], "Resource": "*"}
]}"#,
        beside: &[(
            "iamcheck.toml",
            r#"version = 1

[[environment]]
name = "prod"
paths = ["policy.json"]

[[environment.workload]]
name = "node""#,
        )],
    },
    check: RunsOn::Elsewhere,
};
