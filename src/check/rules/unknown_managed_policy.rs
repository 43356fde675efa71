use crate::check::{Example, Group, Rule, RunsOn};
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "unknown-managed-policy",
    group: Group::Coverage,
    severity: Severity::Warning,
    summary: "an attached AWS managed policy is not in the catalogue",
    explanation: "\
        The name is misspelt, AWS has retired the policy, or the policy is newer than this \
        release. A retired policy keeps working where it is attached already, but cannot be \
        attached again. What it allows is not known, so `--fail-on unknown` fails on it.",
    aws_codes: &[],
    example: Example::File {
        name: "main.tf",
        bad: r#"resource "aws_iam_role_policy_attachment" "recorder" {
  role       = "recorder"
  policy_arn = "arn:aws:iam::aws:policy/service-role/AWSConfigRole"
}"#,
        good: r#"resource "aws_iam_role_policy_attachment" "recorder" {
  role       = "recorder"
  policy_arn = "arn:aws:iam::aws:policy/service-role/AWS_ConfigRole"
}"#,
        beside: &[],
    },
    check: RunsOn::Elsewhere,
};
