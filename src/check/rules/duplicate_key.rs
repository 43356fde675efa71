use std::collections::HashMap;

use crate::check::{Document, Example, Findings, Group, Rule, RunsOn};
use crate::iam::policy::Statement;
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "duplicate-key",
    group: Group::Validity,
    severity: Severity::Error,
    summary: "an object has the same key twice",
    explanation: "\
        IAM refuses a repeated key, such as two `StringEquals` blocks in one condition. Most \
        tools on the way keep only the last, which silently drops a condition. Condition keys \
        count as the same if they differ only in case.",
    aws_codes: &["DUPLICATE_KEYS_WITH_DIFFERENT_CASE"],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "ec2:DescribeSubnets", "Resource": "*",
 "Condition": {"StringEquals": {"aws:RequestedRegion": "eu-west-1"},
               "StringEquals": {"aws:PrincipalTag/team": "a"}}}"#,
        good: r#"{"Effect": "Allow", "Action": "ec2:DescribeSubnets", "Resource": "*",
 "Condition": {"StringEquals": {"aws:RequestedRegion": "eu-west-1",
                                "aws:PrincipalTag/team": "a"}}}"#,
    },
    check: RunsOn::Statement(check),
};

/// Keys that are spelt alike are found by the parser.
fn check(_: &Document<'_>, statement: &Statement, findings: &mut Findings<'_>) {
    let mut seen = HashMap::new();
    for condition in &statement.conditions {
        let first = *seen.entry((condition.operator, &condition.lookup)).or_insert(condition);
        if first.key != condition.key {
            let message = format!("`{}` and `{}` are the same key", condition.key, first.key);
            findings
                .add(&condition.key_span, message)
                .label(&first.key_span, "first here")
                .help("key names ignore case; keep one, with a list of values");
        }
    }
}
