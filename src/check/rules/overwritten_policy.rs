use crate::check::{Example, Group, Rule, RunsOn};
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "overwritten-policy",
    group: Group::Ineffective,
    severity: Severity::Warning,
    summary: "Two resources set the same policy",
    explanation: "\
        A role has one inline policy of each name, and a bucket, queue, topic or key has one \
        policy. When two resources set it, both deploy without an error, and AWS keeps the one \
        that was applied last. Neither policy can be relied on, so a request that depends on one \
        of them is unknown.",
    aws_codes: &[],
    example: Example::File {
        name: "main.tf",
        bad: r#"resource "aws_iam_role_policy" "instances" {
  name = "access"
  role = "app"
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "ec2:DescribeInstances", Resource = "*" }]
  })
}

resource "aws_iam_role_policy" "queues" {
  name = "access"
  role = "app"
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sqs:ListQueues", Resource = "*" }]
  })
}"#,
        good: r#"resource "aws_iam_role_policy" "instances" {
  name = "instances"
  role = "app"
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "ec2:DescribeInstances", Resource = "*" }]
  })
}

resource "aws_iam_role_policy" "queues" {
  name = "queues"
  role = "app"
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sqs:ListQueues", Resource = "*" }]
  })
}"#,
        beside: &[],
    },
    check: RunsOn::Elsewhere,
};
