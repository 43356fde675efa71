use crate::check::{Example, Group, Rule, RunsOn};
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "unpinned-version",
    group: Group::Workloads,
    severity: Severity::Note,
    summary: "nothing says which version of a workload runs",
    explanation: "\
        Neither the inputs nor the configuration name a version, so the policy is checked \
        against the version that introduced the newest feature that it shows, within any bound \
        that the inputs set. The note gives the range of versions that the policy supports. An \
        upgrade past that range would go unnoticed.",
    aws_codes: &[],
    example: Example::File {
        name: "iamcheck.toml",
        bad: r#"version = 1

[[environment]]
name = "prod"

[[environment.workload]]
name = "karpenter""#,
        good: r#"version = 1

[[environment]]
name = "prod"

[[environment.workload]]
name = "karpenter@1.8""#,
        beside: &[(
            "karpenter.json",
            r#"{"Version": "2012-10-17", "Statement": [
  {"Effect": "Allow", "Action": ["ec2:CreateFleet", "ec2:CreateLaunchTemplate", "ec2:RunInstances", "ec2:CreateTags",
    "ec2:TerminateInstances", "ec2:DeleteLaunchTemplate", "ec2:Describe*", "ssm:GetParameter"], "Resource": "*"}
]}"#,
        )],
    },
    check: RunsOn::Elsewhere,
};
