use crate::check::{Example, Group, Rule, RunsOn};
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "workload-denied",
    group: Group::Workloads,
    severity: Severity::Error,
    summary: "a workload is denied something that it needs",
    explanation: "\
        A role or policy that is recognisably that of Karpenter, of the nodes or of a built-in \
        add-on is simulated without any configuration, and so is every workload that \
        `iamcheck.toml` names. Each deny is reported at the statement that comes closest.\n\n\
        It is an error if the deny crashes the workload, blocks it or leaves something stuck, \
        and a warning if it only degrades it. It is also a warning if the inputs may be \
        incomplete: another loose policy in the folder names the missing actions, or the policy \
        asks for a tag of your own and no node class shows your tags.",
    aws_codes: &[],
    example: Example::File {
        name: "policy.json",
        bad: r#"{"Version": "2012-10-17", "Statement": [
  {"Effect": "Allow", "Action": ["ecr:Get*", "ecr:BatchGetImage", "eks:DescribeCluster", "eks-auth:*"], "Resource": "*"}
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
