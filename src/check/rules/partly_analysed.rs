use crate::check::{Example, Group, Rule, RunsOn};
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "partly-analysed",
    group: Group::Coverage,
    severity: Severity::Warning,
    summary: "a policy's text is not known",
    explanation: "\
        The text comes from somewhere that cannot be seen offline, such as a download or a \
        variable with no value, so no rule has looked at it. It is a note for a missing module \
        that is not known to hold IAM, and for a policy that is attached here but defined \
        elsewhere. `--fail-on unknown` fails on all of these.",
    aws_codes: &[],
    example: Example::File {
        name: "main.tf",
        bad: r#"data "http" "policy" {
  url = "https://example.com/policy.json"
}

resource "aws_iam_policy" "subnets" {
  policy = data.http.policy.response_body
}"#,
        good: r#"resource "aws_iam_policy" "subnets" {
  policy = file("subnets.json")
}"#,
        beside: &[(
            "subnets.json",
            r#"{"Version": "2012-10-17", "Statement": [
  {"Effect": "Allow", "Action": "ec2:DescribeSubnets", "Resource": "*"}
]}"#,
        )],
    },
    check: RunsOn::Elsewhere,
};
