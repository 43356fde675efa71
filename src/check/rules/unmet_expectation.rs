use crate::check::{Example, Group, Rule, RunsOn};
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "unmet-expectation",
    group: Group::Workloads,
    severity: Severity::Error,
    summary: "a role can do what it must not, or cannot do what it must",
    explanation: "\
        An `[[environment.expect]]` table in `iamcheck.toml` does not hold. The finding shows a \
        request that breaks it. One that cannot be decided is a warning.",
    aws_codes: &[],
    example: Example::File {
        name: "policy.json",
        bad: r#"{"Version": "2012-10-17", "Statement": [
  {"Effect": "Allow", "Action": "s3:*",
   "Resource": "arn:aws:s3:::reports/*"}
]}"#,
        good: r#"{"Version": "2012-10-17", "Statement": [
  {"Effect": "Allow", "Action": "s3:GetObject",
   "Resource": "arn:aws:s3:::reports/*"}
]}"#,
        beside: &[(
            "iamcheck.toml",
            r#"version = 1

[[environment]]
name = "prod"
paths = ["policy.json"]

[[environment.expect]]
cannot = { action = "s3:Delete*" }"#,
        )],
    },
    check: RunsOn::Elsewhere,
};
