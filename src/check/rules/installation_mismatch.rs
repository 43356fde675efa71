use crate::check::{Example, Group, Rule, RunsOn};
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "installation-mismatch",
    group: Group::Workloads,
    severity: Severity::Warning,
    summary: "the parts of a workload's installation do not fit together",
    explanation: "\
        Two inputs state different things, or one states what the program cannot use, so no \
        policy can make the workload run. The finding points at both places, and neither is \
        taken to be right.\n\n\
        It covers the cluster's name in a release or an association, the trusted OIDC provider \
        and its account, the queue, a version that an object's API version rules out, Pod \
        Identity on Fargate, and a node role's access entry or `aws-auth` mapping. A part that \
        is only missing may exist outside the inputs, and is reported as `workload-unknown`.",
    aws_codes: &[],
    example: Example::File {
        name: "values.yaml",
        bad: "settings:\n  clusterName: prod\n  interruptionQueue: arn:aws:sqs:eu-west-1:111122223333:prod",
        good: "settings:\n  clusterName: prod\n  interruptionQueue: prod",
        beside: &[(
            "karpenter.json",
            r#"{"Version": "2012-10-17", "Statement": [
  {"Effect": "Allow", "Action": ["ec2:CreateFleet", "ec2:RunInstances", "ec2:CreateTags", "sqs:*"], "Resource": "*"}
]}"#,
        )],
    },
    check: RunsOn::Elsewhere,
};
