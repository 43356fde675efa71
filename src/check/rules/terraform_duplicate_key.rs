use crate::check::{Example, Group, Rule, RunsOn};
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "terraform-duplicate-key",
    group: Group::Ineffective,
    severity: Severity::Error,
    summary: "Terraform keeps only the last of two equal keys",
    explanation: "\
        In an HCL object a repeated key silently replaces the first. With two `StringEquals` in \
        one `Condition`, the policy that is deployed has only the second, so an Allow is wider \
        than it reads.",
    aws_codes: &[],
    example: Example::File {
        name: "main.tf",
        bad: r#"resource "aws_iam_policy" "stop" {
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect   = "Allow"
      Action   = "ec2:StopInstances"
      Resource = "*"
      Condition = {
        StringEquals = { "aws:ResourceTag/team" = "data" }
        StringEquals = { "aws:ResourceTag/stage" = "dev" }
      }
    }]
  })
}"#,
        good: r#"resource "aws_iam_policy" "stop" {
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect   = "Allow"
      Action   = "ec2:StopInstances"
      Resource = "*"
      Condition = {
        StringEquals = {
          "aws:ResourceTag/team"  = "data"
          "aws:ResourceTag/stage" = "dev"
        }
      }
    }]
  })
}"#,
        beside: &[],
    },
    check: RunsOn::Elsewhere,
};
