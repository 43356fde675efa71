use crate::check::{Example, Group, Rule, RunsOn};
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "terraform-dropped-condition",
    group: Group::Ineffective,
    severity: Severity::Error,
    summary: "Terraform drops a condition whose value is a bare number",
    explanation: "\
        When `aws_iam_policy_document` merges a source or override document, it silently leaves \
        out a condition whose value is a JSON number. An Allow then applies without it. Write \
        the number as a string.",
    aws_codes: &[],
    example: Example::File {
        name: "main.tf",
        bad: r#"data "aws_iam_policy_document" "small" {
  source_policy_documents = [jsonencode({
    Statement = [{
      Effect    = "Allow"
      Action    = "ec2:CreateVolume"
      Resource  = "*"
      Condition = { NumericLessThan = { "ec2:VolumeSize" = 100 } }
    }]
  })]
}

resource "aws_iam_policy" "small" {
  policy = data.aws_iam_policy_document.small.json
}"#,
        good: r#"data "aws_iam_policy_document" "small" {
  source_policy_documents = [jsonencode({
    Statement = [{
      Effect    = "Allow"
      Action    = "ec2:CreateVolume"
      Resource  = "*"
      Condition = { NumericLessThan = { "ec2:VolumeSize" = "100" } }
    }]
  })]
}

resource "aws_iam_policy" "small" {
  policy = data.aws_iam_policy_document.small.json
}"#,
        beside: &[],
    },
    check: RunsOn::Elsewhere,
};
