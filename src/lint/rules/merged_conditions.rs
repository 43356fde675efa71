use crate::lint::{Check, Example, Group, Rule};
use crate::source::Severity;

pub static RULE: Rule = Rule {
    id: "merged-conditions",
    group: Group::Ineffective,
    severity: Severity::Warning,
    summary: "two Terraform `condition` blocks become one that needs either value",
    explanation: "\
        `aws_iam_policy_document` joins the values of `condition` blocks that have the same \
        `test` and `variable`. Blocks that read as \"both\" then mean \"either\". If either is \
        meant, write one block with both values.",
    aws_codes: &[],
    example: Example::File {
        name: "main.tf",
        bad: r#"data "aws_iam_policy_document" "stop" {
  statement {
    actions   = ["ec2:StopInstances"]
    resources = ["*"]
    condition {
      test     = "StringEquals"
      variable = "aws:ResourceTag/team"
      values   = ["data"]
    }
    condition {
      test     = "StringEquals"
      variable = "aws:ResourceTag/team"
      values   = ["web"]
    }
  }
}

resource "aws_iam_policy" "stop" {
  policy = data.aws_iam_policy_document.stop.json
}"#,
        good: r#"data "aws_iam_policy_document" "stop" {
  statement {
    actions   = ["ec2:StopInstances"]
    resources = ["*"]
    condition {
      test     = "StringEquals"
      variable = "aws:ResourceTag/team"
      values   = ["data", "web"]
    }
  }
}

resource "aws_iam_policy" "stop" {
  policy = data.aws_iam_policy_document.stop.json
}"#,
        beside: &[],
    },
    check: Check::Elsewhere,
};
