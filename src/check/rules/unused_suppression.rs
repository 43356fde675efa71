use crate::check::{Example, Group, Rule, RunsOn};
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "unused-suppression",
    group: Group::Coverage,
    severity: Severity::Warning,
    summary: "a suppression has nothing to suppress",
    explanation: "\
        A comment or an `[[ignore]]` table matches no finding, or names no rule that exists. \
        Left there, it would hide the next such finding. Baseline entries whose findings are \
        gone are a note. A suppression is judged only by a run that checks its file.",
    aws_codes: &[],
    example: Example::File {
        name: "policy.yaml",
        bad: r#"Version: "2012-10-17"
Statement:
  # iamcheck:ignore pass-any-role until the roles have a common prefix
  - Effect: Allow
    Action: ec2:DescribeSubnets
    Resource: "*""#,
        good: r#"Version: "2012-10-17"
Statement:
  # iamcheck:ignore pass-any-role until the roles have a common prefix
  - Effect: Allow
    Action: iam:PassRole
    Resource: "*""#,
        beside: &[],
    },
    check: RunsOn::Elsewhere,
};
