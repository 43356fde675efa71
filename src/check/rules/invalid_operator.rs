use crate::check::{Example, Group, Rule, RunsOn};
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "invalid-operator",
    group: Group::Validity,
    severity: Severity::Error,
    summary: "a condition operator does not exist",
    explanation: "\
        Operator names are case-sensitive, and have the form \
        `[ForAllValues:|ForAnyValue:]Name[IfExists]`. `Null` takes no `IfExists`.",
    aws_codes: &["INVALID_CONDITION_OPERATOR", "NULL_WITH_IF_EXISTS"],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "ec2:DescribeSubnets", "Resource": "*",
 "Condition": {"StringEqual": {"aws:RequestedRegion": "eu-west-1"}}}"#,
        good: r#"{"Effect": "Allow", "Action": "ec2:DescribeSubnets", "Resource": "*",
 "Condition": {"StringEquals": {"aws:RequestedRegion": "eu-west-1"}}}"#,
    },
    check: RunsOn::Elsewhere,
};
